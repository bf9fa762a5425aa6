//! Numbers laid out as text: `format_number`, `format_string`, `to_char` and `to_number`.

use bigdecimal::{BigDecimal, RoundingMode};
use itertools::Itertools;

use super::number_pattern::NumberPattern;
use super::put;
use crate::decimal::{self, scale_of};
use crate::errors::{check_size, illegal};
use crate::prelude::*;

pub(crate) fn functions() -> Vec<Function> {
    let to_number = scalar("to_number", &[P::String, P::String]).rule(pattern_type).kernel(|args| {
        let pattern = args.prepared(|| NumberPattern::new(args.row(0).str(1)))?;
        args.map(|row| {
            let message = || format!("The input \"STRING\" {} does not match the format {}.", row.str(0), row.str(1));
            pattern
                .parse(row.str(0))
                .map(Value::Decimal)
                .ok_or_else(|| illegal("INVALID_FORMAT.MISMATCH_INPUT", message()))
        })
    });
    vec![
        scalar("format_number", &[P::Exactly(&P::Numeric), P::Exactly(&P::OneOf(&[P::Int, P::String]))])
            .nullable()
            .text(format_number),
        scalar("format_string", &[P::String, P::Any])
            .alias(&["printf"])
            .variadic(1)
            .sees_nulls()
            .text(super::printf::format)
            .rule(|call| {
                if call.args[0].as_literal().and_then(Value::as_str).is_some_and(|format| format.contains("%0$")) {
                    return Err(Error::analysis(
                        "INVALID_PARAMETER_VALUE.ZERO_INDEX",
                        "Arguments are numbered from %1$, not %0$.",
                    ));
                }
                call.nullable = Some(call.args[0].nullable);
                Ok(T::String)
            }),
        to_number.renamed("try_to_number").null_on_error(),
        to_number,
        scalar("to_char", &[P::Any, P::String]).alias(&["to_varchar"]).rule(to_char_type).kernel(|args| {
            let pattern = args.prepared(|| NumberPattern::new(args.row(0).str(1)))?;
            args.map_text(|row, out| put(out, &pattern.format(row.decimal(0), scale_of(row.data_type(0)))))
        }),
    ]
}

fn pattern_type(call: &mut Call) -> Result<T> {
    call.constant(1)?.as_str().map_or(Ok(T::Decimal(10, 0)), |pattern| NumberPattern::new(pattern)?.data_type())
}

fn to_char_type(call: &mut Call) -> Result<T> {
    let function = match call.data_type(0) {
        T::Date | T::Timestamp | T::TimestampNtz | T::Time(_) => "date_format",
        T::Binary => {
            match call.args[1].constant(call.conf)?.as_ref().and_then(Value::as_str).map(str::to_lowercase).as_deref() {
                Some("base64") => "base64",
                Some("hex") => "hex",
                Some("utf-8") => "decode",
                _ => {
                    return Err(Error::analysis(
                        "INVALID_PARAMETER_VALUE.BINARY_FORMAT",
                        "The format must be 'base64', 'hex' or 'utf-8'.",
                    ));
                }
            }
        }
        _ => {
            call.text = format!("to_char({})", call.texts.join(", "));
            return call.expect(0, P::Decimal).and_then(|()| pattern_type(call)).map(|_| T::String);
        }
    };
    call.args.truncate(if matches!(function, "base64" | "hex") { 1 } else { 2 });
    let shown = if call.name == "to_varchar" && function != "date_format" { call.name } else { function };
    call.text = format!("{shown}({})", call.texts[..call.args.len()].join(", "));
    call.delegate(function)
}

/// The part of `java.text.DecimalFormat`'s patterns that has no exponent.
struct Layout<'a> {
    prefix: &'a str,
    suffix: &'a str,
    least_whole: usize,
    group: usize,
    least_fraction: usize,
    most_fraction: usize,
}

impl<'a> Layout<'a> {
    fn parse(pattern: &'a str) -> Result<Self> {
        let is_digit = |character| matches!(character, '#' | '0' | ',' | '.');
        let (prefix, rest) = pattern.split_at(pattern.find(is_digit).unwrap_or(pattern.len()));
        let (digits, suffix) = rest.split_at(rest.find(|character| !is_digit(character)).unwrap_or(rest.len()));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        if pattern.contains([';', '\'', '‰', '¤'])
            || suffix.starts_with('E')
            || suffix.contains(is_digit)
            || fraction.contains([',', '.'])
        {
            return Err(Error::unsupported(format!("the pattern '{pattern}' in `format_number`")));
        }
        let zeros = |part: &str| part.matches('0').count();
        // A pattern such as `#.##`, with a point and no zero, shows a whole digit all the same.
        let least_whole = zeros(whole).max((zeros(digits) == 0 && digits.contains("#.")).into());
        let group = whole.rsplit_once(',').map_or(0, |(_, last)| last.len());
        Ok(Layout {
            prefix,
            suffix,
            least_whole,
            group,
            least_fraction: zeros(fraction),
            most_fraction: fraction.len(),
        })
    }
}

fn format_number(row: &Row, out: &mut String) -> Result<bool> {
    let layout = match (row.data_type(1), row.str(1), usize::try_from(row.int(1))) {
        (_, "", Ok(places)) => Layout { least_fraction: places, most_fraction: places, ..Layout::parse("#,##0")? },
        (T::String, pattern, _) => Layout::parse(pattern)?,
        _ => return Ok(false),
    };
    check_size(layout.most_fraction)?;
    let factor = if layout.prefix.contains('%') || layout.suffix.contains('%') { 100 } else { 1 };
    let (negative, digits) = match row.value(0) {
        Value::Float(value) if value.is_nan() => return put(out, "NaN"),
        Value::Float(value) => {
            (value.is_sign_negative(), float_digits(value.abs() * f64::from(factor), layout.most_fraction))
        }
        _ => {
            let unscaled = row.decimal(0) + i128::from(row.int(0));
            let value = decimal::big(unscaled.abs(), scale_of(row.data_type(0))) * BigDecimal::from(factor);
            (
                unscaled < 0,
                value.with_scale_round(layout.most_fraction.min(38) as i64, RoundingMode::HalfEven).to_plain_string(),
            )
        }
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let fraction = fraction.chars().pad_using(layout.least_fraction, |_| '0').collect::<String>();
    let zeros = layout.least_whole.max(fraction.is_empty().into()).saturating_sub(whole.len());
    out.extend([if negative { "-" } else { "" }, layout.prefix]);
    match whole {
        "inf" => out.push('∞'),
        _ => out.extend([
            &grouped(&("0".repeat(zeros) + whole), layout.group)[..],
            if fraction.is_empty() { "" } else { "." },
            &fraction,
        ]),
    }
    put(out, layout.suffix)
}

/// The shortest spelling, or the exact value rounded half to even if that has too many places.
fn float_digits(value: f64, places: usize) -> String {
    let shortest = value.to_string();
    let is_short = shortest.split_once('.').is_none_or(|(_, fraction)| fraction.len() <= places);
    if is_short { shortest } else { format!("{value:.places$}") }
}

/// Puts commas between groups of `size` digits, or none if that is 0.
pub(super) fn grouped(digits: &str, size: usize) -> String {
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        text.extend((index > 0 && (digits.len() - index).checked_rem(size) == Some(0)).then_some(','));
        text.push(digit);
    }
    text
}
