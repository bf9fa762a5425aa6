//! Aggregates that combine values two at a time: logic, bits, bitmaps, products and vectors.

use arrow::array::{ArrayRef, AsArray};
use arrow::buffer::ScalarBuffer;

use super::fold::{doubles, integers};
use super::{Accumulator, Aggregation, Fold, folding};
use crate::prelude::*;
use crate::table::aggregate;

const BITMAP_BYTES: usize = 4096;

pub(super) fn functions() -> Vec<Function> {
    let bits = |name| aggregate(name, &[P::Exactly(&P::Integral)]).aggregates(bitwise);
    let logic = |name| aggregate(name, &[P::Boolean]).aggregates(bitwise);
    let bitmap = |name, params| aggregate(name, params).never_null().returns(T::Binary).aggregates(bitmap);
    let vector = |name| {
        let row = aggregate(name, &[P::Exactly(&P::ArrayOf(&P::Float))]);
        row.returns(T::array(T::Float, false))
            .aggregates(|it| folding(Vectors { averages: it.name == "vector_avg" }, it))
    };
    vec![
        bits("bit_and"),
        bits("bit_or"),
        bits("bit_xor"),
        logic("bool_and").alias(&["every"]),
        logic("bool_or").alias(&["some", "any"]),
        bitmap("bitmap_construct_agg", &[P::Long]),
        bitmap("bitmap_or_agg", &[P::Exactly(&P::Binary)]),
        bitmap("bitmap_and_agg", &[P::Exactly(&P::Binary)]),
        aggregate("product", &[P::Double]).aggregates(|it| folding(Product, it)),
        vector("vector_sum"),
        vector("vector_avg"),
    ]
}

fn bitwise(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let combine: fn(i64, i64) -> i64 = match aggregation.name {
        "bit_and" | "bool_and" => |a, b| a & b,
        "bit_xor" => |a, b| a ^ b,
        _ => |a, b| a | b,
    };
    folding(Bitwise { combine, is_logic: aggregation.expr.data_type == T::Boolean }, aggregation)
}

struct Bitwise {
    combine: fn(i64, i64) -> i64,
    is_logic: bool,
}

impl Fold for Bitwise {
    type State = Option<i64>;
    type Rows = ScalarBuffer<i64>;

    fn rows(&self, args: &[ArrayRef]) -> Result<Self::Rows> {
        integers(&args[0])
    }

    fn add(&self, bits: &mut Option<i64>, values: &Self::Rows, row: usize) -> Result<()> {
        self.merge(bits, Some(values[row]))
    }

    fn merge(&self, bits: &mut Option<i64>, later: Option<i64>) -> Result<()> {
        *bits = bits.iter().copied().chain(later).reduce(self.combine);
        Ok(())
    }

    fn result(&self, bits: &mut Option<i64>) -> Result<Value> {
        Ok(if self.is_logic { bits.map(|bits| bits != 0).into() } else { (*bits).into() })
    }
}

struct Product;

impl Fold for Product {
    type State = Option<f64>;
    type Rows = ScalarBuffer<f64>;

    fn rows(&self, args: &[ArrayRef]) -> Result<Self::Rows> {
        doubles(&args[0])
    }

    fn add(&self, product: &mut Option<f64>, values: &Self::Rows, row: usize) -> Result<()> {
        self.merge(product, Some(values[row]))
    }

    fn merge(&self, product: &mut Option<f64>, later: Option<f64>) -> Result<()> {
        *product = product.iter().copied().chain(later).reduce(|a, b| a * b);
        Ok(())
    }

    fn result(&self, product: &mut Option<f64>) -> Result<Value> {
        Ok((*product).into())
    }
}

fn bitmap(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    folding(Bitmap { intersects: aggregation.name == "bitmap_and_agg" }, aggregation)
}

struct Bitmap {
    intersects: bool,
}

impl Bitmap {
    fn filled<'a>(&self, bitmap: &'a mut Vec<u8>) -> &'a mut [u8] {
        bitmap.resize(BITMAP_BYTES, if self.intersects { u8::MAX } else { 0 });
        bitmap
    }

    /// A short bitmap counts as padded with zeros.
    fn combine(&self, bitmap: &mut Vec<u8>, other: &[u8]) {
        for (byte, other) in self.filled(bitmap).iter_mut().zip(other.iter().chain(std::iter::repeat(&0))) {
            *byte = if self.intersects { *byte & other } else { *byte | other };
        }
    }
}

impl Fold for Bitmap {
    /// Empty until a row is added.
    type State = Vec<u8>;
    type Rows = ArrayRef;

    fn rows(&self, args: &[ArrayRef]) -> Result<ArrayRef> {
        Ok(args[0].clone())
    }

    fn add(&self, bitmap: &mut Vec<u8>, values: &ArrayRef, row: usize) -> Result<()> {
        if let Some(bitmaps) = values.as_binary_opt::<i32>() {
            self.combine(bitmap, bitmaps.value(row));
            return Ok(());
        }
        let position = Value::at(values, row).as_int().unwrap_or(0);
        if !(0..8 * BITMAP_BYTES as i64).contains(&position) {
            let message = format!("The position {position} is outside a bitmap of {} bits.", 8 * BITMAP_BYTES);
            return Err(Error::spark(Exception::ArrayIndexOutOfBounds, "INVALID_BITMAP_POSITION", message));
        }
        self.filled(bitmap)[position as usize / 8] |= 1 << (position % 8);
        Ok(())
    }

    fn merge(&self, bitmap: &mut Vec<u8>, later: Vec<u8>) -> Result<()> {
        if !later.is_empty() {
            self.combine(bitmap, &later);
        }
        Ok(())
    }

    fn result(&self, bitmap: &mut Vec<u8>) -> Result<Value> {
        Ok(Value::Binary((&*self.filled(bitmap)).into()))
    }

    fn weight(bitmap: &Vec<u8>) -> usize {
        bitmap.len()
    }
}

struct Vectors {
    averages: bool,
}

impl Fold for Vectors {
    /// The sums or means so far, and of how many vectors.
    type State = (Vec<f32>, u64);
    type Rows = ArrayRef;

    fn rows(&self, args: &[ArrayRef]) -> Result<ArrayRef> {
        Ok(args[0].clone())
    }

    fn add(&self, state: &mut Self::State, vectors: &ArrayRef, row: usize) -> Result<()> {
        let vector = Value::at(vectors, row);
        let whole =
            vector.as_list().unwrap_or_default().iter().map(|x| Some(x.as_float()? as f32)).collect::<Option<_>>();
        whole.map_or(Ok(()), |vector| self.merge(state, (vector, 1)))
    }

    fn merge(&self, (held, count): &mut Self::State, (later, added): Self::State) -> Result<()> {
        if *count == 0 {
            *held = later;
        } else if added > 0 {
            if held.len() != later.len() {
                let message = format!("Vectors of {} and {} dimensions cannot be combined.", held.len(), later.len());
                return Err(crate::errors::runtime("VECTOR_DIMENSION_MISMATCH", message));
            }
            let share = added as f32 / (*count + added) as f32;
            for (held, later) in held.iter_mut().zip(later) {
                *held += if self.averages { (later - *held) * share } else { later };
            }
        }
        *count += added;
        Ok(())
    }

    fn result(&self, (held, count): &mut Self::State) -> Result<Value> {
        Ok((*count > 0).then(|| Value::List(held.iter().map(|x| Value::Float((*x).into())).collect())).into())
    }

    fn weight((held, _): &Self::State) -> usize {
        size_of_val(held.as_slice())
    }
}
