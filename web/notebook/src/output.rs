//! What a cell has shown. It is bounded, so that endless output cannot freeze the page.

use kindling_protocol::Output;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Shared;

const MAX_TEXT_BYTES: usize = 100_000;
const MAX_ITEMS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outputs {
    pub items: Vec<Shared<Output>>,
    /// The earliest output has been dropped.
    pub is_cut: bool,
}

impl Outputs {
    pub fn push(&mut self, output: Output) {
        let continues = matches!(
            (self.items.last().map(|last| &**last), &output),
            (Some(Output::Stdout(_)), Output::Stdout(_)) | (Some(Output::Stderr(_)), Output::Stderr(_))
        );
        match (&output, self.items.last_mut().filter(|_| continues).map(Shared::make_mut)) {
            (Output::Stdout(more) | Output::Stderr(more), Some(Output::Stdout(text) | Output::Stderr(text))) => {
                text.push_str(more);
            }
            _ => self.items.push(Shared::new(output)),
        }
        self.trim();
    }

    fn trim(&mut self) {
        let mut room = MAX_TEXT_BYTES;
        let mut first = self.items.len().saturating_sub(MAX_ITEMS);
        for position in (first..self.items.len()).rev() {
            let item = &mut self.items[position];
            let (Output::Stdout(text) | Output::Stderr(text) | Output::Text(text)) = &**item else { continue };
            if text.len() <= room {
                room -= text.len();
                continue;
            }
            if let Output::Stdout(text) | Output::Stderr(text) | Output::Text(text) = item.make_mut() {
                let cut = text.ceil_char_boundary(text.len() - room);
                let line_start = text[cut..].find('\n').map(|at| cut + at + 1).filter(|start| *start < text.len());
                text.drain(..line_start.unwrap_or(cut));
            }
            (first, self.is_cut) = (position, true);
            break;
        }
        self.is_cut |= first > 0;
        self.items.drain(..first);
    }
}

/// Text as a terminal would leave it: without colour codes, and with only what follows a line's last carriage return.
pub fn as_printed(text: &str) -> String {
    let mut parts = text.split("\u{1b}[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    plain.extend(parts.filter_map(|part| Some(part.split_once(|c: char| c.is_ascii_alphabetic())?.1)));
    let lines = plain.lines().map(|line| line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default());
    lines.collect::<Vec<_>>().join("\n")
}

pub(crate) fn to_jupyter(output: &Output) -> Option<Value> {
    let stream = |name: &str, text: &str| json!({"output_type": "stream", "name": name, "text": text});
    let data = |mime: &str, data: &str| json!({"output_type": "display_data", "metadata": {}, "data": {mime: data}});
    Some(match output {
        Output::Stdout(text) => stream("stdout", text),
        Output::Stderr(text) => stream("stderr", text),
        Output::Text(text) => data("text/plain", text),
        Output::Markdown(text) => data("text/markdown", text),
        Output::Svg(text) => data("image/svg+xml", text),
        Output::Png(base64) => data("image/png", base64),
        Output::Html(html) => data("text/html", html),
        Output::Grid(grid) => {
            let header = grid.columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>();
            let rows =
                grid.first_page.iter().map(|row| row.iter().map(|cell| cell.as_deref().unwrap_or("NULL")).collect());
            let lines: Vec<_> = std::iter::once(header).chain(rows).map(|cells: Vec<_>| cells.join("\t")).collect();
            data("text/plain", &lines.join("\n"))
        }
        Output::Json { value, .. } => data("text/plain", value["text"].as_str()?),
    })
}
