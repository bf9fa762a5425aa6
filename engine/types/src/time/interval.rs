//! The text of ANSI intervals. `first` and `last` are field numbers, as in [`DataType`].

use super::text::{Cursor, fraction_nanos, trim, write_fraction, write_padded};
use super::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::{DataType, Error, Exception, Result};

/// Microseconds in each day-time field.
pub const DAY_TIME_UNITS: [i64; 4] = [MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND];

/// One of the two families of interval.
struct Family {
    name: &'static str,
    names: &'static [&'static str],
    units: &'static [i64],
    /// What stands before each field but the first.
    separators: &'static [u8],
    limit: i128,
    data_type: fn(u8, u8) -> DataType,
}

const YEAR_MONTH: Family = Family {
    name: "year-month",
    names: &DataType::YEAR_MONTH_FIELDS,
    units: &[12, 1],
    separators: b" -",
    limit: 1 << 31,
    data_type: DataType::YearMonthInterval,
};

const DAY_TIME: Family = Family {
    name: "day-time",
    names: &DataType::DAY_TIME_FIELDS,
    units: &DAY_TIME_UNITS,
    separators: b"  ::",
    limit: 1 << 63,
    data_type: DataType::DayTimeInterval,
};

/// Reads `-1-2`, or `INTERVAL '-1-2' YEAR TO MONTH`, as months.
pub fn parse_year_month(text: &str, first: u8, last: u8) -> Result<i32> {
    Ok(YEAR_MONTH.parse(text, first, last)? as i32)
}

/// Reads `1 02:03:04.5`, or `INTERVAL '1 02:03:04.5' DAY TO SECOND`, as microseconds.
pub fn parse_day_time(text: &str, first: u8, last: u8) -> Result<i64> {
    DAY_TIME.parse(text, first, last)
}

/// Gives `INTERVAL '1-2' YEAR TO MONTH`.
pub fn format_year_month(months: i32, first: u8, last: u8) -> String {
    YEAR_MONTH.format(months.into(), first, last)
}

/// Gives `INTERVAL '1 02:03:04.5' DAY TO SECOND`.
pub fn format_day_time(micros: i64, first: u8, last: u8) -> String {
    DAY_TIME.format(micros, first, last)
}

impl Family {
    fn qualifier(&self, first: u8, last: u8) -> String {
        (self.data_type)(first, last).sql().split_off("INTERVAL ".len())
    }

    fn parse(&self, text: &str, first: u8, last: u8) -> Result<i64> {
        let failure = |condition: &str, reason: String| {
            Error::spark(Exception::IllegalArgument, &format!("INVALID_INTERVAL_FORMAT.{condition}"), reason)
        };
        let mismatch = || {
            let reason = format!(
                "Error parsing '{text}' to interval. It does not match the {} format of {}.",
                self.name,
                (self.data_type)(first, last)
            );
            let notice = if self.units.len() == 4 { "_WITH_NOTICE" } else { "" };
            failure(&format!("UNMATCHED_FORMAT_STRING{notice}"), reason)
        };
        let (outer_sign, body) = self.unwrap(trim(text), first, last).ok_or_else(mismatch)?;
        let mut cursor = Cursor(body);
        let sign = i128::from(outer_sign * cursor.sign());
        let (mut total, mut out_of_range) = (0, None);
        for field in usize::from(first)..=usize::from(last) {
            let leading = field == usize::from(first);
            if !leading && !cursor.eat(self.separators[field]) {
                return Err(mismatch());
            }
            let value = cursor.number(1, if leading || self.units.len() == 2 { 18 } else { 2 }).ok_or_else(mismatch)?;
            if !leading && value >= self.units[field - 1] / self.units[field] {
                out_of_range = Some(self.names[field]);
            }
            total += i128::from(value) * i128::from(self.units[field]);
        }
        if last == 3 && cursor.eat(b'.') {
            let digits = Some(cursor.digits()).filter(|digits| (1..=9).contains(&digits.len())).ok_or_else(mismatch)?;
            total += i128::from(fraction_nanos(digits) / 1000);
        }
        if !cursor.0.is_empty() {
            return Err(mismatch());
        }
        if out_of_range.is_some() || !(-self.limit..self.limit).contains(&(sign * total)) {
            let field = out_of_range.unwrap_or(self.names[usize::from(first)]);
            let reason = format!("Error parsing '{text}' to a {} interval: the {field} is out of range.", self.name);
            let is_plain = out_of_range.is_some() && self.units.len() == 4;
            return Err(if is_plain {
                Error::spark(Exception::IllegalArgument, "", reason)
            } else {
                failure("INTERVAL_PARSING", reason)
            });
        }
        Ok((sign * total) as i64)
    }

    /// Takes off `INTERVAL`, a sign, the quotes and the qualifier, if they are there.
    fn unwrap<'a>(&self, text: &'a str, first: u8, last: u8) -> Option<(i64, &'a str)> {
        let Some((head, rest)) = text.split_once('\'') else { return Some((1, text)) };
        let (body, qualifier) = rest.split_once('\'')?;
        let (keyword, sign) = head.split_once(char::is_whitespace)?;
        let mut cursor = Cursor(sign.trim_start());
        let sign = cursor.sign();
        let expected = self.qualifier(first, last);
        let matches = keyword.eq_ignore_ascii_case("interval")
            && cursor.0.is_empty()
            && qualifier.to_ascii_uppercase().split_whitespace().eq(expected.split(' '));
        matches.then_some((sign, body))
    }

    fn format(&self, value: i64, first: u8, last: u8) -> String {
        let mut out = String::from(if value < 0 { "INTERVAL '-" } else { "INTERVAL '" });
        let mut rest = value.unsigned_abs();
        for field in usize::from(first)..=usize::from(last) {
            if field > usize::from(first) {
                out.push(self.separators[field].into());
            }
            let unit = self.units[field] as u64;
            write_padded(&mut out, rest / unit, if self.units.len() == 4 && field > 0 { 2 } else { 1 });
            rest %= unit;
        }
        if last == 3 {
            write_fraction(&mut out, rest * 1000);
        }
        format!("{out}' {}", self.qualifier(first, last))
    }
}
