//! Jupyter's notebook format, version 4.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kindling_protocol::{Output, is_inside};
use serde_json::{Value, json};

use crate::output::to_jupyter;
use crate::script::{PREAMBLE, code_cell, sql_as_python};
use crate::{Attachment, Bundle, Kind, Notebook, Shared};

/// Of what Kindling adds under `metadata.kindling`.
const VERSION: u64 = 1;

pub fn export<'a>(Bundle { notebook, files }: &Bundle, outputs: impl Fn(&str) -> &'a [Shared<Output>]) -> String {
    let code = |id: &str, source: &str, metadata: Value, outputs: &[Shared<Output>]| {
        let outputs: Vec<_> = outputs.iter().filter_map(|output| to_jupyter(output)).collect();
        json!({
            "cell_type": "code", "id": id, "metadata": metadata, "source": lines(source),
            "execution_count": null, "outputs": outputs,
        })
    };
    let mut cells = vec![code("spark-session", PREAMBLE, json!({}), &[])];
    cells.extend(notebook.cells.iter().map(|cell| match cell.kind {
        Kind::Markdown => {
            json!({"cell_type": "markdown", "id": cell.id, "metadata": {}, "source": lines(&cell.source)})
        }
        Kind::Python => code(&cell.id, &cell.source, json!({}), outputs(&cell.id)),
        Kind::Sql => code(&cell.id, &sql_as_python(&cell.source), json!({"kindling": "sql"}), outputs(&cell.id)),
    }));
    let files: serde_json::Map<_, _> =
        files.iter().map(|file| (file.path.clone(), STANDARD.encode(&file.bytes).into())).collect();
    let document = json!({
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
            "language_info": {"name": "python"},
            "title": notebook.title,
            "kindling": {"version": VERSION, "executors": notebook.executors, "files": files},
        },
        "cells": cells,
    });
    format!("{document:#}\n")
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// Stored outputs are left behind: what the page shows is what ran in it.
pub fn import(title: &str, text: &str) -> Result<Bundle, String> {
    let document: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("it is not a Jupyter notebook ({error})"))?;
    let cells = document["cells"].as_array().ok_or("it is not a Jupyter notebook of format 4")?;
    let ours = &document["metadata"]["kindling"];
    if ours["version"].as_u64() > Some(VERSION) {
        return Err("it was saved by a newer version of Kindling".into());
    }
    let cells = cells.iter().filter_map(|cell| {
        let source: String = match &cell["source"] {
            Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
            text => text.as_str().unwrap_or_default().to_owned(),
        };
        let source = source.replace("\r\n", "\n");
        match cell["cell_type"].as_str() {
            Some("code") if source == PREAMBLE => None,
            Some("code") => Some(code_cell(&source, cell["metadata"]["kindling"] == "sql")),
            _ => Some((Kind::Markdown, source)),
        }
    });
    let files = ours["files"].as_object().into_iter().flatten().map(|(path, content)| {
        let bytes = content.as_str().and_then(|text| STANDARD.decode(text).ok()).filter(|_| is_inside(path));
        bytes.map(|bytes| Attachment { path: path.clone(), bytes }).ok_or(format!("its file {path} is damaged"))
    });
    let notebook = Notebook::new(document["metadata"]["title"].as_str().unwrap_or(title), cells)
        .with_executors(ours["executors"].as_u64().and_then(|count| count.try_into().ok()));
    Ok(Bundle { notebook, files: files.collect::<Result<_, _>>()? })
}
