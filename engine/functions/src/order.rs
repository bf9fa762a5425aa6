//! SQL's order and equality of values: nulls first, NaN last and equal to itself, and both zeros equal.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{Float32Type, Float64Type};
use kindling_types::{DataType, Result, Value};

/// Compares values of one type.
pub fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Boolean(a), Value::Boolean(b)) => a.cmp(b),
        (Value::Int(a), Value::Int(b)) => a.cmp(b),
        (Value::Float(a), Value::Float(b)) => canonical(*a).total_cmp(&canonical(*b)),
        (Value::Decimal(a), Value::Decimal(b)) => a.cmp(b),
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Binary(a), Value::Binary(b)) => a.cmp(b),
        (Value::Interval(a, b, c), Value::Interval(x, y, z)) => (a, b, c).cmp(&(x, y, z)),
        (Value::List(a), Value::List(b)) => {
            let mut orders = a.iter().zip(b.iter()).map(|(a, b)| compare(a, b));
            orders.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
        }
        _ => b.is_null().cmp(&a.is_null()),
    }
}

#[inline]
pub(crate) fn canonical(float: f64) -> f64 {
    if float.is_nan() { f64::NAN } else { float + 0.0 }
}

/// A value that is `==` to another, and hashes alike, exactly when SQL holds the two equal.
pub fn normalize(value: &Value) -> Value {
    match value {
        Value::Float(float) => Value::Float(canonical(*float)),
        Value::List(values) => Value::List(values.iter().map(normalize).collect()),
        other => other.clone(),
    }
}

/// An array whose values Arrow compares as SQL does.
pub fn normalize_array(array: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    Ok(match data_type {
        DataType::Double => Arc::new(array.as_primitive::<Float64Type>().unary::<_, Float64Type>(canonical)),
        DataType::Float => {
            let canonical = |float: f32| if float.is_nan() { f32::NAN } else { float + 0.0 };
            Arc::new(array.as_primitive::<Float32Type>().unary::<_, Float32Type>(canonical))
        }
        _ if data_type.contains(&DataType::is_floating) => {
            crate::eval::collect(array.len(), data_type, &mut |row| Ok(normalize(&Value::at(array, row))))?
        }
        _ => array.clone(),
    })
}
