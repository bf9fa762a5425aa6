//! Arrow as it crosses to Python and back.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{Buffer, NullBuffer};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType as A, SchemaRef, TimeUnit};
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::StreamWriter;
use bytes::Bytes;
use itertools::Itertools;
use kindling_functions::Attribute;
use kindling_types::{DataType, Error, Exception, Field, Result, SqlConf, conform, stray_bytes, wire_schema};

use crate::batches::{merge, new_batch, schema_of, unnamed_batch};

/// Writes columns as an Arrow stream of one batch, under the names and zone that Spark gives them.
pub struct Encoder {
    schema: SchemaRef,
    as_struct: bool,
}

impl Encoder {
    /// `as_struct` makes the columns the fields of one struct column.
    pub fn new(fields: &[Field], as_struct: bool, conf: &SqlConf) -> Result<Encoder> {
        let whole = [Field::new("struct", DataType::structure(fields.iter().cloned()), true)];
        let fields = if as_struct { &whole } else { fields };
        let repeats_a_name =
            |part: &DataType| matches!(part, DataType::Struct(x) if !x.iter().map(|x| &x.name).all_unique());
        if let Some(field) = fields.iter().find(|field| field.data_type.contains(&repeats_a_name)) {
            let message = format!("Arrow does not allow repeated field names, as in {}.", field.data_type);
            return Err(Error::spark(
                Exception::UnsupportedOperation,
                "DUPLICATED_FIELD_NAME_IN_ARROW_STRUCT",
                message,
            ));
        }
        Ok(Encoder { schema: wire_schema(fields, &conf.time_zone), as_struct })
    }

    pub fn encode(&self, mut columns: Vec<ArrayRef>, rows: usize) -> Result<Vec<u8>> {
        if self.as_struct {
            columns = vec![Arc::new(StructArray::from(unnamed_batch(columns, rows)?))];
        }
        let columns = columns
            .iter()
            .zip(self.schema.fields())
            .map(|(column, field)| conform(&stray_bytes::replace(column)?, field.data_type()));
        let batch = new_batch(&self.schema, columns.collect::<Result<_>>()?, rows)?;
        let room = Vec::with_capacity(crate::batches::batch_bytes(&batch) as usize * 9 / 8 + 4096);
        let mut writer = StreamWriter::try_new(room, &self.schema)?;
        writer.write(&batch)?;
        Ok(writer.into_inner()?)
    }
}

/// One reply's batches as one, if it has any rows, and the rows of each.
pub fn decode(stream: Bytes) -> Result<(Option<RecordBatch>, Vec<usize>)> {
    let (mut decoder, mut rest, mut batches) = (StreamDecoder::new(), Buffer::from(stream), Vec::new());
    while let Some(batch) = decoder.decode(&mut rest)? {
        batches.push(batch);
    }
    let sizes = batches.iter().map(RecordBatch::num_rows).collect();
    batches.retain(|batch| batch.num_rows() > 0);
    Ok(((!batches.is_empty()).then(|| merge(batches)).transpose()?, sizes))
}

/// The results of scalar functions or aggregates, one column for each.
pub fn columns(batch: &RecordBatch, declared: &[Attribute]) -> Result<Vec<ArrayRef>> {
    batch.columns().iter().zip(declared).map(|(column, declared)| accept(column, &declared.data_type)).collect()
}

/// The result of a function that returns tables, which crosses as one struct column.
pub fn table(batch: &RecordBatch, declared: &[Attribute]) -> Result<RecordBatch> {
    let rows = accept(batch.column(0), &DataType::structure(declared.iter().map(Attribute::to_field)))?;
    new_batch(&schema_of(declared), rows.as_struct().columns().to_vec(), rows.len())
}

fn accept(array: &ArrayRef, declared: &DataType) -> Result<ArrayRef> {
    let accepted = to_engine_form(array, &declared.to_arrow())?;
    check_nulls(&accepted, declared)?;
    Ok(accepted)
}

/// As Spark does, this takes fields by position and allows other layouts of a type, but converts no values.
fn to_engine_form(array: &ArrayRef, form: &A) -> Result<ArrayRef> {
    let cast = |to: &A| cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() });
    Ok(match (array.data_type(), form) {
        (given, _) if given == form => array.clone(),
        (A::Null, _) => new_null_array(form, array.len()),
        (A::Timestamp(TimeUnit::Microsecond, _), A::Timestamp(..)) => conform(array, form)?,
        (A::LargeUtf8 | A::Utf8View, A::Utf8)
        | (A::LargeBinary | A::BinaryView, A::Binary)
        | (A::Decimal128(..), A::Decimal128(..)) => cast(form).map_err(|_| mismatch(array.data_type(), form))?,
        (A::LargeList(element), A::List(_)) => to_engine_form(&cast(&A::List(element.clone()))?, form)?,
        (A::List(_), A::List(element)) => {
            let (_, offsets, values, nulls) = array.as_list::<i32>().clone().into_parts();
            Arc::new(ListArray::try_new(
                element.clone(),
                offsets,
                to_engine_form(&values, element.data_type())?,
                nulls,
            )?)
        }
        (A::Map(..), A::Map(entry, _)) => {
            let (_, offsets, entries, nulls, _) = array.as_map().clone().into_parts();
            let entries = to_engine_form(&(Arc::new(entries) as ArrayRef), entry.data_type())?;
            Arc::new(MapArray::try_new(entry.clone(), offsets, entries.as_struct().clone(), nulls, false)?)
        }
        (A::Struct(given), A::Struct(fields)) if given.len() < fields.len() => {
            let message =
                format!("The function returned {} columns, but its schema has {}.", given.len(), fields.len());
            return Err(Error::spark(Exception::Spark, "", message));
        }
        (A::Struct(_), A::Struct(fields)) => {
            let columns = array.as_struct().columns().iter().zip(fields);
            let columns = columns.map(|(column, field)| to_engine_form(column, field.data_type())).try_collect()?;
            Arc::new(StructArray::try_new_with_length(fields.clone(), columns, array.nulls().cloned(), array.len())?)
        }
        (given, _) => return Err(mismatch(given, form)),
    })
}

fn mismatch(given: &A, form: &A) -> Error {
    let message = format!("The function returned Arrow data of the type {given}, but its schema calls for {form}.");
    Error::spark(Exception::UnsupportedOperation, "UNSUPPORTED_CALL.WITHOUT_SUGGESTION", message)
}

/// Fails if a result holds a null where its declared type allows none.
pub fn check_nulls(array: &ArrayRef, declared: &DataType) -> Result<()> {
    let check = |part: &ArrayRef, part_type: &DataType, nullable: bool, parent: Option<&NullBuffer>| {
        let is_masked = |nulls: &NullBuffer| nulls.null_count() == 0 || parent.is_some_and(|x| x.contains(nulls));
        if !nullable && !part.nulls().is_none_or(is_masked) {
            let message = format!("The function returned a null inside {}, which allows none there.", declared.sql());
            return Err(Error::spark(Exception::Spark, "", message));
        }
        check_nulls(part, part_type)
    };
    match declared {
        DataType::Array(element, nullable) => check(array.as_list::<i32>().values(), element, *nullable, None),
        DataType::Map(_, value, nullable) => check(array.as_map().values(), value, *nullable, None),
        DataType::Struct(fields) => (array.as_struct().columns().iter().zip(fields.iter()))
            .try_for_each(|(column, field)| check(column, &field.data_type, field.nullable, array.nulls())),
        _ => Ok(()),
    }
}
