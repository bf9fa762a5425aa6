//! Databases, tables and views.

mod api;
mod databases;
mod definitions;
mod inserts;
mod listings;
mod lookup;
mod store;
mod views;

pub use inserts::Insertion;
use kindling_connect::build::dotted;
use kindling_resolver::Frame;
use kindling_types::{DataType, Error, Field, Result, Value};

pub const CATALOG: &str = "spark_catalog";
const GLOBAL_TEMP: &str = "global_temp";

/// What Spark itself refuses for a table of files.
pub fn refused(name: &[String], operation: &str) -> Error {
    Error::analysis(
        "UNSUPPORTED_FEATURE.TABLE_OPERATION",
        format!("The table {} does not support {operation}.", dotted(name)),
    )
}

fn not_found(name: &[String]) -> Error {
    Error::analysis("TABLE_OR_VIEW_NOT_FOUND", format!("The table or view {} cannot be found.", dotted(name)))
}

fn already_exists(name: &[String]) -> Error {
    Error::analysis("TABLE_OR_VIEW_ALREADY_EXISTS", format!("The table or view {} already exists.", dotted(name)))
}

/// Rows under a schema string.
fn rows(schema: &str, rows: Vec<Vec<Value>>) -> Result<Frame> {
    Frame::from_rows(&kindling_resolver::struct_fields(DataType::parse_schema(schema)?)?, &rows)
}

pub fn text_rows(names: &[&str], rows: Vec<Vec<String>>) -> Result<Frame> {
    let fields: Vec<_> = names.iter().map(|name| Field::new(*name, DataType::String, false)).collect();
    Frame::from_rows(
        &fields,
        &rows.into_iter().map(|row| row.into_iter().map(Value::from).collect()).collect::<Vec<_>>(),
    )
}

/// `SHOW`'s patterns: `*` is any text, `|` separates alternatives, and case is ignored.
fn matches_pattern(name: &str, pattern: Option<&str>) -> bool {
    let name = name.to_lowercase();
    let matches = |pattern: &str| {
        let mut parts = pattern.split('*');
        let rest = parts.next().and_then(|first| name.strip_prefix(first));
        match parts.next_back() {
            None => rest == Some(""),
            Some(last) => rest
                .and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
                .is_some_and(|rest| rest.ends_with(last)),
        }
    };
    pattern.is_none_or(|pattern| pattern.trim().to_lowercase().split('|').any(matches))
}
