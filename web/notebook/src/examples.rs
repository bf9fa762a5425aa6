//! The opening notebook and the Examples menu.

use crate::{Cell, Notebook, script};

pub fn opening() -> Notebook {
    script::import("Getting started", include_str!("../../../static/examples/opening.py"))
}

pub struct Example {
    pub title: String,
    /// A Markdown cell, headed by the title, and its code.
    pub cells: Vec<Cell>,
}

pub fn groups() -> [(&'static str, Vec<Example>); 2] {
    let read = |text| {
        let example = |cells: &[Cell]| Example {
            title: cells[0].source.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']).to_owned(),
            cells: cells.to_vec(),
        };
        script::import("", text).cells.chunks(2).map(example).collect()
    };
    [
        ("Kinds of UDF", read(include_str!("../../../static/examples/udfs.py"))),
        ("Anti-patterns", read(include_str!("../../../static/examples/anti_patterns.py"))),
    ]
}
