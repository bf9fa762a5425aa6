//! A set of files with a schema.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use kindling_types::{Blob, DataType, Error, Exception, Field, FileInfo, Result, SqlConf, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Format {
    Csv,
    Json,
    Parquet,
    Text,
    Xml,
}

/// Reader or writer options, with lower-case keys.
pub type Options = BTreeMap<String, String>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileRelation {
    pub format: Format,
    pub options: Options,
    /// The paths that the user gave, made absolute.
    pub paths: Vec<String>,
    pub data_columns: Vec<Field>,
    pub partition_columns: Vec<Field>,
    /// Known only in the driver: each task is given its own splits.
    #[serde(skip)]
    pub files: Vec<DataFile>,
}

#[derive(Clone, Debug)]
pub struct DataFile {
    pub info: FileInfo,
    pub content: Blob,
    pub partition_values: Vec<Value>,
}

impl Format {
    /// Reads what the user gave to `format(…)` or `USING`.
    pub fn parse(name: &str) -> Result<Format> {
        let lower = name.to_lowercase();
        match lower
            .strip_prefix("org.apache.spark.sql.")
            .or(lower.strip_prefix("com.databricks.spark."))
            .unwrap_or(&lower)
        {
            "csv" => Ok(Format::Csv),
            "json" => Ok(Format::Json),
            "parquet" => Ok(Format::Parquet),
            "text" => Ok(Format::Text),
            "xml" => Ok(Format::Xml),
            "orc" | "avro" | "jdbc" | "delta" | "iceberg" | "kafka" | "hive" | "binaryfile" | "image" | "libsvm"
            | "noop" | "rate" | "socket" | "console" | "memory" => {
                Err(Error::unsupported(format!("the {name} data source")))
            }
            _ => {
                let message = format!("Failed to find the data source: {name}.");
                Err(Error::spark(Exception::ClassNotFound, "DATA_SOURCE_NOT_FOUND", message))
            }
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Format::Csv => "csv",
            Format::Json => "json",
            Format::Parquet => "parquet",
            Format::Text => "text",
            Format::Xml => "xml",
        }
    }

    /// Refuses columns that the format cannot hold, and repeated names.
    pub(crate) fn check_columns(self, columns: &[Field], conf: &SqlConf) -> Result<()> {
        let mut names = HashSet::new();
        for Field { name, data_type, .. } in columns {
            let key = if conf.case_sensitive { name.to_string() } else { name.to_lowercase() };
            if let Some(key) = names.replace(key) {
                let message =
                    format!("The column `{key}` already exists. Choose another name or rename the existing column.");
                return Err(Error::analysis("COLUMN_ALREADY_EXISTS", message));
            }
            if data_type.contains(&|part| !self.holds(part)) {
                let message = format!(
                    "The {self} datasource doesn't support the column `{name}` of the type \"{}\".",
                    data_type.sql()
                );
                return Err(Error::analysis("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message));
            }
        }
        Ok(())
    }

    fn holds(self, data_type: &DataType) -> bool {
        match (self, data_type) {
            (Format::Text, _) => data_type.without_char() == DataType::String,
            (_, DataType::CalendarInterval) | (Format::Csv, DataType::Null | DataType::Variant) => false,
            (Format::Csv, _) => !data_type.is_nested(),
            _ => true,
        }
    }
}

/// The name in plans and messages.
impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Format::Parquet => f.write_str("Parquet"),
            Format::Text => f.write_str("Text"),
            acronym => f.write_str(&acronym.name().to_uppercase()),
        }
    }
}

impl FileRelation {
    /// Data columns, then partition columns. One that is both keeps its place among the data.
    pub fn columns(&self) -> Vec<Field> {
        let mut columns = self.data_columns.clone();
        for partition in &self.partition_columns {
            match columns.iter_mut().find(|column| column.name.eq_ignore_ascii_case(&partition.name)) {
                Some(column) => *column = partition.clone(),
                None => columns.push(partition.clone()),
            }
        }
        columns
    }

    pub fn size_in_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.info.size).sum()
    }

    /// The hidden `_metadata` column.
    pub fn metadata_column(&self) -> Field {
        let mut fields = vec![
            ("file_path", DataType::String),
            ("file_name", DataType::String),
            ("file_size", DataType::Long),
            ("file_block_start", DataType::Long),
            ("file_block_length", DataType::Long),
            ("file_modification_time", DataType::Timestamp),
        ];
        if self.format == Format::Parquet {
            fields.push(("row_index", DataType::Long));
        }
        let fields = fields.into_iter().map(|(name, data_type)| Field::new(name, data_type, false));
        Field::new("_metadata", DataType::structure(fields), false)
    }
}
