//! `approx_count_distinct`: HyperLogLog++, over Spark's hash of each value.

use std::hash::{BuildHasherDefault, Hasher};

use arrow::array::ArrayRef;
use hyperloglogplus::{HyperLogLog as _, HyperLogLogPlus};

use super::{Accumulator, Aggregation, Fold, folding};
use crate::hash::{SEED, xxhash64};
use crate::order::normalize;
use crate::prelude::*;
use crate::table::aggregate;

const PRECISIONS: std::ops::RangeInclusive<u32> = 4..=18;

pub(super) fn functions() -> Vec<Function> {
    let row = aggregate("approx_count_distinct", &[P::Any, P::Double]).defaults(&["0.05"]);
    vec![row.never_null().rule(estimate_type).aggregates(estimating)]
}

/// The bits of a hash that choose its register, for a relative standard deviation.
fn precision(deviation: &Value) -> Result<u32> {
    let bits = (2.0 * (1.106 / deviation.as_float().unwrap_or(f64::NAN)).ln() / 2f64.ln()).ceil() as u32;
    match bits {
        _ if PRECISIONS.contains(&bits) => Ok(bits),
        ..4 => Err(crate::errors::illegal("", "The relative standard deviation must be above 0 and at most 0.39.")),
        _ => Err(Error::unsupported("`approx_count_distinct` with a deviation under 0.0022; use `count_distinct`")),
    }
}

fn estimate_type(call: &mut Call) -> Result<T> {
    precision(&call.constant(1)?)?;
    call.show_arguments(1);
    Ok(T::Long)
}

fn estimating(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let input = aggregation.args[0].data_type.clone();
    folding(HyperLogLog { precision: precision(&aggregation.constant(1)?)?, input }, aggregation)
}

struct HyperLogLog {
    precision: u32,
    input: T,
}

impl Fold for HyperLogLog {
    /// The registers; none until a row is added.
    type State = Vec<u8>;
    type Rows = ArrayRef;

    fn rows(&self, args: &[ArrayRef]) -> Result<ArrayRef> {
        Ok(args[0].clone())
    }

    fn add(&self, registers: &mut Vec<u8>, values: &ArrayRef, row: usize) -> Result<()> {
        let hash = xxhash64(&normalize(&Value::at(values, row)), &self.input, SEED.into()) as u64;
        let rank = (hash << self.precision | 1 << (self.precision - 1)).leading_zeros() as u8 + 1;
        registers.resize(1 << self.precision, 0);
        let register = &mut registers[(hash >> (64 - self.precision)) as usize];
        *register = rank.max(*register);
        Ok(())
    }

    fn merge(&self, registers: &mut Vec<u8>, later: Vec<u8>) -> Result<()> {
        registers.resize(registers.len().max(later.len()), 0);
        registers.iter_mut().zip(later).for_each(|(register, rank)| *register = rank.max(*register));
        Ok(())
    }

    fn result(&self, registers: &mut Vec<u8>) -> Result<Value> {
        let count = registers.len() as f64;
        let empty = registers.iter().filter(|rank| **rank == 0).count() as f64;
        let linear = count * (count / empty).ln();
        let harmonic: f64 = registers.iter().map(|rank| 0.5f64.powi((*rank).into())).sum();
        let correction = match registers.len() {
            16 => 0.673,
            32 => 0.697,
            64 => 0.709,
            _ => 0.7213 / (1.0 + 1.079 / count),
        };
        if registers.is_empty() || empty > 0.0 && correction * count * count / harmonic <= 2.5 * count {
            return Ok(Value::Int(linear.round() as i64));
        }
        // The library holds the paper's bias corrections. One hash for each register sets its own to ours.
        let sketch = HyperLogLogPlus::<u64, _>::new(self.precision as u8, BuildHasherDefault::<Unchanged>::new());
        let mut sketch = sketch.map_err(Error::internal)?;
        for (index, rank) in (0u64..).zip(registers.iter()).filter(|(_, rank)| **rank > 0) {
            sketch.insert(&(index << (64 - self.precision) | (1 << (64 - self.precision)) >> rank));
        }
        Ok(Value::Int(sketch.count().round() as i64))
    }

    fn weight(registers: &Vec<u8>) -> usize {
        registers.len()
    }
}

/// For values that are hashes already.
#[derive(Default)]
struct Unchanged(u64);

impl Hasher for Unchanged {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.first_chunk().map_or(0, |word| u64::from_ne_bytes(*word));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
