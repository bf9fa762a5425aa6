//! One value of any type: literals, partition values, and rows where speed does not matter.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{self as at, *};
use serde::{Deserialize, Serialize};

use crate::{DataType, Error, Result};

/// A value as it is stored; its [`DataType`] is kept beside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Value {
    Null,
    Boolean(bool),
    /// Any integer; days for a date; microseconds for a timestamp or day-time interval; nanoseconds for a time;
    /// months for a year-month interval.
    Int(i64),
    /// A `float` is widened, which loses nothing.
    Float(f64),
    /// Unscaled.
    Decimal(i128),
    String(Arc<str>),
    Binary(Arc<[u8]>),
    /// Months, days and microseconds.
    Interval(i32, i32, i64),
    /// An array's elements, a struct's or variant's fields, or a map's entries, each a list of key and value.
    List(Arc<[Value]>),
}

impl Value {
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Boolean(value) = self { Some(*value) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(value) = self { Some(*value) } else { None }
    }

    pub fn as_float(&self) -> Option<f64> {
        if let Value::Float(value) = self { Some(*value) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(value) = self { Some(value) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(values) = self { Some(values) } else { None }
    }

    /// Reads one row of an array that is in the engine's form.
    pub fn at(array: &dyn Array, row: usize) -> Value {
        use at::DataType as A;
        fn int<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array, row: usize) -> Value {
            Value::Int(array.as_primitive::<T>().value(row).into())
        }
        let all = |values: &dyn Array| Value::List((0..values.len()).map(|row| Value::at(values, row)).collect());
        if array.is_null(row) {
            return Value::Null;
        }
        match array.data_type() {
            A::Boolean => Value::Boolean(array.as_boolean().value(row)),
            A::Int8 => int::<Int8Type>(array, row),
            A::Int16 => int::<Int16Type>(array, row),
            A::Int32 => int::<Int32Type>(array, row),
            A::Int64 => int::<Int64Type>(array, row),
            A::Date32 => int::<Date32Type>(array, row),
            A::Time64(_) => int::<Time64NanosecondType>(array, row),
            A::Timestamp(..) => int::<TimestampMicrosecondType>(array, row),
            A::Duration(_) => int::<DurationMicrosecondType>(array, row),
            A::Interval(IntervalUnit::YearMonth) => int::<IntervalYearMonthType>(array, row),
            A::Interval(_) => {
                let interval = array.as_primitive::<IntervalMonthDayNanoType>().value(row);
                Value::Interval(interval.months, interval.days, interval.nanoseconds / 1000)
            }
            A::Float32 => Value::Float(array.as_primitive::<Float32Type>().value(row).into()),
            A::Float64 => Value::Float(array.as_primitive::<Float64Type>().value(row)),
            A::Decimal128(..) => Value::Decimal(array.as_primitive::<Decimal128Type>().value(row)),
            A::Utf8 => array.as_string::<i32>().value(row).into(),
            A::Binary => Value::Binary(array.as_binary::<i32>().value(row).into()),
            A::List(_) => all(&array.as_list::<i32>().value(row)),
            A::Map(..) => all(&array.as_map().value(row)),
            A::Struct(_) => Value::List(array.as_struct().columns().iter().map(|x| Value::at(x, row)).collect()),
            _ => Value::Null,
        }
    }

    /// An array of one row.
    pub fn to_array(&self, data_type: &DataType) -> Result<ArrayRef> {
        Value::collect([self], data_type)
    }

    pub fn collect<'a>(values: impl IntoIterator<Item = &'a Value>, data_type: &DataType) -> Result<ArrayRef> {
        build(&values.into_iter().collect::<Vec<_>>(), &data_type.to_arrow())
    }
}

fn build(values: &[&Value], form: &at::DataType) -> Result<ArrayRef> {
    use at::DataType as A;
    macro_rules! flat {
        ($array:ty, $pattern:pat => $native:expr) => {
            values
                .iter()
                .map(|value| match value {
                    Value::Null => Ok(None),
                    $pattern => Ok(Some($native)),
                    other => Err(Error::internal(format!("{other:?} is not a value of {form}"))),
                })
                .collect::<Result<$array>>()?
        };
    }
    let nulls = || Some(values.iter().map(|value| !value.is_null()).collect::<NullBuffer>());
    let lists = || values.iter().map(|value| value.as_list().unwrap_or_default());
    let offsets = || OffsetBuffer::from_lengths(lists().map(<[Value]>::len));
    let items = |field: &FieldRef| build(&lists().flatten().collect::<Vec<_>>(), field.data_type());
    Ok(match form {
        A::Boolean => Arc::new(flat!(BooleanArray, Value::Boolean(x) => *x)),
        A::Int8 => Arc::new(flat!(Int8Array, Value::Int(x) => *x as i8)),
        A::Int16 => Arc::new(flat!(Int16Array, Value::Int(x) => *x as i16)),
        A::Int32 => Arc::new(flat!(Int32Array, Value::Int(x) => *x as i32)),
        A::Int64 => Arc::new(flat!(Int64Array, Value::Int(x) => *x)),
        A::Date32 => Arc::new(flat!(Date32Array, Value::Int(x) => *x as i32)),
        A::Time64(_) => Arc::new(flat!(Time64NanosecondArray, Value::Int(x) => *x)),
        A::Timestamp(..) => {
            Arc::new(flat!(TimestampMicrosecondArray, Value::Int(x) => *x).with_data_type(form.clone()))
        }
        A::Duration(_) => Arc::new(flat!(DurationMicrosecondArray, Value::Int(x) => *x)),
        A::Interval(IntervalUnit::YearMonth) => Arc::new(flat!(IntervalYearMonthArray, Value::Int(x) => *x as i32)),
        A::Interval(_) => Arc::new(flat!(
            IntervalMonthDayNanoArray,
            Value::Interval(months, days, micros) => IntervalMonthDayNano::new(
                *months,
                *days,
                micros.checked_mul(1000).ok_or_else(|| Error::unsupported("calendar intervals of over 292 years of hours"))?
            )
        )),
        A::Float32 => Arc::new(flat!(Float32Array, Value::Float(x) => *x as f32)),
        A::Float64 => Arc::new(flat!(Float64Array, Value::Float(x) => *x)),
        A::Decimal128(..) => Arc::new(flat!(Decimal128Array, Value::Decimal(x) => *x).with_data_type(form.clone())),
        A::Utf8 => Arc::new(flat!(StringArray, Value::String(x) => &**x)),
        A::Binary => Arc::new(flat!(BinaryArray, Value::Binary(x) => &**x)),
        A::List(element) => Arc::new(ListArray::try_new(element.clone(), offsets(), items(element)?, nulls())?),
        A::Map(entry, _) => {
            Arc::new(MapArray::try_new(entry.clone(), offsets(), items(entry)?.as_struct().clone(), nulls(), false)?)
        }
        A::Struct(fields) => {
            let column = |(index, field): (usize, &FieldRef)| {
                let values: Vec<_> = lists().map(|row| row.get(index).unwrap_or(&Value::Null)).collect();
                build(&values, field.data_type())
            };
            let columns = fields.iter().enumerate().map(column).collect::<Result<_>>()?;
            Arc::new(StructArray::try_new_with_length(fields.clone(), columns, nulls(), values.len())?)
        }
        _ => new_null_array(form, values.len()),
    })
}

/// Sameness of literals, not SQL equality: floats compare by their bits.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Value::Null, Value::Null) => true,
            (Value::Boolean(a), Value::Boolean(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
            (Value::Decimal(a), Value::Decimal(b)) => a == b,
            (Value::String(a), Value::String(b)) => a == b,
            (Value::Binary(a), Value::Binary(b)) => a == b,
            (Value::Interval(a, b, c), Value::Interval(x, y, z)) => (a, b, c) == (x, y, z),
            (Value::List(a), Value::List(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Value::Null => {}
            Value::Boolean(value) => value.hash(state),
            Value::Int(value) => value.hash(state),
            Value::Float(value) => value.to_bits().hash(state),
            Value::Decimal(value) => value.hash(state),
            Value::String(value) => value.hash(state),
            Value::Binary(value) => value.hash(state),
            Value::Interval(months, days, micros) => (months, days, micros).hash(state),
            Value::List(values) => values.hash(state),
        }
    }
}

macro_rules! value_from {
    ($($native:ty => $variant:ident),*) => {$(
        impl From<$native> for Value {
            fn from(value: $native) -> Self {
                Value::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Boolean, i32 => Int, i64 => Int, f64 => Float, &str => String, String => String, Vec<Value> => List);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, Into::into)
    }
}
