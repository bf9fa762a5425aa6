//! Choosing and ordering rows: filters, sorts, limits, samples and duplicates.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use itertools::Itertools;
use kindling_connect::expression;
use kindling_connect::syntax::Phrase;
use kindling_connect::{CollectMetrics, Deduplicate, Expression, Sample, build, required};
use kindling_functions::{Attribute, Expr, Op, SortKey, SortOrder, Term};
use kindling_plan::{AggregateMode, LimitScope, Operator, Plan};
use kindling_types::{DataType, Error, Exception, Result};

use crate::Resolver;
use crate::expressions::sort_order;
use crate::frame::{Column, Frame, attributes};
use crate::grouping::{Grouping, as_ordinal, check_no_grouping_calls, has_aggregate, has_grouping_call};
use crate::scope::Scope;
use crate::selection::Item;
use crate::windows::{extended, has_window};

pub fn window_in(clause: &str) -> Error {
    Error::analysis(
        "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE",
        format!("A window function cannot be used in {clause}; select it first."),
    )
}

pub fn misplaced_generator() -> Error {
    Error::analysis("UNSUPPORTED_GENERATOR.OUTSIDE_SELECT", "A generator such as explode can only be selected.")
}

pub fn check_orderable(key: &Term) -> Result<()> {
    if key.expr.data_type.is_orderable() {
        return Ok(());
    }
    Err(Error::analysis(
        "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE",
        format!("\"{}\" is {}, which has no order.", key.text, key.expr.data_type.sql()),
    ))
}

/// Refuses what only a select list can hold.
pub fn check_plain(expr: &Expr, operator: &str) -> Result<()> {
    check_no_grouping_calls(std::slice::from_ref(expr))?;
    if expr.nodes().any(|node| matches!(node.op, Op::Generator(_))) {
        return Err(misplaced_generator());
    }
    if expr.nodes().any(|node| node.is_aggregate() || matches!(node.op, Op::Window(_) | Op::WindowFunction { .. })) {
        let message = format!("{operator} cannot use an aggregate or window function; select it first.");
        return Err(Error::analysis("UNSUPPORTED_EXPR_FOR_OPERATOR", message));
    }
    Ok(())
}

fn row_count(count: i64) -> Result<u64> {
    u64::try_from(count).map_err(|_| {
        Error::analysis("INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE", format!("A count of rows cannot be {count}."))
    })
}

pub fn limit(input: Frame, offset: i64, fetch: Option<i64>) -> Result<Frame> {
    Ok(input.then(Operator::Limit {
        offset: row_count(offset)?,
        fetch: fetch.map(row_count).transpose()?,
        scope: LimitScope::Global,
    }))
}

pub fn tail(input: Frame, count: i64) -> Result<Frame> {
    Ok(input.then(Operator::Tail(row_count(count)?)))
}

/// For a filter or sort: the input's columns, then those that it dropped or aggregated away.
fn reaching_scope(input: &Frame) -> Scope<'_> {
    Scope {
        looks_below: true,
        ungrouped: input.aggregation.as_ref().map(|selection| &selection.input),
        ..Scope::of(input)
    }
}

impl Resolver<'_> {
    /// A plan that starts with the input's columns, and over which `exprs` can be computed.
    fn providing(&mut self, input: &Frame, exprs: &mut [Expr]) -> Result<Plan> {
        let Some(aggregation) = &input.aggregation else { return Ok(input.reaching(&*exprs)) };
        let (output, ungrouped) = (input.plan.column_ids(), aggregation.input.plan.column_ids());
        let is_late = |expr: &Expr| {
            has_aggregate(expr)
                || has_grouping_call(expr)
                || expr.columns().any(|id| ungrouped.contains(&id) && !output.contains(&id))
        };
        if !exprs.iter().any(is_late) {
            return Ok(input.plan.clone());
        }
        let mut selection = (**aggregation).clone();
        let items: HashMap<_, _> =
            input.columns.iter().map(|column| column.attribute.id).zip(&aggregation.items).collect();
        for expr in exprs.iter() {
            let inlined = expr.replace(&mut |node| {
                Ok(node.as_column().and_then(|id| items.get(&id)).map(|item| item.expr.clone()))
            })?;
            selection.items.push(Item::computed("_aggregate", inlined));
        }
        let wider = self.select(selection).map_err(|error| match error {
            Error::Spark { condition, message, .. } if condition.starts_with("MISSING_") => {
                Error::analysis("UNRESOLVED_COLUMN.WITH_SUGGESTION", message)
            }
            other => other,
        })?;
        let (kept, added) = wider.columns.split_at(input.columns.len());
        exprs.iter_mut().zip(added).for_each(|(expr, column)| *expr = column.to_expr());
        Ok(wider.plan.clone().project(
            attributes(&input.columns)
                .into_iter()
                .chain(attributes(added))
                .zip(kept.iter().chain(added).map(Column::to_expr)),
        ))
    }

    pub(crate) fn filter(&mut self, condition: &Expression, input: Frame) -> Result<Frame> {
        let term = self.term(condition, &reaching_scope(&input))?;
        if has_window(&term.expr) {
            return Err(window_in("WHERE"));
        }
        let mut condition = [self.condition(term, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN")?];
        let plan = self.providing(&input, &mut condition)?;
        let [condition] = condition;
        if has_aggregate(&condition) {
            return Err(Error::analysis(
                "INVALID_WHERE_CONDITION",
                "A filter cannot use an aggregate; aggregate first, or use HAVING.",
            ));
        }
        check_plain(&condition, "A filter")?;
        Ok(input.replanned(self.filtered(plan, condition)?))
    }

    pub(crate) fn sort(&mut self, order: &[expression::SortOrder], global: bool, input: Frame) -> Result<Frame> {
        let (mut exprs, mut orders) = (Vec::new(), Vec::new());
        for key in order {
            let written = required(&key.child)?;
            let terms = match as_ordinal(written) {
                Some(position) => {
                    let message = format!("ORDER BY position {position} is not between 1 and {}.", input.columns.len());
                    let column = usize::try_from(position - 1).ok().and_then(|at| input.columns.get(at));
                    vec![
                        Item::passing(column.ok_or_else(|| Error::analysis("ORDER_BY_POS_OUT_OF_RANGE", message))?)
                            .into_term(),
                    ]
                }
                None if written.as_phrase() == Some(&Phrase::All) && input.named("all", self.conf).is_empty() => {
                    self.terms(&[build::star()], &Scope::of(&input))?
                }
                None => vec![self.term(written, &reaching_scope(&input))?],
            };
            for term in terms {
                check_orderable(&term)?;
                exprs.push(term.expr);
                orders.push(sort_order(key));
            }
        }
        let plan = self.providing(&input, &mut exprs)?;
        let plan = self.computing_keys(plan, &mut exprs, "A sort")?;
        let keys = exprs.into_iter().zip(orders).map(|(expr, order)| SortKey { expr, order }).collect_vec();
        Ok(input.replanned(if keys.is_empty() { plan } else { plan.then(Operator::Sort { keys, global }) }))
    }

    /// Keys are read more than once, so a random one is first computed as a column.
    pub(crate) fn computing_keys(&mut self, plan: Plan, keys: &mut [Expr], operator: &str) -> Result<Plan> {
        keys.iter().try_for_each(|key| check_plain(key, operator))?;
        let plan = self.attach(plan, keys)?;
        let computed = keys.iter_mut().filter(|key| !key.is_deterministic()).map(|key| {
            let column = Attribute::of("_nondeterministic", key);
            (column.clone(), std::mem::replace(key, column.to_expr()))
        });
        Ok(extended(plan, computed.collect()))
    }

    pub(crate) fn sql_limit(
        &mut self,
        fetch: Option<&Expression>,
        offset: Option<&Expression>,
        input: Frame,
    ) -> Result<Frame> {
        let mut count = |written: &Expression| {
            let invalid = |kind: &str| {
                Error::analysis(
                    &format!("INVALID_LIMIT_LIKE_EXPRESSION.{kind}"),
                    "LIMIT and OFFSET take a constant INT.",
                )
            };
            let expr = self.term(written, &Scope::of(&input))?.expr;
            let value = expr.constant(self.conf)?.ok_or_else(|| invalid("IS_UNFOLDABLE"))?;
            if expr.data_type != DataType::Int {
                Err(invalid("DATA_TYPE"))
            } else {
                value.as_int().ok_or_else(|| invalid("IS_NULL"))
            }
        };
        let (offset, fetch) = (offset.map(&mut count).transpose()?, fetch.map(&mut count).transpose()?);
        limit(input, offset.unwrap_or(0), fetch)
    }

    pub(crate) fn sample(&mut self, sample: &Sample, mut input: Frame) -> Result<Frame> {
        let (lower, upper, with_replacement) = (sample.lower_bound, sample.upper_bound, sample.with_replacement());
        let most = if with_replacement { f64::MAX } else { 1.0 + 1e-6 };
        if !(-1e-6..=most).contains(&(upper - lower)) {
            return Err(Error::spark(
                Exception::IllegalArgument,
                "",
                format!("requirement failed: the sampling fraction {} is out of range", upper - lower),
            ));
        }
        // `randomSplit` sorts each partition, so that its parts cannot overlap.
        if sample.deterministic_order {
            let orderable = input.columns.iter().filter(|column| column.data_type().is_orderable());
            let keys =
                orderable.map(|column| SortKey { expr: column.to_expr(), order: SortOrder::ASCENDING }).collect_vec();
            input = if keys.is_empty() { input } else { input.then(Operator::Sort { keys, global: false }) };
        }
        Ok(input.then(Operator::Sample {
            lower,
            upper,
            with_replacement,
            seed: sample.seed.unwrap_or_else(rand::random),
        }))
    }

    pub(crate) fn deduplicate(&mut self, message: &Deduplicate, input: Frame) -> Result<Frame> {
        if message.within_watermark() {
            return Err(Error::unsupported("dropDuplicatesWithinWatermark, which is for streams"));
        }
        let mut keys = if message.all_columns_as_keys() { input.columns.to_vec() } else { vec![] };
        for name in &message.column_names {
            let found = input.named(name, self.conf);
            if found.is_empty() {
                return Err(crate::sets::not_among(name, &input));
            }
            keys.extend(found.into_iter().cloned());
        }
        self.distinct(&keys, input)
    }

    /// The first row for each value of the keys.
    pub(crate) fn distinct(&mut self, keys: &[Column], input: Frame) -> Result<Frame> {
        crate::sets::check_comparable(keys)?;
        let mut output = keys.iter().unique_by(|key| key.attribute.id).map(|key| key.attribute.clone()).collect_vec();
        let key_exprs = output.iter().map(Attribute::to_expr).collect_vec();
        if keys.is_empty() {
            return limit(input, 0, Some(1));
        }
        let mut places: HashMap<_, _> = output.iter().map(|key| (key.id, key.id)).collect();
        let mut aggregates = Vec::new();
        let mut columns = Vec::new();
        for column in input.columns.iter() {
            if let Entry::Vacant(place) = places.entry(column.attribute.id) {
                aggregates.push(self.call("first", [column.to_expr()])?);
                output.push(Attribute::of(column.name().clone(), &column.to_expr()));
                place.insert(output[output.len() - 1].id);
            }
            columns.push(
                column.with_attribute(Attribute { id: places[&column.attribute.id], ..column.attribute.clone() }),
            );
        }
        let plan = Plan::new(
            Operator::Aggregate { keys: key_exprs, aggregates, mode: AggregateMode::Complete },
            vec![input.plan.clone()],
            output,
        );
        let plan = if plan.output[..] == attributes(&columns)[..] { plan } else { plan.select(attributes(&columns)) };
        Ok(Frame::with_columns(plan, columns, [input]))
    }

    pub(crate) fn observe(&mut self, message: &CollectMetrics, plan_id: i64, input: Frame) -> Result<Frame> {
        let items =
            message.metrics.iter().map(|metric| self.item(metric, &Scope::of(&input))).collect::<Result<Vec<_>>>()?;
        let mut exprs = items.iter().map(|item| item.expr.clone()).collect_vec();
        let invalid = |kind: &str, message: &str| Error::analysis(&format!("INVALID_OBSERVED_METRICS.{kind}"), message);
        if exprs.iter().any(has_window) {
            return Err(invalid("WINDOW_EXPRESSIONS_UNSUPPORTED", "A metric cannot use a window."));
        }
        if exprs.iter().flat_map(Expr::nodes).any(|node| matches!(&node.op, Op::Aggregate(call) if call.distinct)) {
            return Err(invalid("AGGREGATE_EXPRESSION_WITH_DISTINCT_UNSUPPORTED", "A metric cannot use DISTINCT."));
        }
        let aggregation = self.aggregate(input.plan.clone(), Grouping::default(), &mut exprs).map_err(|error| {
            match error.condition() {
                Some("MISSING_GROUP_BY") => {
                    invalid("NON_AGGREGATE_FUNC_ARG_IS_ATTRIBUTE", "A metric must aggregate the columns that it uses.")
                }
                _ => error,
            }
        })?;
        let aggregates =
            aggregation.output.iter().cloned().zip(aggregation.op.expressions().into_iter().cloned()).collect();
        let results = items.iter().map(|item| item.name.to_string()).zip(exprs).collect();
        Ok(input.replanned(aggregation.inputs[0].clone().then(Operator::Observe {
            name: message.name.clone(),
            plan_id,
            aggregates,
            results,
        })))
    }
}
