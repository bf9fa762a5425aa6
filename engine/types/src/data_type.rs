//! Spark's data types, and the ways that Spark spells them.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::quote_if_needed;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DataType {
    Null,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, u8),
    String,
    /// Only in declared schemas and cast targets: expressions have the type `String`.
    Char(u32),
    /// Only in declared schemas and cast targets, like `Char`.
    Varchar(u32),
    Binary,
    Date,
    /// Digits of a second.
    Time(u8),
    Timestamp,
    TimestampNtz,
    /// First and last field: 0 is year and 1 is month.
    YearMonthInterval(u8, u8),
    /// First and last field: 0 is day, 1 hour, 2 minute and 3 second.
    DayTimeInterval(u8, u8),
    CalendarInterval,
    /// Element type, and whether elements may be null.
    Array(Arc<DataType>, bool),
    /// Key type, value type, and whether values may be null.
    Map(Arc<DataType>, Arc<DataType>, bool),
    Struct(Arc<[Field]>),
    Variant,
    UserDefined(Arc<UserDefinedType>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: Arc<str>,
    pub data_type: DataType,
    pub nullable: bool,
    /// A JSON object; `None` when empty.
    pub metadata: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UserDefinedType {
    pub jvm_class: Option<String>,
    pub python_class: Option<String>,
    pub serialized_python_class: Option<String>,
    pub sql_type: DataType,
}

impl Field {
    pub fn new(name: impl Into<Arc<str>>, data_type: DataType, nullable: bool) -> Self {
        Field { name: name.into(), data_type, nullable, metadata: None }
    }
}

impl DataType {
    pub const YEAR_MONTH_FIELDS: [&str; 2] = ["year", "month"];
    pub const DAY_TIME_FIELDS: [&str; 4] = ["day", "hour", "minute", "second"];

    pub fn array(element: DataType, contains_null: bool) -> Self {
        DataType::Array(Arc::new(element), contains_null)
    }

    pub fn map(key: DataType, value: DataType, value_contains_null: bool) -> Self {
        DataType::Map(Arc::new(key), Arc::new(value), value_contains_null)
    }

    pub fn structure(fields: impl IntoIterator<Item = Field>) -> Self {
        DataType::Struct(fields.into_iter().collect())
    }

    pub fn is_integral(&self) -> bool {
        matches!(self, DataType::Byte | DataType::Short | DataType::Int | DataType::Long)
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, DataType::Float | DataType::Double)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integral() || self.is_floating() || matches!(self, DataType::Decimal(..))
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, DataType::Array(..) | DataType::Map(..) | DataType::Struct(_))
    }

    /// Whether this type, or any type inside it, passes `test`.
    pub fn contains(&self, test: &impl Fn(&DataType) -> bool) -> bool {
        test(self)
            || match self {
                DataType::Array(element, _) => element.contains(test),
                DataType::Map(key, value, _) => key.contains(test) || value.contains(test),
                DataType::Struct(fields) => fields.iter().any(|field| field.data_type.contains(test)),
                DataType::UserDefined(udt) => udt.sql_type.contains(test),
                _ => false,
            }
    }

    pub fn is_orderable(&self) -> bool {
        !self.contains(&|part| matches!(part, DataType::Map(..) | DataType::Variant | DataType::CalendarInterval))
    }

    /// Rebuilds the type from the leaves up.
    pub fn transform(&self, change: &impl Fn(DataType) -> DataType) -> DataType {
        change(match self {
            DataType::Array(element, nulls) => DataType::array(element.transform(change), *nulls),
            DataType::Map(key, value, nulls) => DataType::map(key.transform(change), value.transform(change), *nulls),
            DataType::Struct(fields) => DataType::structure(
                fields.iter().map(|field| Field { data_type: field.data_type.transform(change), ..field.clone() }),
            ),
            leaf => leaf.clone(),
        })
    }

    /// The same type with nulls allowed at every depth.
    pub fn as_nullable(&self) -> DataType {
        self.transform(&|part| match part {
            DataType::Array(element, _) => DataType::Array(element, true),
            DataType::Map(key, value, _) => DataType::Map(key, value, true),
            DataType::Struct(fields) => {
                DataType::structure(fields.iter().map(|field| Field { nullable: true, ..field.clone() }))
            }
            leaf => leaf,
        })
    }

    /// The type that a column declared with this one has in a query: `char` and `varchar` become `string`.
    pub fn without_char(&self) -> DataType {
        self.transform(&|part| match part {
            DataType::Char(_) | DataType::Varchar(_) => DataType::String,
            other => other,
        })
    }

    /// The SQL spelling, as in `CAST(x AS ARRAY<INT>)` and error messages.
    pub fn sql(&self) -> String {
        match self {
            DataType::Array(element, _) => format!("ARRAY<{}>", element.sql()),
            DataType::Map(key, value, _) => format!("MAP<{}, {}>", key.sql(), value.sql()),
            DataType::Struct(fields) => {
                let mut fields = fields.iter().map(|field| {
                    let constraint = if field.nullable { "" } else { " NOT NULL" };
                    format!("{}: {}{constraint}", quote_if_needed(&field.name), field.data_type.sql())
                });
                format!("STRUCT<{}>", fields.join(", "))
            }
            leaf => leaf.to_string().to_uppercase(),
        }
    }
}

/// Spark's `catalogString`, such as `array<bigint>`.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut interval = |names: &[&str], first: u8, last: u8| {
            let (first, last) = (names[usize::from(first)], names[usize::from(last)]);
            if first == last { write!(f, "interval {first}") } else { write!(f, "interval {first} to {last}") }
        };
        match self {
            DataType::YearMonthInterval(first, last) => interval(&Self::YEAR_MONTH_FIELDS, *first, *last),
            DataType::DayTimeInterval(first, last) => interval(&Self::DAY_TIME_FIELDS, *first, *last),
            DataType::Null => f.write_str("void"),
            DataType::Boolean => f.write_str("boolean"),
            DataType::Byte => f.write_str("tinyint"),
            DataType::Short => f.write_str("smallint"),
            DataType::Int => f.write_str("int"),
            DataType::Long => f.write_str("bigint"),
            DataType::Float => f.write_str("float"),
            DataType::Double => f.write_str("double"),
            DataType::Decimal(precision, scale) => write!(f, "decimal({precision},{scale})"),
            DataType::String => f.write_str("string"),
            DataType::Char(length) => write!(f, "char({length})"),
            DataType::Varchar(length) => write!(f, "varchar({length})"),
            DataType::Binary => f.write_str("binary"),
            DataType::Date => f.write_str("date"),
            DataType::Time(precision) => write!(f, "time({precision})"),
            DataType::Timestamp => f.write_str("timestamp"),
            DataType::TimestampNtz => f.write_str("timestamp_ntz"),
            DataType::CalendarInterval => f.write_str("interval"),
            DataType::Array(element, _) => write!(f, "array<{element}>"),
            DataType::Map(key, value, _) => write!(f, "map<{key},{value}>"),
            DataType::Struct(fields) => {
                let fields = fields.iter().format_with(",", |x, put| put(&format_args!("{}:{}", x.name, x.data_type)));
                write!(f, "struct<{fields}>")
            }
            DataType::Variant => f.write_str("variant"),
            DataType::UserDefined(udt) => udt.sql_type.fmt(f),
        }
    }
}
