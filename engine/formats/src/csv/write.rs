//! Rows as CSV.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringBuilder, StructArray};
use itertools::Itertools;
use kindling_types::{DataType, Field, Result, SqlConf};

use super::CsvOptions;
use crate::Options;
use crate::options::Settings;
use crate::scalar::{Printer, span};

pub struct CsvWriter {
    options: CsvOptions,
    columns: Vec<Field>,
    quotes_all: bool,
    /// Whether a quote in a cell is a reason to quote it.
    quotes_quotes: bool,
}

impl CsvWriter {
    pub fn new(columns: &[Field], options: &Options, conf: &SqlConf) -> Result<CsvWriter> {
        let settings = Settings { options, conf };
        Ok(CsvWriter {
            options: CsvOptions::new(settings, true)?,
            columns: columns.to_vec(),
            quotes_all: settings.flag("quoteAll", false)?,
            quotes_quotes: settings.flag("escapeQuotes", true)?,
        })
    }

    /// One string for each struct.
    pub fn to_csv(&self, structs: &StructArray) -> Result<ArrayRef> {
        let (mut write_row, mut line, mut lines) =
            (self.row_writer(structs.columns())?, String::new(), StringBuilder::new());
        for row in 0..structs.len() {
            line.clear();
            lines.append_option(structs.is_valid(row).then(|| write_row(&mut line, row)).transpose()?.map(|()| &line));
        }
        Ok(Arc::new(lines.finish()))
    }

    pub(crate) fn header(&self, line_end: &str) -> String {
        let mut out = String::new();
        if self.options.header {
            self.columns
                .iter()
                .enumerate()
                .for_each(|(index, column)| self.write_cell(&mut out, index, Some(&column.name)));
            out.push_str(line_end);
        }
        out
    }

    /// A row of one null gives no line at all.
    pub(crate) fn write_lines(&self, columns: &[ArrayRef], line_end: &str, out: &mut String) -> Result<()> {
        let mut write_row = self.row_writer(columns)?;
        for row in 0..columns.first().map_or(0, |column| column.len()) {
            let start = out.len();
            write_row(out, row)?;
            out.push_str(if out.len() > start { line_end } else { "" });
        }
        Ok(())
    }

    fn row_writer<'a>(&'a self, columns: &'a [ArrayRef]) -> Result<impl FnMut(&mut String, usize) -> Result<()> + 'a> {
        let parts = columns
            .iter()
            .zip(&self.columns)
            .map(|(array, column)| Ok((array.logical_nulls(), self.printer(array, &column.data_type)?)));
        let (parts, mut cell) = (parts.collect::<Result<Vec<_>>>()?, String::new());
        Ok(move |out: &mut String, row: usize| {
            for (index, (nulls, print)) in parts.iter().enumerate() {
                cell.clear();
                let valid = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
                if valid {
                    print(&mut cell, row)?;
                }
                self.write_cell(out, index, valid.then_some(&cell));
            }
            Ok(())
        })
    }

    /// Only `to_csv` meets nested values, which it prints as `show` does.
    fn printer<'a>(&'a self, array: &'a ArrayRef, data_type: &'a DataType) -> Result<Printer<'a>> {
        let item = |array: &'a ArrayRef, data_type| -> Result<Printer<'a>> {
            let (print, nulls) = (self.printer(array, data_type)?, array.logical_nulls());
            Ok(Box::new(move |out, row| {
                if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                    return print(out, row);
                }
                match self.options.null_value.as_str() {
                    "" if out.ends_with(' ') => out.truncate(out.len() - 1),
                    "" => {}
                    text => out.extend([if out.ends_with(' ') { "" } else { " " }, text]),
                }
                Ok(())
            }))
        };
        Ok(match data_type {
            DataType::Binary => Box::new(|out, row| {
                let bytes = array.as_binary::<i32>().value(row).iter().map(|byte| format!("{byte:02X}"));
                out.push_str(&format!("[{}]", bytes.format(" ")));
                Ok(())
            }),
            DataType::Array(element, _) => {
                let list = array.as_list::<i32>();
                let print = item(list.values(), element)?;
                Box::new(move |out, row| enclosed(out, ['[', ']'], span(list.offsets(), row), &print))
            }
            DataType::Map(key, value, _) => {
                let map = array.as_map();
                let (key, value) = (item(map.keys(), key)?, item(map.values(), value)?);
                let entry = move |out: &mut String, index| {
                    key(out, index).map(|()| out.push_str(" -> ")).and_then(|()| value(out, index))
                };
                Box::new(move |out, row| enclosed(out, ['{', '}'], span(map.offsets(), row), &entry))
            }
            DataType::Struct(fields) => {
                let prints = array
                    .as_struct()
                    .columns()
                    .iter()
                    .zip(fields.iter())
                    .map(|(array, field)| item(array, &field.data_type));
                let prints = prints.collect::<Result<Vec<_>>>()?;
                Box::new(move |out, row| {
                    enclosed(out, ['{', '}'], 0..prints.len(), &|out, index| prints[index](out, row))
                })
            }
            _ => self.options.scalars.printer(array, data_type)?,
        })
    }

    fn write_cell(&self, out: &mut String, index: usize, cell: Option<&str>) {
        let CsvOptions { dialect, null_value, empty_value, comment, .. } = &self.options;
        if index > 0 {
            out.push_str(&dialect.delimiter);
        }
        let mut text = cell.unwrap_or(null_value);
        if dialect.trim_start {
            text = text.trim_start_matches(|c| c <= ' ');
        }
        if dialect.trim_end {
            text = text.trim_end_matches(|c| c <= ' ');
        }
        if text.is_empty() && cell.is_some() {
            if empty_value == "\"\"" {
                return out.push_str(empty_value);
            }
            text = empty_value;
        }
        let (quote, delimiter) = (dialect.quote.unwrap_or_default(), dialect.delimiter.as_bytes());
        let is_special =
            |byte: u8| matches!(byte, b'\n' | b'\r') || (byte == quote && self.quotes_quotes) || [byte] == *delimiter;
        let quoted = self.quotes_all
            || text.bytes().any(is_special)
            || (delimiter.len() > 1 && text.contains(&dialect.delimiter))
            || text.starts_with(char::from(quote))
            || (index == 0 && text.starts_with(char::from(comment.unwrap_or(b'#'))));
        if !quoted {
            return out.push_str(text);
        }
        out.push(quote.into());
        for c in text.chars() {
            if c == char::from(quote) {
                out.extend(dialect.escape.map(char::from));
            } else if Some(c) == dialect.escape.map(char::from) {
                out.extend(dialect.escape_escape.map(char::from));
            }
            out.push(c);
        }
        out.push(quote.into());
    }
}

fn enclosed(
    out: &mut String,
    [open, close]: [char; 2],
    items: Range<usize>,
    print: &dyn Fn(&mut String, usize) -> Result<()>,
) -> Result<()> {
    out.push(open);
    for index in items.clone() {
        out.push_str(if index > items.start { ", " } else { "" });
        print(out, index)?;
    }
    out.push(close);
    Ok(())
}
