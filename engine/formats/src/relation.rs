//! A set of files with a schema.

use std::collections::BTreeMap;

use kindling_types::{Blob, Field, FileInfo, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Format {
    Csv,
    Json,
    Parquet,
    Text,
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
