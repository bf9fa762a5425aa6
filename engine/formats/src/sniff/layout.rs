//! A table's separator, its way of quoting, and the record that it starts at.

use std::cmp::Reverse;
use std::sync::Arc;

use bytes::Bytes;
use itertools::Itertools;
use kindling_types::Result;

use super::code::Line;
use crate::csv::{CsvOptions, Source};
use crate::options::Settings;
use crate::{FileRange, Split};

/// A comma is last because text and numbers have commas in them: any other that fits as well is the separator.
const SEPARATORS: [&str; 4] = ["\t", ";", "|", ","];
const SAMPLE_RECORDS: usize = 200;

pub struct Layout {
    pub separator: &'static str,
    /// Records above the table, such as a title.
    pub skipped: usize,
    pub title: String,
}

/// `None` if the text is no table. A file that is named as a table may have a single column.
pub fn detect(head: &str, is_named_table: bool, line: &mut Line) -> Result<Option<Layout>> {
    line.assume("escape", if escapes_with_backslash(head) { "\\" } else { "\"" });
    line.assume("ignoreLeadingWhiteSpace", "true");
    line.assume("ignoreTrailingWhiteSpace", "true");
    let mut tried = Vec::new();
    for separator in SEPARATORS {
        let records = sample(head, separator, line)?;
        let widths = records.iter().map(Vec::len).counts();
        let (width, count) = widths.into_iter().max_by_key(|(width, count)| (*count, *width)).unwrap_or_default();
        // A header such as `price` above `1,5` has no separator in it.
        let is_one_column = separator == ","
            && records.first().is_some_and(|first| first.len() == 1)
            && records[1..].iter().all(|x| is_decimal_comma(x));
        let share = if width > 1 && !is_one_column { count * 10 / records.len() } else { 0 };
        tried.push((share, separator, width, records));
    }
    let Some((share, separator, width, records)) = tried.into_iter().min_by_key(|found| Reverse(found.0)) else {
        return Ok(None);
    };
    if share < if is_named_table { 1 } else { 8 } {
        let separator = if head.contains(',') { ";" } else { "," };
        return Ok(is_named_table.then(|| Layout { separator, skipped: 0, title: String::new() }));
    }
    let filled = |record: &Vec<String>| record.iter().filter(|cell| !cell.is_empty()).count();
    let fullest = records.iter().filter(|record| record.len() == width).map(filled).max().unwrap_or(0);
    // pandas leaves the index's name empty.
    let starts_table = |record: &Vec<String>| {
        filled(record) >= fullest
            || (record.len() >= width
                && (filled(record) * 4 > fullest * 3 || (record[0].is_empty() && filled(record) + 1 == fullest)))
    };
    let skipped = records.iter().position(starts_table).unwrap_or(0);
    Ok(Some(Layout { separator, skipped, title: records[0].iter().filter(|cell| !cell.is_empty()).join(" ") }))
}

fn is_decimal_comma(record: &[String]) -> bool {
    record.len() <= 2 && record.iter().all(|cell| cell.parse::<f64>().is_ok())
}

/// Spark writes a quote as `\"`. In Excel's files those two characters can only end a cell, or start a doubled quote.
fn escapes_with_backslash(head: &str) -> bool {
    head.split("\\\"")
        .skip(1)
        .any(|after| !after.is_empty() && !after.starts_with([',', ';', '\t', '|', '\r', '\n', '"']))
}

fn sample(head: &str, separator: &str, line: &Line) -> Result<Vec<Vec<String>>> {
    let mut options = line.options.clone();
    options.remove("encoding");
    options.insert("sep".into(), separator.into());
    let options = CsvOptions::new(Settings { options: &options, conf: &line.conf }, false)?;
    let size = head.len() as u64;
    let range = FileRange { path: String::new(), size, modified: 0, start: 0, length: size, partition_values: vec![] };
    let mut source = Source::open(&Split { range, content: Arc::new(Bytes::from(head.to_owned())) }, &options)?;
    let next =
        || source.next(&options, |record, cells| Ok(cells.texts(record).map(str::to_owned).collect())).transpose();
    std::iter::from_fn(next).take(SAMPLE_RECORDS).collect()
}
