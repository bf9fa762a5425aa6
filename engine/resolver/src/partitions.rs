//! Placing rows in partitions, and the hints that ask for that or for a join strategy.

use crate::expressions::sort_order;
use crate::frame::Frame;
use crate::scope::Scope;
use crate::{MAX_PARTITIONS, Resolver};
use itertools::Itertools;
use kindling_connect::expression::{self, ExprType};
use kindling_connect::{Expression, Hint, build, required};
use kindling_functions::SortKey;
use kindling_plan::{ExchangeOrigin, JoinHint, Operator, Partitioning};
use kindling_types::{DataType, Error, Exception, Result, Value, parse_identifier};

pub fn partition_count(count: i64) -> Result<u32> {
    match u32::try_from(count) {
        Ok(count @ 1..=MAX_PARTITIONS) => Ok(count),
        _ if count > 0 => {
            Err(Error::Limit(format!("A DataFrame can have at most {MAX_PARTITIONS} partitions, not {count}.")))
        }
        _ => Err(Error::spark(
            Exception::IllegalArgument,
            "",
            format!("requirement failed: Number of partitions ({count}) must be positive."),
        )),
    }
}

pub fn repartition(input: Frame, count: i64, shuffle: bool) -> Result<Frame> {
    Ok(input.then(match shuffle {
        false => Operator::Coalesce(partition_count(count.min(MAX_PARTITIONS.into()))?),
        true => {
            let partitioning =
                if count == 1 { Partitioning::Single } else { Partitioning::RoundRobin(partition_count(count)?) };
            Operator::Exchange { partitioning, origin: ExchangeOrigin::RepartitionByNumber }
        }
    }))
}

impl Resolver<'_> {
    pub(crate) fn repartition_by(&mut self, keys: &[Expression], count: Option<i64>, input: Frame) -> Result<Frame> {
        let origin =
            if count.is_some() { ExchangeOrigin::RepartitionByNumber } else { ExchangeOrigin::RepartitionByColumn };
        self.exchange(keys, count, origin, input)
    }

    fn exchange(
        &mut self,
        keys: &[Expression],
        count: Option<i64>,
        origin: ExchangeOrigin,
        input: Frame,
    ) -> Result<Frame> {
        let count = count.map_or(Ok(self.conf.shuffle_partitions), partition_count)?;
        let (mut exprs, mut orders, mut is_direct) = (Vec::new(), Vec::new(), false);
        for key in keys {
            let key = match required(&key.expr_type)? {
                ExprType::SortOrder(key) => {
                    orders.push(sort_order(key));
                    required(&key.child)?
                }
                ExprType::DirectShufflePartitionId(id) => {
                    is_direct = true;
                    required(&id.child)?
                }
                _ => key,
            };
            exprs.push(self.term(key, &Scope { looks_below: true, ..Scope::of(&input) })?.expr);
        }
        if !orders.is_empty() && orders.len() != exprs.len() || is_direct && !exprs[0].data_type.is_integral() {
            return Err(Error::analysis(
                "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                "These expressions cannot choose a partition.",
            ));
        }
        let plan = input.reaching(&exprs);
        let plan = self.computing_keys(plan, &mut exprs, "A repartition")?;
        let partitioning = match () {
            _ if count == 1 => Partitioning::Single,
            _ if exprs.is_empty() => Partitioning::RoundRobin(count),
            _ if is_direct => {
                Partitioning::Direct(kindling_functions::coerce(exprs.remove(0), &DataType::Int, self.conf)?, count)
            }
            _ if orders.is_empty() => Partitioning::Hash(exprs, count),
            _ => Partitioning::Range(
                exprs.into_iter().zip(orders).map(|(expr, order)| SortKey { expr, order }).collect(),
                count,
            ),
        };
        Ok(input.replanned(plan.then(Operator::Exchange { partitioning, origin })))
    }

    pub(crate) fn hint(&mut self, hint: &Hint, input: Frame) -> Result<Frame> {
        let (mut count, mut names) = (None, Vec::new());
        for parameter in &hint.parameters {
            match &parameter.expr_type {
                Some(ExprType::UnresolvedAttribute(name)) => names.push(parse_identifier(&name.unparsed_identifier)?),
                _ => match self.standalone(parameter)?.constant(self.conf)? {
                    Some(Value::Int(number)) => count = Some(number),
                    Some(Value::String(name)) => names.push(parse_identifier(&name)?),
                    _ => {}
                },
            }
        }
        let columns = names.iter().map(|name| build::column(name));
        let strategy = match hint.name.to_uppercase().as_str() {
            "BROADCAST" | "BROADCASTJOIN" | "MAPJOIN" => JoinHint::Broadcast,
            "MERGE" | "SHUFFLE_MERGE" | "MERGEJOIN" => JoinHint::Merge,
            "SHUFFLE_HASH" => JoinHint::ShuffleHash,
            "SHUFFLE_REPLICATE_NL" => JoinHint::ShuffleReplicateNl,
            "COALESCE" => {
                return repartition(
                    input,
                    count.ok_or_else(|| Error::analysis("", "The COALESCE hint takes a number."))?,
                    false,
                );
            }
            "REPARTITION" => return self.repartition_by(&columns.collect_vec(), count, input),
            "REBALANCE" => return self.exchange(&columns.collect_vec(), count, ExchangeOrigin::Rebalance, input),
            "REPARTITION_BY_RANGE" => {
                let key = |column: Expression| {
                    ExprType::SortOrder(Box::new(expression::SortOrder { child: column.boxed(), ..Default::default() }))
                        .into()
                };
                return self.repartition_by(&columns.map(key).collect_vec(), count, input);
            }
            // Spark ignores a hint that it does not know.
            _ => return Ok(input),
        };
        if names.is_empty() {
            return Ok(input.then(Operator::Hint(strategy)));
        }
        let is_named = |alias: &str| {
            names
                .iter()
                .any(|name| alias.rsplit('.').next().zip(name.last()).is_some_and(|(a, b)| self.conf.same_name(a, b)))
        };
        let plan = input.plan.replace(|node| {
            let Operator::Alias(alias) = &node.op else { return Ok::<_, Error>(None) };
            Ok(Some(if is_named(alias) { node.clone().then(Operator::Hint(strategy)) } else { node.clone() }))
        })?;
        let mut frame = input.replanned(plan);
        frame.aggregation = frame.inputs[0].aggregation.clone();
        Ok(frame)
    }
}
