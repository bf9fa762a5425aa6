//! Parses type names, schema strings and dotted identifiers.

use serde_json::json;

use crate::{DataType, Error, Field, Result};

const MAX_DEPTH: usize = 200;

impl DataType {
    /// Parses one type, such as `array<int>`.
    pub fn parse(text: &str) -> Result<DataType> {
        Reader::whole(text, |reader| reader.data_type(0))
    }

    /// Parses whatever a `schema=` argument takes: JSON, a column list such as `a int, b string`, or one type.
    pub fn parse_schema(text: &str) -> Result<DataType> {
        if text.trim_start().starts_with(['{', '"'])
            && let Ok(json) = serde_json::from_str(text)
        {
            return DataType::from_json(&json);
        }
        Reader::whole(text, |reader| reader.fields(0)).or_else(|error| DataType::parse(text).map_err(|_| error))
    }
}

/// Splits ``a.`b.c` `` into its parts, as `col()` does.
pub fn parse_identifier(text: &str) -> Result<Vec<String>> {
    let invalid =
        || Error::analysis("INVALID_ATTRIBUTE_NAME_SYNTAX", format!("Check the backticks and dots in `{text}`."));
    let mut parts = Vec::new();
    let mut rest = text;
    loop {
        let (part, after) = match rest.strip_prefix('`') {
            Some(quoted) => unquote(quoted).ok_or_else(invalid)?,
            None => {
                let (part, after) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
                if part.contains('`') || part.is_empty() && !text.is_empty() {
                    return Err(invalid());
                }
                (part.to_owned(), after)
            }
        };
        parts.push(part);
        if after.is_empty() {
            return Ok(parts);
        }
        rest = after.strip_prefix('.').ok_or_else(invalid)?;
    }
}

pub fn quote_identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub fn quote_if_needed(name: &str) -> String {
    let plain = name.chars().all(is_word) && name.starts_with(|first: char| !first.is_ascii_digit());
    if plain { name.to_owned() } else { quote_identifier(name) }
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Reads up to the closing backtick, and returns what follows it too.
fn unquote(mut rest: &str) -> Option<(String, &str)> {
    let mut name = String::new();
    loop {
        let (part, after) = rest.split_once('`')?;
        name.push_str(part);
        match after.strip_prefix('`') {
            Some(after) => rest = after,
            None => return Some((name, after)),
        }
        name.push('`');
    }
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn whole(text: &'a str, read: impl Fn(&mut Self) -> Result<DataType>) -> Result<DataType> {
        let mut reader = Reader { rest: text };
        let parsed = read(&mut reader)?;
        if reader.rest.trim().is_empty() { Ok(parsed) } else { Err(reader.syntax_error()) }
    }

    fn syntax_error(&self) -> Error {
        let place = self.rest.split_whitespace().next().map_or("end of input".into(), |next| format!("'{next}'"));
        Error::parse("PARSE_SYNTAX_ERROR", format!("Syntax error at or near {place}."))
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let (word, after) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()));
        self.rest = after;
        word
    }

    fn keywords(&mut self, expected: &[&str]) -> bool {
        let before = self.rest;
        let found = expected.iter().all(|keyword| self.word().eq_ignore_ascii_case(keyword));
        if !found {
            self.rest = before;
        }
        found
    }

    fn symbol(&mut self, symbol: char) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|after| self.rest = after).is_some()
    }

    fn expect(&mut self, symbol: char) -> Result<()> {
        if self.symbol(symbol) { Ok(()) } else { Err(self.syntax_error()) }
    }

    fn name(&mut self) -> Result<String> {
        if self.symbol('`') {
            let (name, after) = unquote(self.rest).ok_or_else(|| self.syntax_error())?;
            self.rest = after;
            return Ok(name);
        }
        match self.word() {
            "" => Err(self.syntax_error()),
            word if word.is_ascii() => Ok(word.to_owned()),
            word => Err(Error::parse("INVALID_IDENTIFIER", format!("Write the name {word} in backticks: `{word}`."))),
        }
    }

    fn fields(&mut self, depth: usize) -> Result<DataType> {
        let mut fields = Vec::new();
        loop {
            let name = self.name()?;
            self.symbol(':');
            let mut field = Field::new(name, self.data_type(depth + 1)?, true);
            field.nullable = !self.keywords(&["not", "null"]);
            if self.keywords(&["comment"]) {
                field.metadata = Some(json!({"comment": self.string()?}).to_string().into());
            }
            fields.push(field);
            if !self.symbol(',') {
                return Ok(DataType::structure(fields));
            }
        }
    }

    fn string(&mut self) -> Result<String> {
        let quote = ['\'', '"'].into_iter().find(|quote| self.symbol(*quote)).ok_or_else(|| self.syntax_error())?;
        let (mut text, mut characters) = (String::new(), self.rest.chars());
        while let Some(character) = characters.next() {
            if character == quote {
                self.rest = characters.as_str();
                return Ok(text);
            }
            text.extend(if character == '\\' { characters.next() } else { Some(character) });
        }
        Err(self.syntax_error())
    }

    fn sizes(&mut self) -> Result<Vec<u32>> {
        let mut sizes = Vec::new();
        if self.symbol('(') {
            while sizes.is_empty() || self.symbol(',') {
                sizes.push(self.word().parse().map_err(|_| self.syntax_error())?);
            }
            self.expect(')')?;
        }
        Ok(sizes)
    }

    fn data_type(&mut self, depth: usize) -> Result<DataType> {
        if depth > MAX_DEPTH {
            return Err(Error::Limit(format!("Types can be nested at most {MAX_DEPTH} deep.")));
        }
        let name = self.word().to_lowercase();
        if matches!(name.as_str(), "array" | "map" | "struct") {
            return self.nested(&name, depth + 1);
        }
        let data_type = match (name.as_str(), self.sizes()?.as_slice()) {
            ("", _) => return Err(self.syntax_error()),
            ("void", []) => DataType::Null,
            ("boolean", []) => DataType::Boolean,
            ("tinyint" | "byte", []) => DataType::Byte,
            ("smallint" | "short", []) => DataType::Short,
            ("int" | "integer", []) => DataType::Int,
            ("bigint" | "long", []) => DataType::Long,
            ("float" | "real", []) => DataType::Float,
            ("double", []) => DataType::Double,
            ("decimal" | "dec" | "numeric", []) => DataType::Decimal(10, 0),
            ("decimal" | "dec" | "numeric", [precision]) => DataType::decimal(*precision, 0)?,
            ("decimal" | "dec" | "numeric", [precision, scale]) => DataType::decimal(*precision, *scale)?,
            ("string", []) => DataType::String,
            ("char" | "character", [length]) => DataType::Char(*length),
            ("varchar", [length]) => DataType::Varchar(*length),
            ("char" | "character" | "varchar", []) => {
                return Err(Error::parse("DATATYPE_MISSING_SIZE", format!("Give {name} a length, as in {name}(10).")));
            }
            ("binary", []) => DataType::Binary,
            ("date", []) => DataType::Date,
            ("time", []) => DataType::Time(6),
            ("time", [precision @ 0..=6]) => DataType::Time(*precision as u8),
            ("timestamp", []) if self.keywords(&["without", "time", "zone"]) => DataType::TimestampNtz,
            ("timestamp" | "timestamp_ltz", []) => DataType::Timestamp,
            ("timestamp_ntz", []) => DataType::TimestampNtz,
            ("variant", []) => DataType::Variant,
            ("interval", []) => self.interval()?,
            ("geometry" | "geography", _) => return Err(Error::unsupported(format!("the {name} type"))),
            _ => {
                let message = format!("There is no data type \"{}\".", name.to_uppercase());
                return Err(Error::parse("UNSUPPORTED_DATATYPE", message));
            }
        };
        if self.keywords(&["collate"]) && !self.keywords(&["utf8_binary"]) {
            return Err(Error::unsupported("collations"));
        }
        Ok(data_type)
    }

    fn nested(&mut self, kind: &str, depth: usize) -> Result<DataType> {
        if !self.symbol('<') {
            let condition = format!("INCOMPLETE_TYPE_DEFINITION.{}", kind.to_uppercase());
            return Err(Error::parse(&condition, format!("Say what the {kind} holds, between < and >.")));
        }
        let data_type = match kind {
            "array" => DataType::array(self.data_type(depth)?, true),
            "map" => {
                let key = self.data_type(depth)?;
                self.expect(',')?;
                DataType::map(key, self.data_type(depth)?, true)
            }
            _ if self.rest.trim_start().starts_with('>') => DataType::structure([]),
            _ => self.fields(depth)?,
        };
        self.expect('>')?;
        Ok(data_type)
    }

    fn interval(&mut self) -> Result<DataType> {
        Ok(if let Some((first, last)) = self.interval_fields(&DataType::YEAR_MONTH_FIELDS)? {
            DataType::YearMonthInterval(first, last)
        } else if let Some((first, last)) = self.interval_fields(&DataType::DAY_TIME_FIELDS)? {
            DataType::DayTimeInterval(first, last)
        } else {
            DataType::CalendarInterval
        })
    }

    fn interval_fields(&mut self, names: &[&str]) -> Result<Option<(u8, u8)>> {
        let Some(first) = names.iter().position(|name| self.keywords(&[name])) else { return Ok(None) };
        let mut last = first;
        if self.keywords(&["to"]) {
            let later = (first + 1..names.len()).find(|index| self.keywords(&[names[*index]]));
            last = later.ok_or_else(|| self.syntax_error())?;
        }
        Ok(Some((first as u8, last as u8)))
    }
}

impl DataType {
    /// A decimal type from numbers that the user gave.
    pub fn decimal(precision: u32, scale: u32) -> Result<DataType> {
        if precision > 38 {
            let message = format!("Decimal precision {precision} exceeds the maximum of 38.");
            return Err(Error::spark(crate::Exception::Arithmetic, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", message));
        }
        if scale > precision || precision == 0 {
            return Err(Error::analysis(
                "",
                format!("There is no decimal with precision {precision} and scale {scale}."),
            ));
        }
        Ok(DataType::Decimal(precision as u8, scale as u8))
    }
}
