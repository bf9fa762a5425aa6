//! Writing one file.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StructArray};
use bytes::Bytes;
use kindling_types::{DataType, Error, Field, Result, SqlConf, stray_bytes};

use crate::charset::Charset;
use crate::codec::{Codec, Compressor};
use crate::options::Settings;
use crate::{Format, Options, csv, json, parquet, text, xml};

pub struct FileWriter {
    sink: Sink,
    extension: String,
    keeps_stray_bytes: bool,
}

enum Sink {
    Parquet(Box<parquet::Writer>),
    Text { print: Print, charset: Charset, out: Box<Compressor>, closing: String },
}

type Print = Box<dyn Fn(&RecordBatch, &mut String) -> Result<()> + Send>;

/// Refuses, before any task runs, what a writer of these data columns would refuse.
pub fn check_write(format: Format, options: &Options, columns: &[Field], conf: &SqlConf) -> Result<()> {
    let is_empty = |part: &DataType| matches!(part, DataType::Struct(fields) if fields.is_empty());
    if DataType::structure(columns.iter().cloned()).contains(&is_empty) {
        let message = format!("The {format} datasource does not support writing empty or nested empty schemas.");
        return Err(Error::analysis("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", message));
    }
    format.check_columns(columns, conf)?;
    FileWriter::new(format, options, columns, conf).map(drop)
}

impl FileWriter {
    pub fn new(format: Format, options: &Options, columns: &[Field], conf: &SqlConf) -> Result<FileWriter> {
        let settings = Settings { options, conf };
        let line_end = settings.line_separator()?.unwrap_or("\n").to_owned();
        let (mut opening, mut closing, mut charset) = (String::new(), String::new(), Charset::Utf8);
        let (extension, print): (_, Print) = match format {
            Format::Parquet => {
                let (writer, codec) = parquet::Writer::new(columns, settings)?;
                return Ok(FileWriter {
                    sink: Sink::Parquet(Box::new(writer)),
                    extension: format!("{codec}.parquet"),
                    keeps_stray_bytes: false,
                });
            }
            Format::Csv => {
                let writer = csv::CsvWriter::new(columns, options, conf)?;
                (opening, charset) = (writer.header(&line_end), Charset::of(settings)?);
                (
                    settings.text("extension", "csv"),
                    Box::new(move |batch, out| writer.write_lines(batch.columns(), &line_end, out)),
                )
            }
            Format::Json => {
                let writer = json::JsonWriter::new(&DataType::structure(columns.iter().cloned()), options, conf)?;
                charset = Charset::of(settings)?;
                (
                    "json".into(),
                    Box::new(move |batch, out| writer.write_lines(&StructArray::from(batch.clone()), &line_end, out)),
                )
            }
            Format::Xml => {
                let writer = xml::XmlOptions::for_files(settings).and(xml::XmlWriter::new(columns, options, conf))?;
                (opening, closing, charset) = (writer.opening.clone(), writer.closing.clone(), Charset::of(settings)?);
                (
                    "xml".into(),
                    Box::new(move |batch, out| {
                        writer.write_rows(&(Arc::new(StructArray::from(batch.clone())) as ArrayRef), out)
                    }),
                )
            }
            Format::Text => {
                text::check_columns(columns)?;
                let print = move |batch: &RecordBatch, out: &mut String| {
                    text::write(batch, &line_end, out);
                    Ok(())
                };
                ("txt".into(), Box::new(print))
            }
        };
        if extension.is_empty() || !extension.chars().all(char::is_alphabetic) {
            return Err(crate::options::invalid("extension", &extension, "letters only"));
        }
        let codec = Codec::for_writing(settings)?;
        let mut out = Box::new(codec.compressor());
        out.write(&[charset.mark(), &charset.encode(&opening)].concat()).map_err(Error::internal)?;
        Ok(FileWriter {
            sink: Sink::Text { print, charset, out, closing },
            extension: format!(".{extension}{}", codec.extension()),
            keeps_stray_bytes: format == Format::Text,
        })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let replaced = if self.keeps_stray_bytes {
            batch.columns().to_vec()
        } else {
            batch.columns().iter().map(stray_bytes::replace).collect::<Result<_>>()?
        };
        let batch = &RecordBatch::try_new(batch.schema(), replaced)?;
        match &mut self.sink {
            Sink::Parquet(writer) => writer.write(batch),
            Sink::Text { print, charset, out, .. } => {
                let mut text = String::new();
                print(batch, &mut text)?;
                out.write(&if self.keeps_stray_bytes { stray_bytes::restore(&text) } else { charset.encode(&text) })
                    .map_err(Error::internal)
            }
        }
    }

    /// The name of a task's `number`th file in one folder, where `job` is the write's unique id.
    pub fn file_name(&self, partition: usize, job: &str, number: usize, partitioned: bool) -> String {
        format!("part-{partition:05}-{job}{}c{number:03}{}", if partitioned { '.' } else { '-' }, self.extension)
    }

    pub fn finish(self) -> Result<Bytes> {
        match self.sink {
            Sink::Parquet(writer) => writer.finish(),
            Sink::Text { mut out, charset, closing, .. } => out
                .write(&charset.encode(&closing))
                .and_then(|()| out.finish())
                .map(Bytes::from)
                .map_err(Error::internal),
        }
    }
}
