//! Encoding a variant.

use indexmap::IndexSet;
use kindling_types::{DataType, Error, Exception, Result, Value, number};

use super::{ARRAY, Content, OBJECT, PRIMITIVE, SHORT_STRING, Variant, code};
use crate::ColumnBuilder;
use crate::json::{Kind, Node};
use crate::scalar::exact_decimal;

#[derive(Default)]
pub struct VariantBuilder {
    value: Vec<u8>,
    names: IndexSet<String>,
}

impl VariantBuilder {
    pub fn of_json(node: Node) -> Result<VariantBuilder> {
        let mut builder = VariantBuilder::default();
        builder.json(node)?;
        Ok(builder)
    }

    /// Appends the finished variant to a column of variants.
    pub fn push_to(self, out: &mut ColumnBuilder) {
        let width = width_of(self.names.len().max(self.names.iter().map(String::len).sum()));
        let (mut metadata, mut end) = (vec![1 | (width as u8 - 1) << 6], 0);
        let ends = self.names.iter().map(|name| {
            end += name.len();
            end
        });
        [self.names.len(), 0].into_iter().chain(ends).for_each(|number| put(&mut metadata, number, width));
        metadata.extend(self.names.iter().flat_map(|name| name.bytes()));
        out.child(0).push_bytes(self.value);
        out.child(1).push_bytes(metadata);
        out.close(true);
    }

    /// Appends a value that is not nested.
    pub fn scalar(&mut self, value: &Value, data_type: &DataType) -> Result<()> {
        match (value, data_type) {
            (Value::Null, _) => self.primitive(code::NULL, &[]),
            (Value::Boolean(value), _) => self.primitive(if *value { code::TRUE } else { code::FALSE }, &[]),
            (Value::Int(days), DataType::Date) => self.primitive(code::DATE, &days.to_le_bytes()[..4]),
            (Value::Int(micros), DataType::Timestamp) => self.primitive(code::TIMESTAMP, &micros.to_le_bytes()),
            (Value::Int(micros), DataType::TimestampNtz) => self.primitive(code::TIMESTAMP_NTZ, &micros.to_le_bytes()),
            (Value::Int(value), _) if data_type.is_integral() => {
                let size = (0..3u8).find(|size| matches!(value >> ((8 << size) - 1), 0 | -1)).unwrap_or(3);
                self.primitive(code::INT8 + size, &value.to_le_bytes()[..1 << size]);
            }
            (Value::Float(value), DataType::Float) => self.primitive(code::FLOAT, &(*value as f32).to_le_bytes()),
            (Value::Float(value), _) => self.primitive(code::DOUBLE, &value.to_le_bytes()),
            (Value::Decimal(value), DataType::Decimal(_, scale)) => {
                let fits = |digits: u8| *scale <= digits && value.abs() < number::power_of_ten(digits);
                let size = u8::from(!fits(9)) + u8::from(!fits(18));
                self.primitive(code::DECIMAL4 + size, &[&[*scale], &value.to_le_bytes()[..4 << size]].concat());
            }
            (Value::String(text), _) => self.string(text),
            (Value::Binary(bytes), _) => self.sized(code::BINARY, bytes),
            _ => return Err(Error::unsupported(format!("{} inside a variant", data_type.sql()))),
        }
        Ok(())
    }

    /// Appends a copy of another variant.
    pub fn variant(&mut self, variant: Variant) -> Result<()> {
        match variant.content()? {
            Content::Scalar(value, data_type) => self.scalar(&value, &data_type),
            Content::Array(items) => self.array(items, Self::variant),
            Content::Object(members) => self.object(members, Self::variant),
        }
    }

    pub fn array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut append: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        let (start, mut offsets) = (self.value.len(), vec![0]);
        for item in items {
            append(self, item)?;
            offsets.push(self.value.len() - start);
        }
        let (count, width) = (offsets.len() - 1, width_of(self.value.len() - start));
        let mut header = vec![ARRAY | (width as u8 - 1) << 2 | u8::from(count > 255) << 4];
        put(&mut header, count, if count > 255 { 4 } else { 1 });
        offsets.into_iter().for_each(|offset| put(&mut header, offset, width));
        self.value.splice(start..start, header);
        Ok(())
    }

    pub fn object<N: AsRef<str>, T>(
        &mut self,
        members: impl IntoIterator<Item = (N, T)>,
        mut append: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        let (start, mut fields) = (self.value.len(), Vec::new());
        for (name, member) in members {
            let id = self
                .names
                .get_index_of(name.as_ref())
                .unwrap_or_else(|| self.names.insert_full(name.as_ref().to_owned()).0);
            fields.push((id, self.value.len() - start));
            append(self, member)?;
        }
        fields.sort_by(|a, b| self.names[a.0].cmp(&self.names[b.0]));
        if let Some(pair) = fields.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let message =
                format!("Failed to build variant because of a duplicate object key `{}`.", self.names[pair[0].0]);
            return Err(Error::spark(Exception::Runtime, "VARIANT_DUPLICATE_KEY", message));
        }
        let (count, size) = (fields.len(), self.value.len() - start);
        let (id_width, width) = (width_of(fields.iter().map(|field| field.0).max().unwrap_or(0)), width_of(size));
        let mut header = vec![OBJECT | (width as u8 - 1) << 2 | (id_width as u8 - 1) << 4 | u8::from(count > 255) << 6];
        put(&mut header, count, if count > 255 { 4 } else { 1 });
        fields.iter().for_each(|(id, _)| put(&mut header, *id, id_width));
        fields.iter().map(|field| field.1).chain([size]).for_each(|offset| put(&mut header, offset, width));
        self.value.splice(start..start, header);
        Ok(())
    }

    /// A number is exact if it can be.
    fn json(&mut self, node: Node) -> Result<()> {
        let text = node.source();
        let (value, data_type) = match node.kind() {
            Kind::Array => return self.array(node.items(), Self::json),
            Kind::Object => return self.object(node.members(), Self::json),
            Kind::String | Kind::EscapedString => (Value::from(&*node.text()), DataType::String),
            Kind::Null => (Value::Null, DataType::Null),
            kind @ (Kind::True | Kind::False) => (Value::Boolean(kind == Kind::True), DataType::Boolean),
            Kind::Integer if let Ok(value) = text.parse() => (Value::Int(value), DataType::Long),
            Kind::Integer | Kind::Float => match exact_decimal(text).filter(|_| !text.contains(['e', 'E'])) {
                Some(DataType::Decimal(precision, scale))
                    if let Ok(value) = number::parse_decimal(text, precision, scale) =>
                {
                    (Value::Decimal(value), DataType::Decimal(precision, scale))
                }
                _ => (node.double().into(), DataType::Double),
            },
        };
        self.scalar(&value, &data_type)
    }

    fn string(&mut self, text: &str) {
        if text.len() >= 64 {
            return self.sized(code::STRING, text.as_bytes());
        }
        self.value.push(SHORT_STRING | (text.len() as u8) << 2);
        self.value.extend(text.bytes());
    }

    fn sized(&mut self, code: u8, bytes: &[u8]) {
        self.primitive(code, &(bytes.len() as u32).to_le_bytes());
        self.value.extend(bytes);
    }

    fn primitive(&mut self, code: u8, bytes: &[u8]) {
        self.value.push(PRIMITIVE | code << 2);
        self.value.extend(bytes);
    }
}

fn width_of(number: usize) -> usize {
    number.checked_ilog(256).unwrap_or(0) as usize + 1
}

fn put(out: &mut Vec<u8>, number: usize, width: usize) {
    out.extend(&(number as u32).to_le_bytes()[..width]);
}
