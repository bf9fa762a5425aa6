//! KLL sketches, which answer questions about quantiles and ranks.

use std::fmt::Display;

use datasketches::codec::Value as Codec;
use datasketches::common::{NonNanFloat, SearchCriteria};
use datasketches::kll::KllSketch;

use super::{Sketch, binary, combining, invalid, setting_error, sketching};
use crate::aggregate::{Accumulator, Aggregation};
use crate::prelude::*;
use crate::table::aggregate;

const DEFAULT_K: u16 = 200;

/// The same rows for each type of item.
macro_rules! rows {
    ($suffix:literal, $item:ty, $accepted:expr, $param:expr, $data_type:expr) => {
        vec![
            aggregate(concat!("kll_sketch_agg_", $suffix), &[P::Exactly(&$accepted), P::Int])
                .optional(1)
                .never_null()
                .rule(check_k)
                .aggregates(sketch_values::<$item>),
            aggregate(concat!("kll_merge_agg_", $suffix), &[P::Binary, P::Int])
                .optional(1)
                .never_null()
                .rule(check_k)
                .aggregates(|call| {
                    let k = given_k(call)?;
                    combining(call, move |sketches| merge::<$item>(sketches, k))
                }),
            scalar(concat!("kll_sketch_merge_", $suffix), &[P::Binary, P::Binary])
                .row(|row| merge::<$item>(&[row.bytes(0), row.bytes(1)], None).map(binary)),
            scalar(concat!("kll_sketch_get_n_", $suffix), &[P::Binary])
                .returns(T::Long)
                .row(|row| Ok(Value::Int(read::<$item>(row.bytes(0))?.total_weight() as i64))),
            scalar(concat!("kll_sketch_to_string_", $suffix), &[P::Binary]).returns(T::String).row(describe::<$item>),
            scalar(
                concat!("kll_sketch_get_quantile_", $suffix),
                &[P::Binary, P::OneOf(&[P::Double, P::ArrayOf(&P::Double)])],
            )
            .rule(|call| one_or_many(call, $data_type))
            .row(quantiles::<$item>),
            scalar(concat!("kll_sketch_get_rank_", $suffix), &[P::Binary, P::OneOf(&[$param, P::ArrayOf(&$param)])])
                .rule(|call| one_or_many(call, T::Double))
                .row(ranks::<$item>),
        ]
    };
}

pub(super) fn functions() -> Vec<Function> {
    let whole = rows!("bigint", i64, P::Integral, P::Long, T::Long);
    let floats = rows!("float", NonNanFloat<f32>, P::Float, P::Float, T::Float);
    [whole, floats, rows!("double", NonNanFloat<f64>, P::OneOf(&[P::Double, P::Float]), P::Double, T::Double)].concat()
}

trait Item: Codec + Clone + Ord + Display + 'static {
    /// `None` for NaN, which is not counted.
    fn of(value: &Value) -> Option<Self>;
    fn value(self) -> Value;
}

impl Item for i64 {
    fn of(value: &Value) -> Option<i64> {
        value.as_int()
    }

    fn value(self) -> Value {
        self.into()
    }
}

macro_rules! float_item {
    ($($float:ty),*) => {$(
        impl Item for NonNanFloat<$float> {
            fn of(value: &Value) -> Option<Self> {
                Self::new(value.as_float()? as $float).ok()
            }

            fn value(self) -> Value {
                Value::Float(self.into_inner().into())
            }
        }
    )*};
}

float_item!(f32, f64);

fn check_k(call: &mut Call) -> Result<T> {
    if call.args.len() > 1 && !call.constant(1)?.as_int().is_some_and(|k| (8..=i64::from(u16::MAX)).contains(&k)) {
        return Err(setting_error(call, "k must be between 8 and 65535."));
    }
    Ok(T::Binary)
}

fn given_k(call: &Aggregation) -> Result<Option<u16>> {
    Ok(call.constant(1)?.as_int().map(|k| k as u16))
}

fn one_or_many(call: &mut Call, result: T) -> Result<T> {
    call.constant(1)?;
    Ok(if matches!(call.data_type(1), T::Array(..)) { T::array(result, false) } else { result })
}

fn read<I: Item>(bytes: &[u8]) -> Result<KllSketch<I>> {
    KllSketch::deserialize(bytes).map_err(invalid("KLL"))
}

fn sketch_values<I: Item>(call: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let k = given_k(call)?.unwrap_or(DEFAULT_K);
    let extend = move |sketch: Option<&[u8]>, rows: &[Vec<Value>]| {
        let mut sketch = sketch.map_or_else(|| KllSketch::new(k).map_err(Error::internal), read::<I>)?;
        rows.iter().filter_map(|row| I::of(&row[0])).for_each(|item| sketch.update(item));
        Ok(sketch.serialize())
    };
    sketching(call, 1, extend, move |sketches| merge::<I>(sketches, Some(k)))
}

/// Without a `k`, the result has the first sketch's.
fn merge<I: Item>(sketches: &[&[u8]], k: Option<u16>) -> Result<Sketch> {
    let sketches = sketches.iter().copied().map(read::<I>).collect::<Result<Vec<_>>>()?;
    let mut merged =
        KllSketch::new(k.or(sketches.first().map(KllSketch::k)).unwrap_or(DEFAULT_K)).map_err(Error::internal)?;
    sketches.iter().for_each(|sketch| merged.merge(sketch));
    Ok(merged.serialize())
}

/// Answers for the second argument, or for each of its elements.
fn each(row: &Row, answer: impl Fn(&Value) -> Result<Option<Value>>) -> Result<Value> {
    let answer = |value: &Value| answer(value)?.ok_or(()).map_err(invalid("KLL"));
    match row.value(1) {
        Value::List(values) => Ok(Value::List(values.iter().map(answer).collect::<Result<_>>()?)),
        value => answer(&value),
    }
}

fn quantiles<I: Item>(row: &Row) -> Result<Value> {
    let sorted = read::<I>(row.bytes(0))?.sorted_view();
    each(row, |rank| match sorted.quantile(rank.as_float().unwrap_or_default(), SearchCriteria::Inclusive) {
        Ok(item) => Ok(item.map(I::value)),
        Err(_) => {
            Err(crate::errors::runtime("KLL_SKETCH_INVALID_QUANTILE_RANGE", "A quantile must be between 0.0 and 1.0."))
        }
    })
}

fn ranks<I: Item>(row: &Row) -> Result<Value> {
    let sorted = read::<I>(row.bytes(0))?.sorted_view();
    each(row, |value| Ok(I::of(value).and_then(|item| sorted.rank(&item, SearchCriteria::Inclusive)).map(Value::Float)))
}

fn describe<I: Item>(row: &Row) -> Result<Value> {
    let sketch = read::<I>(row.bytes(0))?;
    let item = |item: Option<&I>| item.map_or("none".into(), I::to_string);
    let facts = [
        ("K", sketch.k().to_string()),
        ("Dynamic min K", sketch.min_k().to_string()),
        ("N", sketch.total_weight().to_string()),
        ("Epsilon", format!("{:.3}%", sketch.normalized_rank_error() * 100.0)),
        ("Epsilon PMF", format!("{:.3}%", sketch.normalized_pmf_error() * 100.0)),
        ("Empty", sketch.is_empty().to_string()),
        ("Estimation Mode", sketch.is_estimation_mode().to_string()),
        ("Retained Items", sketch.num_retained().to_string()),
        ("Min Item", item(sketch.min_item())),
        ("Max Item", item(sketch.max_item())),
    ];
    let lines = facts.map(|(name, value)| format!("   {name:<23}: {value}\n")).concat();
    Ok(format!("\n### KllSketch Summary:\n{lines}### End sketch summary\n").into())
}
