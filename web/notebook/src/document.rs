//! A notebook's text: what is saved, shared and exported.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notebook {
    pub title: String,
    pub cells: Vec<Cell>,
    /// `None` leaves the number to the device.
    pub executors: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cell {
    /// Unique in its notebook, also among the cells that another tab adds.
    pub id: String,
    pub kind: Kind,
    pub source: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Python,
    Sql,
    Markdown,
}

impl Kind {
    pub const ALL: [Kind; 3] = [Kind::Python, Kind::Sql, Kind::Markdown];

    /// As editors and Markdown fences name it.
    pub fn language(self) -> &'static str {
        match self {
            Kind::Python => "python",
            Kind::Sql => "sql",
            Kind::Markdown => "markdown",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Kind::Python => "Python",
            Kind::Sql => "SQL",
            Kind::Markdown => "Markdown",
        }
    }
}

/// The most executors that the page offers, or accepts from a link or a file.
pub const MAX_EXECUTORS: u32 = 8;

impl Notebook {
    /// Numbers the cells. A notebook always has one, so that there is somewhere to type.
    pub fn new(title: &str, cells: impl IntoIterator<Item = (Kind, String)>) -> Notebook {
        let mut cells: Vec<_> = cells.into_iter().collect();
        if cells.is_empty() {
            cells.push((Kind::Python, String::new()));
        }
        let cells = cells.into_iter().enumerate().map(|(n, (kind, source))| Cell { id: format!("c{n}"), kind, source });
        Notebook { title: title.to_owned(), cells: cells.collect(), executors: None }
    }

    /// Ignores a count that the page does not offer.
    pub fn with_executors(self, executors: Option<u32>) -> Notebook {
        Notebook { executors: executors.filter(|count| (1..=MAX_EXECUTORS).contains(count)), ..self }
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.cells.iter().position(|cell| cell.id == id)
    }

    pub fn cell(&self, id: &str) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.id == id)
    }

    pub fn cell_mut(&mut self, id: &str) -> Option<&mut Cell> {
        self.cells.iter_mut().find(|cell| cell.id == id)
    }
}

/// A file of the working directory that travels with a notebook.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    pub path: String,
    pub bytes: Vec<u8>,
}

/// A notebook with its files, as a link or an imported file gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bundle {
    pub notebook: Notebook,
    pub files: Vec<Attachment>,
}
