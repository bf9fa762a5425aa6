//! `count_min_sketch`, in Spark's own stored form.

use arrow::array::ArrayRef;

use super::binary;
use crate::aggregate::{Accumulator, Aggregation, Fold, folding};
use crate::hash::murmur3_bytes;
use crate::prelude::*;
use crate::table::aggregate;

pub(super) fn functions() -> Vec<Function> {
    const PARAMS: &[P] = &[
        P::Exactly(&P::OneOf(&[P::Integral, P::String, P::Binary])),
        P::Exactly(&P::Double),
        P::Exactly(&P::Double),
        P::Exactly(&P::OneOf(&[P::Int, P::Long])),
    ];
    let row = aggregate("count_min_sketch", PARAMS).named(&["column", "epsilon", "confidence", "seed"]);
    vec![row.never_null().rule(check).aggregates(counting)]
}

fn check(call: &mut Call) -> Result<T> {
    let [error, confidence, seed] = [call.constant(1)?, call.constant(2)?, call.constant(3)?];
    match (error.as_float(), confidence.as_float(), seed.as_int()) {
        (Some(error), Some(confidence), Some(_)) if error > 0.0 && confidence > 0.0 && confidence < 1.0 => {
            Ok(T::Binary)
        }
        (Some(_), Some(_), Some(_)) => {
            Err(call.mismatch("VALUE_OUT_OF_RANGE", "eps must be positive, and confidence between 0 and 1."))
        }
        _ => Err(call.mismatch("UNEXPECTED_NULL", "eps, confidence and seed must not be null.")),
    }
}

fn counting(call: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let setting = |index| call.constant(index).map(|value| value.as_float().unwrap_or_default());
    let width = (2.0 / setting(1)?).ceil() as usize;
    let depth = (-(-setting(2)?).ln_1p() / 2f64.ln()).ceil() as usize;
    crate::errors::check_size(width.saturating_mul(depth * 8))?;
    let seed = call.constant(3)?.as_int().unwrap_or_default() as i32;
    folding(CountMin { width, multipliers: java_random(seed.into()).take(depth).collect() }, call)
}

/// `new java.util.Random(seed).nextInt(Integer.MAX_VALUE)`, again and again.
fn java_random(seed: i64) -> impl Iterator<Item = i64> {
    const MULTIPLIER: i64 = 0x5_DEEC_E66D;
    let next = |state: &i64| Some(state.wrapping_mul(MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1));
    std::iter::successors(Some(seed ^ MULTIPLIER), next)
        .skip(1)
        .map(|state| state >> 17)
        .filter(|drawn| *drawn < i32::MAX.into())
}

struct CountMin {
    width: usize,
    /// One for each row of counters.
    multipliers: Vec<i64>,
}

impl CountMin {
    fn fill(&self, counters: &mut Vec<i64>) {
        counters.resize(self.width * self.multipliers.len(), 0);
    }
}

impl Fold for CountMin {
    /// The counters, row by row; none until a value is added.
    type State = Vec<i64>;
    type Rows = ArrayRef;

    fn rows(&self, args: &[ArrayRef]) -> Result<ArrayRef> {
        Ok(args[0].clone())
    }

    fn add(&self, counters: &mut Vec<i64>, values: &ArrayRef, row: usize) -> Result<()> {
        self.fill(counters);
        let value = Value::at(values, row);
        let bytes =
            if let Value::Binary(bytes) = &value { bytes } else { value.as_str().unwrap_or_default().as_bytes() };
        let first = murmur3_bytes(bytes, 0);
        let second = murmur3_bytes(bytes, first);
        for ((counters, multiplier), depth) in counters.chunks_mut(self.width).zip(&self.multipliers).zip(0u32..) {
            let hash = match value.as_int().map(|number| number.wrapping_mul(*multiplier)) {
                Some(product) => product.wrapping_add(product >> 32) as i32 & i32::MAX,
                None => first.wrapping_add(depth.wrapping_mul(second)) as i32,
            };
            counters[hash.unsigned_abs() as usize % self.width] += 1;
        }
        Ok(())
    }

    fn merge(&self, counters: &mut Vec<i64>, later: Vec<i64>) -> Result<()> {
        self.fill(counters);
        counters.iter_mut().zip(later).for_each(|(counter, more)| *counter += more);
        Ok(())
    }

    fn result(&self, counters: &mut Vec<i64>) -> Result<Value> {
        const VERSION: i32 = 1;
        self.fill(counters);
        let total: i64 = counters[..self.width].iter().sum();
        let shape = [self.multipliers.len(), self.width].map(|size| (size as i32).to_be_bytes()).concat();
        let mut bytes = [&VERSION.to_be_bytes()[..], &total.to_be_bytes(), &shape].concat();
        bytes.extend(self.multipliers.iter().chain(&*counters).flat_map(|number| number.to_be_bytes()));
        Ok(binary(bytes))
    }

    fn weight(counters: &Vec<i64>) -> usize {
        size_of_val(counters.as_slice())
    }
}
