//! Findings of the `kindling` package, and applying their rewrites.

use serde::{Deserialize, Deserializer};

use crate::Notebook;

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Finding {
    pub rule: String,
    #[serde(rename = "file", deserialize_with = "cell_of_file")]
    pub cell: String,
    pub line: u32,
    pub message: String,
    pub evidence: Vec<String>,
    pub fix: String,
    pub example: Option<String>,
    pub rewrite: Option<Rewrite>,
}

/// Code that gave the same results on `rows` of the user's rows.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Rewrite {
    pub edits: Vec<Edit>,
    pub speed_up: f64,
    pub rows: u64,
}

/// Lines count from 1, and columns in UTF-16 units from 0.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Edit {
    #[serde(rename = "file", deserialize_with = "cell_of_file")]
    pub cell: String,
    pub start_line: usize,
    pub start_column: usize,
    pub old: String,
    pub text: String,
}

/// Python knows a cell by the file name `<cell ID>`.
fn cell_of_file<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(String::deserialize(deserializer)?.trim_start_matches("<cell ").trim_end_matches('>').to_owned())
}

impl Rewrite {
    /// `None` if the code has changed under any edit.
    pub fn applied_to(&self, notebook: &Notebook) -> Option<Notebook> {
        let mut result = notebook.clone();
        let mut edits: Vec<_> = self.edits.iter().collect();
        edits.sort_by_key(|edit| (edit.start_line, edit.start_column));
        for edit in edits.into_iter().rev() {
            let source = &mut result.cell_mut(&edit.cell)?.source;
            let start = edit.offset(source).filter(|start| source[*start..].starts_with(&edit.old))?;
            source.replace_range(start..start + edit.old.len(), &edit.text);
        }
        Some(result)
    }
}

impl Edit {
    fn offset(&self, source: &str) -> Option<usize> {
        let mut offset: usize = source.split_inclusive('\n').take(self.start_line.checked_sub(1)?).map(str::len).sum();
        let mut column = 0;
        while column < self.start_column {
            let next = source[offset..].chars().next()?;
            column += next.len_utf16();
            offset += next.len_utf8();
        }
        Some(offset)
    }
}
