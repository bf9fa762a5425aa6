//! Aggregates that keep the values: as a list, as a set, joined into a string, or counted for their mode.

use std::cmp::Ordering;
use std::collections::HashMap;

use arrow::array::ArrayRef;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::fold::value_bytes;
use super::{Accumulator, Aggregation, Fold, folding, take_sole_key, within_group_error};
use crate::order::{compare, normalize};
use crate::prelude::*;
use crate::table::aggregate;
use crate::{SortOrder, hash};

pub(super) fn functions() -> Vec<Function> {
    let collecting = |name, params| aggregate(name, params).never_null().takes_ignore_nulls().rule(collected_type);
    vec![
        collecting("collect_list", &[P::Any]).synonym(&["array_agg"]).aggregates(listing),
        collecting("collect_set", &[P::Any]).aggregates(tallying),
        collecting("collect_union", &[P::Array]).aggregates(tallying),
        aggregate("listagg", &[P::STRING_OR_BINARY, P::Any])
            .alias(&["string_agg"])
            .defaults(&["NULL"])
            .takes_order()
            .rule(joined_type)
            .aggregates(listing),
        aggregate("mode", &[P::Any, P::Exactly(&P::Boolean)])
            .optional(2)
            .takes_order()
            .rule(mode_type)
            .aggregates(tallying),
    ]
}

fn collected_type(call: &mut Call) -> Result<T> {
    let element = match call.data_type(0) {
        T::Array(element, _) if call.name == "collect_union" => element,
        whole => whole,
    };
    if call.name != "collect_list" && element.contains(&|part| matches!(part, T::Map(..) | T::Variant)) {
        return Err(call.mismatch("UNSUPPORTED_INPUT_TYPE", format!("`{}` cannot take maps or variants.", call.name)));
    }
    let (element, keeps_nulls) = (element.clone(), call.ignore_nulls == Some(false));
    call.text.push_str(if keeps_nulls { " RESPECT NULLS" } else { "" });
    Ok(T::array(element, keeps_nulls))
}

fn joined_type(call: &mut Call) -> Result<T> {
    let data_type = call.data_type(0).clone();
    if *call.data_type(1) != T::Null {
        call.expect(1, P::STRING_OR_BINARY)?;
        if *call.data_type(1) != data_type {
            return Err(call.different_types(&call.types()));
        }
    }
    call.constant(1)?;
    call.order.iter().try_for_each(|(key, _)| call.require_orderable(&key.expr.data_type))?;
    let is_argument =
        |key: &Expr| *key == call.args[0] || matches!(call.args[0].op, Op::Cast(_)) && *key == call.args[0].args[0];
    if call.distinct && !call.order.iter().all(|(key, _)| is_argument(&key.expr)) {
        return Err(within_group_error(
            call,
            "MISMATCH_WITH_DISTINCT_INPUT",
            "With DISTINCT, it must be sorted by its argument.",
        ));
    }
    if !call.order.is_empty() {
        let mut keys = call.order.iter().map(|(key, order)| {
            let direction = if order.descending { "DESC" } else { "ASC" };
            format!("{} {direction} NULLS {}", key.text, if order.nulls_first { "FIRST" } else { "LAST" })
        });
        let written = call.function.write_call("listagg", &call.texts, call.distinct);
        call.text = format!("{written} WITHIN GROUP (ORDER BY {})", keys.join(", "));
    }
    Ok(data_type)
}

/// Leaves the values, and whether a tie goes to the greatest.
fn mode_type(call: &mut Call) -> Result<T> {
    let mut greatest = false;
    if call.args.is_empty() {
        let (key, descending) = take_sole_key(call)?;
        call.text = format!("mode() WITHIN GROUP (ORDER BY {}{})", key.text, if descending { "" } else { " DESC" });
        greatest = descending;
        call.args.push(key.expr);
    } else if !call.order.is_empty() {
        return Err(within_group_error(call, "WRONG_NUM_ORDERINGS", "With an argument, it takes no sort key."));
    } else if call.args.len() == 2 && call.constant(1)? == Value::Boolean(true) {
        call.text = format!("mode() WITHIN GROUP (ORDER BY {} DESC)", call.texts[0]);
    } else {
        call.show_arguments(1);
    }
    call.args.truncate(1);
    call.args.push(Expr::literal(greatest, T::Boolean));
    Ok(call.data_type(0).clone())
}

fn keeps_nulls(aggregation: &Aggregation) -> bool {
    aggregation.name.starts_with("collect") && matches!(aggregation.expr.data_type, T::Array(_, true))
}

fn listing(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let separator = (aggregation.name == "listagg").then(|| aggregation.constant(1)).transpose()?;
    folding(
        Listing { keeps_nulls: keeps_nulls(aggregation), separator, order: aggregation.order.to_vec() },
        aggregation,
    )
}

struct Listing {
    keeps_nulls: bool,
    /// To join the values with, in place of listing them.
    separator: Option<Value>,
    order: Vec<SortOrder>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Listed {
    /// Each value is followed by its sort keys.
    values: Vec<Value>,
    bytes: usize,
}

impl Listing {
    fn compare_keys(&self, a: &[Value], b: &[Value]) -> Ordering {
        let key = |((a, b), order): ((&Value, &Value), &SortOrder)| {
            let reversed = if a.is_null() || b.is_null() { !order.nulls_first } else { order.descending };
            if reversed { compare(b, a) } else { compare(a, b) }
        };
        a.iter().zip(b).zip(&self.order).map(key).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

impl Fold for Listing {
    type State = Listed;
    type Rows = Vec<ArrayRef>;
    const GROWS: bool = true;

    fn rows(&self, args: &[ArrayRef]) -> Result<Self::Rows> {
        Ok([&args[..1], &args[args.len() - self.order.len()..]].concat())
    }

    fn required<'a>(&self, args: &'a [ArrayRef]) -> &'a [ArrayRef] {
        &args[..usize::from(!self.keeps_nulls)]
    }

    fn add(&self, listed: &mut Listed, columns: &Self::Rows, row: usize) -> Result<()> {
        for value in columns.iter().map(|column| Value::at(column, row)) {
            listed.bytes += value_bytes(&value);
            listed.values.push(value);
        }
        Ok(())
    }

    fn merge(&self, listed: &mut Listed, later: Listed) -> Result<()> {
        listed.bytes += later.bytes;
        listed.values.extend(later.values);
        Ok(())
    }

    fn result(&self, listed: &mut Listed) -> Result<Value> {
        let Some(separator) = &self.separator else { return Ok(Value::List(listed.values.as_slice().into())) };
        fn bytes(value: &Value) -> &[u8] {
            if let Value::Binary(bytes) = value { bytes } else { value.as_str().unwrap_or_default().as_bytes() }
        }
        let rows = listed.values.chunks(1 + self.order.len()).sorted_by(|a, b| self.compare_keys(&a[1..], &b[1..]));
        let joined = rows.map(|row| bytes(&row[0])).collect::<Vec<_>>().join(bytes(separator));
        Ok(match listed.values.first() {
            None => Value::Null,
            Some(Value::Binary(_)) => Value::Binary(joined.into()),
            Some(_) => String::from_utf8(joined).map_err(Error::internal)?.into(),
        })
    }

    fn weight(listed: &Listed) -> usize {
        listed.bytes
    }
}

fn tallying(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let goal = match &aggregation.expr.data_type {
        T::Array(element, _) if aggregation.name != "mode" => Goal::Set((**element).clone()),
        _ => Goal::Mode { greatest: aggregation.flag(1)? },
    };
    folding(
        Tallying { goal, keeps_nulls: keeps_nulls(aggregation), flattens: aggregation.name == "collect_union" },
        aggregation,
    )
}

struct Tallying {
    goal: Goal,
    keeps_nulls: bool,
    flattens: bool,
}

enum Goal {
    Set(T),
    Mode { greatest: bool },
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Tally {
    counts: HashMap<Value, u64>,
    /// The size of the largest tally that was merged in, which decides how Spark orders a set.
    largest_part: Option<usize>,
    bytes: usize,
}

impl Tally {
    fn count(&mut self, value: Value, times: u64) {
        let bytes = &mut self.bytes;
        *self.counts.entry(value).or_insert_with_key(|value| {
            *bytes += 2 * value_bytes(value);
            0
        }) += times;
    }
}

impl Fold for Tallying {
    type State = Tally;
    type Rows = ArrayRef;
    const GROWS: bool = true;

    fn rows(&self, args: &[ArrayRef]) -> Result<ArrayRef> {
        Ok(args[0].clone())
    }

    fn required<'a>(&self, args: &'a [ArrayRef]) -> &'a [ArrayRef] {
        &args[..usize::from(self.flattens || !self.keeps_nulls)]
    }

    fn add(&self, tally: &mut Tally, values: &ArrayRef, row: usize) -> Result<()> {
        match normalize(&Value::at(values, row)) {
            Value::List(elements) if self.flattens => {
                elements.iter().filter(|x| self.keeps_nulls || !x.is_null()).for_each(|x| tally.count(x.clone(), 1));
            }
            value => tally.count(value, 1),
        }
        Ok(())
    }

    fn merge(&self, tally: &mut Tally, later: Tally) -> Result<()> {
        tally.largest_part = tally.largest_part.max(Some(later.counts.len()));
        later.counts.into_iter().for_each(|(value, times)| tally.count(value, times));
        Ok(())
    }

    fn result(&self, tally: &mut Tally) -> Result<Value> {
        match &self.goal {
            Goal::Set(element) => in_set_order(
                tally.counts.keys().sorted_by(|a, b| compare(a, b)).collect(),
                element,
                tally.largest_part.unwrap_or(tally.counts.len()),
            ),
            Goal::Mode { greatest } => {
                let tie = |a, b| if *greatest { compare(a, b) } else { compare(b, a) };
                let mode = tally.counts.iter().max_by(|a, b| a.1.cmp(b.1).then_with(|| tie(a.0, b.0)));
                Ok(mode.map(|(value, _)| value.clone()).into())
            }
        }
    }

    fn weight(tally: &Tally) -> usize {
        tally.bytes
    }
}

/// Lists integers, strings and booleans as Scala's hash set does, since programs often print a set unsorted.
fn in_set_order(values: Vec<&Value>, element: &T, room: usize) -> Result<Value> {
    let scala_hash = |value: &&Value| match value {
        Value::Int(int) => i32::try_from(*int).unwrap_or((int ^ (*int as u64 >> 32) as i64) as i32),
        Value::Boolean(truth) => 1237 - 6 * i32::from(*truth),
        Value::String(_) => hash::SEED,
        _ => 0,
    };
    let mut hashes: Vec<i32> = values.iter().map(scala_hash).collect();
    if *element == T::String {
        hash::murmur3(&Value::collect(values.iter().copied(), element)?, element, &mut hashes);
    }
    let buckets = (room * 4 / 3 + 1).next_power_of_two().max(16) as u32;
    let spread = hashes.into_iter().map(|hash| hash ^ (hash as u32 >> 16) as i32);
    let listed = spread.zip(values).sorted_by_key(|(hash, _)| (*hash as u32 % buckets, *hash));
    Ok(Value::List(listed.map(|(_, value)| value.clone()).collect()))
}
