//! Decoding a variant. The bytes may come from a user, so nothing in them is trusted.

use arrow::array::{AsArray, StructArray};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kindling_types::time::{self, Pattern, Zone};
use kindling_types::{DataType, Error, Exception, Result, Value, number};

use super::{ARRAY, OBJECT, PRIMITIVE, SHORT_STRING, code};
use crate::json::write_string;

const MAX_DEPTH: u16 = 1000;

#[derive(Clone, Copy)]
pub struct Variant<'a> {
    value: &'a [u8],
    metadata: &'a [u8],
    depth: u16,
}

pub enum Content<'a> {
    /// Any integer is a `BIGINT`, and a decimal has no trailing zeros.
    Scalar(Value, DataType),
    Array(Vec<Variant<'a>>),
    /// Sorted by name.
    Object(Vec<(&'a str, Variant<'a>)>),
}

impl<'a> Variant<'a> {
    pub fn new(value: &'a [u8], metadata: &'a [u8]) -> Result<Variant<'a>> {
        metadata
            .first()
            .filter(|header| *header & 15 == 1)
            .map(|_| Variant { value, metadata, depth: 0 })
            .ok_or_else(malformed)
    }

    /// A row of a column of variants.
    pub fn at(column: &'a StructArray, row: usize) -> Result<Variant<'a>> {
        let part = |index| column.column(index).as_binary::<i32>().value(row);
        Variant::new(part(0), part(1))
    }

    pub fn content(self) -> Result<Content<'a>> {
        self.decode().ok_or_else(malformed)
    }

    pub fn write_json(self, out: &mut String, zone: Zone) -> Result<()> {
        let mut quoted = String::new();
        match self.content()? {
            Content::Array(items) => {
                out.push('[');
                for (index, item) in items.into_iter().enumerate() {
                    out.extend((index > 0).then_some(','));
                    item.write_json(out, zone)?;
                }
                out.push(']');
            }
            Content::Object(members) => {
                out.push('{');
                for (index, (name, member)) in members.into_iter().enumerate() {
                    out.extend((index > 0).then_some(','));
                    write_string(out, name);
                    out.push(':');
                    member.write_json(out, zone)?;
                }
                out.push('}');
            }
            Content::Scalar(value, data_type) => match (value, data_type) {
                (Value::Boolean(value), _) => out.push_str(if value { "true" } else { "false" }),
                (Value::Int(days), DataType::Date) => time::write_date(&mut quoted, days as i32),
                (Value::Int(local), DataType::TimestampNtz) => time::write_timestamp(&mut quoted, local),
                (Value::Int(instant), DataType::Timestamp) => {
                    time::write_timestamp(&mut quoted, zone.to_local(instant));
                    Pattern::for_formatting("xxx")?.write_instant(&mut quoted, instant, zone)?;
                }
                (Value::Int(value), _) => number::write_int(out, value),
                (Value::Float(value), _) if !value.is_finite() => number::write_double(&mut quoted, value),
                (Value::Float(value), DataType::Float) => number::write_float(out, value as f32),
                (Value::Float(value), _) => number::write_double(out, value),
                (Value::Decimal(value), DataType::Decimal(_, scale)) => number::write_decimal(out, value, scale),
                (Value::String(text), _) => write_string(out, &text),
                (Value::Binary(bytes), _) => write_string(out, &BASE64_STANDARD.encode(bytes)),
                _ => out.push_str("null"),
            },
        }
        if !quoted.is_empty() {
            write_string(out, &quoted);
        }
        Ok(())
    }

    fn decode(self) -> Option<Content<'a>> {
        let (header, body) = self.value.split_first().filter(|_| self.depth <= MAX_DEPTH)?;
        let (basic, detail) = (header & 3, header >> 2);
        let (count_width, id_width) = match basic {
            PRIMITIVE => return primitive(detail, body).map(|(value, data_type)| Content::Scalar(value, data_type)),
            SHORT_STRING => return Some(Content::Scalar(text(body.get(..detail.into())?)?.into(), DataType::String)),
            ARRAY => (if detail & 4 == 0 { 1 } else { 4 }, 0),
            _ => (if detail & 16 == 0 { 1 } else { 4 }, usize::from(detail >> 2 & 3) + 1),
        };
        let (count, width) =
            (entry(body, 0, count_width).filter(|count| *count < body.len())?, usize::from(detail & 3) + 1);
        let (ids, rest) = body[count_width..].split_at_checked(count.checked_mul(id_width)?)?;
        let (offsets, values) = rest.split_at_checked((count + 1).checked_mul(width)?)?;
        let item = |index| {
            Some(Variant { value: values.get(entry(offsets, index, width)?..)?, depth: self.depth + 1, ..self })
        };
        if basic == OBJECT {
            let member = |index| Some((self.name(entry(ids, index, id_width)?)?, item(index)?));
            return (0..count).map(member).collect::<Option<_>>().map(Content::Object);
        }
        (0..count).map(item).collect::<Option<_>>().map(Content::Array)
    }

    fn name(self, id: usize) -> Option<&'a str> {
        let (header, body) = self.metadata.split_first()?;
        let width = usize::from(header >> 6) + 1;
        let count = entry(body, 0, width).filter(|count| id < *count && *count < body.len())?;
        text(
            body.get((count + 2).checked_mul(width)?..)?
                .get(entry(body, id + 1, width)?..entry(body, id + 2, width)?)?,
        )
    }
}

fn primitive(kind: u8, body: &[u8]) -> Option<(Value, DataType)> {
    let int = |width| signed(body, width).map(|value| Value::Int(value as i64));
    let sized = || body.get(4..)?.get(..entry(body, 0, 4)?);
    Some(match kind {
        code::NULL => (Value::Null, DataType::Null),
        code::TRUE | code::FALSE => (Value::Boolean(kind == code::TRUE), DataType::Boolean),
        code::INT8..=code::INT64 => (int(1 << (kind - code::INT8))?, DataType::Long),
        code::DOUBLE => (Value::Float(f64::from_le_bytes(*body.first_chunk()?)), DataType::Double),
        code::FLOAT => (Value::Float(f32::from_le_bytes(*body.first_chunk()?).into()), DataType::Float),
        code::DECIMAL4..=code::DECIMAL16 => {
            let (mut scale, mut value) = (*body.first()?, signed(&body[1..], 4 << (kind - code::DECIMAL4))?);
            while scale > 0 && value % 10 == 0 {
                (scale, value) = (scale - 1, value / 10);
            }
            let precision = (value.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1).max(scale);
            (precision <= 38).then_some((Value::Decimal(value), DataType::Decimal(precision, scale)))?
        }
        code::DATE => (int(4)?, DataType::Date),
        code::TIMESTAMP => (int(8)?, DataType::Timestamp),
        code::TIMESTAMP_NTZ => (int(8)?, DataType::TimestampNtz),
        code::BINARY => (Value::Binary(sized()?.into()), DataType::Binary),
        code::STRING => (text(sized()?)?.into(), DataType::String),
        code::UUID => (uuid::Uuid::from_bytes(*body.first_chunk()?).to_string().into(), DataType::String),
        _ => return None,
    })
}

/// One of a list of little-endian numbers of `width` bytes.
fn entry(bytes: &[u8], index: usize, width: usize) -> Option<usize> {
    Some(bytes.chunks_exact(width).nth(index)?.iter().rev().fold(0, |sum, byte| sum << 8 | usize::from(*byte)))
}

fn signed(bytes: &[u8], width: usize) -> Option<i128> {
    let (top, rest) = bytes.get(..width)?.split_last()?;
    Some(rest.iter().rev().fold((*top as i8).into(), |sum: i128, byte| sum << 8 | i128::from(*byte)))
}

fn text(bytes: &[u8]) -> Option<&str> {
    std::str::from_utf8(bytes).ok()
}

fn malformed() -> Error {
    Error::spark(
        Exception::Runtime,
        "MALFORMED_VARIANT",
        "Variant binary is malformed. Please check the data source is valid.",
    )
}
