//! Builds result arrays.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};
use arrow::compute::nullif;
use arrow::datatypes as at;
use kindling_types::{DataType, Error, Result, Value};

use crate::errors::check_size;

/// The array, made null in these rows too.
pub fn with_nulls(array: &ArrayRef, nulls: Option<&NullBuffer>) -> Result<ArrayRef> {
    match nulls.filter(|nulls| nulls.null_count() > 0 && !array.data_type().is_null()) {
        Some(nulls) => Ok(nullif(array, &BooleanArray::new(!nulls.inner(), None))?),
        None => Ok(array.clone()),
    }
}

/// Builds an array from each row's value.
pub fn collect(rows: usize, data_type: &DataType, value: &mut dyn FnMut(usize) -> Result<Value>) -> Result<ArrayRef> {
    collect_inline(rows, data_type, value)
}

/// For the few loops that are worth a copy of their own.
pub(crate) fn collect_inline(
    rows: usize,
    data_type: &DataType,
    mut value: impl FnMut(usize) -> Result<Value>,
) -> Result<ArrayRef> {
    let form = data_type.to_arrow();
    if let DataType::Decimal(..) = data_type {
        let mut values = Decimal128Builder::with_capacity(rows).with_data_type(form);
        for row in 0..rows {
            values.append_option(if let Value::Decimal(unscaled) = value(row)? { Some(unscaled) } else { None });
        }
        return Ok(Arc::new(values.finish()));
    }
    let width = form.primitive_width().filter(|width| *width <= 8 && form != at::DataType::Float32);
    if width.is_none() && form != at::DataType::Boolean {
        return Value::collect(&(0..rows).map(value).collect::<Result<Vec<_>>>()?, data_type);
    }
    let (mut words, mut nulls) = (Vec::with_capacity(rows), NullBufferBuilder::new(rows));
    for row in 0..rows {
        let word = match value(row)? {
            Value::Null => None,
            Value::Int(int) => Some(int),
            Value::Float(float) => Some(float.to_bits() as i64),
            Value::Boolean(boolean) => Some(boolean.into()),
            other => return Err(Error::internal(format!("{other:?} is not a value of {data_type}"))),
        };
        nulls.append(word.is_some());
        words.push(word.unwrap_or(0));
    }
    from_words(words, nulls.finish(), data_type)
}

/// An array of a type whose values are `Value::Int`s, booleans as 0 and 1, or doubles by their bits.
pub fn from_words(words: Vec<i64>, nulls: Option<NullBuffer>, data_type: &DataType) -> Result<ArrayRef> {
    let (form, rows) = (data_type.to_arrow(), words.len());
    let buffer = match form.primitive_width() {
        Some(1) => Buffer::from_vec(words.iter().map(|word| *word as i8).collect()),
        Some(2) => Buffer::from_vec(words.iter().map(|word| *word as i16).collect()),
        Some(4) => Buffer::from_vec(words.iter().map(|word| *word as i32).collect()),
        Some(_) => Buffer::from_vec(words),
        None => BooleanBuffer::collect_bool(rows, |row| words[row] != 0).into_inner(),
    };
    Ok(make_array(ArrayData::builder(form).len(rows).nulls(nulls).add_buffer(buffer).build()?))
}

/// Builds a string array from a `write` that appends each row's text; `false` is null.
pub fn collect_text(rows: usize, write: &mut dyn FnMut(usize, &mut String) -> Result<bool>) -> Result<ArrayRef> {
    collect_text_inline(rows, write)
}

pub(crate) fn collect_text_inline(
    rows: usize,
    mut write: impl FnMut(usize, &mut String) -> Result<bool>,
) -> Result<ArrayRef> {
    let (mut text, mut nulls) = (String::new(), NullBufferBuilder::new(rows));
    let mut offsets = Vec::with_capacity(rows + 1);
    offsets.push(0);
    for row in 0..rows {
        let start = text.len();
        let is_valid = write(row, &mut text)?;
        if !is_valid {
            text.truncate(start);
        }
        check_size(text.len())?;
        nulls.append(is_valid);
        offsets.push(text.len() as i32);
    }
    Ok(Arc::new(StringArray::try_new(OffsetBuffer::new(offsets.into()), text.into_bytes().into(), nulls.finish())?))
}
