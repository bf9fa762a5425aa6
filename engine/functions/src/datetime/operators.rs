//! `+ - * /` where an operand is a date, time or timestamp, or where an interval is scaled.

use arrow::array::ArrayRef;
use bigdecimal::RoundingMode::HalfUp;
use bigdecimal::{BigDecimal, ToPrimitive};
use kindling_types::time::*;

use super::arithmetic::{shift, shift_day_time};
use super::{DAYS, calendar_interval, in_zone, int, long, long_overflow};
use crate::errors::{ANSI_HINT, arithmetic, illegal};
use crate::prelude::*;
use crate::{coerce, decimal};

fn is_moment(data_type: &T) -> bool {
    matches!(data_type, T::Date | T::Time(_) | T::Timestamp | T::TimestampNtz)
}

fn is_interval(data_type: &T) -> bool {
    matches!(data_type, T::YearMonthInterval(..) | T::DayTimeInterval(..) | T::CalendarInterval)
}

fn symbol(name: &str) -> Option<char> {
    Some(match name {
        "+" | "try_add" => '+',
        "-" | "try_subtract" => '-',
        "*" | "try_multiply" => '*',
        "/" | "try_divide" => '/',
        _ => return None,
    })
}

/// Whether [`operate`] computes this resolved call.
pub(crate) fn is_temporal(args: &Args) -> bool {
    is_moment(args.data_type(0)) || (is_interval(args.data_type(0)) && matches!(symbol(args.name), Some('*' | '/')))
}

/// The result's type, or `None` if the operation is not one of these. Puts the date or the scaled interval first.
pub(crate) fn operator_type(call: &mut Call) -> Result<Option<T>> {
    let Some(symbol) = symbol(call.function.name) else { return Ok(None) };
    let (left, right) = (call.data_type(0), call.data_type(1));
    let swaps = match symbol {
        '+' => !is_moment(left) && (is_moment(right) || (is_interval(left) && *right == T::String)),
        '*' => !is_interval(left) && is_interval(right),
        _ => false,
    };
    if swaps {
        call.args.swap(0, 1);
        call.texts.swap(0, 1);
    }
    let (left, right) = (call.texts[0].clone(), call.texts[1].clone());
    let found = match symbol {
        '*' | '/' if is_interval(call.data_type(0)) => Some(scaled_type(call, symbol)?),
        '*' | '/' => None,
        _ => moved_type(call, symbol)?,
    };
    let Some((data_type, text)) = found else { return Ok(None) };
    if !call.name.starts_with("try_") {
        call.text = text.unwrap_or_else(|| format!("({left} {symbol} {right})"));
    }
    Ok(Some(data_type))
}

/// The type, and the text if it is not that of a plain operator.
type Typed = (T, Option<String>);

fn scaled_type(call: &mut Call, symbol: char) -> Result<Typed> {
    if *call.data_type(0) == T::CalendarInterval {
        call.expect(1, P::Double)?;
        call.nullable = Some(true);
        let name = if symbol == '*' { "multiply_interval" } else { "divide_interval" };
        return Ok((T::CalendarInterval, Some(format!("{name}({})", call.texts.join(", ")))));
    }
    call.expect(1, P::Numeric)?;
    Ok((
        if let T::YearMonthInterval(..) = call.data_type(0) {
            T::YearMonthInterval(0, 1)
        } else {
            T::DayTimeInterval(0, 3)
        },
        None,
    ))
}

fn moved_type(call: &mut Call, symbol: char) -> Result<Option<Typed>> {
    if symbol == '+' && is_moment(call.data_type(0)) && *call.data_type(1) == T::Null {
        call.cast(1, &T::DayTimeInterval(0, 3))?;
    }
    let (left, right) = (call.data_type(0).clone(), call.data_type(1).clone());
    let [first, second] = [0, 1].map(|index| call.texts[index].clone());
    let bare = Some(format!("{first} {symbol} {second}"));
    let is_timestamp = |x: &T| matches!(x, T::Timestamp | T::TimestampNtz);
    Ok(Some(match (&left, &right) {
        (T::String, T::DayTimeInterval(..) | T::CalendarInterval) => {
            if call.name.starts_with("try_") {
                call.args[0] = crate::cast(call.args[0].clone(), &T::Timestamp, crate::CastMode::Try)?;
            }
            call.cast(0, &T::Timestamp)?;
            let moved = call.forward(call.function.name)?;
            (call.replace_with(coerce(moved, &T::String, call.conf)?)?, bare)
        }
        (T::Date, T::DayTimeInterval(0, 0)) => {
            let days = format!("extractansiintervaldays({second})");
            (
                T::Date,
                Some(if symbol == '+' {
                    format!("date_add({first}, {days})")
                } else {
                    format!("date_add({first}, (- {days}))")
                }),
            )
        }
        (T::Date, T::DayTimeInterval(..)) => (call.cast(0, &T::Timestamp).map(|()| T::Timestamp)?, bare),
        (T::Time(digits), T::DayTimeInterval(_, last)) => {
            call.nullable = Some(true);
            (T::Time(if *last == 3 { 6 } else { *digits }), bare)
        }
        (T::Time(_), T::Time(_)) if symbol == '-' => {
            call.nullable = Some(true);
            (T::DayTimeInterval(1, 3), bare)
        }
        (T::Date | T::Timestamp | T::TimestampNtz, _) if is_interval(&right) => (left, bare),
        _ if symbol == '-' && (is_timestamp(&left) || is_timestamp(&right)) => {
            if !call.conf.ansi
                && let Some(text) = [&left, &right].iter().position(|x| **x == T::String)
            {
                return Err(call.unexpected_type(text, P::AnyTimestamp));
            }
            let common =
                if left == T::TimestampNtz || right == T::TimestampNtz { P::TimestampNtz } else { P::Timestamp };
            (0..2).try_for_each(|index| call.expect(index, common))?;
            (T::DayTimeInterval(0, 3), None)
        }
        (_, T::Date) | (T::Date, T::Null | T::String) if symbol == '-' => {
            (0..2).try_for_each(|index| call.expect(index, P::Date))?;
            (T::DayTimeInterval(0, 0), None)
        }
        (_, T::DayTimeInterval(..)) if !matches!(left, T::DayTimeInterval(..) | T::Null) => {
            return Err(call.unexpected_type(0, P::AnyTimestamp));
        }
        (T::Date, _) => {
            call.expect(1, DAYS)?;
            let name = if symbol == '+' { "date_add" } else { "date_sub" };
            if !call.name.starts_with("try_") {
                call.delegate(name)?;
            }
            (T::Date, Some(format!("{name}({first}, {second})")))
        }
        _ => return Ok(None),
    }))
}

pub(crate) fn operate(args: &Args) -> Result<ArrayRef> {
    let symbol = symbol(args.name);
    let sign: i64 = if symbol == Some('-') { -1 } else { 1 };
    let signed = |value: i64| value.checked_mul(sign).ok_or_else(long_overflow);
    match (args.data_type(0), args.data_type(1)) {
        (T::CalendarInterval, _) => args.map(|row| scale_calendar(row, symbol == Some('/'))),
        (T::YearMonthInterval(..), _) => {
            args.map(|row| int(scale(row, symbol == Some('/'))?).map_err(|_| long_overflow()))
        }
        (T::DayTimeInterval(..), _) => args.map(|row| scale(row, symbol == Some('/')).map(Value::Int)),
        (T::Time(_), T::Time(_)) => args.map(|row| Ok(((row.int(0) - row.int(1)) / 1000).into())),
        (T::Time(_), _) => args.map(|row| {
            let moved = signed(row.int(1))?.checked_mul(1000).and_then(|nanos| nanos.checked_add(row.int(0)));
            let outside = || arithmetic("DATETIME_OVERFLOW", "Datetime operation overflow: the time leaves the day.");
            moved.filter(|nanos| (0..NANOS_PER_DAY).contains(nanos)).map(Value::Int).ok_or_else(outside)
        }),
        (T::Date, T::Date) => args.map(|row| long((row.int(0) - row.int(1)).checked_mul(MICROS_PER_DAY))),
        (T::Date, T::YearMonthInterval(..)) => {
            args.map(|row| int(Date::from_days(row.int(0)).plus_months(sign * row.int(1)).days()))
        }
        (T::Date, T::DayTimeInterval(..)) => {
            args.map(|row| Ok((row.int(0) + sign * (row.int(1) / MICROS_PER_DAY)).into()))
        }
        (T::Date, T::CalendarInterval) => in_zone(args, 0, |row, zone| move_date(row, sign, zone)),
        (T::Date, _) => args.map(|row| Ok((row.int(0) + sign * row.int(1)).into())),
        (_, T::YearMonthInterval(..)) => {
            in_zone(args, 0, |row, zone| long(shift(row.int(0), sign * row.int(1), 0, 0, zone)))
        }
        (_, T::DayTimeInterval(..)) => {
            in_zone(args, 0, |row, zone| long(shift_day_time(row.int(0), signed(row.int(1))?, zone)))
        }
        (_, T::CalendarInterval) => in_zone(args, 0, |row, zone| {
            let CalendarInterval { months, days, micros } = calendar_interval(row, 1);
            long(shift(row.int(0), sign * i64::from(months), sign * i64::from(days), signed(micros)?, zone))
        }),
        _ => in_zone(args, 0, |row, zone| long(zone.to_local(row.int(0)).checked_sub(zone.to_local(row.int(1))))),
    }
}

fn move_date(row: &Row, sign: i64, zone: Zone) -> Result<Value> {
    let CalendarInterval { months, days, micros } = calendar_interval(row, 1);
    let (months, days) = (sign * i64::from(months), sign * i64::from(days));
    if micros == 0 {
        return int(Date::from_days(row.int(0)).plus_months(months).days() + days);
    }
    if row.conf.ansi {
        let message = format!("Cannot add an interval to a date because its microseconds part is not 0. {ANSI_HINT}");
        return Err(illegal("INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", message));
    }
    let moved = zone.start_of_day(row.int(0)).and_then(|start| shift(start, months, days, sign * micros, zone));
    long(moved.map(|instant| zone.day_of(instant).into()))
}

/// Rounds half up.
fn scale(row: &Row, divides: bool) -> Result<i64> {
    let (count, factor) = (row.int(0), row.value(1));
    if divides && matches!(factor, Value::Int(0) | Value::Decimal(0) | Value::Float(0.0)) {
        return Err(divided_by_zero());
    }
    let scaled = match factor {
        Value::Int(factor) if divides => decimal::divide(count.into(), factor.into(), HalfUp).try_into().ok(),
        Value::Int(factor) => count.checked_mul(factor),
        Value::Float(factor) => (if divides { count as f64 / factor } else { count as f64 * factor }).round().to_i64(),
        _ => {
            let (count, factor) =
                (BigDecimal::from(count), decimal::big(row.decimal(1), decimal::scale_of(row.data_type(1))));
            (if divides { count / factor } else { count * factor }).with_scale_round(0, HalfUp).to_i64()
        }
    };
    scaled.ok_or_else(long_overflow)
}

/// A fraction of a month is dropped, and a fraction of a day becomes hours.
fn scale_calendar(row: &Row, divides: bool) -> Result<Value> {
    let (interval, factor) = (calendar_interval(row, 0), row.float(1));
    if divides && factor == 0.0 {
        return if row.conf.ansi { Err(divided_by_zero()) } else { Ok(Value::Null) };
    }
    let scaled = |part: f64| if divides { part / factor } else { part * factor };
    let (months, days) = (scaled(interval.months.into()), scaled(interval.days.into()));
    if row.conf.ansi {
        int(months as i64).and(int(days as i64))?;
    }
    let micros = scaled(interval.micros as f64) + MICROS_PER_DAY as f64 * (days - f64::from(days as i32));
    Ok(Value::Interval(months as i32, days as i32, (micros + 0.5).floor() as i64))
}

fn divided_by_zero() -> Error {
    arithmetic(
        "INTERVAL_DIVIDED_BY_ZERO",
        "Division by zero. Use `try_divide` to tolerate divisor being 0 and return NULL instead.",
    )
}
