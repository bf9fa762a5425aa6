//! Builds a column of any type, value by value. Unlike Arrow's builders it can take back a malformed record.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::{self as at, IntervalUnit};
use kindling_types::{DataType, Error, Result, Value};

pub struct ColumnBuilder {
    form: at::DataType,
    valid: Vec<bool>,
    values: Values,
}

enum Values {
    Int(Vec<i64>),
    Float(Vec<f64>),
    /// Decimals, and the bits of calendar intervals.
    Wide(Vec<i128>),
    /// Where each value ends, and the bytes.
    Bytes(Vec<usize>, Vec<u8>),
    /// Where each array or map ends, and the elements or entries.
    List(Vec<usize>, Box<ColumnBuilder>),
    Struct(Vec<ColumnBuilder>),
}

impl ColumnBuilder {
    pub fn new(data_type: &DataType) -> Self {
        ColumnBuilder::of_form(&data_type.to_arrow())
    }

    fn of_form(form: &at::DataType) -> Self {
        use at::DataType as A;
        let values = match form {
            A::Float32 | A::Float64 => Values::Float(vec![]),
            A::Decimal128(..) | A::Interval(IntervalUnit::MonthDayNano) => Values::Wide(vec![]),
            A::Utf8 | A::Binary => Values::Bytes(vec![], vec![]),
            A::List(item) | A::Map(item, _) => Values::List(vec![], Box::new(Self::of_form(item.data_type()))),
            A::Struct(fields) => Values::Struct(fields.iter().map(|field| Self::of_form(field.data_type())).collect()),
            _ => Values::Int(vec![]),
        };
        ColumnBuilder { form: form.clone(), valid: vec![], values }
    }

    pub fn rows(&self) -> usize {
        self.valid.len()
    }

    pub fn push_null(&mut self) {
        self.close(false);
    }

    /// Appends anything that is stored as an integer; a boolean is 0 or 1.
    pub fn push_int(&mut self, value: i64) {
        if let Values::Int(values) = &mut self.values {
            values.push(value);
        }
        self.valid.push(true);
    }

    pub fn push_float(&mut self, value: f64) {
        if let Values::Float(values) = &mut self.values {
            values.push(value);
        }
        self.valid.push(true);
    }

    pub fn push_decimal(&mut self, value: i128) {
        if let Values::Wide(values) = &mut self.values {
            values.push(value);
        }
        self.valid.push(true);
    }

    pub fn push_bytes(&mut self, value: impl AsRef<[u8]>) {
        if let Values::Bytes(ends, bytes) = &mut self.values {
            bytes.extend_from_slice(value.as_ref());
            ends.push(bytes.len());
        }
        self.valid.push(true);
    }

    pub fn push_value(&mut self, value: &Value) {
        match value {
            Value::Null => self.push_null(),
            Value::Boolean(value) => self.push_int((*value).into()),
            Value::Int(value) => self.push_int(*value),
            Value::Float(value) => self.push_float(*value),
            Value::Decimal(value) => self.push_decimal(*value),
            Value::String(value) => self.push_bytes(&**value),
            Value::Binary(value) => self.push_bytes(value),
            Value::Interval(months, days, micros) => {
                let nanos = i128::from(micros.saturating_mul(1000));
                self.push_decimal(nanos << 64 | i128::from(*days as u32) << 32 | i128::from(*months as u32));
            }
            Value::List(items) => {
                let is_struct = matches!(self.values, Values::Struct(_));
                for (index, item) in items.iter().enumerate() {
                    self.child(if is_struct { index } else { 0 }).push_value(item);
                }
                self.close(true);
            }
        }
    }

    /// A struct's field, or at 0 a list's elements or a map's entries. Follow its values with [`Self::close`].
    pub fn child(&mut self, index: usize) -> &mut ColumnBuilder {
        match &mut self.values {
            Values::List(_, items) => items,
            Values::Struct(fields) => &mut fields[index],
            _ => unreachable!("only nested types have children"),
        }
    }

    /// Ends a nested value. A struct's fields that were given nothing are null.
    pub fn close(&mut self, valid: bool) {
        self.valid.push(valid);
        let rows = self.valid.len();
        match &mut self.values {
            Values::Int(values) => values.push(0),
            Values::Float(values) => values.push(0.0),
            Values::Wide(values) => values.push(0),
            Values::Bytes(ends, bytes) => ends.push(bytes.len()),
            Values::List(ends, items) => ends.push(items.rows()),
            Values::Struct(fields) => fields.iter_mut().filter(|field| field.rows() < rows).for_each(Self::push_null),
        }
    }

    /// Drops later rows, and any value that was not closed.
    pub fn truncate(&mut self, rows: usize) {
        self.valid.truncate(rows);
        let cut = |ends: &mut Vec<usize>| {
            ends.truncate(rows);
            ends.last().copied().unwrap_or(0)
        };
        match &mut self.values {
            Values::Int(values) => values.truncate(rows),
            Values::Float(values) => values.truncate(rows),
            Values::Wide(values) => values.truncate(rows),
            Values::Bytes(ends, bytes) => bytes.truncate(cut(ends)),
            Values::List(ends, items) => items.truncate(cut(ends)),
            Values::Struct(fields) => fields.iter_mut().for_each(|field| field.truncate(rows)),
        }
    }

    /// Gives the array, and starts again.
    pub fn finish(&mut self) -> Result<ArrayRef> {
        use at::DataType as A;
        let empty = ColumnBuilder::of_form(&self.form);
        let ColumnBuilder { form, valid, values } = std::mem::replace(self, empty);
        let rows = valid.len();
        let nulls = valid.contains(&false).then(|| NullBuffer::from(valid));
        let buffer = match (values, &form) {
            (Values::Int(_), A::Null) => return Ok(new_null_array(&form, rows)),
            (Values::Int(values), A::Boolean) => BooleanBuffer::collect_bool(rows, |row| values[row] != 0).into_inner(),
            (Values::Int(values), _) => match form.primitive_width() {
                Some(1) => values.iter().map(|value| *value as i8).collect(),
                Some(2) => values.iter().map(|value| *value as i16).collect(),
                Some(4) => values.iter().map(|value| *value as i32).collect(),
                _ => Buffer::from_vec(values),
            },
            (Values::Float(values), A::Float32) => values.iter().map(|value| *value as f32).collect(),
            (Values::Float(values), _) => Buffer::from_vec(values),
            (Values::Wide(values), _) => Buffer::from_vec(values),
            (Values::Bytes(ends, bytes), A::Utf8) => {
                return Ok(Arc::new(StringArray::try_new(offsets(&ends)?, Buffer::from_vec(bytes), nulls)?));
            }
            (Values::Bytes(ends, bytes), _) => {
                return Ok(Arc::new(BinaryArray::try_new(offsets(&ends)?, Buffer::from_vec(bytes), nulls)?));
            }
            (Values::List(ends, mut items), A::List(item)) => {
                return Ok(Arc::new(ListArray::try_new(item.clone(), offsets(&ends)?, items.finish()?, nulls)?));
            }
            (Values::List(ends, mut items), A::Map(entry, _)) => {
                let entries = items.finish()?.as_struct().clone();
                return Ok(Arc::new(MapArray::try_new(entry.clone(), offsets(&ends)?, entries, nulls, false)?));
            }
            (Values::Struct(mut builders), A::Struct(fields)) => {
                let columns = builders.iter_mut().map(ColumnBuilder::finish).collect::<Result<_>>()?;
                return Ok(Arc::new(StructArray::try_new_with_length(fields.clone(), columns, nulls, rows)?));
            }
            _ => return Err(Error::internal(format!("no builder for {form}"))),
        };
        Ok(make_array(ArrayData::builder(form).len(rows).add_buffer(buffer).nulls(nulls).build()?))
    }
}

fn offsets(ends: &[usize]) -> Result<OffsetBuffer<i32>> {
    if ends.last().is_some_and(|end| i32::try_from(*end).is_err()) {
        return Err(Error::Limit("One column of one batch passed 2 GB. Split the input into smaller records.".into()));
    }
    Ok(OffsetBuffer::new(std::iter::once(0).chain(ends.iter().map(|end| *end as i32)).collect()))
}
