//! Cells, and what they show.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cell {
    /// Names the cell in events and in errors. A script's id is its file name.
    pub id: String,
    pub language: Language,
    pub source: String,
    /// Cells with the same session share variables and a Spark session. All sessions share the files.
    pub session: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    /// Shows the value of its last expression, as a notebook does.
    #[default]
    Python,
    /// Python that shows only what it prints or displays.
    Script,
    /// Statements parted by semicolons; shows the last one's rows.
    Sql,
}

/// A line of the user's code, counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub cell: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Output {
    /// Continues the text before it.
    Stdout(String),
    Stderr(String),
    /// The `repr` of a value.
    Text(String),
    Markdown(String),
    Html(String),
    Svg(String),
    /// In base64.
    Png(String),
    Grid(Grid),
    /// What the `kindling` package shows, such as advice or a comparison.
    Json {
        kind: String,
        value: serde_json::Value,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// For [`GridQuery`]. It lasts until its cell runs again or the runtime restarts.
    pub id: u32,
    pub columns: Vec<Column>,
    /// How many rows can be paged through.
    pub rows: u32,
    /// The DataFrame has more rows than the grid holds.
    pub truncated: bool,
    pub first_page: GridPage,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    /// Such as `bigint` or `array<string>`.
    pub data_type: String,
    pub numeric: bool,
}

/// Rows of cell texts; `None` is NULL.
pub type GridPage = Vec<Vec<Option<String>>>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GridQuery {
    pub grid: u32,
    pub offset: u32,
    pub limit: u32,
    /// Sorts all of the DataFrame, also when the grid is truncated.
    pub sort: Option<Sort>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sort {
    pub column: u32,
    pub descending: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CellError {
    /// The exception's class, such as `AnalysisException`. Stop gives `KeyboardInterrupt`, and a crash `RuntimeCrash`.
    pub name: String,
    /// Spark's error condition, such as `UNRESOLVED_COLUMN.WITH_SUGGESTION`.
    pub condition: Option<String>,
    pub message: String,
    /// The innermost line of the user's that was running, which may be in a UDF of another cell.
    pub place: Option<Place>,
    pub trace: String,
}

impl CellError {
    pub fn new(name: &str, message: impl Into<String>) -> Self {
        let message = message.into();
        CellError { name: name.to_owned(), trace: format!("{name}: {message}\n"), message, ..CellError::default() }
    }
}
