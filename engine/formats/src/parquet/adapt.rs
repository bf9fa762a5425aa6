//! Gives a decoded column the type that was asked for. As in Spark, a type may be widened but not converted.

use std::sync::Arc;

use arrow::array::*;
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{self as at, TimeUnit};
use kindling_types::{DataType, Error, Exception, Field, Result, SqlConf, conform};

use super::damaged;

/// The stored field that a name means.
pub fn find(stored: &at::Fields, name: &str, conf: &SqlConf) -> Option<usize> {
    stored
        .iter()
        .position(|field| field.name() == name)
        .or_else(|| stored.iter().position(|field| conf.same_name(field.name(), name)))
}

/// The fields that store a struct or a variant.
fn stored_fields(data_type: &DataType) -> Option<Arc<[Field]>> {
    match data_type {
        DataType::Struct(fields) => Some(fields.clone()),
        DataType::Variant => Some(["value", "metadata"].map(|name| Field::new(name, DataType::Binary, true)).into()),
        _ => None,
    }
}

pub fn adapt(array: &ArrayRef, wanted: &DataType, name: &str, conf: &SqlConf) -> Result<ArrayRef> {
    use at::DataType as A;
    let form = wanted.to_arrow();
    let exact = CastOptions { safe: false, ..CastOptions::default() };
    let convert = |array: &ArrayRef, form: &A| cast_with_options(array, form, &exact).map_err(damaged);
    Ok(match (array.data_type(), wanted, &form) {
        (stored, ..) if *stored == form => array.clone(),
        (A::Null, ..) | (_, DataType::Null, _) => new_null_array(&form, array.len()),
        (_, DataType::UserDefined(udt), _) => adapt(array, &udt.sql_type, name, conf)?,
        (A::Struct(stored), DataType::Variant, _) if stored.find("typed_value").is_some() => {
            return Err(Error::unsupported(format!("reading the shredded variant column `{name}`")));
        }
        (A::Struct(stored), _, A::Struct(forms)) if let Some(fields) = stored_fields(wanted) => {
            let column = |field: &Field| match find(stored, &field.name, conf) {
                Some(index) => adapt(array.as_struct().column(index), &field.data_type, &field.name, conf),
                None => Ok(new_null_array(&field.data_type.to_arrow(), array.len())),
            };
            let columns = fields.iter().map(column).collect::<Result<_>>()?;
            Arc::new(StructArray::try_new_with_length(forms.clone(), columns, array.nulls().cloned(), array.len())?)
        }
        (A::List(_), DataType::Array(element, _), A::List(item)) => {
            let (_, offsets, values, nulls) = array.as_list::<i32>().clone().into_parts();
            Arc::new(ListArray::try_new(item.clone(), offsets, adapt(&values, element, name, conf)?, nulls)?)
        }
        (A::Map(..), DataType::Map(key, value, _), A::Map(entry, _)) if let A::Struct(pair) = entry.data_type() => {
            let map = array.as_map();
            let columns = vec![adapt(map.keys(), key, name, conf)?, adapt(map.values(), value, name, conf)?];
            let entries = StructArray::try_new(pair.clone(), columns, None)?;
            Arc::new(MapArray::try_new(entry.clone(), map.offsets().clone(), entries, map.nulls().cloned(), false)?)
        }
        (A::Timestamp(unit, zone), _, A::Timestamp(..)) if *unit != TimeUnit::Nanosecond => {
            conform(&convert(array, &A::Timestamp(TimeUnit::Microsecond, zone.clone()))?, &form)?
        }
        (A::Int32, DataType::YearMonthInterval(..), _) | (A::Int64, DataType::DayTimeInterval(..), _) => {
            make_array(array.to_data().into_builder().data_type(form.clone()).build()?)
        }
        (A::FixedSizeBinary(_), DataType::String, _) => convert(&convert(array, &A::Binary)?, &form)?,
        (stored, ..) if can_read(stored, wanted) => convert(array, &form)?,
        (stored, ..) => {
            let message = format!(
                "Data type mismatches when reading Parquet column [{name}]. Expected Spark type {wanted}, but the file has {stored}."
            );
            return Err(Error::spark(Exception::Spark, "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH", message));
        }
    })
}

fn can_read(stored: &at::DataType, wanted: &DataType) -> bool {
    use at::DataType as A;
    let small = matches!(stored, A::Int8 | A::Int16 | A::Int32 | A::UInt8 | A::UInt16 | A::UInt32);
    match (stored, wanted) {
        (A::Decimal128(digits, places), DataType::Decimal(precision, scale)) => {
            *scale as i8 >= *places && (precision - scale) as i8 >= *digits as i8 - places
        }
        (A::Int64 | A::UInt64, DataType::Decimal(precision, scale)) => precision - scale >= 20,
        (_, DataType::Decimal(precision, scale)) => small && precision - scale >= 10,
        (A::Float32, DataType::Double)
        | (A::Date32, DataType::TimestampNtz | DataType::Int)
        | (A::Int32, DataType::Date)
        | (A::Timestamp(..), DataType::Long)
        | (A::Time64(_), DataType::Time(_))
        | (A::Utf8 | A::Binary | A::FixedSizeBinary(_), DataType::String | DataType::Binary) => true,
        _ => small && (wanted.is_integral() || *wanted == DataType::Double),
    }
}
