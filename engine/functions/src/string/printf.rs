//! `java.util.Formatter`, for `format_string`.

use std::sync::LazyLock;

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use regex::Regex;

use super::numbers::grouped;
use super::{offset_of, put};
use crate::cast::{bits, value_text};
use crate::errors::{check_size, illegal};
use crate::prelude::*;

struct Specifier<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    conversion: char,
}

pub(super) fn format(row: &Row, out: &mut String) -> Result<bool> {
    static SPECIFIER: LazyLock<Result<Regex, regex::Error>> =
        LazyLock::new(|| Regex::new(r"^(?:([0-9]{1,9})\$)?([-#+ 0,(<]*)([0-9]{1,9})?(?:\.([0-9]{1,9}))?([a-zA-Z%])"));
    if row.is_null(0) {
        return Ok(false);
    }
    let (mut rest, mut sequential, mut arg) = (row.str(0), 0, 0);
    while let Some((text, after)) = rest.split_once('%') {
        let invalid = |problem: &str| illegal("", format!("The format '{}' is invalid: {problem}.", row.str(0)));
        let parts = SPECIFIER
            .as_ref()
            .map_err(Error::internal)?
            .captures(after)
            .ok_or_else(|| invalid("a `%` has no conversion"))?;
        let number = |group| parts.get(group).and_then(|digits| digits.as_str().parse().ok());
        let conversion = char::from(parts[5].as_bytes()[0]);
        let specifier = Specifier { flags: &parts[2], width: number(3).unwrap_or(0), precision: number(4), conversion };
        check_size(specifier.width.max(specifier.precision.unwrap_or(0)))?;
        let converted = match conversion {
            '%' => "%".into(),
            'n' => "\n".into(),
            't' | 'T' | 'a' | 'A' | 'h' | 'H' => {
                return Err(Error::unsupported(format!("`%{conversion}` in `format_string`")));
            }
            _ => {
                if !specifier.flags.contains('<') {
                    sequential += usize::from(number(1).is_none());
                    arg = number(1).unwrap_or(sequential);
                }
                if !(1..row.count()).contains(&arg) {
                    return Err(invalid("it needs more arguments"));
                }
                let mismatch = || invalid(&format!("`%{}` cannot show \"{}\"", &parts[0], row.data_type(arg).sql()));
                specifier.convert(&row.value(arg), row.data_type(arg), row.conf)?.ok_or_else(mismatch)?
            }
        };
        let converted = if conversion.is_uppercase() { converted.to_uppercase() } else { converted };
        let padding = " ".repeat(specifier.width.saturating_sub(converted.encode_utf16().count()));
        out.extend(if specifier.flags.contains('-') {
            [text, &converted, &padding]
        } else {
            [text, &padding, &converted]
        });
        rest = &after[parts[0].len()..];
    }
    put(out, rest)
}

impl Specifier<'_> {
    /// `None` if the conversion does not suit the type.
    fn convert(&self, value: &Value, data_type: &T, conf: &SqlConf) -> Result<Option<String>> {
        let cut = |text: &str| text[..offset_of(text, self.precision.unwrap_or(usize::MAX))].to_owned();
        let unsigned = |value: i64| value as u64 & u64::MAX >> (64 - bits(data_type));
        let radix = |prefix, digits| self.pad(if self.flags.contains('#') { prefix } else { "" }, digits, "");
        Ok(Some(match (self.conversion.to_ascii_lowercase(), value) {
            ('b', _) => cut(if value.as_bool().unwrap_or(!value.is_null()) { "true" } else { "false" }),
            (_, Value::Null) => cut("null"),
            // Java is handed a date or a timestamp as its stored number.
            ('s', Value::Int(value)) => cut(&value.to_string()),
            ('s', _) => cut(&value_text(value, data_type, conf)?),
            (_, Value::Int(_)) if self.precision.is_some() => return Ok(None),
            ('c', Value::Int(code)) if bits(data_type) < 64 => {
                return Ok(char::from_u32(*code as u32).map(String::from));
            }
            ('d', Value::Int(value)) => self.signed(*value < 0, &value.unsigned_abs().to_string()),
            ('x', Value::Int(value)) => radix("0x", format!("{:x}", unsigned(*value))),
            ('o', Value::Int(value)) => radix("0", format!("{:o}", unsigned(*value))),
            ('e' | 'f' | 'g', Value::Float(value)) => match format!("{:e}", value.abs()).parse() {
                Ok(spelled) => self.signed(value.is_sign_negative(), &self.real(spelled)),
                Err(_) if value.is_nan() => "NaN".into(),
                Err(_) => {
                    Specifier { flags: &self.flags.replace([',', '0'], ""), ..*self }.signed(*value < 0.0, "Infinity")
                }
            },
            _ => return Ok(None),
        }))
    }

    fn real(&self, magnitude: BigDecimal) -> String {
        let fixed =
            |value: &BigDecimal, places: i64| value.with_scale_round(places, RoundingMode::HalfUp).to_plain_string();
        let exponent_of =
            |x: &BigDecimal| if x.is_zero() { 0 } else { x.digits() as i64 - 1 - x.fractional_digit_count() };
        let (precision, conversion) = (self.precision.unwrap_or(6) as i64, self.conversion.to_ascii_lowercase());
        if conversion == 'f' {
            return fixed(&magnitude, precision);
        }
        let places = if conversion == 'g' { precision.max(1) - 1 } else { precision };
        let rounded = magnitude.with_scale_round(places - exponent_of(&magnitude), RoundingMode::HalfUp);
        let exponent = exponent_of(&rounded);
        if conversion == 'g' && (-4..=places).contains(&exponent) {
            return fixed(&rounded, places - exponent);
        }
        format!("{}e{exponent:+03}", fixed(&(rounded * BigDecimal::new(1.into(), exponent)), places))
    }

    fn signed(&self, negative: bool, digits: &str) -> String {
        let (whole, rest) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
        let digits = grouped(whole, if self.flags.contains(',') { 3 } else { 0 }) + rest;
        match negative {
            true if self.flags.contains('(') => self.pad("(", digits, ")"),
            true => self.pad("-", digits, ""),
            false => self.pad(["+", " "].into_iter().find(|flag| self.flags.contains(flag)).unwrap_or(""), digits, ""),
        }
    }

    fn pad(&self, prefix: &str, digits: String, suffix: &str) -> String {
        let width = if self.flags.contains('0') { self.width } else { 0 };
        [prefix, &"0".repeat(width.saturating_sub(prefix.len() + digits.len() + suffix.len())), &digits, suffix]
            .concat()
    }
}
