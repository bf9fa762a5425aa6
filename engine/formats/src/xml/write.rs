//! Rows as indented elements.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringBuilder};
use kindling_types::{DataType, Error, Exception, Field, Result, SqlConf};

use super::XmlOptions;
use crate::Options;
use crate::options::Settings;
use crate::scalar::{ScalarFormat, span};

pub struct XmlWriter {
    options: XmlOptions,
    row_type: DataType,
    scalars: ScalarFormat,
    indent: String,
    item_tag: String,
    checks_names: bool,
    /// What stands before and after a file's rows.
    pub(crate) opening: String,
    pub(crate) closing: String,
}

/// A row of an array.
type Cell<'a> = (&'a ArrayRef, &'a DataType, usize);

impl XmlWriter {
    pub fn new(columns: &[Field], options: &Options, conf: &SqlConf) -> Result<XmlWriter> {
        let settings = Settings { options, conf };
        let root = settings.text("rootTag", "ROWS");
        let declaration =
            match settings.get("declaration").unwrap_or("version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"") {
                "" => String::new(),
                given => format!("<?xml {given}?>\n"),
            };
        Ok(XmlWriter {
            options: XmlOptions::new(settings)?,
            row_type: DataType::structure(columns.iter().cloned()),
            scalars: ScalarFormat::for_writing(settings)?,
            indent: settings.text("indent", "    "),
            item_tag: settings.text("arrayElementName", "item"),
            checks_names: settings.flag("validateName", true)?,
            opening: format!("{declaration}<{root}>"),
            closing: format!("\n</{}>", root.split(' ').next().unwrap_or_default()),
        })
    }

    /// One string for each struct.
    pub fn to_xml(&self, structs: &ArrayRef) -> Result<ArrayRef> {
        let mut texts = StringBuilder::new();
        for row in 0..structs.len() {
            let mut text = String::new();
            self.element(&mut text, &self.options.row_tag, (structs, &self.row_type, row), 0)?;
            texts.append_option(structs.is_valid(row).then_some(text.trim_start()));
        }
        Ok(Arc::new(texts.finish()))
    }

    pub(crate) fn write_rows(&self, rows: &ArrayRef, out: &mut String) -> Result<()> {
        (0..rows.len()).try_for_each(|row| self.element(out, &self.options.row_tag, (rows, &self.row_type, row), 1))
    }

    /// A field that is an array repeats its element.
    fn field(&self, out: &mut String, name: &str, cell: Cell, depth: usize) -> Result<()> {
        match cell {
            (array, DataType::Array(item, _), row) if array.is_valid(row) => {
                let list = array.as_list::<i32>();
                span(list.offsets(), row)
                    .try_for_each(|index| self.element(out, name, (list.values(), item, index), depth))
            }
            _ => self.element(out, name, cell, depth),
        }
    }

    fn element(&self, out: &mut String, name: &str, cell: Cell, depth: usize) -> Result<()> {
        let (array, data_type, row) = cell;
        let is_nested = data_type.is_nested() && array.is_valid(row);
        let text = if is_nested { Some(String::new()) } else { self.text(cell)? };
        let Some(mut content) = text else { return Ok(()) };
        if name == self.options.value_tag {
            out.push_str(&content);
            return Ok(());
        }
        let mut tag = self.checked(name)?.to_owned();
        for (name, part) in if is_nested { self.parts(name, cell)? } else { vec![] } {
            match name
                .strip_prefix(&self.options.attribute_prefix)
                .filter(|_| name != self.options.value_tag && !self.options.attribute_prefix.is_empty())
            {
                None => self.field(&mut content, &name, part, depth + 1)?,
                Some(attribute) if let Some(value) = self.text(part)? => {
                    tag += &format!(" {}=\"{}\"", self.checked(attribute)?, value.replace('"', "&quot;"))
                }
                Some(_) => {}
            }
        }
        let new_line = if self.indent.is_empty() { String::new() } else { format!("\n{}", self.indent.repeat(depth)) };
        let before_end = if content.ends_with('>') && content.contains('<') { new_line.as_str() } else { "" };
        out.push_str(&if is_nested && content.is_empty() {
            format!("{new_line}<{tag}/>")
        } else {
            format!("{new_line}<{tag}>{content}{before_end}</{name}>")
        });
        Ok(())
    }

    fn parts<'a>(&self, name: &str, (array, data_type, row): Cell<'a>) -> Result<Vec<(String, Cell<'a>)>> {
        Ok(match data_type {
            DataType::Struct(fields) => fields
                .iter()
                .zip(array.as_struct().columns())
                .map(|(field, column)| (field.name.to_string(), (column, &field.data_type, row)))
                .collect(),
            DataType::Map(key, value, _) => {
                let map = array.as_map();
                let entry = |index| {
                    Ok((self.text((map.keys(), key, index))?.unwrap_or_default(), (map.values(), &**value, index)))
                };
                span(map.offsets(), row).map(entry).collect::<Result<_>>()?
            }
            DataType::Array(..) => vec![(self.item_tag.clone(), (array, data_type, row))],
            _ => return Err(Error::internal(format!("{name} has no parts"))),
        })
    }

    /// Escaped. `None` for a null that is left out.
    fn text(&self, (array, data_type, row): Cell) -> Result<Option<String>> {
        if array.is_null(row) || *data_type == DataType::Null {
            return Ok(self.options.null_value.clone());
        }
        let mut text = String::new();
        self.scalars.printer(array, data_type)?(&mut text, row)?;
        Ok(Some(text.replace('&', "&amp;").replace('<', "&lt;").replace("]]>", "]]&gt;").replace('\r', "&#xd;")))
    }

    fn checked<'a>(&self, name: &'a str) -> Result<&'a str> {
        let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || "_-.:".contains(c));
        if is_name || !self.checks_names {
            return Ok(name);
        }
        Err(Error::spark(
            Exception::Runtime,
            "",
            format!("`{name}` cannot be the name of an XML element. Rename the column."),
        ))
    }
}
