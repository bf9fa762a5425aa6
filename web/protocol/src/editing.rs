//! What the editor and the side panel ask about the session.

use serde::{Deserialize, Serialize};

use crate::{Column, Language};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub session: String,
    pub language: Language,
    /// The cell's text up to the cursor.
    pub before: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Completions {
    /// The text just before the cursor that a chosen label replaces.
    pub prefix: String,
    pub options: Vec<Completion>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Completion {
    pub label: String,
    /// One of `function`, `class`, `namespace`, `variable`, `property`, `keyword`, `column` and `table`.
    pub kind: String,
    pub detail: String,
}

/// About the call that the cursor is in, or else the name that ends at it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Help {
    pub signature: String,
    pub documentation: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    pub is_view: bool,
    pub columns: Vec<Column>,
}
