//! Dates, times and intervals from numbers and back, and the present moment.

use arrow::array::ArrayRef;
use bigdecimal::RoundingMode::Down;
use kindling_types::number::power_of_ten;
use kindling_types::time::*;

use super::{int, long, long_overflow, require_time_type, zone_for};
use crate::decimal::{self, scale_of};
use crate::errors::{ANSI_HINT, arithmetic};
use crate::prelude::*;

const INSTANT: P = P::Exactly(&P::AnyTimestamp);
const COUNT: P = P::Exactly(&P::Integral);

pub(super) fn functions() -> Vec<Function> {
    let now = |name, data_type| scalar(name, &[]).returns(data_type);
    let make_timestamp =
        |name| scalar(name, &[P::Any; 7]).optional(6).rule(timestamp_parts).null_unless_ansi().kernel(make_timestamp);
    let make_interval = scalar("make_interval", &[P::Int, P::Int, P::Int, P::Int, P::Int, P::Int, P::Decimal])
        .optional(7)
        .named(&["years", "months", "weeks", "days", "hours", "mins", "secs"])
        .rule(|call| interval_parts(call, 7).map(|()| T::CalendarInterval))
        .null_unless_ansi()
        .row(make_interval);
    let since_epoch =
        |name| scalar(name, &[INSTANT]).returns(T::Long).row(|row| Ok(row.int(0).div_euclid(unit_of(row.name)).into()));
    let from_epoch = |name, param| scalar(name, param).returns(T::Timestamp).row(from_epoch);
    let time_from = |name, param| {
        scalar(name, param).nullable().rule(|call| require_time_type(call.conf).map(|()| T::Time(6))).row(time_from)
    };
    let time_to = |name| {
        scalar(name, &[P::Time])
            .nullable()
            .returns(T::Long)
            .row(|row| Ok((row.int(0) / 1000 / unit_of(row.name)).into()))
    };
    vec![
        now("current_timestamp", T::Timestamp).alias(&["now"]).row(|row| Ok(row.conf.now.into())),
        now("localtimestamp", T::TimestampNtz).row(|row| Ok(local_now(row)?.into())),
        now("current_date", T::Date).synonym(&["curdate"]).row(|row| Ok(day_of(local_now(row)?).into())),
        now("current_timezone", T::String).row(|row| Ok(row.conf.time_zone.as_str().into())),
        scalar("current_time", &[P::Int]).alias(&["localtime"]).defaults(&["6"]).rule(time_digits).row(|row| {
            let nanos = clock_of(local_now(row)?).nanos();
            Ok((nanos - nanos % 10i64.pow(9 - row.int(0) as u32)).into())
        }),
        scalar("make_date", &[P::Int, P::Int, P::Int])
            .returns(T::Date)
            .null_unless_ansi()
            .row(|row| int(date_of(row)?.days())),
        scalar("make_time", &[P::Int, P::Int, P::Decimal])
            .nullable()
            .rule(time_parts)
            .row(|row| Ok(clock_at(row, 0, row.decimal(2))?.nanos().into())),
        make_timestamp("make_timestamp"),
        make_timestamp("make_timestamp_ltz"),
        make_timestamp("make_timestamp_ntz"),
        make_timestamp("try_make_timestamp").null_on_error(),
        make_timestamp("try_make_timestamp_ltz").null_on_error(),
        make_timestamp("try_make_timestamp_ntz").null_on_error(),
        make_interval.renamed("try_make_interval").optional(6).null_on_error(),
        make_interval,
        scalar("make_dt_interval", &[P::Int, P::Int, P::Int, P::Decimal])
            .optional(4)
            .rule(|call| interval_parts(call, 4).map(|()| T::DayTimeInterval(0, 3)))
            .row(|row| Ok(total_micros(row, 0, &DAY_TIME_UNITS[..3]).ok_or_else(interval_overflow)?.into())),
        scalar("make_ym_interval", &[P::Int, P::Int])
            .defaults(&["0", "0"])
            .returns(T::YearMonthInterval(0, 1))
            .row(|row| int(row.int(0) * 12 + row.int(1)).map_err(|_| interval_overflow())),
        scalar("unix_date", &[P::Exactly(&P::Date)]).returns(T::Int).row(|row| Ok(row.int(0).into())),
        scalar("date_from_unix_date", &[P::Int]).returns(T::Date).row(|row| Ok(row.int(0).into())),
        since_epoch("unix_seconds"),
        since_epoch("unix_millis"),
        since_epoch("unix_micros"),
        from_epoch("timestamp_seconds", &[P::Exactly(&P::Numeric)]).rule(|call| {
            call.nullable = call.data_type(0).is_floating().then_some(true);
            Ok(T::Timestamp)
        }),
        from_epoch("timestamp_millis", &[COUNT]),
        from_epoch("timestamp_micros", &[COUNT]),
        time_from("time_from_seconds", &[P::Numeric]),
        time_from("time_from_millis", &[P::Integral]),
        time_from("time_from_micros", &[P::Integral]),
        time_to("time_to_seconds").returns(T::Decimal(14, 6)).row(|row| Ok(Value::Decimal((row.int(0) / 1000).into()))),
        time_to("time_to_millis"),
        time_to("time_to_micros"),
        // These need timestamps of nanoseconds.
        scalar("timestamp_nanos", &[P::Any]),
        scalar("unix_nanos", &[P::Any]),
    ]
}

/// Microseconds in the unit that a function's name ends with.
fn unit_of(name: &str) -> i64 {
    match name.as_bytes() {
        [.., b'd', b's'] => MICROS_PER_SECOND,
        [.., b'i', b's'] => 1000,
        _ => 1,
    }
}

fn local_now(row: &Row) -> Result<i64> {
    Ok(Zone::of(row.conf)?.to_local(row.conf.now))
}

fn time_digits(call: &mut Call) -> Result<T> {
    Ok(T::Time(call.constant_in(0, 0..=6)? as u8))
}

fn time_parts(call: &mut Call) -> Result<T> {
    require_time_type(call.conf)?;
    call.cast(2, &T::Decimal(16, 6)).map(|()| T::Time(6))
}

/// Takes six numbers or a date and a time, and then a zone.
fn timestamp_parts(call: &mut Call) -> Result<T> {
    let data_type = if call.name.ends_with("_ntz") { T::TimestampNtz } else { T::Timestamp };
    let params: &[P] = match (call.args.len(), call.name.ends_with("_ntz")) {
        (1..=3, false) | (2, true) => &[P::Date, P::Time, P::String],
        (6, _) | (7, false) => &[P::Int, P::Int, P::Int, P::Int, P::Int, P::Decimal, P::String],
        _ => return Err(call.wrong_count("[2, 6]")),
    };
    (0..call.args.len()).try_for_each(|index| call.expect(index, params[index]))?;
    if call.args.len() >= 6 {
        call.cast(5, &T::Decimal(16, 6))?;
        if call.name == "try_make_timestamp" {
            call.show_arguments(6);
        }
    }
    Ok(data_type)
}

fn make_timestamp(args: &Args) -> Result<ArrayRef> {
    let (session, has_zone) = (zone_for(args.result_type(), args.conf)?, matches!(args.count(), 3 | 7));
    // A bad zone is an error in every mode.
    args.present_rows().filter(|_| has_zone).try_for_each(|row| Zone::parse(row.str(row.count() - 1)).map(drop))?;
    args.map(|row| {
        let local = match row.count() {
            1 => local_micros(row.int(0), Clock::default()),
            2 | 3 => local_micros(row.int(0), Clock::from_nanos(row.int(1))),
            // A leap second is the start of the next minute.
            _ if row.decimal(5) == MICROS_PER_MINUTE.into() => local_micros(date_of(row)?.days(), clock_at(row, 3, 0)?)
                .and_then(|local| local.checked_add(MICROS_PER_MINUTE)),
            _ if row.decimal(5) / i128::from(MICROS_PER_SECOND) == 60 => {
                let message = format!(
                    "Valid range for seconds is [0, 60] (inclusive), but the fraction is not zero. {ANSI_HINT}"
                );
                return Err(Error::spark(Exception::DateTime, "INVALID_FRACTION_OF_SECOND", message));
            }
            _ => local_micros(date_of(row)?.days(), clock_at(row, 3, row.decimal(5))?),
        };

        let zone = if has_zone { Zone::parse(row.str(row.count() - 1))? } else { session };
        long(local.and_then(|local| zone.to_utc(local)))
    })
}

fn date_of(row: &Row) -> Result<Date> {
    let [year, month, day] = [0, 1, 2].map(|index| row.int(index));
    Date::new(year, month, day)
        .ok_or_else(|| out_of_bounds(format!("There is no date with year {year}, month {month} and day {day}")))
}

/// The hour is argument `first`, and the minute follows it.
fn clock_at(row: &Row, first: usize, micros: i128) -> Result<Clock> {
    let (hour, minute, micros) = (row.int(first), row.int(first + 1), micros as i64);
    Clock::new(hour, minute, micros.div_euclid(MICROS_PER_SECOND), micros.rem_euclid(MICROS_PER_SECOND) * 1000)
        .ok_or_else(|| {
            out_of_bounds(format!(
                "There is no time with hour {hour}, minute {minute} and second {}",
                decimal::text(micros.into(), 6)
            ))
        })
}

fn out_of_bounds(problem: String) -> Error {
    Error::spark(Exception::DateTime, "DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION", problem + ".")
}

/// Fills in zeros up to `count` arguments, of which the last is seconds.
fn interval_parts(call: &mut Call, count: usize) -> Result<()> {
    for index in call.args.len()..count {
        call.args.push(Expr::literal(0, T::Int));
        call.texts.push(if index + 1 == count { "0.000000" } else { "0" }.into());
    }
    call.show_arguments(count);
    call.cast(count - 1, &T::Decimal(18, 6))
}

/// Adds up counts of `units` from argument `first`, and the seconds after them.
fn total_micros(row: &Row, first: usize, units: &[i64]) -> Option<i64> {
    let counted = units.iter().enumerate().map(|(index, unit)| i128::from(*unit) * i128::from(row.int(first + index)));
    (counted.sum::<i128>() + row.decimal(first + units.len())).try_into().ok()
}

fn make_interval(row: &Row) -> Result<Value> {
    let (months, days) = (row.int(0) * 12 + row.int(1), row.int(2) * 7 + row.int(3));
    int(months).and(int(days))?;
    Ok(Value::Interval(
        months as i32,
        days as i32,
        total_micros(row, 4, &DAY_TIME_UNITS[1..3]).ok_or_else(long_overflow)?,
    ))
}

fn interval_overflow() -> Error {
    arithmetic("INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "Integer overflow while operating with intervals.")
}

fn from_epoch(row: &Row) -> Result<Value> {
    let scale = scale_of(row.data_type(0));
    if scale > 6 && row.decimal(0) % power_of_ten(scale - 6) != 0 {
        return Err(arithmetic("", "Rounding necessary"));
    }
    if row.data_type(0).is_floating() && !row.float(0).is_finite() {
        return Ok(Value::Null);
    }
    counted_micros(row)
        .map(Value::Int)
        .ok_or_else(|| arithmetic("DATETIME_OVERFLOW", "Datetime operation overflow: the timestamp is out of range."))
}

fn time_from(row: &Row) -> Result<Value> {
    let micros = counted_micros(row).filter(|micros| (0..MICROS_PER_DAY).contains(micros) && !row.float(0).is_nan());
    micros.map(|micros| (micros * 1000).into()).ok_or_else(|| out_of_bounds("The value is not within a day".into()))
}

fn counted_micros(row: &Row) -> Option<i64> {
    match row.value(0) {
        Value::Float(seconds) => Some((seconds * 1e6) as i64),
        Value::Decimal(unscaled) => {
            decimal::shift(unscaled, 6 - i64::from(scale_of(row.data_type(0))), Down)?.try_into().ok()
        }
        _ => row.int(0).checked_mul(unit_of(row.name)),
    }
}
