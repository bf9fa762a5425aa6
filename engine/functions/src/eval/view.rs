//! An array that has been downcast once, to be read many times.

use std::cmp::Ordering;

use arrow::array::*;
use arrow::datatypes::{self as at, *};
use kindling_types::Value;

/// Reading a value as a type that it does not have gives zero or an empty string.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Boolean(&'a BooleanArray),
    Int8(&'a [i8]),
    Int16(&'a [i16]),
    Int32(&'a [i32]),
    Int64(&'a [i64]),
    Float32(&'a [f32]),
    Float64(&'a [f64]),
    Decimal(&'a [i128]),
    String(&'a StringArray),
    Binary(&'a BinaryArray),
    List(&'a ListArray),
    Other(&'a dyn Array),
}

impl<'a> View<'a> {
    pub fn of(array: &'a dyn Array) -> Self {
        use at::DataType as A;
        match array.data_type() {
            A::Boolean => View::Boolean(array.as_boolean()),
            A::Int8 => View::Int8(array.as_primitive::<Int8Type>().values()),
            A::Int16 => View::Int16(array.as_primitive::<Int16Type>().values()),
            A::Int32 => View::Int32(array.as_primitive::<Int32Type>().values()),
            A::Date32 => View::Int32(array.as_primitive::<Date32Type>().values()),
            A::Interval(IntervalUnit::YearMonth) => View::Int32(array.as_primitive::<IntervalYearMonthType>().values()),
            A::Int64 => View::Int64(array.as_primitive::<Int64Type>().values()),
            A::Time64(_) => View::Int64(array.as_primitive::<Time64NanosecondType>().values()),
            A::Timestamp(..) => View::Int64(array.as_primitive::<TimestampMicrosecondType>().values()),
            A::Duration(_) => View::Int64(array.as_primitive::<DurationMicrosecondType>().values()),
            A::Float32 => View::Float32(array.as_primitive::<Float32Type>().values()),
            A::Float64 => View::Float64(array.as_primitive::<Float64Type>().values()),
            A::Decimal128(..) => View::Decimal(array.as_primitive::<Decimal128Type>().values()),
            A::Utf8 => View::String(array.as_string()),
            A::Binary => View::Binary(array.as_binary()),
            A::List(_) => View::List(array.as_list()),
            _ => View::Other(array),
        }
    }

    #[inline]
    pub fn int(&self, row: usize) -> i64 {
        match self {
            View::Int8(values) => values[row].into(),
            View::Int16(values) => values[row].into(),
            View::Int32(values) => values[row].into(),
            View::Int64(values) => values[row],
            _ => 0,
        }
    }

    #[inline]
    pub fn float(&self, row: usize) -> f64 {
        match self {
            View::Float32(values) => values[row].into(),
            View::Float64(values) => values[row],
            _ => 0.0,
        }
    }

    #[inline]
    pub fn str(&self, row: usize) -> &'a str {
        if let View::String(values) = self { values.value(row) } else { "" }
    }

    /// The value of a row that is not null.
    #[inline]
    pub fn value(&self, row: usize) -> Value {
        match self {
            View::Boolean(values) => values.value(row).into(),
            View::Int8(_) | View::Int16(_) | View::Int32(_) | View::Int64(_) => self.int(row).into(),
            View::Float32(_) | View::Float64(_) => self.float(row).into(),
            View::Decimal(values) => Value::Decimal(values[row]),
            View::String(values) => values.value(row).into(),
            View::Binary(values) => Value::Binary(values.value(row).into()),
            View::List(lists) => {
                let (elements, offsets) = (lists.values(), lists.value_offsets());
                let view = View::of(elements);
                let element = |index| if elements.is_null(index) { Value::Null } else { view.value(index) };
                Value::List((offsets[row] as usize..offsets[row + 1] as usize).map(element).collect())
            }
            View::Other(array) => Value::at(*array, row),
        }
    }

    /// SQL's order of two rows that are not null.
    #[inline]
    pub fn compare(&self, a: usize, b: usize) -> Ordering {
        match self {
            View::Int32(values) => values[a].cmp(&values[b]),
            View::Int64(values) => values[a].cmp(&values[b]),
            View::String(values) => values.value(a).cmp(values.value(b)),
            _ => crate::order::compare(&self.value(a), &self.value(b)),
        }
    }
}
