//! `sequence`, of integers, dates or timestamps.

use kindling_types::time::{self, Date, MICROS_PER_DAY, Zone};

use super::check_length;
use crate::errors::illegal;
use crate::prelude::*;

pub(super) fn function() -> Function {
    scalar("sequence", &[P::Any, P::Any, P::Any])
        .optional(1)
        .rule(result_type)
        .row(|row| if row.data_type(0).is_integral() { integers(row) } else { moments(row) }.map(Value::from))
}

fn result_type(call: &mut Call) -> Result<T> {
    let is_interval = |x: &T| matches!(x, T::CalendarInterval | T::YearMonthInterval(..) | T::DayTimeInterval(..));
    let (steps, bounds): (Vec<_>, Vec<_>) =
        (0..call.args.len()).partition(|&index| index == 2 && is_interval(call.data_type(2)));
    match call.unify(&bounds) {
        Ok(common) if common.is_integral() && steps.is_empty() => Ok(T::array(common, false)),
        Ok(common @ (T::Date | T::Timestamp | T::TimestampNtz)) if bounds.len() == 2 => Ok(T::array(common, false)),
        _ => {
            let detail = "`sequence` takes integers, or dates or timestamps with an interval for the step.";
            Err(call.mismatch("SEQUENCE_WRONG_INPUT_TYPES", detail))
        }
    }
}

/// How many values there are, if the step leads from `start` toward `stop`.
fn count(row: &Row, start: i64, stop: i64, step: i64) -> Result<usize> {
    if start != stop && step.signum() != (i128::from(stop) - i128::from(start)).signum() as i64 {
        return Err(illegal(
            "_LEGACY_ERROR_TEMP_3243",
            format!("Illegal sequence boundaries: {start} to {stop} by {step}"),
        ));
    }
    check_length(row, stop.abs_diff(start).checked_div(step.unsigned_abs()).unwrap_or(0).saturating_add(1))
}

fn integers(row: &Row) -> Result<Vec<Value>> {
    let (start, stop) = (row.int(0), row.int(1));
    let step = if row.count() > 2 { row.int(2) } else { toward(start, stop) };
    Ok((0..count(row, start, stop, step)? as i64)
        .map(|index| start.wrapping_add(step.wrapping_mul(index)).into())
        .collect())
}

fn toward(start: i64, stop: i64) -> i64 {
    if start <= stop { 1 } else { -1 }
}

fn moments(row: &Row) -> Result<Vec<Value>> {
    let (months, days, micros) = match (row.count() > 2).then(|| (row.value(2), row.data_type(2))) {
        Some((Value::Interval(months, days, micros), _)) => (months.into(), days.into(), micros),
        Some((_, T::YearMonthInterval(..))) => (row.int(2), 0, 0),
        Some(_) => (0, row.int(2) / MICROS_PER_DAY, row.int(2) % MICROS_PER_DAY),
        None => (0, toward(row.int(0), row.int(1)), 0),
    };
    let is_date = *row.data_type(0) == T::Date;
    if is_date && months == 0 && days == 0 {
        return Err(illegal("_LEGACY_ERROR_TEMP_3242", "The step of a sequence of dates must be a day or more."));
    }
    let zone = if *row.data_type(0) == T::Timestamp { Zone::of(row.conf)? } else { Zone::UTC };
    let [start, stop] = [0, 1].map(|arg| row.int(arg).saturating_mul(if is_date { MICROS_PER_DAY } else { 1 }));
    // No month is shorter than this, so the count is an upper bound; a change of clocks may add one.
    let least = (months * 28 + days).saturating_mul(MICROS_PER_DAY).saturating_add(micros);
    let most = count(row, start, stop, least)? as i64 + i64::from(least != 0);
    let local = zone.to_local(start);
    let nth = |index: i64| {
        let day = Date::from_days(time::day_of(local)).plus_months(months * index).days() + days * index;
        let moved = if months == 0 && days == 0 || index == 0 {
            start
        } else {
            zone.to_utc(time::local_micros(day, time::clock_of(local))?)?
        };
        moved
            .checked_add(micros.checked_mul(index)?)
            .filter(|moment| if least > 0 { *moment <= stop } else { *moment >= stop })
    };
    Ok((0..most)
        .map_while(nth)
        .map(|moment| if is_date { time::day_of(moment).into() } else { moment.into() })
        .collect())
}
