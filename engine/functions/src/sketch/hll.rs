//! HyperLogLog sketches, which count distinct values.

use datasketches::hll::{HllSketch, HllType, HllUnion};
use itertools::Itertools;

use super::{Key, Sketch, binary, combining, invalid, log_size, sketching, with_settings};
use crate::aggregate::{Accumulator, Aggregation};
use crate::prelude::*;
use crate::table::aggregate;

const DEFAULT_SIZE: u8 = 12;

pub(super) fn functions() -> Vec<Function> {
    vec![
        aggregate("hll_sketch_agg", &[P::OneOf(&[P::Int, P::Long, P::String, P::Binary]), P::Int])
            .defaults(&["12"])
            .never_null()
            .rule(with_settings::<1>)
            .aggregates(sketch_values),
        aggregate("hll_union_agg", &[P::Binary, P::Boolean])
            .defaults(&["false"])
            .never_null()
            .rule(with_settings::<1>)
            .aggregates(|call| {
                let mixed = call.flag(1)?;
                combining(call, move |sketches| union(sketches, mixed))
            }),
        scalar("hll_union", &[P::Binary, P::Binary, P::Boolean])
            .defaults(&["false"])
            .row(|row| union(&[row.bytes(0), row.bytes(1)], row.bool(2)).map(binary)),
        scalar("hll_sketch_estimate", &[P::Binary])
            .returns(T::Long)
            .row(|row| Ok(Value::Int(read(row.bytes(0))?.estimate().round() as i64))),
    ]
}

fn read(bytes: &[u8]) -> Result<HllSketch> {
    HllSketch::deserialize_frame(bytes).map(|(sketch, _)| sketch).map_err(invalid("HLL"))
}

fn sketch_values(call: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let (size, input) = (log_size(call.constant(1)?.as_int(), 21, "HLL_INVALID_LG_K")?, call.args[0].data_type.clone());
    let extend = move |sketch: Option<&[u8]>, rows: &[Vec<Value>]| {
        let mut sketch = sketch.map_or_else(|| HllSketch::new(size, HllType::Hll8).map_err(Error::internal), read)?;
        rows.iter().filter_map(|row| Key::of(&row[0], &input)).for_each(|key| sketch.update(key));
        Ok(sketch.serialize())
    };
    sketching(call, 1, extend, |sketches| union(sketches, false))
}

fn union(sketches: &[&[u8]], mixed_sizes: bool) -> Result<Sketch> {
    let sketches: Vec<_> = sketches.iter().copied().map(read).try_collect()?;
    let sizes = sketches.iter().map(HllSketch::lg_config_k);
    if !mixed_sizes && !sizes.clone().all_equal() {
        let message =
            "The sketches have different `lgConfigK` values. Set `allowDifferentLgConfigK` to true to unite them.";
        return Err(crate::errors::runtime("HLL_UNION_DIFFERENT_LG_K", message));
    }
    let mut union = HllUnion::new(sizes.min().unwrap_or(DEFAULT_SIZE)).map_err(Error::internal)?;
    sketches.iter().for_each(|sketch| union.update(sketch));
    Ok(union.serialize(HllType::Hll8))
}
