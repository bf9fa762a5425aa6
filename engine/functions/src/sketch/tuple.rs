//! Tuple sketches: theta sketches that keep a number, the summary, for each key.

use datasketches::codec::{BytesReader, BytesWriter, Value as Codec};
use datasketches::tuple::{CompactTupleSketch, TupleANotB, TupleIntersection, TupleSketchBuilder, TupleUnionBuilder};
use itertools::Itertools;

use super::theta::{self, nominal_size};
use super::{Key, Sketch, binary, combining, invalid, setting_error, sketching, with_settings};
use crate::aggregate::{Accumulator, Aggregation};
use crate::prelude::*;
use crate::table::aggregate;

/// The same rows for each type of summary.
macro_rules! rows {
    ($suffix:literal, $number:ty, $param:expr, $total:expr) => {{
        const PAIR: &[P] = &[P::Binary, P::Binary];
        const UNION: &[P] = &[P::Binary, P::Binary, P::Int, P::String];
        const INTERSECTION: &[P] = &[P::Binary, P::Binary, P::String];
        let of_rows = |name, params| aggregate(name, params).never_null().rule(aggregate_type);
        let with_mode = |name, params| scalar(name, params).rule(check_mode);
        vec![
            of_rows(concat!("tuple_sketch_agg_", $suffix), &[Key::TYPES, $param, P::Int, P::String])
                .defaults(&["12", "'sum'"])
                .named(&["key", "summary", "lgNomEntries", "mode"])
                .aggregates(sketch_values::<$number>),
            of_rows(concat!("tuple_union_agg_", $suffix), &[P::Binary, P::Int, P::String])
                .defaults(&["12", "'sum'"])
                .named(&["child", "lgNomEntries", "mode"])
                .aggregates(unite_rows::<$number>),
            of_rows(concat!("tuple_intersection_agg_", $suffix), &[P::Binary, P::String])
                .defaults(&["'sum'"])
                .aggregates(intersect_rows::<$number>),
            with_mode(concat!("tuple_union_", $suffix), UNION)
                .defaults(&["12", "'sum'"])
                .row(unite_two::<$number, false>),
            with_mode(concat!("tuple_union_theta_", $suffix), UNION)
                .defaults(&["12", "'sum'"])
                .row(unite_two::<$number, true>),
            with_mode(concat!("tuple_intersection_", $suffix), INTERSECTION)
                .defaults(&["'sum'"])
                .row(intersect_two::<$number, false>),
            with_mode(concat!("tuple_intersection_theta_", $suffix), INTERSECTION)
                .defaults(&["'sum'"])
                .row(intersect_two::<$number, true>),
            scalar(concat!("tuple_difference_", $suffix), PAIR).row(subtract::<$number, false>),
            scalar(concat!("tuple_difference_theta_", $suffix), PAIR).row(subtract::<$number, true>),
            scalar(concat!("tuple_sketch_estimate_", $suffix), &[P::Binary])
                .returns(T::Double)
                .row(|row| Ok(read::<$number>(row.bytes(0))?.estimate().into())),
            scalar(concat!("tuple_sketch_theta_", $suffix), &[P::Binary])
                .returns(T::Double)
                .row(|row| Ok(read::<$number>(row.bytes(0))?.theta().into())),
            scalar(concat!("tuple_sketch_summary_", $suffix), &[P::Binary, P::String])
                .defaults(&["'sum'"])
                .rule(|call| check_mode(call).map(|_| $total))
                .row(summarize::<$number>),
        ]
    }};
}

pub(super) fn functions() -> Vec<Function> {
    [rows!("double", f64, P::Double, T::Double), rows!("integer", i32, P::Int, T::Long)].concat()
}

/// In the order of the numbers that Java stores for them.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Sum,
    Min,
    Max,
    AlwaysOne,
}

impl Mode {
    fn parse(text: Option<&str>) -> Result<Mode> {
        let modes = [("sum", Mode::Sum), ("min", Mode::Min), ("max", Mode::Max), ("alwaysone", Mode::AlwaysOne)];
        let found = modes.into_iter().find(|(name, _)| text.is_some_and(|text| text.eq_ignore_ascii_case(name)));
        found.map(|(_, mode)| mode).ok_or_else(|| crate::errors::runtime("TUPLE_INVALID_SKETCH_MODE", Mode::HINT))
    }

    const HINT: &str = "The mode must be one of sum, min, max and alwaysone.";

    fn start<N: Number>(self) -> Summary<N> {
        Summary { value: [N::from(0), N::GREATEST, N::LEAST, N::from(1)][self as usize], mode: self as u8 }
    }

    fn apply<N: Number>(self, summary: &mut Summary<N>, value: N) {
        summary.value = match self {
            Mode::Sum => summary.value.plus(value),
            Mode::Min if value < summary.value => value,
            Mode::Max if value > summary.value => value,
            Mode::Min | Mode::Max => summary.value,
            Mode::AlwaysOne => N::from(1),
        };
    }
}

trait Number: Codec + Copy + PartialOrd + From<i32> + Into<f64> + 'static {
    const LEAST: Self;
    const GREATEST: Self;
    fn of(value: &Value) -> Self;
    fn plus(self, other: Self) -> Self;
    /// As the wider type that totals have.
    fn total(values: impl Iterator<Item = Self>) -> Value;
}

impl Number for f64 {
    const LEAST: f64 = f64::NEG_INFINITY;
    const GREATEST: f64 = f64::INFINITY;

    fn of(value: &Value) -> f64 {
        value.as_float().unwrap_or_default()
    }

    fn plus(self, other: f64) -> f64 {
        self + other
    }

    fn total(values: impl Iterator<Item = f64>) -> Value {
        values.fold(0.0, f64::plus).into()
    }
}

impl Number for i32 {
    const LEAST: i32 = i32::MIN;
    const GREATEST: i32 = i32::MAX;

    fn of(value: &Value) -> i32 {
        value.as_int().unwrap_or_default() as i32
    }

    fn plus(self, other: i32) -> i32 {
        self.wrapping_add(other)
    }

    fn total(values: impl Iterator<Item = i32>) -> Value {
        values.map(i64::from).sum::<i64>().into()
    }
}

#[derive(Clone)]
struct Summary<N> {
    value: N,
    mode: u8,
}

impl<N: Number> Codec for Summary<N> {
    fn encode(&self, writer: &mut BytesWriter) {
        self.value.encode(writer);
        writer.write_u8(self.mode);
    }

    fn decode(reader: &mut BytesReader<'_>) -> Result<Self, datasketches::error::Error> {
        Ok(Summary { value: N::decode(reader)?, mode: reader.read_u8()? })
    }
}

type Tuples<N> = CompactTupleSketch<Summary<N>>;

/// The mode is always the last argument.
fn check_mode(call: &mut Call) -> Result<T> {
    match call.args.last().map(|mode| mode.constant(call.conf)).transpose()?.flatten() {
        Some(Value::String(mode)) if Mode::parse(Some(&mode)).is_err() => Err(setting_error(call, Mode::HINT)),
        _ => Ok(T::Binary),
    }
}

fn aggregate_type(call: &mut Call) -> Result<T> {
    check_mode(call)?;
    if call.args.len() == 4 { with_settings::<2>(call) } else { with_settings::<1>(call) }
}

fn read<N: Number>(bytes: &[u8]) -> Result<Tuples<N>> {
    Tuples::deserialize(bytes).map_err(invalid("Tuple"))
}

fn read_all<N: Number>(sketches: &[&[u8]]) -> Result<Vec<Tuples<N>>> {
    sketches.iter().copied().map(read).collect()
}

/// A call's two sketches. A theta sketch's keys get the mode's neutral summary.
fn operands<N: Number, const THETA: bool>(row: &Row, mode: Mode) -> Result<[Tuples<N>; 2]> {
    if !THETA {
        return Ok([read(row.bytes(0))?, read(row.bytes(1))?]);
    }
    // The library can take bare hashes only through the stored form: three header words, then the entries.
    let keys = theta::read(row.bytes(1))?;
    let mut writer = BytesWriter::new();
    writer.write_slice(&[3, 3, 9, 1, 0, if keys.is_empty() { 0b1110 } else { 0b1010 }]);
    writer.write_u16_le(keys.seed_hash());
    writer.write_u64_le(keys.num_retained() as u64);
    writer.write_u64_le(keys.theta64());
    for entry in keys.iter() {
        writer.write_u64_le(entry.hash());
        mode.start::<N>().encode(&mut writer);
    }
    Ok([read(row.bytes(0))?, read(&if keys.is_empty() { union::<N>(&[], 4, mode)? } else { writer.into_bytes() })?])
}

fn union<N: Number>(sketches: &[Tuples<N>], size: u8, mode: Mode) -> Result<Sketch> {
    let combine = |summary: &mut Summary<N>, other: &Summary<N>| mode.apply(summary, other.value);
    let mut union = TupleUnionBuilder::default().lg_k(size).build_with(combine).map_err(Error::internal)?;
    sketches.iter().try_for_each(|sketch| union.update(sketch).map_err(invalid("Tuple")))?;
    Ok(union.serialize(true))
}

fn intersection<N: Number>(sketches: &[Tuples<N>], mode: Mode) -> Result<Sketch> {
    let mut intersection =
        TupleIntersection::new(|summary: &mut Summary<N>, other: &Summary<N>| mode.apply(summary, other.value));
    sketches.iter().try_for_each(|sketch| intersection.update(sketch).map_err(invalid("Tuple")))?;
    intersection.to_sketch(true).map_or_else(|| union::<N>(&[], 4, mode), |sketch| Ok(sketch.serialize()))
}

fn sketch_values<N: Number>(call: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let (size, mode) = (nominal_size(call.constant(2)?.as_int())?, Mode::parse(call.constant(3)?.as_str())?);
    let input = call.args[0].data_type.clone();
    let extend = move |earlier: Option<&[u8]>, rows: &[Vec<Value>]| {
        let builder = TupleSketchBuilder::default().lg_k(size);
        let mut sketch = builder
            .build_with(|| mode.start::<N>(), |summary, value| mode.apply(summary, value))
            .map_err(Error::internal)?;
        for row in rows {
            Key::of(&row[0], &input).into_iter().for_each(|key| sketch.update(key, N::of(&row[1])));
        }
        let parts: Vec<_> = earlier.map(read).into_iter().chain([Ok(sketch.compact(true))]).try_collect()?;
        union(&parts, size, mode)
    };
    sketching(call, 2, extend, move |sketches| union::<N>(&read_all(sketches)?, size, mode))
}

fn unite_rows<N: Number>(call: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let (size, mode) = (nominal_size(call.constant(1)?.as_int())?, Mode::parse(call.constant(2)?.as_str())?);
    combining(call, move |sketches| union::<N>(&read_all(sketches)?, size, mode))
}

fn intersect_rows<N: Number>(call: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let mode = Mode::parse(call.constant(1)?.as_str())?;
    combining(call, move |sketches| intersection::<N>(&read_all(sketches)?, mode))
}

fn unite_two<N: Number, const THETA: bool>(row: &Row) -> Result<Value> {
    let (size, mode) = (nominal_size(Some(row.int(2)))?, Mode::parse(Some(row.str(3)))?);
    union(&operands::<N, THETA>(row, mode)?, size, mode).map(binary)
}

fn intersect_two<N: Number, const THETA: bool>(row: &Row) -> Result<Value> {
    let mode = Mode::parse(Some(row.str(2)))?;
    intersection(&operands::<N, THETA>(row, mode)?, mode).map(binary)
}

fn subtract<N: Number, const THETA: bool>(row: &Row) -> Result<Value> {
    let [kept, removed] = operands::<N, THETA>(row, Mode::Sum)?;
    Ok(binary(TupleANotB::new().compute(&kept, &removed, true).map_err(invalid("Tuple"))?.serialize()))
}

fn summarize<N: Number>(row: &Row) -> Result<Value> {
    let (sketch, mode) = (read::<N>(row.bytes(0))?, Mode::parse(Some(row.str(1)))?);
    let values = sketch.iter().map(|entry| entry.summary().value);
    let order = |a: &N, b: &N| (*a).into().total_cmp(&(*b).into());
    Ok(match mode {
        Mode::Sum => N::total(values),
        Mode::Min => N::total(values.min_by(order).into_iter()),
        Mode::Max => N::total(values.max_by(order).into_iter()),
        Mode::AlwaysOne => N::total(values.map(|_| N::from(1))),
    })
}
