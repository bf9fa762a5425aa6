//! Turns unpickled results into columns of the declared type. As in Spark, a value of another type becomes NULL.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{self as at, *};
use kindling_types::{DataType, Error, Exception, Field, Result, number};

use super::read::unreadable;
use super::{Object, Pickle, java};

pub struct Converter<'p, 'a> {
    pickle: &'p Pickle<'a>,
    /// How many values became NULL.
    pub nulled: u64,
    /// The Python type and the declared type of the first of them.
    pub first_mismatch: Option<(String, String)>,
}

impl<'p, 'a> Converter<'p, 'a> {
    pub fn new(pickle: &'p Pickle<'a>) -> Self {
        Converter { pickle, nulled: 0, first_mismatch: None }
    }

    pub fn column(&mut self, objects: &[Object<'a>], data_type: &DataType) -> Result<ArrayRef> {
        let column = self.build(objects, data_type)?;
        if let Some(nulls) = column.logical_nulls() {
            for (object, _) in objects.iter().zip(&nulls).filter(|(_, valid)| !valid) {
                if !matches!(object, Object::None) && !matches!(object, Object::Float(value) if value.is_nan()) {
                    self.nulled += 1;
                    self.first_mismatch
                        .get_or_insert_with(|| (self.pickle.kind(*object).into(), data_type.to_string()));
                }
            }
        }
        Ok(column)
    }

    fn build(&mut self, objects: &[Object<'a>], data_type: &DataType) -> Result<ArrayRef> {
        let form = data_type.to_arrow();
        let integers = || objects.iter().map(|object| if let Object::Int(x) = object { Some(*x) } else { None });
        let floats = || objects.iter().map(|object| if let Object::Float(x) = object { Some(*x) } else { None });
        Ok(match data_type {
            DataType::Boolean => Arc::new(BooleanArray::from_iter(
                objects.iter().map(|object| if let Object::Bool(x) = object { Some(*x) } else { None }),
            )),
            DataType::Byte => primitive::<Int8Type, _>(integers(), |x| x as i8, form),
            DataType::Short => primitive::<Int16Type, _>(integers(), |x| x as i16, form),
            DataType::Int => primitive::<Int32Type, _>(integers(), |x| x as i32, form),
            DataType::Long => primitive::<Int64Type, _>(integers(), |x| x, form),
            DataType::Float => primitive::<Float32Type, _>(floats(), |x| x as f32, form),
            DataType::Double => primitive::<Float64Type, _>(floats(), |x| x, form),
            DataType::Date => primitive::<Date32Type, _>(integers(), |x| x as i32, form),
            DataType::Time(_) => primitive::<Time64NanosecondType, _>(integers(), |x| x, form),
            DataType::Timestamp | DataType::TimestampNtz => {
                primitive::<TimestampMicrosecondType, _>(integers(), |x| x, form)
            }
            DataType::YearMonthInterval(..) => primitive::<IntervalYearMonthType, _>(integers(), |x| x as i32, form),
            DataType::DayTimeInterval(..) => primitive::<DurationMicrosecondType, _>(integers(), |x| x, form),
            DataType::Decimal(precision, scale) => {
                let values = objects.iter().map(|object| match object {
                    Object::Decimal(text) => decimal(text, *precision, *scale).map(Some),
                    _ => Ok(None),
                });
                Arc::new(values.collect::<Result<Decimal128Array>>()?.with_data_type(form))
            }
            DataType::String | DataType::Char(_) | DataType::Varchar(_) => {
                let mut texts = StringBuilder::with_capacity(objects.len(), 8 * objects.len());
                for object in objects {
                    match object {
                        Object::None => texts.append_null(),
                        Object::Text(text) => texts.append_value(java::decode(text)),
                        other => texts.append_value(java::to_string(self.pickle, *other, 0)?),
                    }
                }
                Arc::new(texts.finish())
            }
            DataType::Binary => Arc::new(BinaryArray::from_iter(objects.iter().map(|object| match object {
                Object::Bytes(bytes) | Object::Text(bytes) => Some(*bytes),
                _ => None,
            }))),
            DataType::Array(element, _) => self.lists(objects, element, form)?,
            DataType::Map(key, value, _) => self.maps(objects, key, value, form)?,
            DataType::Struct(fields) => self.structs(objects, fields, form)?,
            DataType::Variant => self.variants(objects, form)?,
            DataType::UserDefined(udt) => self.build(objects, &udt.sql_type)?,
            DataType::Null | DataType::CalendarInterval => new_null_array(&form, objects.len()),
        })
    }

    fn lists(&mut self, objects: &[Object<'a>], element: &DataType, form: at::DataType) -> Result<ArrayRef> {
        let mut items = Vec::new();
        let (offsets, nulls) = gather(objects, &mut items, |object, items| match object {
            Object::List(list) | Object::Tuple(list) => {
                items.extend(self.pickle.items(list));
                Some(())
            }
            Object::Bytes(bytes) => {
                items.extend(bytes.iter().map(|&byte| Object::Int((byte as i8).into())));
                Some(())
            }
            _ => None,
        });
        Ok(Arc::new(ListArray::try_new(children(&form)[0].clone(), offsets, self.column(&items, element)?, nulls)?))
    }

    fn maps(
        &mut self,
        objects: &[Object<'a>],
        key: &DataType,
        value: &DataType,
        form: at::DataType,
    ) -> Result<ArrayRef> {
        let mut entries = Vec::new();
        let (offsets, nulls) = gather(objects, &mut entries, |object, entries| match object {
            Object::Dict(dict) => {
                entries.extend(java::entries(self.pickle.items(dict)));
                Some(())
            }
            _ => None,
        });
        let (keys, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        let columns = vec![self.column(&keys, key)?, self.column(&values, value)?];
        if columns[0].logical_null_count() > 0 {
            let message = format!("A function returned a dict with a key that is None or not of the type {key}.");
            return Err(Error::spark(Exception::Runtime, "NULL_MAP_KEY", message));
        }
        let entry = &children(&form)[0];
        let pairs = StructArray::try_new(children(entry.data_type()).into(), columns, None)?;
        Ok(Arc::new(MapArray::try_new(entry.clone(), offsets, pairs, nulls, false)?))
    }

    fn structs(&mut self, objects: &[Object<'a>], fields: &[Field], form: at::DataType) -> Result<ArrayRef> {
        let pickle = self.pickle;
        let rows = objects.iter().map(|object| match object {
            Object::Tuple(row) if pickle.items(*row).len() != fields.len() => {
                let (expected, given) = (fields.len(), pickle.items(*row).len());
                let message = format!("The struct has {expected} fields, but the function returned {given} values.");
                Err(Error::spark(Exception::IllegalArgument, "STRUCT_ARRAY_LENGTH_MISMATCH", message))
            }
            Object::Tuple(row) => Ok(Some(pickle.items(*row))),
            _ => Ok(None),
        });
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let columns = fields.iter().enumerate().map(|(position, field)| {
            let values: Vec<_> = rows.iter().map(|row| row.map_or(Object::None, |row| row[position])).collect();
            self.column(&values, &field.data_type)
        });
        let (columns, nulls) = (columns.collect::<Result<_>>()?, rows.iter().map(Option::is_some).collect());
        Ok(Arc::new(StructArray::try_new_with_length(children(&form).into(), columns, Some(nulls), rows.len())?))
    }

    /// PySpark sends a variant as a dict of its two parts.
    fn variants(&mut self, objects: &[Object<'a>], form: at::DataType) -> Result<ArrayRef> {
        let part = |field: &FieldRef| -> ArrayRef {
            Arc::new(BinaryArray::from_iter(objects.iter().map(|object| {
                let Object::Dict(dict) = object else { return None };
                self.pickle.items(*dict).chunks(2).find_map(|entry| match entry {
                    [Object::Text(key), Object::Bytes(bytes)] if *key == field.name().as_bytes() => Some(*bytes),
                    _ => None,
                })
            })))
        };
        let parts: Vec<_> = children(&form).iter().map(part).collect();
        let nulls = parts[0].nulls().cloned();
        Ok(Arc::new(StructArray::try_new(children(&form).into(), parts, nulls)?))
    }
}

impl Pickle<'_> {
    /// The name of an object's Python type.
    pub fn kind(&self, object: Object) -> &str {
        match object {
            Object::None => "None",
            Object::Bool(_) => "bool",
            Object::Int(_) | Object::BigInt(_) => "int",
            Object::Float(_) => "float",
            Object::Text(_) => "str",
            Object::Bytes(_) => "bytes",
            Object::Decimal(_) => "Decimal",
            Object::List(_) => "list",
            Object::Tuple(_) => "tuple",
            Object::Set(_) => "set",
            Object::Dict(_) => "dict",
            Object::Global(_) => "class",
            Object::Instance(class) => self.name(class),
        }
    }
}

fn primitive<T: ArrowPrimitiveType, V>(
    values: impl Iterator<Item = Option<V>>,
    narrow: impl Fn(V) -> T::Native,
    form: at::DataType,
) -> ArrayRef {
    Arc::new(values.map(|value| value.map(&narrow)).collect::<PrimitiveArray<T>>().with_data_type(form))
}

/// Collects the items of every container, where `append` answers `None` for an object of another kind.
fn gather<'a, T>(
    objects: &[Object<'a>],
    items: &mut Vec<T>,
    append: impl Fn(Object<'a>, &mut Vec<T>) -> Option<()>,
) -> (OffsetBuffer<i32>, Option<NullBuffer>) {
    let mut offsets = vec![0];
    let valid = objects.iter().map(|object| {
        let is_container = append(*object, items).is_some();
        offsets.push(items.len() as i32);
        is_container
    });
    let nulls = valid.collect();
    (OffsetBuffer::new(offsets.into()), Some(nulls))
}

fn children(form: &at::DataType) -> &[FieldRef] {
    match form {
        at::DataType::List(child) | at::DataType::Map(child, _) => std::slice::from_ref(child),
        at::DataType::Struct(fields) => fields,
        _ => &[],
    }
}

fn decimal(text: &str, precision: u8, scale: u8) -> Result<i128> {
    if text.ends_with("Infinity") || text.ends_with("NaN") {
        return Err(unreadable(&format!("Decimal('{text}')")));
    }
    number::parse_decimal(text, precision, scale).map_err(|_| {
        let message = format!("The {text} rounded half up cannot be represented as Decimal({precision}, {scale}).");
        Error::spark(Exception::Arithmetic, "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION", message)
    })
}
