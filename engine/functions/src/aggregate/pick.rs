//! Aggregates that pick rows: the least, the greatest, the first and the last.

use std::cmp::Ordering;

use arrow::array::{ArrayRef, AsArray};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::ArrowNativeType;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fold::{decimals, doubles, integers, value_bytes};
use super::{Accumulator, Aggregation, Fold, folding};
use crate::order::compare;
use crate::prelude::*;
use crate::table::aggregate;

const MOST_PICKED: i64 = 100_000;

pub(super) fn functions() -> Vec<Function> {
    let max = aggregate("max", &[P::Any]).rule(extreme_type).aggregates(extreme);
    let max_by = aggregate("max_by", &[P::Any, P::Any, P::Int]).optional(1).rule(by_type).aggregates(extreme_by);
    let first = aggregate("first", &[P::Any, P::Exactly(&P::Boolean)]).optional(1).takes_ignore_nulls();
    let first = first
        .rule(positional_type)
        .aggregates(|it| folding(Positional { last: it.name == "last", skips_nulls: it.flag(1)? }, it));
    vec![
        max.renamed("min"),
        max,
        max_by.renamed("min_by"),
        max_by,
        first.renamed("any_value"),
        first.renamed("last").alias(&["last_value"]),
        first.alias(&["first_value"]),
    ]
}

fn extreme_type(call: &mut Call) -> Result<T> {
    call.require_orderable(call.data_type(0))?;
    Ok(call.data_type(0).clone())
}

fn by_type(call: &mut Call) -> Result<T> {
    call.require_orderable(call.data_type(1))?;
    if call.args.len() == 2 {
        return Ok(call.data_type(0).clone());
    }
    call.constant_in(2, 1..=MOST_PICKED)?;
    Ok(T::array(call.data_type(0).clone(), true))
}

fn positional_type(call: &mut Call) -> Result<T> {
    let given = call.args.len() == 2 && call.constant(1)? == Value::Boolean(true);
    call.args.truncate(1);
    call.args.push(Expr::literal(call.ignore_nulls.unwrap_or(given), T::Boolean));
    call.show_arguments(1);
    Ok(call.data_type(0).clone())
}

/// How a better value compares with a worse one.
fn better(aggregation: &Aggregation) -> Ordering {
    if aggregation.name.starts_with("max") { Ordering::Greater } else { Ordering::Less }
}

fn extreme(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let (better, data_type) = (better(aggregation), &aggregation.expr.data_type);
    match data_type {
        T::Float | T::Double => folding(Extreme { better, read: doubles, value: Value::Float }, aggregation),
        T::Decimal(..) => folding(Extreme { better, read: |x| Ok(decimals(x)), value: Value::Decimal }, aggregation),
        _ if data_type.to_arrow().is_primitive() => {
            folding(Extreme { better, read: integers, value: Value::Int }, aggregation)
        }
        _ => folding(ExtremeValue(better), aggregation),
    }
}

struct Extreme<N: ArrowNativeType> {
    better: Ordering,
    read: fn(&ArrayRef) -> Result<ScalarBuffer<N>>,
    value: fn(N) -> Value,
}

impl<N: ArrowNativeType + Serialize + DeserializeOwned> Fold for Extreme<N> {
    type State = Option<N>;
    type Rows = ScalarBuffer<N>;

    fn rows(&self, args: &[ArrayRef]) -> Result<Self::Rows> {
        (self.read)(&args[0])
    }

    #[inline(always)]
    fn add(&self, best: &mut Option<N>, values: &Self::Rows, row: usize) -> Result<()> {
        self.merge(best, Some(values[row]))
    }

    #[inline(always)]
    fn merge(&self, best: &mut Option<N>, later: Option<N>) -> Result<()> {
        let is_nan = |value: &N| value.partial_cmp(value).is_none();
        let order = |a: &N, b: &N| a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)));
        if later.is_some_and(|later| best.is_none_or(|best| order(&later, &best) == self.better)) {
            *best = later;
        }
        Ok(())
    }

    fn result(&self, best: &mut Option<N>) -> Result<Value> {
        Ok(best.map_or(Value::Null, self.value))
    }
}

struct ExtremeValue(Ordering);

impl Fold for ExtremeValue {
    type State = Option<Value>;
    type Rows = ArrayRef;

    fn rows(&self, args: &[ArrayRef]) -> Result<ArrayRef> {
        Ok(args[0].clone())
    }

    fn add(&self, best: &mut Option<Value>, values: &ArrayRef, row: usize) -> Result<()> {
        match &best {
            Some(Value::String(best)) if values.as_string::<i32>().value(row).cmp(best) != self.0 => Ok(()),
            _ => self.merge(best, Some(Value::at(values, row))),
        }
    }

    fn merge(&self, best: &mut Option<Value>, later: Option<Value>) -> Result<()> {
        if later.as_ref().is_some_and(|later| best.as_ref().is_none_or(|best| compare(later, best) == self.0)) {
            *best = later;
        }
        Ok(())
    }

    fn result(&self, best: &mut Option<Value>) -> Result<Value> {
        Ok(best.clone().into())
    }

    fn weight(best: &Option<Value>) -> usize {
        best.as_ref().map_or(0, value_bytes)
    }
}

fn extreme_by(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let count = aggregation.constant(2)?.as_int().map(|count| count as usize);
    folding(ExtremeBy { better: better(aggregation), count }, aggregation)
}

struct ExtremeBy {
    better: Ordering,
    /// How many to give, as an array; or else one, bare.
    count: Option<usize>,
}

impl ExtremeBy {
    /// Where a key belongs among the best so far, if it does. A single pick goes to the later of two equal keys.
    fn place(&self, best: &[(Value, Value)], key: &Value) -> Option<usize> {
        let place = best.partition_point(|(held, _)| match compare(held, key) {
            Ordering::Equal => self.count.is_some(),
            order => order == self.better,
        });
        (place < self.count.unwrap_or(1)).then_some(place)
    }

    fn offer(&self, best: &mut Vec<(Value, Value)>, key: Value, value: impl FnOnce() -> Value) {
        if let Some(place) = self.place(best, &key) {
            best.truncate(self.count.unwrap_or(1) - 1);
            best.reserve_exact(usize::from(best.is_empty()));
            best.insert(place, (key, value()));
        }
    }
}

impl Fold for ExtremeBy {
    /// Keys and values, the best first.
    type State = Vec<(Value, Value)>;
    type Rows = Vec<ArrayRef>;

    fn rows(&self, args: &[ArrayRef]) -> Result<Self::Rows> {
        Ok(args.to_vec())
    }

    fn required<'a>(&self, args: &'a [ArrayRef]) -> &'a [ArrayRef] {
        &args[1..2]
    }

    fn add(&self, best: &mut Self::State, args: &Self::Rows, row: usize) -> Result<()> {
        self.offer(best, Value::at(&args[1], row), || Value::at(&args[0], row));
        Ok(())
    }

    fn merge(&self, best: &mut Self::State, later: Self::State) -> Result<()> {
        later.into_iter().for_each(|(key, value)| self.offer(best, key, || value));
        Ok(())
    }

    fn result(&self, best: &mut Self::State) -> Result<Value> {
        Ok(match (best.first(), self.count) {
            (None, _) => Value::Null,
            (Some((_, value)), None) => value.clone(),
            _ => Value::List(best.iter().map(|(_, value)| value.clone()).collect()),
        })
    }

    fn weight(best: &Self::State) -> usize {
        size_of_val(best.as_slice())
    }
}

struct Positional {
    last: bool,
    skips_nulls: bool,
}

impl Fold for Positional {
    type State = Option<Value>;
    type Rows = ArrayRef;

    fn rows(&self, args: &[ArrayRef]) -> Result<ArrayRef> {
        Ok(args[0].clone())
    }

    fn required<'a>(&self, args: &'a [ArrayRef]) -> &'a [ArrayRef] {
        &args[..self.skips_nulls.into()]
    }

    #[inline]
    fn add(&self, picked: &mut Option<Value>, values: &ArrayRef, row: usize) -> Result<()> {
        if self.last || picked.is_none() {
            *picked = Some(Value::at(values, row));
        }
        Ok(())
    }

    fn merge(&self, picked: &mut Option<Value>, later: Option<Value>) -> Result<()> {
        *picked = if self.last { later.or(picked.take()) } else { picked.take().or(later) };
        Ok(())
    }

    fn result(&self, picked: &mut Option<Value>) -> Result<Value> {
        Ok(picked.clone().into())
    }

    fn weight(picked: &Option<Value>) -> usize {
        picked.as_ref().map_or(0, value_bytes)
    }
}
