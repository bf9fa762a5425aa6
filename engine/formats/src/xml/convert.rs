//! From elements to typed columns.

use arrow::array::{ArrayRef, StringArray};
use kindling_types::{DataType, Field, Result, SqlConf};
use roxmltree::Node;

use super::{Part, XmlOptions, parse};
use crate::options::Settings;
use crate::records::{RecordOptions, Rows};
use crate::scalar::{Locale, ScalarFormat};
use crate::{Batches, ColumnBuilder, Options, Split};

struct Converter<'a> {
    options: XmlOptions,
    scalars: ScalarFormat,
    conf: &'a SqlConf,
}

pub(crate) fn read(split: &Split, columns: &[Field], settings: Settings) -> Result<Batches> {
    let (converter, records) = (Converter::new(settings)?, RecordOptions::new(settings)?);
    let (fields, mut rows) = (records.without_corrupt(columns), Rows::new(columns, &records)?);
    converter.options.each_row(split, |row| {
        rows.add(&row.document().input_text()[row.range()], |out| converter.structure(row, &fields, out))
    })?;
    Ok(rows.stream(|_| Ok(false)))
}

/// One struct for each string.
pub fn from_xml(texts: &StringArray, columns: &[Field], options: &Options, conf: &SqlConf) -> Result<ArrayRef> {
    let settings = Settings { options, conf };
    RecordOptions::for_function("from_xml", settings)?;
    parse_lines(texts, columns, settings)?.finish_structs()
}

pub(crate) fn parse_lines(texts: &StringArray, columns: &[Field], settings: Settings) -> Result<Rows> {
    let (converter, records) = (Converter::new(settings)?, RecordOptions::new(settings)?);
    let (fields, mut rows) = (records.without_corrupt(columns), Rows::new(columns, &records)?);
    for text in texts {
        match text {
            Some(text) => rows.add(text, |out| {
                parse(text.trim()).is_ok_and(|document| converter.structure(document.root_element(), &fields, out))
            })?,
            None => rows.add_null()?,
        }
    }
    Ok(rows)
}

/// Each method appends one value, with nulls for what does not fit, and tells whether everything did.
impl Converter<'_> {
    fn new(settings: Settings) -> Result<Converter> {
        Ok(Converter {
            options: XmlOptions::new(settings)?,
            scalars: ScalarFormat::for_reading(settings)?,
            conf: settings.conf,
        })
    }

    fn structure(&self, element: Node, fields: &[Field], out: &mut ColumnBuilder) -> bool {
        let (parts, mut fits) = (self.options.parts(element), true);
        for (index, field) in fields.iter().enumerate() {
            let mut named = parts
                .iter()
                .filter(|(name, _)| self.conf.same_name(name, &field.name))
                .map(|(_, part)| *part)
                .peekable();
            fits &= match &field.data_type {
                DataType::Array(element, _) if named.peek().is_some() => self.array(named, element, out.child(index)),
                data_type => named.next_back().is_none_or(|last| self.value(last, data_type, out.child(index))),
            };
        }
        out.close(true);
        fits
    }

    fn array<'a>(&self, parts: impl Iterator<Item = Part<'a>>, element: &DataType, out: &mut ColumnBuilder) -> bool {
        let mut fits = true;
        for part in parts {
            let before = out.child(0).rows();
            if !self.value(part, element, out.child(0)) {
                out.child(0).truncate(before + usize::from(element.is_nested()));
                fits = false;
            }
        }
        out.close(true);
        fits
    }

    fn value(&self, part: Part, data_type: &DataType, out: &mut ColumnBuilder) -> bool {
        let (text, before) = (self.options.text(part), out.rows());
        let is_blank = text.is_none_or(str::is_empty)
            && !matches!(part, Part::Element(element) if self.options.has_fields(element));
        match (part, data_type) {
            (_, DataType::String) if is_blank && let Some(empty) = text => out.push_bytes(empty),
            (Part::Element(element), DataType::Struct(fields)) => return self.structure(element, fields, out),
            _ if is_blank => out.push_null(),
            (Part::Element(element), DataType::Array(item, _)) => {
                return self.array(element.children().filter(Node::is_element).map(Part::Element), item, out);
            }
            (Part::Element(element), DataType::Map(_, value, _)) => {
                let mut fits = true;
                for (name, part) in self.options.parts(element) {
                    out.child(0).child(0).push_bytes(&*name);
                    fits &= self.value(part, value, out.child(0).child(1));
                    out.child(0).close(true);
                }
                out.close(true);
                return fits;
            }
            (Part::Element(element), DataType::String)
                if let (Some(first), Some(last)) = (element.first_element_child(), element.last_child()) =>
            {
                let start = element.first_child().unwrap_or(first).range().start;
                out.push_bytes(element.document().input_text()[start..last.range().end].trim());
            }
            (_, DataType::Boolean) if let Some(bit @ ("0" | "1")) = text => out.push_int((bit == "1").into()),
            _ if data_type.is_numeric() => {
                _ = text.map(|text| self.scalars.parse(&Locale::DecimalPoint.plain_decimal(text), data_type, out))
            }
            _ => _ = text.map(|text| self.scalars.parse(text, data_type, out)),
        }
        let fits = out.rows() > before;
        if !fits {
            out.push_null();
        }
        fits || text.is_none()
    }
}
