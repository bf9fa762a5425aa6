//! Which Spark types a file's columns have.

use std::slice::Iter;
use std::sync::Arc;

use arrow::datatypes::{self as at, FieldRef, Schema, TimeUnit};
use kindling_types::{DataType, Error, Exception, Field, Result, SqlConf};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::{LogicalType, Type as Physical};
use parquet::file::metadata::ParquetMetaData;
use parquet::schema::types::ColumnDescPtr;

use super::{SPARK_SCHEMA, damaged, footer};
use crate::DataFile;
use crate::options::Settings;
use crate::read::{failed_read, ignores_damage};

/// The first file's schema, or with `mergeSchema` the union of all. `None` if there is no file to read.
pub fn infer(files: &[DataFile], settings: Settings) -> Result<Option<Vec<Field>>> {
    let merges = settings.flag_or_conf("mergeSchema", "spark.sql.parquet.mergeSchema", false)?;
    let mut files: Vec<_> = files.iter().filter(|file| file.info.size > 0).collect();
    files.sort_by_key(|file| &file.info.path);
    let mut merged: Option<Vec<Field>> = None;
    for file in files.into_iter().take(if merges { usize::MAX } else { 1 }) {
        let columns = match footer(&file.content) {
            Ok(footer) => columns(&footer, settings.conf)?,
            Err(_) if ignores_damage(settings)? => continue,
            Err(error) => return Err(failed_read(&file.info.path, error)),
        };
        merged = Some(merge_fields(&merged.unwrap_or_default(), &columns, settings.conf)?);
    }
    Ok(merged)
}

/// The Arrow schema to decode with. It ignores pyarrow's hints, as Spark does, and reads INT96 in microseconds.
pub fn decoded_schema(footer: &ParquetMetaData) -> Result<Schema> {
    fn adjust(field: &FieldRef, leaves: &mut Iter<ColumnDescPtr>) -> FieldRef {
        let form = match field.data_type() {
            at::DataType::Struct(fields) => {
                at::DataType::Struct(fields.iter().map(|field| adjust(field, leaves)).collect())
            }
            at::DataType::List(item) => at::DataType::List(adjust(item, leaves)),
            at::DataType::Map(entries, sorted) => at::DataType::Map(adjust(entries, leaves), *sorted),
            _ if leaves.next().is_some_and(|leaf| leaf.physical_type() == Physical::INT96) => {
                DataType::Timestamp.to_arrow()
            }
            same => same.clone(),
        };
        Arc::new(field.as_ref().clone().with_data_type(form))
    }
    let stored = footer.file_metadata().schema_descr();
    let (plain, mut leaves) = (parquet_to_arrow_schema(stored, None).map_err(damaged)?, stored.columns().iter());
    Ok(Schema::new(plain.fields().iter().map(|field| adjust(field, &mut leaves)).collect::<Vec<_>>()))
}

fn columns(footer: &ParquetMetaData, conf: &SqlConf) -> Result<Vec<Field>> {
    let pairs = footer.file_metadata().key_value_metadata().into_iter().flatten();
    let saved =
        pairs.filter(|pair| pair.key == SPARK_SCHEMA).find_map(|pair| serde_json::from_str(pair.value.as_ref()?).ok());
    if let Some(Ok(DataType::Struct(fields))) = saved.map(|json| DataType::from_json(&json)) {
        return Ok(fields.to_vec());
    }
    fields_of(decoded_schema(footer)?.fields(), &mut footer.file_metadata().schema_descr().columns().iter(), conf)
}

fn fields_of(fields: &[FieldRef], leaves: &mut Iter<ColumnDescPtr>, conf: &SqlConf) -> Result<Vec<Field>> {
    fields
        .iter()
        .map(|field| Ok(Field::new(field.name().as_str(), type_of(field.data_type(), leaves, conf)?, true)))
        .collect()
}

fn type_of(form: &at::DataType, leaves: &mut Iter<ColumnDescPtr>, conf: &SqlConf) -> Result<DataType> {
    use at::DataType as A;
    let leaf = match form {
        A::Struct(fields) => return Ok(DataType::structure(fields_of(fields, leaves, conf)?)),
        A::List(item) => return Ok(DataType::array(type_of(item.data_type(), leaves, conf)?, true)),
        A::Map(entries, _) => match type_of(entries.data_type(), leaves, conf)? {
            DataType::Struct(pair) if pair.len() == 2 => {
                return Ok(DataType::map(pair[0].data_type.clone(), pair[1].data_type.clone(), true));
            }
            _ => return Err(damaged("A map has no values.")),
        },
        _ => leaves.next().ok_or_else(|| damaged("The schema has too few columns."))?,
    };
    let illegal = || {
        let message = format!(
            "Illegal Parquet type: {} ({form}) in the column `{}`. For pandas' timestamps, save with coerce_timestamps=\"us\".",
            leaf.physical_type(),
            leaf.path().string()
        );
        Error::analysis("PARQUET_TYPE_ILLEGAL", message)
    };
    Ok(match form {
        A::Null | A::UInt16 => DataType::Int,
        A::UInt8 => DataType::Short,
        A::UInt32 => DataType::Long,
        A::UInt64 => DataType::Decimal(20, 0),
        A::Binary if leaf.logical_type_ref() == Some(&LogicalType::Enum) => DataType::String,
        A::Binary if conf.flag("spark.sql.parquet.binaryAsString", false) => DataType::String,
        A::Timestamp(TimeUnit::Nanosecond, _) if conf.flag("spark.sql.legacy.parquet.nanosAsLong", false) => {
            DataType::Long
        }
        A::Timestamp(TimeUnit::Nanosecond, _) | A::Time32(_) | A::Interval(_) => return Err(illegal()),
        A::Time64(_) if !conf.flag("spark.sql.timeType.enabled", false) => return Err(illegal()),
        A::Timestamp(_, None) if !conf.flag("spark.sql.parquet.inferTimestampNTZ.enabled", true) => DataType::Timestamp,
        other => DataType::from_arrow(other).map_err(|_| illegal())?,
    })
}

fn merge_fields(left: &[Field], right: &[Field], conf: &SqlConf) -> Result<Vec<Field>> {
    if left.is_empty() || left == right {
        return Ok(right.to_vec());
    }
    let mut merged = left.to_vec();
    for field in right {
        match merged.iter_mut().find(|known| conf.same_name(&known.name, &field.name)) {
            Some(known) => known.data_type = merge(&known.data_type, &field.data_type, conf)?,
            None => merged.push(field.clone()),
        }
    }
    Ok(merged)
}

fn merge(left: &DataType, right: &DataType, conf: &SqlConf) -> Result<DataType> {
    Ok(match (left, right) {
        (DataType::Struct(a), DataType::Struct(b)) => DataType::structure(merge_fields(a, b, conf)?),
        (DataType::Array(a, _), DataType::Array(b, _)) => DataType::array(merge(a, b, conf)?, true),
        (DataType::Map(a, x, _), DataType::Map(b, y, _)) => DataType::map(merge(a, b, conf)?, merge(x, y, conf)?, true),
        (DataType::Decimal(a, x), DataType::Decimal(b, y)) if x == y => DataType::Decimal(*a.max(b), *x),
        _ if left == right => left.clone(),
        _ => {
            let message = format!(
                "Failed merging schemas: one file has \"{}\" where another has \"{}\".",
                left.sql(),
                right.sql()
            );
            return Err(Error::spark(Exception::Spark, "CANNOT_MERGE_SCHEMAS", message));
        }
    })
}
