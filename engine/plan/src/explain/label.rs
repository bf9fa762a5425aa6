//! What is written about one operator.

use std::fmt::{self, Display};

use itertools::Itertools;
use kindling_functions::{Attribute, Expr};
use kindling_types::SqlConf;

pub(super) struct Label {
    pub name: String,
    /// Follows the name in the outline of `explain("formatted")`.
    pub variant: String,
    /// The whole line in `explain()`.
    pub line: String,
    pub details: Vec<Detail>,
}

pub(super) struct Detail {
    pub name: &'static str,
    /// The length of a list.
    pub count: Option<usize>,
    pub value: String,
}

impl Label {
    pub fn new(name: impl Into<String>, arguments: impl Display) -> Label {
        let name = name.into();
        let line = format!("{name} {arguments}").trim_end().to_owned();
        Label { name, variant: String::new(), line, details: vec![] }
    }

    /// The line without the operator's name.
    pub fn summary(&self) -> &str {
        let line = self.line.strip_prefix("File").unwrap_or(&self.line);
        line.strip_prefix(self.name.trim_end()).unwrap_or(line).trim_start()
    }

    pub fn detail(mut self, name: &'static str, value: impl Display) -> Label {
        self.details.push(Detail { name, count: None, value: value.to_string() });
        self
    }

    pub fn list(mut self, name: &'static str, count: usize, value: String) -> Label {
        self.details.push(Detail { name, count: Some(count), value });
        self
    }
}

impl Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.name, self.count) {
            ("Condition", _) => write!(f, "Condition : {}", self.value),
            (name, None) => write!(f, "{name}: {}", self.value),
            (name, Some(0)) => write!(f, "{name}: []"),
            (name, Some(count)) => write!(f, "{name} [{count}]: {}", self.value),
        }
    }
}

/// Writes lists, cutting long ones short as Spark does.
#[derive(Clone, Copy)]
pub(super) struct Lists {
    fields: usize,
    metadata: usize,
}

impl Lists {
    pub const DEFAULT: Lists = Lists { fields: 25, metadata: 100 };
    pub const WHOLE: Lists = Lists { fields: usize::MAX, metadata: usize::MAX };

    pub fn of(conf: &SqlConf) -> Lists {
        let setting = |key: &str, default: usize| conf.get(key).and_then(|text| text.parse().ok()).unwrap_or(default);
        Lists {
            fields: setting("spark.sql.debug.maxToStringFields", Lists::DEFAULT.fields),
            metadata: setting("spark.sql.maxMetadataStringLength", Lists::DEFAULT.metadata),
        }
    }

    pub fn join<T>(self, items: impl ExactSizeIterator<Item = T>, write: impl Fn(T) -> String) -> String {
        let hidden = items.len().saturating_sub(self.fields);
        let more = (hidden > 0).then(|| format!("... {hidden} more fields"));
        items.take(self.fields).map(write).chain(more).join(", ")
    }

    pub fn of_items<T: Display>(self, items: &[T]) -> String {
        format!("[{}]", self.join(items.iter(), T::to_string))
    }

    /// Expressions, each followed by the column that it defines.
    pub fn aliased(self, exprs: &[Expr], columns: &[Attribute]) -> String {
        format!("[{}]", self.join(exprs.iter().zip(columns), |(expr, column)| aliased(expr, column)))
    }

    /// Shortens one entry of a scan's line.
    pub fn abbreviate(self, text: &str) -> String {
        match text.chars().nth(self.metadata) {
            Some(_) => text.chars().take(self.metadata.saturating_sub(3)).chain("...".chars()).collect(),
            None => text.to_owned(),
        }
    }
}

pub(super) fn aliased(expr: &Expr, column: &Attribute) -> String {
    if expr.as_column() == Some(column.id) { column.to_string() } else { format!("{expr} AS {column}") }
}
