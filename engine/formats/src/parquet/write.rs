//! Writing a file that Spark reads back with the same schema.

use std::sync::Arc;

use arrow::array::{ArrayData, RecordBatch, make_array};
use arrow::datatypes::{self as at, FieldRef, IntervalUnit, Schema, SchemaRef};
use bytes::Bytes;
use kindling_types::{DataType, Error, Field, Result, wire_schema};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::{SPARK_SCHEMA, check_options};
use crate::codec::unavailable;
use crate::options::Settings;

pub struct Writer {
    writer: ArrowWriter<Vec<u8>>,
    schema: SchemaRef,
}

impl Writer {
    /// Also gives the codec's part of the file's name.
    pub fn new(columns: &[Field], settings: Settings) -> Result<(Writer, &'static str)> {
        check_options(settings)?;
        let known = ["parquet.compression", "parquet.block.size", "parquet.page.size", "parquet.enable.dictionary"];
        for name in
            settings.options.keys().filter(|name| name.starts_with("parquet.") && !known.contains(&name.as_str()))
        {
            settings.refuse(name, &[])?;
        }
        let (compression, extension) = codec(settings)?;
        let saved = DataType::structure(columns.iter().cloned()).to_json().to_string();
        let properties = WriterProperties::builder()
            .set_compression(compression)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_max_row_group_bytes(Some(settings.number("parquet.block.size", 128usize << 20)?.max(1)))
            .set_data_page_size_limit(settings.number("parquet.page.size", 1 << 20)?)
            .set_dictionary_enabled(settings.flag("parquet.enable.dictionary", true)?)
            .set_key_value_metadata(Some(vec![KeyValue::new(SPARK_SCHEMA.into(), saved)]));
        let options = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_skip_arrow_metadata(true)
            .with_schema_root("spark_schema".into());
        let schema = Arc::new(Schema::new(wire_schema(columns, "UTC").fields().iter().map(stored).collect::<Vec<_>>()));
        let writer = ArrowWriter::try_new_with_options(vec![], schema.clone(), options).map_err(Error::internal)?;
        Ok((Writer { writer, schema }, extension))
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let columns = batch
            .columns()
            .iter()
            .zip(self.schema.fields())
            .map(|(array, field)| relabel(array.to_data(), field).map(make_array));
        self.writer
            .write(&RecordBatch::try_new(self.schema.clone(), columns.collect::<Result<_>>()?)?)
            .map_err(Error::internal)
    }

    pub fn finish(self) -> Result<Bytes> {
        self.writer.into_inner().map(Bytes::from).map_err(Error::internal)
    }
}

fn codec(settings: Settings) -> Result<(Compression, &'static str)> {
    let name = settings
        .get("compression")
        .or(settings.get("parquet.compression"))
        .or(settings.conf.get("spark.sql.parquet.compression.codec"));
    Ok(match name.unwrap_or("snappy").to_ascii_lowercase().as_str() {
        "none" | "uncompressed" => (Compression::UNCOMPRESSED, ""),
        "snappy" => (Compression::SNAPPY, ".snappy"),
        "gzip" => (Compression::GZIP(Default::default()), ".gz"),
        "zstd" => (Compression::ZSTD(Default::default()), ".zstd"),
        "lz4" => (Compression::LZ4, ".lz4hadoop"),
        "lz4_raw" => (Compression::LZ4_RAW, ".lz4raw"),
        lacking @ ("brotli" | "lzo") => return Err(Error::unsupported(format!("Parquet compressed with {lacking}"))),
        other => return Err(unavailable(other, "uncompressed, snappy, lz4_raw, none, zstd, lz4, gzip")),
    })
}

/// Spark stores intervals as plain integers.
fn stored(field: &FieldRef) -> FieldRef {
    let form = match field.data_type() {
        at::DataType::Interval(IntervalUnit::YearMonth) => at::DataType::Int32,
        at::DataType::Duration(_) => at::DataType::Int64,
        at::DataType::Struct(fields) => at::DataType::Struct(fields.iter().map(stored).collect()),
        at::DataType::List(item) => at::DataType::List(stored(item)),
        at::DataType::Map(entries, _) => {
            at::DataType::Map(Arc::new(stored(entries).as_ref().clone().with_name("key_value")), false)
        }
        same => same.clone(),
    };
    Arc::new(field.as_ref().clone().with_data_type(form))
}

fn relabel(data: ArrayData, field: &FieldRef) -> Result<ArrayData> {
    let children = match field.data_type() {
        same if same == data.data_type() => return Ok(data),
        at::DataType::Struct(fields) => fields,
        at::DataType::List(item) | at::DataType::Map(item, _) => std::slice::from_ref(item),
        _ => &[],
    };
    let children = data
        .child_data()
        .iter()
        .zip(children)
        .map(|(child, field)| relabel(child.clone(), field))
        .collect::<Result<_>>()?;
    Ok(data.into_builder().data_type(field.data_type().clone()).child_data(children).build()?)
}
