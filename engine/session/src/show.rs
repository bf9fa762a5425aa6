//! The text of `show()`, `_repr_html_` and `printSchema()`.

use std::fmt::Write;

use arrow::array::RecordBatch;
use itertools::Itertools;
use kindling_functions::display;
use kindling_types::{DataType, Field, Result, SqlConf};

const NARROWEST: usize = 3;

/// The first rows as text, under their headers.
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    truncate: usize,
    has_more: bool,
}

impl Table {
    /// `batch` holds one row more than `count` if there are more.
    pub fn new(fields: &[Field], batch: &RecordBatch, count: usize, truncate: i32, conf: &SqlConf) -> Result<Table> {
        let (shown, truncate) = (batch.num_rows().min(count), truncate.max(0) as usize);
        let mut rows = vec![Vec::new(); shown];
        for (field, column) in fields.iter().zip(batch.columns()) {
            let cells = display(&column.slice(0, shown), &field.data_type, conf)?;
            rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(shortened(escaped(&cell), truncate)));
        }
        Ok(Table {
            header: fields.iter().map(|field| escaped(&field.name)).collect(),
            rows,
            truncate,
            has_more: batch.num_rows() > count,
        })
    }

    pub fn grid(&self) -> String {
        let widest =
            |at: usize| self.rows.iter().chain([&self.header]).map(|row| width(&row[at])).fold(NARROWEST, usize::max);
        let widths = (0..self.header.len()).map(widest).collect_vec();
        let rule = format!("+{}+\n", widths.iter().map(|width| "-".repeat(*width)).join("+"));
        let line = |row: &Vec<String>| {
            format!(
                "|{}|\n",
                row.iter().zip(&widths).map(|(cell, width)| padded(cell, *width, self.truncate > 0)).join("|")
            )
        };
        format!("{rule}{}{rule}{}{rule}{}", line(&self.header), self.rows.iter().map(line).join(""), self.footer())
    }

    pub fn vertical(&self) -> String {
        if self.rows.is_empty() {
            return "(0 rows)".into();
        }
        let names = self.header.iter().map(|name| width(name)).fold(NARROWEST, usize::max);
        let values = self.rows.iter().flatten().map(|cell| width(cell)).fold(NARROWEST, usize::max);
        let mut text = String::new();
        for (number, row) in self.rows.iter().enumerate() {
            text += &format!("{:-<1$}\n", format!("-RECORD {number}"), names + values + 5);
            let lines = self
                .header
                .iter()
                .zip(row)
                .map(|(name, cell)| format!(" {} | {} ", padded(name, names, false), padded(cell, values, false)));
            text += &(lines.collect_vec().join("\n") + "\n");
        }
        text + &self.footer()
    }

    pub fn html(&self) -> String {
        let line = |row: &Vec<String>, tag: &str| {
            let escape = |cell: &String| {
                cell.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
            };
            format!("<tr><{tag}>{}</{tag}></tr>\n", row.iter().map(escape).join(&format!("</{tag}><{tag}>")))
        };
        let footer = if self.has_more { self.footer() + "\n" } else { String::new() };
        format!(
            "<table border='1'>\n{}{}</table>\n{footer}",
            line(&self.header, "th"),
            self.rows.iter().map(|row| line(row, "td")).join("")
        )
    }

    fn footer(&self) -> String {
        match self.rows.len() {
            _ if !self.has_more => String::new(),
            1 => "only showing top 1 row".into(),
            count => format!("only showing top {count} rows"),
        }
    }
}

fn escaped(cell: &str) -> String {
    let escapes = [
        ('\n', "\\n"),
        ('\r', "\\r"),
        ('\t', "\\t"),
        ('\u{c}', "\\f"),
        ('\u{8}', "\\b"),
        ('\u{b}', "\\v"),
        ('\u{7}', "\\a"),
    ];
    escapes.iter().fold(
        cell.to_owned(),
        |cell, (raw, escape)| if cell.contains(*raw) { cell.replace(*raw, escape) } else { cell },
    )
}

/// Lengths are Java's, in UTF-16 units; half of a character prints as `?`.
fn shortened(cell: String, most: usize) -> String {
    if most == 0 || cell.encode_utf16().nth(most).is_none() {
        return cell;
    }
    let (kept, dots) = if most < 4 { (most, "") } else { (most - 3, "...") };
    char::decode_utf16(cell.encode_utf16().take(kept)).map(|unit| unit.unwrap_or('?')).collect::<String>() + dots
}

/// Spark counts these ranges, and no others, as two cells wide.
fn width(cell: &str) -> usize {
    let is_wide = |unit| matches!(unit, 0x1100..=0x115F | 0x2E80..=0xA4CF | 0xAC00..=0xD7A3 | 0xF900..=0xFAFF | 0xFE10..=0xFE19 | 0xFE30..=0xFE6F | 0xFF00..=0xFF60 | 0xFFE0..=0xFFE6);
    cell.encode_utf16().map(|unit| 1 + usize::from(is_wide(unit))).sum()
}

fn padded(cell: &str, to: usize, align_right: bool) -> String {
    let padding = " ".repeat(to - width(cell));
    if align_right { padding + cell } else { cell.to_owned() + &padding }
}

pub fn schema_tree(schema: &DataType, levels: Option<i32>) -> String {
    let mut text = "root\n".to_owned();
    branches(&mut text, schema, " |", levels.filter(|levels| *levels > 0).unwrap_or(i32::MAX));
    text
}

fn branches(text: &mut String, data_type: &DataType, prefix: &str, levels: i32) {
    let parts = match data_type {
        _ if levels == 0 => vec![],
        DataType::Struct(fields) => {
            fields.iter().map(|field| (&*field.name, &field.data_type, Some(("nullable", field.nullable)))).collect()
        }
        DataType::Array(element, nulls) => vec![("element", &**element, Some(("containsNull", *nulls)))],
        DataType::Map(key, value, nulls) => {
            vec![("key", &**key, None), ("value", &**value, Some(("valueContainsNull", *nulls)))]
        }
        _ => vec![],
    };
    for (name, part, nulls) in parts {
        let json = part.to_json();
        let class = json["pyClass"]
            .as_str()
            .and_then(|class| class.rsplit('.').next())
            .map(|class| class.trim_end_matches("UDT").to_lowercase());
        let kind = class.as_deref().or(json.as_str()).or(json["type"].as_str()).unwrap_or_default();
        let nulls = nulls.map(|(label, allowed)| format!(" ({label} = {allowed})")).unwrap_or_default();
        writeln!(text, "{prefix}-- {}: {kind}{nulls}", escaped(name)).ok();
        branches(text, part, &format!("{prefix}    |"), levels - 1);
    }
}
