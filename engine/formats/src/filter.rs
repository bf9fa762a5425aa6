//! Conditions that a scan is told of. It may use them to skip data, so they must still be applied to what it yields.

use std::fmt;

use itertools::Itertools;
use kindling_types::time::{self, Zone};
use kindling_types::{DataType, Value, quote_if_needed};
use serde::{Deserialize, Serialize};

use crate::scalar::ScalarFormat;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Filter {
    Compare(FilterColumn, Comparison, Value),
    In(FilterColumn, Vec<Value>),
    IsNull(FilterColumn),
    IsNotNull(FilterColumn),
    StartsWith(FilterColumn, String),
    EndsWith(FilterColumn, String),
    Contains(FilterColumn, String),
    And(Box<Filter>, Box<Filter>),
    Or(Box<Filter>, Box<Filter>),
    Not(Box<Filter>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FilterColumn {
    /// A column's name, then the names of struct fields.
    pub path: Vec<String>,
    pub data_type: DataType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Comparison {
    Equal,
    NullSafeEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// As in a plan's `PushedFilters`.
impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Filter::Compare(column, comparison, value) => {
                let name = match comparison {
                    Comparison::Equal => "EqualTo",
                    Comparison::NullSafeEqual => "EqualNullSafe",
                    Comparison::Less => "LessThan",
                    Comparison::LessOrEqual => "LessThanOrEqual",
                    Comparison::Greater => "GreaterThan",
                    Comparison::GreaterOrEqual => "GreaterThanOrEqual",
                };
                write!(f, "{name}({column},{})", column.show(value))
            }
            Filter::In(column, values) => {
                write!(f, "In({column}, [{}])", values.iter().map(|x| column.show(x)).sorted().join(","))
            }
            Filter::IsNull(column) => write!(f, "IsNull({column})"),
            Filter::IsNotNull(column) => write!(f, "IsNotNull({column})"),
            Filter::StartsWith(column, text) => write!(f, "StringStartsWith({column},{text})"),
            Filter::EndsWith(column, text) => write!(f, "StringEndsWith({column},{text})"),
            Filter::Contains(column, text) => write!(f, "StringContains({column},{text})"),
            Filter::And(left, right) => write!(f, "And({left},{right})"),
            Filter::Or(left, right) => write!(f, "Or({left},{right})"),
            Filter::Not(inner) => write!(f, "Not({inner})"),
        }
    }
}

impl fmt::Display for FilterColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path.iter().map(|name| quote_if_needed(name)).join("."))
    }
}

impl FilterColumn {
    fn show(&self, value: &Value) -> String {
        match (value, &self.data_type) {
            (Value::Null, _) => "null".into(),
            (Value::Int(micros), DataType::Timestamp) => {
                time::format_timestamp_ntz(*micros) + if micros % time::MICROS_PER_SECOND == 0 { ".0" } else { "" }
            }
            _ => {
                let (format, mut text) = (ScalarFormat::plain(Zone::UTC), String::new());
                let printed = value
                    .to_array(&self.data_type)
                    .and_then(|array| format.printer(&array, &self.data_type)?(&mut text, 0));
                printed.map_or_else(|_| format!("{value:?}"), |()| text)
            }
        }
    }
}
