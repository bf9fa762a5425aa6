//! Theta sketches: distinct counts that also support intersection and difference.

use datasketches::theta::{CompactThetaSketch, ThetaANotB, ThetaIntersection, ThetaSketchBuilder, ThetaUnionBuilder};

use super::{Key, Sketch, binary, combining, invalid, log_size, sketching, with_settings};
use crate::aggregate::{Accumulator, Aggregation};
use crate::prelude::*;
use crate::table::aggregate;

pub(super) fn functions() -> Vec<Function> {
    vec![
        aggregate("theta_sketch_agg", &[Key::TYPES, P::Int])
            .defaults(&["12"])
            .never_null()
            .rule(with_settings::<1>)
            .aggregates(sketch_values),
        aggregate("theta_union_agg", &[P::Binary, P::Int])
            .defaults(&["12"])
            .never_null()
            .rule(with_settings::<1>)
            .aggregates(|call| {
                let size = nominal_size(call.constant(1)?.as_int())?;
                combining(call, move |sketches| union(sketches, size))
            }),
        aggregate("theta_intersection_agg", &[P::Binary]).never_null().aggregates(|call| combining(call, intersection)),
        scalar("theta_union", &[P::Binary, P::Binary, P::Int])
            .defaults(&["12"])
            .row(|row| union(&[row.bytes(0), row.bytes(1)], nominal_size(Some(row.int(2)))?).map(binary)),
        scalar("theta_intersection", &[P::Binary, P::Binary])
            .row(|row| intersection(&[row.bytes(0), row.bytes(1)]).map(binary)),
        scalar("theta_difference", &[P::Binary, P::Binary]).row(|row| {
            let difference = ThetaANotB::new().compute(&read(row.bytes(0))?, &read(row.bytes(1))?, true);
            Ok(binary(difference.map_err(invalid("Theta"))?.serialize_compressed()))
        }),
        scalar("theta_sketch_estimate", &[P::Binary])
            .returns(T::Long)
            .row(|row| Ok(Value::Int(read(row.bytes(0))?.estimate().round() as i64))),
    ]
}

pub(super) fn nominal_size(value: Option<i64>) -> Result<u8> {
    log_size(value, 26, "SKETCH_INVALID_LG_NOM_ENTRIES")
}

pub(super) fn read(bytes: &[u8]) -> Result<CompactThetaSketch> {
    CompactThetaSketch::deserialize(bytes).map_err(invalid("Theta"))
}

fn sketch_values(call: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let (size, input) = (nominal_size(call.constant(1)?.as_int())?, call.args[0].data_type.clone());
    let extend = move |earlier: Option<&[u8]>, rows: &[Vec<Value>]| {
        let mut sketch = ThetaSketchBuilder::default().lg_k(size).build().map_err(Error::internal)?;
        rows.iter().filter_map(|row| Key::of(&row[0], &input)).for_each(|key| sketch.update(key));
        let added = sketch.compact(true).serialize();
        union(&earlier.into_iter().chain([&*added]).collect::<Vec<_>>(), size)
    };
    sketching(call, 1, extend, move |sketches| union(sketches, size))
}

fn union(sketches: &[&[u8]], size: u8) -> Result<Sketch> {
    let mut union = ThetaUnionBuilder::default().lg_k(size).build().map_err(Error::internal)?;
    sketches.iter().try_for_each(|sketch| union.update(&read(sketch)?).map_err(invalid("Theta")))?;
    Ok(union.serialize_compressed())
}

fn intersection(sketches: &[&[u8]]) -> Result<Sketch> {
    let mut intersection = ThetaIntersection::new();
    sketches.iter().try_for_each(|sketch| intersection.update(&read(sketch)?).map_err(invalid("Theta")))?;
    intersection.to_sketch(true).map_or_else(|| union(&[], 4), |sketch| Ok(sketch.serialize_compressed()))
}
