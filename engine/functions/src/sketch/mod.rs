//! Sketches: small binary summaries that can be stored, combined and queried later.

mod count_min;
mod hll;
mod kll;
mod theta;
mod tuple;

use std::hash::{Hash, Hasher};

use arrow::array::ArrayRef;
use datasketches::hash::value::canonical_float;
use serde::{Deserialize, Serialize};

use crate::aggregate::{Accumulator, Aggregation, Fold, folding};
use crate::prelude::*;

pub(crate) fn functions() -> Vec<Function> {
    let families = [count_min::functions, hll::functions, kll::functions, theta::functions, tuple::functions];
    families.iter().flat_map(|family| family()).collect()
}

/// A sketch, in the serialised form that SQL sees.
type Sketch = Vec<u8>;

fn binary(sketch: Sketch) -> Value {
    Value::Binary(sketch.into())
}

/// Adds rows, each with a value for every leading argument, to a sketch or to nothing.
type Extend = dyn Fn(Option<&[u8]>, &[Vec<Value>]) -> Result<Sketch>;

/// Makes one sketch of any number of them.
type Combine = dyn Fn(&[&[u8]]) -> Result<Sketch>;

/// An aggregate that sketches its first `width` arguments.
fn sketching(
    aggregation: &Aggregation,
    width: usize,
    extend: impl Fn(Option<&[u8]>, &[Vec<Value>]) -> Result<Sketch> + 'static,
    combine: impl Fn(&[&[u8]]) -> Result<Sketch> + 'static,
) -> Result<Box<dyn Accumulator>> {
    folding(Sketching { width, extend: Box::new(extend), combine: Box::new(combine) }, aggregation)
}

/// An aggregate that combines the sketches in its first argument.
fn combining(
    aggregation: &Aggregation,
    combine: impl Fn(&[&[u8]]) -> Result<Sketch> + Clone + 'static,
) -> Result<Box<dyn Accumulator>> {
    let also = combine.clone();
    let extend = move |sketch: Option<&[u8]>, rows: &[Vec<Value>]| {
        let given =
            rows.iter().filter_map(|row| if let Value::Binary(bytes) = &row[0] { Some(&**bytes) } else { None });
        also(&sketch.into_iter().chain(given).collect::<Vec<_>>())
    };
    sketching(aggregation, 1, extend, combine)
}

struct Sketching {
    width: usize,
    extend: Box<Extend>,
    combine: Box<Combine>,
}

/// Rows wait, so that the sketch is decoded once for many of them.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Progress {
    sketch: Option<Sketch>,
    waiting: Vec<Vec<Value>>,
}

impl Sketching {
    const MAX_WAITING: usize = 1024;

    fn settle<'a>(&self, state: &'a mut Progress) -> Result<Option<&'a [u8]>> {
        if !state.waiting.is_empty() {
            state.sketch = Some((self.extend)(state.sketch.as_deref(), &std::mem::take(&mut state.waiting))?);
        }
        Ok(state.sketch.as_deref())
    }
}

impl Fold for Sketching {
    type State = Progress;
    type Rows = Vec<ArrayRef>;
    const GROWS: bool = true;

    fn rows(&self, args: &[ArrayRef]) -> Result<Vec<ArrayRef>> {
        Ok(self.required(args).to_vec())
    }

    fn required<'a>(&self, args: &'a [ArrayRef]) -> &'a [ArrayRef] {
        &args[..self.width]
    }

    fn add(&self, state: &mut Progress, rows: &Vec<ArrayRef>, row: usize) -> Result<()> {
        state.waiting.push(rows.iter().map(|column| Value::at(column, row)).collect());
        if state.waiting.len() >= Self::MAX_WAITING.max(state.sketch.as_ref().map_or(0, Vec::len) / 8) {
            self.settle(state)?;
        }
        Ok(())
    }

    fn merge(&self, state: &mut Progress, mut later: Progress) -> Result<()> {
        let both: Vec<_> = self.settle(state)?.into_iter().chain(self.settle(&mut later)?).collect();
        state.sketch = if both.is_empty() { None } else { Some((self.combine)(&both)?) };
        Ok(())
    }

    fn result(&self, state: &mut Progress) -> Result<Value> {
        Ok(binary(match self.settle(state)? {
            Some(sketch) => sketch.to_vec(),
            None => (self.extend)(None, &[])?,
        }))
    }

    fn weight(state: &Progress) -> usize {
        state.sketch.as_ref().map_or(0, Vec::len) + state.waiting.len() * 4 * size_of::<Value>()
    }
}

/// A value as the Java library hashes it.
struct Key<'a> {
    value: &'a Value,
    /// Whether an array's elements take four bytes each.
    narrow: bool,
}

impl<'a> Key<'a> {
    const TYPES: P = P::Exactly(&P::OneOf(&[
        P::Int,
        P::Long,
        P::Float,
        P::Double,
        P::String,
        P::Binary,
        P::ArrayOf(&P::Int),
        P::ArrayOf(&P::Long),
    ]));

    /// `None` for an empty string or array, which is not counted.
    fn of(value: &'a Value, data_type: &T) -> Option<Key<'a>> {
        let empty = match value {
            Value::String(text) => text.is_empty(),
            Value::Binary(bytes) => bytes.is_empty(),
            Value::List(values) => values.is_empty(),
            _ => false,
        };
        (!empty).then(|| Key { value, narrow: matches!(data_type, T::Array(element, _) if **element == T::Int) })
    }
}

impl Hash for Key<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.value {
            Value::Int(number) => state.write(&number.to_le_bytes()),
            Value::Float(number) => canonical_float::from_f64(*number).hash(state),
            Value::String(text) => state.write(text.as_bytes()),
            Value::Binary(bytes) => state.write(bytes),
            Value::List(numbers) => {
                let width = if self.narrow { 4 } else { 8 };
                numbers.iter().for_each(|number| state.write(&number.as_int().unwrap_or(0).to_le_bytes()[..width]));
            }
            _ => {}
        }
    }
}

/// The error for bytes that are not a sketch of this kind.
fn invalid<E>(kind: &'static str) -> impl Fn(E) -> Error {
    move |_| {
        let message = format!(
            "Only valid {kind} sketch buffers are supported as inputs, such as those that the {kind} sketch aggregates make."
        );
        crate::errors::runtime(&format!("{}_INVALID_INPUT_SKETCH_BUFFER", kind.to_uppercase()), message)
    }
}

/// The base-2 logarithm of a sketch's size.
fn log_size(value: Option<i64>, greatest: u8, condition: &str) -> Result<u8> {
    let fitting = value.and_then(|value| u8::try_from(value).ok()).filter(|value| (4..=greatest).contains(value));
    fitting.ok_or_else(|| {
        crate::errors::runtime(condition, format!("The logarithm of a sketch's size must be between 4 and {greatest}."))
    })
}

/// The rule of an aggregate whose arguments from `FIRST` on are settings.
fn with_settings<const FIRST: usize>(call: &mut Call) -> Result<T> {
    (FIRST..call.args.len()).try_for_each(|index| call.constant(index).map(drop))?;
    Ok(T::Binary)
}

fn setting_error(call: &Call, hint: &str) -> Error {
    call.mismatch("TYPE_CHECK_FAILURE_WITH_HINT", hint)
}
