//! Runs a [`Fold`] as an [`Accumulator`].

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray};
use arrow::buffer::{NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow::compute::cast;
use arrow::datatypes::{self as at, Decimal128Type, Float64Type, Int32Type, Int64Type};
use kindling_types::number::decimal_to_double;
use kindling_types::{DataType, Error, Result, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Accumulator, Aggregation, Groups};
use crate::errors::check_size;
use crate::eval::collect;

/// A sliding frame of up to this many rows is added up afresh, which rounds exactly as Spark does.
const SHORT_FRAME: usize = 64;

/// An aggregate, as what it does to one group's state.
pub trait Fold: 'static {
    /// The default is the state of no rows.
    type State: Clone + Default + Serialize + DeserializeOwned;
    /// A batch's arguments, in a form that is quick to read.
    type Rows;
    /// Whether the state grows with the rows, which makes copying it costly.
    const GROWS: bool = false;

    fn rows(&self, args: &[ArrayRef]) -> Result<Self::Rows>;

    /// The arguments in which a null makes the row be skipped.
    fn required<'a>(&self, args: &'a [ArrayRef]) -> &'a [ArrayRef] {
        args
    }

    fn add(&self, state: &mut Self::State, rows: &Self::Rows, row: usize) -> Result<()>;

    /// `later` holds rows that came after those of `state`.
    fn merge(&self, state: &mut Self::State, later: Self::State) -> Result<()>;

    /// More rows may be added afterwards.
    fn result(&self, state: &mut Self::State) -> Result<Value>;

    /// The bytes that the state holds on the heap.
    fn weight(_state: &Self::State) -> usize {
        0
    }
}

pub fn folding<F: Fold>(fold: F, aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    Ok(Box::new(Folder { fold, data_type: aggregation.expr.data_type.clone(), states: Vec::new(), weight: 0 }))
}

struct Folder<F: Fold> {
    fold: F,
    data_type: DataType,
    states: Vec<F::State>,
    weight: usize,
}

fn included_rows(required: &[ArrayRef], included: Option<&NullBuffer>) -> Option<NullBuffer> {
    let both =
        |nulls: Option<NullBuffer>, arg: &ArrayRef| NullBuffer::union(nulls.as_ref(), arg.logical_nulls().as_ref());
    required.iter().fold(included.cloned(), both).filter(|nulls| nulls.null_count() > 0)
}

impl<F: Fold> Folder<F> {
    fn take(&mut self, count: usize) -> Vec<F::State> {
        self.weight = 0;
        self.states.resize(count, F::State::default());
        std::mem::take(&mut self.states)
    }
}

impl<F: Fold> Accumulator for Folder<F> {
    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        self.states.resize(groups.count, F::State::default());
        let (fold, states, mut weight) = (&self.fold, self.states.as_mut_slice(), self.weight);
        let rows = fold.rows(args)?;
        // Spelled out for each loop, so that none pays for another's lookups.
        macro_rules! add {
            ($state:expr, $row:expr) => {{
                let state = $state;
                weight -= F::weight(state);
                fold.add(state, &rows, $row)?;
                weight += F::weight(state);
            }};
        }
        match (included_rows(fold.required(args), None), states) {
            (Some(included), states) => {
                for row in included.valid_indices() {
                    add!(&mut states[groups.numbers[row] as usize], row);
                }
            }
            (None, [only]) => {
                let mut state = std::mem::take(only);
                for row in 0..groups.numbers.len() {
                    add!(&mut state, row);
                }
                *only = state;
            }
            (None, states) => {
                for (row, number) in groups.numbers.iter().enumerate() {
                    add!(&mut states[*number as usize], row);
                }
            }
        }
        self.weight = weight;
        Ok(())
    }

    fn merge(&mut self, states: &ArrayRef, groups: Groups) -> Result<()> {
        self.states.resize(groups.count, F::State::default());
        let states = states.as_binary::<i32>();
        for (row, number) in groups.numbers.iter().enumerate() {
            let state = &mut self.states[*number as usize];
            self.weight -= F::weight(state);
            self.fold.merge(state, postcard::from_bytes(states.value(row)).map_err(Error::internal)?)?;
            self.weight += F::weight(state);
        }
        Ok(())
    }

    fn take_states(&mut self, count: usize) -> Result<ArrayRef> {
        let (mut bytes, mut offsets) = (Vec::with_capacity(4 * count), Vec::with_capacity(count + 1));
        offsets.push(0);
        for state in self.take(count) {
            bytes = postcard::to_extend(&state, bytes).map_err(Error::internal)?;
            check_size(bytes.len())?;
            offsets.push(bytes.len() as i32);
        }
        Ok(Arc::new(BinaryArray::try_new(OffsetBuffer::new(offsets.into()), bytes.into(), None)?))
    }

    fn take_results(&mut self, count: usize) -> Result<ArrayRef> {
        let mut states = self.take(count);
        collect(count, &self.data_type, &mut |group| self.fold.result(&mut std::mem::take(&mut states[group])))
    }

    fn bytes(&self) -> u64 {
        (size_of_val(self.states.as_slice()) + self.weight) as u64
    }

    fn over_frames(
        &self,
        args: &[ArrayRef],
        included: Option<&NullBuffer>,
        frames: &[Range<u32>],
        check_interrupt: &dyn Fn() -> Result<()>,
    ) -> Result<ArrayRef> {
        let (fold, rows) = (&self.fold, self.fold.rows(args)?);
        let included = included_rows(fold.required(args), included);
        let add = |state: &mut F::State, range: Range<u32>| {
            let mut range =
                range.map(|row| row as usize).filter(|row| included.as_ref().is_none_or(|x| x.is_valid(*row)));
            range.try_for_each(|row| fold.add(state, &rows, row))
        };
        // The frame is the rows of `tail`, after those of `heads[n]`, which is the n + 1 rows before them.
        let (mut heads, mut tail, mut covered) = (Vec::<F::State>::new(), F::State::default(), 0..0);
        let (mut value, mut weight) = (Value::Null, 0);
        collect(frames.len(), &self.data_type, &mut |row| {
            let frame = frames[row].clone();
            if F::GROWS || row % 4096 == 0 {
                check_interrupt()?;
            }
            if row == 0 || frame != frames[row - 1] {
                if frame.start > covered.start {
                    let pivot = if F::GROWS || frame.len() <= SHORT_FRAME || frame.start >= covered.end {
                        frame.start
                    } else {
                        frame.end
                    };
                    (tail, covered) = (F::State::default(), pivot..pivot);
                    heads.clear();
                    for first in (frame.start..pivot).rev() {
                        let mut head = F::State::default();
                        add(&mut head, first..first + 1)?;
                        heads.last().map(|later| fold.merge(&mut head, later.clone())).transpose()?;
                        heads.push(head);
                    }
                }
                add(&mut tail, covered.end..frame.end)?;
                covered.end = frame.end;
                value = match (covered.start - frame.start).checked_sub(1) {
                    None => fold.result(&mut tail)?,
                    Some(head) => {
                        let mut state = heads[head as usize].clone();
                        fold.merge(&mut state, tail.clone())?;
                        fold.result(&mut state)?
                    }
                };
            }
            if let Value::List(_) | Value::String(_) | Value::Binary(_) = value {
                weight += value_bytes(&value);
                check_size(weight)?;
            }
            Ok(value.clone())
        })
    }
}

/// About how much memory a value takes.
pub(super) fn value_bytes(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Binary(bytes) => bytes.len(),
            Value::List(values) => values.iter().map(value_bytes).sum(),
            _ => 0,
        }
}

/// The values of any type that [`Value::Int`] holds.
pub(super) fn integers(array: &ArrayRef) -> Result<ScalarBuffer<i64>> {
    let data = array.to_data();
    Ok(match array.data_type().primitive_width() {
        Some(8) => ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len()),
        Some(4) => data.buffer::<i32>(0)[..data.len()].iter().map(|value| i64::from(*value)).collect(),
        _ => cast(array, &at::DataType::Int64)?.as_primitive::<Int64Type>().values().clone(),
    })
}

pub(super) fn decimals(array: &ArrayRef) -> ScalarBuffer<i128> {
    array.as_primitive::<Decimal128Type>().values().clone()
}

/// The values of any number, date, timestamp or interval.
pub(super) fn doubles(array: &ArrayRef) -> Result<ScalarBuffer<f64>> {
    Ok(match array.data_type() {
        at::DataType::Float32 | at::DataType::Float64 => {
            cast(array, &at::DataType::Float64)?.as_primitive::<Float64Type>().values().clone()
        }
        at::DataType::Int32 => array.as_primitive::<Int32Type>().values().iter().map(|x| f64::from(*x)).collect(),
        at::DataType::Decimal128(_, scale) => {
            decimals(array).iter().map(|x| decimal_to_double(*x, *scale as u8)).collect()
        }
        _ => integers(array)?.iter().map(|value| *value as f64).collect(),
    })
}

/// The value of a type that a double stands for, undoing [`doubles`].
pub(super) fn from_double(double: f64, data_type: &DataType) -> Result<Value> {
    Ok(match data_type {
        DataType::Double | DataType::Float => Value::Float(double),
        DataType::Decimal(..) => {
            let exact = double.to_string().parse().map_err(Error::internal)?;
            Value::Decimal(crate::decimal::fit(&exact, data_type)?)
        }
        _ => Value::Int(double as i64),
    })
}

/// Gives every NaN the one form that `total_cmp` puts last.
pub(super) fn plain_nan(value: f64) -> f64 {
    if value.is_nan() { f64::NAN } else { value }
}
