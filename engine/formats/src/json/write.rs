//! Values as JSON.

use std::fmt::Write;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringBuilder, StructArray};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kindling_types::time::Zone;
use kindling_types::{DataType, Result, SqlConf, Value, number};

use crate::Options;
use crate::options::Settings;
use crate::scalar::{Locale, Printer, ScalarFormat, span};
use crate::variant::Variant;

pub struct JsonWriter {
    data_type: DataType,
    scalars: ScalarFormat,
    drops_null_fields: bool,
    pretty: bool,
    sorts_keys: bool,
    ascii_only: bool,
}

impl JsonWriter {
    pub fn new(data_type: &DataType, options: &Options, conf: &SqlConf) -> Result<JsonWriter> {
        let settings = Settings { options, conf };
        Locale::of(settings)?;
        settings.refuse("singleVariantColumn", &[])?;
        Ok(JsonWriter {
            data_type: data_type.clone(),
            scalars: ScalarFormat::for_writing(settings)?,
            drops_null_fields: settings.flag_or_conf(
                "ignoreNullFields",
                "spark.sql.jsonGenerator.ignoreNullFields",
                true,
            )?,
            pretty: settings.flag("pretty", false)?,
            sorts_keys: settings.flag("sortKeys", false)?,
            ascii_only: settings.flag("writeNonAsciiCharacterAsCodePoint", false)?,
        })
    }

    /// One string for each value.
    pub fn to_json(&self, values: &ArrayRef) -> Result<ArrayRef> {
        let (print, mut text, mut texts) = (self.root_printer(values)?, String::new(), StringBuilder::new());
        for row in 0..values.len() {
            text.clear();
            texts.append_option(values.is_valid(row).then(|| print(&mut text, row)).transpose()?.map(|()| &text));
        }
        Ok(Arc::new(texts.finish()))
    }

    pub(crate) fn write_lines(&self, rows: &StructArray, line_end: &str, out: &mut String) -> Result<()> {
        let rows: ArrayRef = Arc::new(rows.clone());
        let print = self.root_printer(&rows)?;
        (0..rows.len()).try_for_each(|row| print(out, row).map(|()| out.push_str(line_end)))
    }

    fn root_printer<'a>(&'a self, values: &'a ArrayRef) -> Result<Printer<'a>> {
        let print = self.printer(values, &self.data_type, 0)?;
        if !self.ascii_only {
            return Ok(print);
        }
        Ok(Box::new(move |out, row| {
            let mut text = String::new();
            print(&mut text, row)?;
            for unit in text.encode_utf16() {
                if unit < 0x80 { out.push(char::from(unit as u8)) } else { _ = write!(out, "\\u{unit:04X}") }
            }
            Ok(())
        }))
    }

    /// Prints nulls too. `depth` counts the objects around the value.
    fn printer<'a>(&'a self, array: &'a ArrayRef, data_type: &'a DataType, depth: usize) -> Result<Printer<'a>> {
        let print = self.value_printer(array, data_type, depth)?;
        let Some(nulls) = array.logical_nulls() else { return Ok(print) };
        Ok(Box::new(move |out, row| {
            if nulls.is_valid(row) {
                print(out, row)?
            } else {
                out.push_str("null")
            }
            Ok(())
        }))
    }

    fn value_printer<'a>(&'a self, array: &'a ArrayRef, data_type: &'a DataType, depth: usize) -> Result<Printer<'a>> {
        Ok(match data_type {
            DataType::UserDefined(udt) => self.value_printer(array, &udt.sql_type, depth)?,
            DataType::Struct(fields) => {
                let mut parts = Vec::new();
                for (column, field) in array.as_struct().columns().iter().zip(fields.iter()) {
                    let mut name = String::new();
                    write_string(&mut name, &field.name);
                    let skipped = column.logical_nulls().filter(|_| self.drops_null_fields);
                    parts.push((name, skipped, self.printer(column, &field.data_type, depth + 1)?));
                }
                if self.sorts_keys {
                    parts.sort_by(|a, b| a.0.cmp(&b.0));
                }
                Box::new(move |out, row| {
                    let shown =
                        parts.iter().filter(|(_, skipped, _)| skipped.as_ref().is_none_or(|nulls| nulls.is_valid(row)));
                    self.object(out, depth, shown.map(|(name, _, print)| (name, print, row)))
                })
            }
            DataType::Map(key, value, _) => {
                let map = array.as_map();
                let (keys, print) = (key_texts(map.keys(), key)?, self.printer(map.values(), value, depth + 1)?);
                Box::new(move |out, row| {
                    let mut entries: Vec<_> =
                        span(map.offsets(), row).map(|index| (&keys[index], &print, index)).collect();
                    if self.sorts_keys {
                        entries.sort_by_key(|entry| entry.0);
                    }
                    self.object(out, depth, entries.into_iter())
                })
            }
            DataType::Array(element, _) => {
                let list = array.as_list::<i32>();
                let (print, gap) = (self.printer(list.values(), element, depth)?, if self.pretty { " " } else { "" });
                Box::new(move |out, row| {
                    out.push('[');
                    for (position, index) in span(list.offsets(), row).enumerate() {
                        out.extend([if position > 0 { "," } else { "" }, gap]);
                        print(out, index)?;
                    }
                    out.extend([gap, "]"]);
                    Ok(())
                })
            }
            DataType::Variant => {
                Box::new(move |out, row| Variant::at(array.as_struct(), row)?.write_json(out, self.scalars.zone))
            }
            DataType::Binary => Box::new(|out, row| {
                write_string(out, &BASE64_STANDARD.encode(array.as_binary::<i32>().value(row)));
                Ok(())
            }),
            DataType::String => {
                let strings = array.as_string::<i32>();
                Box::new(|out, row| {
                    write_string(out, strings.value(row));
                    Ok(())
                })
            }
            _ => {
                let (print, is_bare) = (
                    self.scalars.printer(array, data_type)?,
                    data_type.is_numeric() || *data_type == DataType::Boolean,
                );
                Box::new(move |out, row| {
                    let start = out.len();
                    print(out, row)?;
                    // NaN and Infinity are quoted.
                    if !is_bare || out.ends_with(['N', 'y']) {
                        let text = out.split_off(start);
                        write_string(out, &text);
                    }
                    Ok(())
                })
            }
        })
    }

    /// Each member is a quoted name, and what prints its value at which row.
    fn object<'a, 'b: 'a>(
        &self,
        out: &mut String,
        depth: usize,
        members: impl Iterator<Item = (&'a String, &'a Printer<'b>, usize)>,
    ) -> Result<()> {
        let new_line =
            |out: &mut String, depth| out.extend(std::iter::once("\n").chain(std::iter::repeat_n("  ", depth)));
        out.push('{');
        let start = out.len();
        for (name, print, row) in members {
            if out.len() > start {
                out.push(',');
            }
            if self.pretty {
                new_line(out, depth + 1);
            }
            out.push_str(name);
            out.push_str(if self.pretty { " : " } else { ":" });
            print(out, row)?;
        }
        match self.pretty {
            true if out.len() == start => out.push(' '),
            true => new_line(out, depth),
            false => {}
        }
        out.push('}');
        Ok(())
    }
}

/// Appends a quoted string.
pub fn write_string(out: &mut String, text: &str) {
    out.push('"');
    let mut rest = text;
    while let Some(at) = rest.bytes().position(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        out.push_str(&rest[..at]);
        let byte = rest.as_bytes()[at];
        match b"\"\\\n\r\t\x08\x0c".iter().position(|known| *known == byte) {
            Some(index) => out.extend(['\\', b"\"\\nrtbf"[index].into()]),
            None => _ = write!(out, "\\u{byte:04X}"),
        }
        rest = &rest[at + 1..];
    }
    out.push_str(rest);
    out.push('"');
}

/// Each key as a quoted name. Spark prints a date or time as the number that stores it, and a struct in brackets.
fn key_texts(keys: &ArrayRef, data_type: &DataType) -> Result<Vec<String>> {
    fn print(out: &mut String, keys: &ArrayRef, data_type: &DataType, row: usize) -> Result<()> {
        match (data_type, Value::at(keys, row)) {
            (_, Value::Null) => out.push_str("null"),
            (_, Value::String(text)) => out.push_str(&text),
            (_, Value::Int(stored)) => number::write_int(out, stored),
            (DataType::Struct(fields), _) => {
                for (index, (column, field)) in keys.as_struct().columns().iter().zip(fields.iter()).enumerate() {
                    out.push(if index == 0 { '[' } else { ',' });
                    print(out, column, &field.data_type, row)?;
                }
                out.push(']');
            }
            _ => ScalarFormat::plain(Zone::UTC).printer(keys, data_type)?(out, row)?,
        }
        Ok(())
    }
    let quoted = |row| {
        let (mut text, mut name) = (String::new(), String::new());
        print(&mut text, keys, data_type, row)?;
        write_string(&mut name, &text);
        Ok(name)
    };
    (0..keys.len()).map(quoted).collect()
}
