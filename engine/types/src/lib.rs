//! Spark's types, values, errors and settings, and their Arrow forms.

mod arrow_form;
mod conf;
mod data_type;
mod error;
pub mod number;
pub mod random;
mod schema_json;
mod schema_text;
mod storage;
pub mod stray_bytes;
pub mod time;
mod value;

pub use arrow_form::{arrow_schema, conform, wire_field, wire_schema};
pub use conf::SqlConf;
pub use data_type::{DataType, Field, UserDefinedType};
pub use error::{Error, Exception, Result};
pub use schema_text::{parse_identifier, quote_identifier, quote_if_needed};
pub use storage::{Blob, BlobSource, FileInfo, FileSystem};
pub use value::Value;
