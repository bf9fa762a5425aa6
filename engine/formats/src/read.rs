//! Reading one split: the file's own columns, joined by partition values and `_metadata`.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, StringArray, StructArray, UInt32Array};
use arrow::compute::take;
use kindling_types::{DataType, Error, Exception, Field, Result, SqlConf, Value, arrow_schema};

use crate::listing::{file_uri, name_of};
use crate::options::Settings;
use crate::records::RecordOptions;
use crate::{FileRange, FileRelation, Filter, Format, Options, Split, csv, json, parquet, text, xml};

pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// Where a requested column comes from.
enum Origin {
    File(usize),
    Constant(ArrayRef),
    Metadata(arrow::datatypes::Fields, Vec<Origin>),
}

/// `columns` are data columns, whose structs may be pruned, partition columns, or `_metadata`.
pub fn read(
    relation: &FileRelation,
    split: &Split,
    columns: &[Field],
    filters: &[Filter],
    conf: &SqlConf,
) -> Result<Batches> {
    let settings = Settings { options: &relation.options, conf };
    let (mut wanted, mut origins) = (Vec::new(), Vec::new());
    let mut numbers_rows = false;
    let from_file = |column: &Field| relation.data_columns.iter().any(|field| field.name == column.name);
    let partition =
        |column: &Field| relation.partition_columns.iter().position(|x| conf.same_name(&x.name, &column.name));
    let file_columns = columns.iter().filter(|column| partition(column).is_none() && from_file(column)).count();
    for column in columns {
        origins.push(match (partition(column), &column.data_type) {
            (Some(index), data_type) => Origin::Constant(split.range.partition_values[index].to_array(data_type)?),
            _ if from_file(column) => {
                wanted.push(column.clone());
                Origin::File(wanted.len() - 1)
            }
            (None, DataType::Struct(fields)) => {
                numbers_rows |= fields.iter().any(|field| &*field.name == "row_index");
                let parts = fields.iter().map(|field| metadata_origin(field, &split.range, file_columns));
                Origin::Metadata(arrow_schema(fields).fields().clone(), parts.collect::<Result<_>>()?)
            }
            _ => return Err(Error::internal(format!("the files have no column {}", column.name))),
        });
    }
    if matches!(relation.format, Format::Csv | Format::Json | Format::Xml) {
        RecordOptions::new(settings)?.check_query(&wanted)?;
    }
    let opened = match relation.format {
        Format::Csv => csv::read(split, &relation.data_columns, &wanted, settings),
        Format::Json => json::read(split, &wanted, settings),
        Format::Parquet => parquet::read(split, &wanted, filters, numbers_rows, settings),
        Format::Text => text::read(split, &wanted, settings),
        Format::Xml => xml::read(split, &wanted, settings),
    };
    let ignores_damage = ignores_damage(settings)?;
    let (schema, path) = (arrow_schema(columns), split.range.path.clone());
    let batches = opened.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
    Ok(Box::new(batches.map_while(move |batch| match batch {
        Err(error) if ignores_damage && is_damage(&error) => None,
        Err(error) => Some(Err(failed_read(&path, error))),
        Ok(batch) => {
            Some(origins.iter().map(|origin| origin.column(&batch)).collect::<Result<_>>().and_then(|columns| {
                let rows = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
                Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &rows)?)
            }))
        }
    })))
}

/// Converts records that are given as strings, as in `spark.read.json(df)`.
pub fn parse_lines(
    format: Format,
    options: &Options,
    columns: &[Field],
    records: &StringArray,
    conf: &SqlConf,
) -> Result<Vec<RecordBatch>> {
    let settings = Settings { options, conf };
    Ok(vec![match format {
        Format::Csv => csv::parse_lines(records, columns, settings)?,
        Format::Json => json::parse_lines(records, columns, settings)?,
        Format::Xml => xml::parse_lines(records, columns, settings)?.finish()?,
        other => return Err(Error::unsupported(format!("reading {other} from a DataFrame of strings"))),
    }])
}

pub fn ignores_damage(settings: Settings) -> Result<bool> {
    settings.flag_or_conf("ignoreCorruptFiles", "spark.sql.files.ignoreCorruptFiles", false)
}

pub fn is_damage(error: &Error) -> bool {
    matches!(error, Error::Spark { exception: Exception::Runtime, .. })
        || error.condition() == Some(parquet::BAD_FOOTER)
}

pub fn failed_read(path: &str, cause: Error) -> Error {
    let Error::Spark { condition, message, .. } = &cause else { return cause };
    let (condition, cause) = match condition.starts_with("FAILED_READ_FILE") {
        true => (condition.as_str(), message.clone()),
        false => ("FAILED_READ_FILE.NO_HINT", cause.to_string()),
    };
    Error::spark(
        Exception::Spark,
        condition,
        format!("Encountered error while reading file {}. {cause}", file_uri(path)),
    )
}

/// A reader puts row numbers after the `file_columns` that were asked of it.
fn metadata_origin(field: &Field, range: &FileRange, file_columns: usize) -> Result<Origin> {
    let value: Value = match &*field.name {
        "file_path" => file_uri(&range.path).replacen("file://", "file:", 1).into(),
        "file_name" => name_of(&file_uri(&range.path)).into(),
        "file_size" => (range.size as i64).into(),
        "file_block_start" => (range.start as i64).into(),
        "file_block_length" => (range.length as i64).into(),
        "file_modification_time" => (range.modified * 1000).into(),
        "row_index" => return Ok(Origin::File(file_columns)),
        other => return Err(Error::internal(format!("_metadata has no field {other}"))),
    };
    value.to_array(&field.data_type).map(Origin::Constant)
}

impl Origin {
    fn column(&self, batch: &RecordBatch) -> Result<ArrayRef> {
        Ok(match self {
            Origin::File(index) => batch.column(*index).clone(),
            Origin::Constant(value) => take(value, &UInt32Array::from_value(0, batch.num_rows()), None)?,
            Origin::Metadata(fields, parts) => {
                let parts = parts.iter().map(|part| part.column(batch)).collect::<Result<_>>()?;
                Arc::new(StructArray::try_new_with_length(fields.clone(), parts, None, batch.num_rows())?)
            }
        })
    }
}
