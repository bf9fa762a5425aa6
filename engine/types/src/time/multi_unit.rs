//! Intervals written in words, such as `1 month 2.5 seconds`.

use std::fmt;

use super::text::{Cursor, fraction_nanos, trim, write_fraction};
use super::{DAY_TIME_UNITS, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::{DataType, Error, Exception, Result, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CalendarInterval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

/// Each unit's name, its months, days and microseconds, and its field: 0 and 1 for year-month, 2 to 5 for day-time.
const UNITS: [(&str, [i64; 3], u8); 9] = [
    ("year", [12, 0, 0], 0),
    ("month", [1, 0, 0], 1),
    ("week", [0, 7, 0], 2),
    ("day", [0, 1, 0], 2),
    ("hour", [0, 0, MICROS_PER_HOUR], 3),
    ("minute", [0, 0, MICROS_PER_MINUTE], 4),
    ("second", [0, 0, MICROS_PER_SECOND], 5),
    ("millisecond", [0, 0, 1000], 5),
    ("microsecond", [0, 0, 1], 5),
];

impl CalendarInterval {
    /// Reads `[interval] 1 year -2 days 3.5 seconds`.
    pub fn parse(text: &str) -> Result<CalendarInterval> {
        Ok(parse_units(text)?.0)
    }
}

/// Reads the same text as a literal, whose ANSI type spans the units that it names.
pub fn parse_interval_literal(text: &str) -> Result<(Value, DataType)> {
    let (interval, first, last) = parse_units(text)?;
    if last < 2 {
        return Ok((interval.months.into(), DataType::YearMonthInterval(first, last)));
    }
    if first < 2 {
        let message = format!("Cannot mix year-month and day-time fields: {text}.");
        return Err(Error::parse("_LEGACY_ERROR_TEMP_0029", message));
    }
    let micros = i128::from(interval.days) * i128::from(MICROS_PER_DAY) + i128::from(interval.micros);
    let micros = i64::try_from(micros).map_err(|_| Error::spark(Exception::Arithmetic, "", "long overflow"))?;
    let last = last - 2;
    Ok((
        (micros - if last < 3 { micros % DAY_TIME_UNITS[usize::from(last)] } else { 0 }).into(),
        DataType::DayTimeInterval(first - 2, last),
    ))
}

/// Also gives the first and last field named.
fn parse_units(text: &str) -> Result<(CalendarInterval, u8, u8)> {
    let fail = |condition: &str, reason: String| {
        let message = format!("Error parsing '{text}' to interval. {reason}");
        Error::spark(Exception::IllegalArgument, &format!("INVALID_INTERVAL_FORMAT.{condition}"), message)
    };
    let overflow = || fail("ARITHMETIC_EXCEPTION", "It is too large.".into());
    let lower = trim(text).to_ascii_lowercase();
    let mut words = lower.split_whitespace().peekable();
    words.next_if_eq(&"interval");
    match words.peek() {
        None => return Err(fail("INPUT_IS_EMPTY", "Interval string cannot be empty.".into())),
        Some(word) if word.starts_with("interval") => {
            return Err(fail("INVALID_PREFIX", format!("Invalid prefix {word}.")));
        }
        Some(_) => {}
    }
    let (mut totals, mut first, mut last) = ([0i64; 3], u8::MAX, 0);
    while let Some(word) = words.next() {
        if !word.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
            return Err(fail("UNRECOGNIZED_NUMBER", format!("Unrecognized number {word}.")));
        }
        let mut cursor = Cursor(word);
        let sign = cursor.sign();
        if cursor.0.is_empty() {
            cursor.0 = words.next().ok_or_else(|| fail("MISSING_NUMBER", format!("Expect a number after {word}.")))?;
        }
        let whole = cursor.digits();
        let fraction = if cursor.eat(b'.') { cursor.digits() } else { "" };
        if !cursor.0.is_empty() || whole.len() + fraction.len() == 0 {
            return Err(fail("INVALID_VALUE", format!("Invalid value {word}.")));
        }
        if fraction.len() > 9 {
            return Err(fail("INVALID_PRECISION", format!("{word} is finer than a nanosecond.")));
        }
        let name = words.next().ok_or_else(|| fail("MISSING_UNIT", format!("Expect a unit name after {word}.")))?;
        let unit = UNITS.iter().find(|unit| unit.0 == name.strip_suffix('s').unwrap_or(name));
        let (name, sizes, field) = unit.ok_or_else(|| fail("INVALID_UNIT", format!("Invalid unit {name}.")))?;
        if !fraction.is_empty() && *name != "second" {
            return Err(fail("INVALID_FRACTION", format!("{name} cannot have fractional part.")));
        }
        let count = if whole.is_empty() { 0 } else { whole.parse::<i64>().map_err(|_| overflow())? };
        for (total, size) in totals.iter_mut().zip(sizes) {
            *total = size.checked_mul(sign * count).and_then(|x| total.checked_add(x)).ok_or_else(overflow)?;
        }
        totals[2] = totals[2].checked_add(sign * (fraction_nanos(fraction) / 1000)).ok_or_else(overflow)?;
        (first, last) = (first.min(*field), last.max(*field));
    }
    let narrow = |total: i64| i32::try_from(total).map_err(|_| overflow());
    Ok((CalendarInterval { months: narrow(totals[0])?, days: narrow(totals[1])?, micros: totals[2] }, first, last))
}

/// Such as `1 years 2 months 3 days 4.5 seconds`.
impl fmt::Display for CalendarInterval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (i64::from(self.months / 12), "years"),
            (i64::from(self.months % 12), "months"),
            (i64::from(self.days), "days"),
            (self.micros / MICROS_PER_HOUR, "hours"),
            (self.micros % MICROS_PER_HOUR / MICROS_PER_MINUTE, "minutes"),
        ];
        let mut parts: Vec<_> =
            counts.iter().filter(|x| x.0 != 0).map(|(count, unit)| format!("{count} {unit}")).collect();
        let micros = self.micros % MICROS_PER_MINUTE;
        if micros != 0 || parts.is_empty() {
            let mut seconds = format!("{}{}", if micros < 0 { "-" } else { "" }, micros.abs() / MICROS_PER_SECOND);
            write_fraction(&mut seconds, (micros.abs() % MICROS_PER_SECOND * 1000) as u64);
            parts.push(seconds + " seconds");
        }
        f.write_str(&parts.join(" "))
    }
}

impl From<CalendarInterval> for Value {
    fn from(interval: CalendarInterval) -> Value {
        Value::Interval(interval.months, interval.days, interval.micros)
    }
}
