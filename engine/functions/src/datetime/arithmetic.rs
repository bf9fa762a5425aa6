//! Moving dates and timestamps, and the distances between them.

use arrow::array::ArrayRef;
use kindling_types::time::*;

use super::{DAYS, bad_unit, in_zone, int, long, long_overflow};
use crate::errors::{ANSI_HINT, arithmetic, illegal};
use crate::prelude::*;

#[derive(Clone, Copy)]
enum Unit {
    Months(i64),
    Micros(i64),
}

const UNITS: [(&str, Unit); 11] = [
    ("microsecond", Unit::Micros(1)),
    ("millisecond", Unit::Micros(1000)),
    ("second", Unit::Micros(MICROS_PER_SECOND)),
    ("minute", Unit::Micros(MICROS_PER_MINUTE)),
    ("hour", Unit::Micros(MICROS_PER_HOUR)),
    ("day", Unit::Micros(MICROS_PER_DAY)),
    ("week", Unit::Micros(7 * MICROS_PER_DAY)),
    ("month", Unit::Months(1)),
    ("quarter", Unit::Months(3)),
    ("year", Unit::Months(12)),
    ("dayofyear", Unit::Micros(MICROS_PER_DAY)),
];

pub(super) fn functions() -> Vec<Function> {
    let by_days = |name| scalar(name, &[P::Date, P::Any]).rule(day_count);
    let rezoning = |name| scalar(name, &[P::Timestamp, P::String]);
    vec![
        by_days("date_add")
            .synonym(&["dateadd"])
            .row(|row| Ok((row.int(0) as i32).wrapping_add(row.int(1) as i32).into())),
        by_days("date_sub").row(|row| Ok((row.int(0) as i32).wrapping_sub(row.int(1) as i32).into())),
        scalar("datediff", &[P::Date, P::Date])
            .alias(&["date_diff"])
            .returns(T::Int)
            .row(|row| Ok((row.int(0) as i32).wrapping_sub(row.int(1) as i32).into())),
        scalar("add_months", &[P::Date, P::Int])
            .row(|row| int(Date::from_days(row.int(0)).plus_months(row.int(1)).days())),
        scalar("last_day", &[P::Date]).row(|row| {
            let date = Date::from_days(row.int(0));
            int(Date { day: days_in_month(date.year, date.month), ..date }.days())
        }),
        scalar("next_day", &[P::Date, P::String]).nullable().null_unless_ansi().row(next_day),
        scalar("months_between", &[P::Timestamp, P::Timestamp, P::Boolean])
            .defaults(&["true"])
            .returns(T::Double)
            .kernel(|args| in_zone(args, 0, months_between)),
        scalar("timestampadd", &[P::String, P::Long, P::AnyTimestamp])
            .hidden()
            .rule(|call| Ok(call.data_type(2).clone()))
            .kernel(|args| in_zone(args, 2, timestamp_add)),
        scalar("timestampdiff", &[P::String, P::Timestamp, P::Timestamp])
            .hidden()
            .returns(T::Long)
            .kernel(|args| in_zone(args, 1, timestamp_diff)),
        scalar("time_diff", &[P::String, P::Time, P::Time])
            .returns(T::Long)
            .nullable()
            .row(|row| Ok(((row.int(2) - row.int(1)) / time_unit(row)?).into())),
        scalar("time_trunc", &[P::String, P::Time])
            .nullable()
            .rule(|call| Ok(call.data_type(1).clone()))
            .row(|row| Ok((row.int(1) - row.int(1) % time_unit(row)?).into())),
        rezoning("from_utc_timestamp").kernel(|args| by_zone(args, |at, zone| Some(zone.to_local(at)))),
        rezoning("to_utc_timestamp").kernel(|args| by_zone(args, |local, zone| zone.to_utc(local))),
        scalar("convert_timezone", &[P::String, P::Any, P::TimestampNtz]).optional(1).rule(two_zones).row(|row| {
            let (from, to) = (Zone::parse(row.str(0))?, Zone::parse(row.str(1))?);
            long(from.to_utc(row.int(2)).map(|instant| to.to_local(instant)))
        }),
    ]
}

/// Moves the wall clock by months and then days, and the instant by microseconds. `None` on overflow.
pub(super) fn shift(instant: i64, months: i64, days: i64, micros: i64, zone: Zone) -> Option<i64> {
    let on_clock = |instant: i64, change: &dyn Fn(i64) -> Option<i64>| {
        zone.to_utc_preferring(change(zone.to_local(instant))?, Some(zone.offset_at(instant)))
    };
    let mut moved = instant;
    if months != 0 {
        let months = i32::try_from(months).ok()?.into();
        moved = on_clock(moved, &|local| {
            local_micros(Date::from_days(day_of(local)).plus_months(months).days(), clock_of(local))
        })?;
    }
    if days != 0 {
        moved = on_clock(moved, &|local| local.checked_add(days.checked_mul(MICROS_PER_DAY)?))?;
    }
    moved.checked_add(micros)
}

/// Each whole 24 hours moves the wall clock by a day.
pub(super) fn shift_day_time(instant: i64, micros: i64, zone: Zone) -> Option<i64> {
    shift(instant, 0, micros / MICROS_PER_DAY, micros % MICROS_PER_DAY, zone)
}

/// A count of days may be a string only if it is a constant.
fn day_count(call: &mut Call) -> Result<T> {
    if *call.data_type(1) == T::String && (call.conf.ansi || call.args[1].is_foldable()) {
        call.cast(1, &T::Int)?;
    }
    call.expect(1, DAYS).map(|()| T::Date)
}

fn next_day(row: &Row) -> Result<Value> {
    let text = row.str(1);
    let spells =
        |name: &&str| [&name[..2], &name[..3], name].iter().any(|spelling| spelling.eq_ignore_ascii_case(text));
    let wanted = WEEKDAY_NAMES.iter().position(spells);
    let wanted = wanted
        .ok_or_else(|| illegal("ILLEGAL_DAY_OF_WEEK", format!("Illegal input for day of week: {text}. {ANSI_HINT}")))?;
    Ok((row.int(0) + 1 + (wanted as i64 - i64::from(weekday(row.int(0) + 1))).rem_euclid(7)).into())
}

/// Whole if both are the same or the last day of a month; otherwise the rest is counted in months of 31 days.
fn months_between(row: &Row, zone: Zone) -> Result<Value> {
    let [(end, end_seconds), (start, start_seconds)] = [0, 1].map(|index| {
        let (instant, days) = (row.int(index), zone.day_of(row.int(index)));
        (Date::from_days(days), (instant - zone.start_of_day(days).unwrap_or(instant)) / MICROS_PER_SECOND)
    });
    let months = ((end.year - start.year) * 12 + i64::from(end.month) - i64::from(start.month)) as f64;
    let is_last = |date: Date| date.day == days_in_month(date.year, date.month);
    if end.day == start.day || (is_last(end) && is_last(start)) {
        return Ok(months.into());
    }
    let seconds = (i64::from(end.day) - i64::from(start.day)) * 86_400 + end_seconds - start_seconds;
    let exact = months + seconds as f64 / (31.0 * 86_400.0);
    Ok(if row.bool(2) { (exact * 1e8 + 0.5).floor() / 1e8 } else { exact }.into())
}

fn find_unit(units: &[(&str, Unit)], row: &Row, subclass: &str) -> Result<Unit> {
    let found = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(row.str(0)));
    found.map(|unit| unit.1).ok_or_else(|| bad_unit(row.name, subclass, row.str(0)))
}

/// In nanoseconds.
fn time_unit(row: &Row) -> Result<i64> {
    let (Unit::Micros(micros) | Unit::Months(micros)) = find_unit(&UNITS[..5], row, "TIME_UNIT")?;
    Ok(micros * 1000)
}

fn timestamp_add(row: &Row, zone: Zone) -> Result<Value> {
    let (count, instant) = (row.int(1), row.int(2));
    let moved = match find_unit(&UNITS, row, "DATETIME_UNIT")? {
        Unit::Months(size) => count.checked_mul(size).and_then(|months| shift(instant, months, 0, 0, zone)),
        Unit::Micros(size) => count.checked_mul(size).and_then(|micros| shift_day_time(instant, micros, zone)),
    };
    moved.map(Value::Int).ok_or_else(|| {
        let message = format!(
            "Datetime operation overflow: add {count} {} to '{}'.",
            row.str(0),
            format_timestamp(instant, zone)
        );
        arithmetic("DATETIME_OVERFLOW", message)
    })
}

fn timestamp_diff(row: &Row, zone: Zone) -> Result<Value> {
    let (start, end) = (zone.to_local(row.int(1)), zone.to_local(row.int(2)));
    match find_unit(&UNITS[..10], row, "DATETIME_UNIT")? {
        Unit::Micros(size) => long(((i128::from(end) - i128::from(start)) / i128::from(size)).try_into().ok()),
        Unit::Months(size) => {
            // A day that is not complete does not count.
            let (direction, by_clock) =
                (day_of(end).cmp(&day_of(start)), clock_of(end).nanos().cmp(&clock_of(start).nanos()));
            let last = day_of(end) - if by_clock == direction.reverse() { direction as i32 } else { 0 };
            let packed = |days: i32| {
                let date = Date::from_days(days);
                (date.year * 12 + i64::from(date.month)) * 32 + i64::from(date.day)
            };
            Ok(((packed(last) - packed(day_of(start))) / 32 / size).into())
        }
    }
}

fn by_zone(args: &Args, convert: fn(i64, Zone) -> Option<i64>) -> Result<ArrayRef> {
    let mut last = ("UTC".to_owned(), Zone::UTC);
    args.map(|row| {
        if last.0 != row.str(1) {
            last = (row.str(1).to_owned(), Zone::parse(row.str(1))?);
        }
        convert(row.int(0), last.1).map(Value::Int).ok_or_else(long_overflow)
    })
}

fn two_zones(call: &mut Call) -> Result<T> {
    if call.args.len() == 2 {
        call.args.insert(0, call.invoke("current_timezone", [])?);
        call.texts.insert(0, "current_timezone()".into());
        call.show_arguments(3);
    }
    call.expect(1, P::String)?;
    call.expect(2, P::TimestampNtz).map(|()| T::TimestampNtz)
}
