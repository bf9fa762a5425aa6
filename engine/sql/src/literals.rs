//! Literals: numbers, strings, typed text and intervals.

use kindling_connect::build::{literal, text};
use kindling_connect::syntax::Phrase;
use kindling_connect::{Expression, decimal_literal};
use kindling_types::time::{parse_day_time, parse_interval_literal, parse_year_month};
use kindling_types::{DataType, Error, Result, Value};

use crate::parser::Parser;
use crate::tokens::Kind;

const TYPED: [&str; 5] = ["DATE", "TIME", "TIMESTAMP", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ"];
const UNITS: [&str; 9] = ["year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"];

impl Parser<'_> {
    pub fn constant(&mut self) -> Result<Option<Expression>> {
        if let Some(parameter) = self.parameter()? {
            return Ok(Some(parameter));
        }
        Ok(Some(if self.sees_string(0) {
            text(&self.string()?)
        } else if *self.kind(usize::from(self.sees("-"))) == Kind::Number {
            let sign = if self.eat("-") { "-" } else { "" };
            let (value, data_type) = number(&format!("{sign}{}", self.advance().to_lowercase()))?;
            literal(value, data_type)
        } else if let Some(word) = self.eat_any(&["NULL", "TRUE", "FALSE"]) {
            if word == "NULL" {
                literal(Value::Null, DataType::Null)
            } else {
                literal(word == "TRUE", DataType::Boolean)
            }
        } else if self.sees("INTERVAL") && self.interval_amount_length(1) > 0 {
            self.advance();
            let (value, data_type) = self.interval().map_err(as_parse_error)?;
            literal(value, data_type)
        } else if self.sees_string(1) && self.eat("X") {
            let digits = self.string()?;
            let bytes = hex::decode(format!("{}{digits}", "0".repeat(digits.len() % 2)));
            let bytes =
                bytes.map_err(|_| self.error("INVALID_TYPED_LITERAL", &format!("'{digits}' is not hexadecimal.")))?;
            literal(Value::Binary(bytes.into()), DataType::Binary)
        } else if self.sees_string(1)
            && let Some(name) = self.eat_any(&TYPED)
        {
            Phrase::TypedText(DataType::parse(name)?, self.string()?).into()
        } else {
            return Ok(None);
        }))
    }

    /// The number of tokens in an amount such as `-2` or `'2'`; 0 if there is none.
    fn interval_amount_length(&self, ahead: usize) -> usize {
        let sign = usize::from(self.sees_any_at(ahead, &["-", "+"]));
        let is_amount = self.sees_string(ahead + sign)
            || *self.kind(ahead + sign) == Kind::Number && self.sees_unit(ahead + sign + 1);
        if is_amount { sign + 1 } else { 0 }
    }

    fn sees_unit(&self, ahead: usize) -> bool {
        let word = self.spelling(ahead).to_lowercase();
        UNITS.contains(&word.strip_suffix('s').unwrap_or(&word))
    }

    fn interval(&mut self) -> Result<(Value, DataType)> {
        if self.sees_string(0) && !self.sees_unit(1) {
            return parse_interval_literal(&self.string()?);
        }
        let mut written = String::new();
        while let length @ 1.. = self.interval_amount_length(0)
            && self.sees_unit(length)
        {
            let negative = self.eat_any(&["-", "+"]) == Some("-");
            let mut amount = if self.sees_string(0) { self.single_string() } else { self.advance().to_owned() };
            if negative {
                amount = amount.strip_prefix('-').map_or_else(|| format!("-{amount}"), str::to_owned);
            }
            let unit = self.advance();
            if written.is_empty() && self.eat("TO") {
                return match DataType::parse(&format!("interval {unit} to {}", self.advance()))? {
                    kind @ DataType::YearMonthInterval(first, last) => {
                        Ok((parse_year_month(&amount, first, last)?.into(), kind))
                    }
                    kind @ DataType::DayTimeInterval(first, last) => {
                        Ok((parse_day_time(&amount, first, last)?.into(), kind))
                    }
                    _ => Err(self.unexpected()),
                };
            }
            written += &format!(" {amount} {unit}");
        }
        parse_interval_literal(written.trim())
    }
}

fn as_parse_error(error: Error) -> Error {
    match error {
        Error::Spark { condition, message, .. } => Error::parse(&condition, message),
        other => other,
    }
}

fn number(written: &str) -> Result<(Value, DataType)> {
    let digits = written.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let integer = |bits: u32, data_type| {
        let value = digits.parse::<i64>().ok().filter(|value| value >> (bits - 1) == value >> 63)?;
        Some((Value::Int(value), data_type))
    };
    let parsed = match &written[digits.len()..] {
        "y" => integer(8, DataType::Byte),
        "s" => integer(16, DataType::Short),
        "l" => integer(64, DataType::Long),
        "f" => digits.parse::<f32>().ok().filter(|x| x.is_finite()).map(|x| (Value::Float(x.into()), DataType::Float)),
        suffix if suffix == "d" || suffix.is_empty() && digits.contains('e') => {
            digits.parse::<f64>().ok().filter(|x| x.is_finite()).map(|x| (Value::Float(x), DataType::Double))
        }
        suffix => match integer(32, DataType::Int).or_else(|| integer(64, DataType::Long)) {
            Some(whole) if suffix.is_empty() => Some(whole),
            _ => Some(decimal_literal(digits, 0, 0).map_err(as_parse_error)?),
        },
    };
    parsed.ok_or_else(|| {
        Error::parse("INVALID_NUMERIC_LITERAL_RANGE", format!("The number {written} is outside its type's range."))
    })
}
