//! Each Spark type's Arrow form.
//!
//! Inside the engine every nested field is nullable, so types that differ only in nullability share one form. The
//! wire form, for clients and Python workers, has the declared nullability and the session's time zone.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayData, ArrayRef, make_array};
use arrow::datatypes::{self as at, IntervalUnit, Schema, SchemaRef, TimeUnit};

use crate::{DataType, Error, Field, Result};

impl DataType {
    pub fn to_arrow(&self) -> at::DataType {
        arrow_type(self, None)
    }

    /// The Spark type that reads an Arrow type. Fails for those that Spark has no match for.
    pub fn from_arrow(arrow: &at::DataType) -> Result<DataType> {
        use at::DataType as A;
        Ok(match arrow {
            A::Null => DataType::Null,
            A::Boolean => DataType::Boolean,
            A::Int8 => DataType::Byte,
            A::Int16 => DataType::Short,
            A::Int32 => DataType::Int,
            A::Int64 => DataType::Long,
            A::Float32 => DataType::Float,
            A::Float64 => DataType::Double,
            A::Decimal128(precision, scale) if *scale >= 0 => DataType::Decimal(*precision, *scale as u8),
            A::Utf8 | A::LargeUtf8 | A::Utf8View => DataType::String,
            A::Binary | A::LargeBinary | A::BinaryView | A::FixedSizeBinary(_) => DataType::Binary,
            A::Date32 => DataType::Date,
            A::Time64(_) | A::Time32(_) => DataType::Time(6),
            A::Timestamp(_, Some(_)) => DataType::Timestamp,
            A::Timestamp(_, None) => DataType::TimestampNtz,
            A::Duration(_) => DataType::DayTimeInterval(0, 3),
            A::Interval(IntervalUnit::YearMonth) => DataType::YearMonthInterval(0, 1),
            A::Interval(IntervalUnit::MonthDayNano) => DataType::CalendarInterval,
            A::Dictionary(_, values) => DataType::from_arrow(values)?,
            A::List(element) | A::LargeList(element) | A::FixedSizeList(element, _) => {
                DataType::array(DataType::from_arrow(element.data_type())?, element.is_nullable())
            }
            A::Map(entries, _) => match DataType::from_arrow(entries.data_type())? {
                DataType::Struct(pair) if pair.len() == 2 => {
                    DataType::map(pair[0].data_type.clone(), pair[1].data_type.clone(), pair[1].nullable)
                }
                _ => return Err(Error::internal("an Arrow map without keys and values")),
            },
            A::Struct(fields) if fields.iter().any(|field| field.metadata().contains_key("variant")) => {
                DataType::Variant
            }
            A::Struct(fields) => DataType::Struct(fields.iter().map(|x| Field::from_arrow(x)).collect::<Result<_>>()?),
            other => {
                let message = format!("Spark has no type for the Arrow type {other}.");
                return Err(Error::spark(crate::Exception::UnsupportedOperation, "UNSUPPORTED_ARROWTYPE", message));
            }
        })
    }
}

impl Field {
    pub fn from_arrow(field: &at::Field) -> Result<Field> {
        Ok(Field::new(field.name().as_str(), DataType::from_arrow(field.data_type())?, field.is_nullable()))
    }
}

/// The engine's own schema for these columns.
pub fn arrow_schema(fields: &[Field]) -> SchemaRef {
    Arc::new(Schema::new(fields.iter().map(|field| arrow_field(field, None)).collect::<Vec<_>>()))
}

/// The schema that Spark sends to clients and Python workers.
pub fn wire_schema(fields: &[Field], time_zone: &str) -> SchemaRef {
    Arc::new(Schema::new(fields.iter().map(|field| wire_field(field, time_zone)).collect::<Vec<_>>()))
}

pub fn wire_field(field: &Field, time_zone: &str) -> at::Field {
    arrow_field(field, Some(time_zone))
}

/// Gives an array another form of the same type: other field names, nullability or zone. Copies nothing.
pub fn conform(array: &ArrayRef, form: &at::DataType) -> Result<ArrayRef> {
    fn relabel(data: ArrayData, form: &at::DataType) -> Result<ArrayData> {
        if data.data_type() == form {
            return Ok(data);
        }
        let forms = match form {
            at::DataType::List(child) | at::DataType::Map(child, _) => std::slice::from_ref(child),
            at::DataType::Struct(fields) => fields,
            _ => &[],
        };
        if std::mem::discriminant(data.data_type()) != std::mem::discriminant(form)
            || forms.len() != data.child_data().len()
        {
            return Err(Error::internal(format!("{} is not a form of {form}", data.data_type())));
        }
        let children =
            data.child_data().iter().zip(forms).map(|(child, form)| relabel(child.clone(), form.data_type()));
        let children = children.collect::<Result<_>>()?;
        Ok(data.into_builder().data_type(form.clone()).child_data(children).build()?)
    }
    if array.data_type() == form { Ok(array.clone()) } else { relabel(array.to_data(), form).map(make_array) }
}

fn arrow_field(field: &Field, wire_zone: Option<&str>) -> at::Field {
    child(&field.name, &field.data_type, field.nullable, wire_zone)
}

fn child(name: &str, data_type: &DataType, nullable: bool, wire_zone: Option<&str>) -> at::Field {
    let nullable = nullable || wire_zone.is_none() || *data_type == DataType::Null;
    at::Field::new(name, arrow_type(data_type, wire_zone), nullable)
}

fn arrow_type(data_type: &DataType, wire_zone: Option<&str>) -> at::DataType {
    use at::DataType as A;
    match data_type {
        DataType::Null => A::Null,
        DataType::Boolean => A::Boolean,
        DataType::Byte => A::Int8,
        DataType::Short => A::Int16,
        DataType::Int => A::Int32,
        DataType::Long => A::Int64,
        DataType::Float => A::Float32,
        DataType::Double => A::Float64,
        DataType::Decimal(precision, scale) => A::Decimal128(*precision, *scale as i8),
        DataType::String | DataType::Char(_) | DataType::Varchar(_) => A::Utf8,
        DataType::Binary => A::Binary,
        DataType::Date => A::Date32,
        DataType::Time(_) => A::Time64(TimeUnit::Nanosecond),
        DataType::Timestamp => A::Timestamp(TimeUnit::Microsecond, Some(wire_zone.unwrap_or("UTC").into())),
        DataType::TimestampNtz => A::Timestamp(TimeUnit::Microsecond, None),
        DataType::YearMonthInterval(..) => A::Interval(IntervalUnit::YearMonth),
        DataType::DayTimeInterval(..) => A::Duration(TimeUnit::Microsecond),
        DataType::CalendarInterval => A::Interval(IntervalUnit::MonthDayNano),
        DataType::Array(element, nulls) => A::List(child("element", element, *nulls, wire_zone).into()),
        DataType::Map(key, value, nulls) => {
            let key = child("key", key, false, wire_zone).with_nullable(false);
            let pair = A::Struct(vec![key, child("value", value, *nulls, wire_zone)].into());
            A::Map(at::Field::new("entries", pair, false).into(), false)
        }
        DataType::Struct(fields) => A::Struct(fields.iter().map(|field| arrow_field(field, wire_zone)).collect()),
        DataType::Variant => {
            let part = |name| child(name, &DataType::Binary, false, wire_zone);
            let mark = HashMap::from([("variant".to_owned(), "true".to_owned())]);
            A::Struct(vec![part("value"), part("metadata").with_metadata(mark)].into())
        }
        DataType::UserDefined(udt) => arrow_type(&udt.sql_type, wire_zone),
    }
}
