//! The text format: a row for each line, or for each file.

use arrow::array::{AsArray, RecordBatch};
use kindling_types::{Error, Field, Result, stray_bytes};

use crate::lines::{Lines, read_whole};
use crate::options::Settings;
use crate::records::{Mode, RecordOptions, Rows};
use crate::{Batches, Split};

pub fn check_columns(columns: &[Field]) -> Result<()> {
    if columns.len() == 1 {
        return Ok(());
    }
    let message = format!("Text data source supports only a single column, and you have {} columns.", columns.len());
    Err(Error::analysis("_LEGACY_ERROR_TEMP_1290", message))
}

pub fn read(split: &Split, columns: &[Field], settings: Settings) -> Result<Batches> {
    let rows = Rows::new(columns, &RecordOptions { mode: Mode::Permissive, corrupt_column: String::new() })?;
    let keeps_text = !columns.is_empty();
    let add = move |rows: &mut Rows, bytes: &[u8]| {
        let text = stray_bytes::keep(bytes);
        rows.add(&text, |row| {
            if keeps_text {
                row.child(0).push_bytes(&*text);
            }
            row.close(true);
            true
        })
    };
    if settings.flag("wholetext", false)? {
        let bytes = read_whole(split)?;
        return Ok(rows.stream(move |rows| add(rows, &bytes).map(|()| false)));
    }
    let mut lines = Lines::of_split(split, settings.line_separator()?.map(Vec::from))?;
    Ok(rows.stream(move |rows| lines.next()?.map_or(Ok(false), |line| add(rows, line).map(|()| true))))
}

pub fn write(batch: &RecordBatch, line_end: &str, out: &mut String) {
    for line in batch.column(0).as_string::<i32>() {
        out.extend([line.unwrap_or_default(), line_end]);
    }
}
