//! Rounding down to the start of a unit or bucket.

use arrow::array::ArrayRef;
use kindling_types::time::*;

use super::arithmetic::{shift, shift_day_time};
use super::{in_zone, int, long};
use crate::literal_text;
use crate::prelude::*;

#[derive(Clone, Copy)]
enum Level {
    Micros(i64),
    Week,
    Months(u32),
}

const LEVELS: [(&[&str], Level); 10] = [
    (&["microsecond"], Level::Micros(1)),
    (&["millisecond"], Level::Micros(1000)),
    (&["second"], Level::Micros(MICROS_PER_SECOND)),
    (&["minute"], Level::Micros(MICROS_PER_MINUTE)),
    (&["hour"], Level::Micros(MICROS_PER_HOUR)),
    (&["day", "dd"], Level::Micros(MICROS_PER_DAY)),
    (&["week"], Level::Week),
    (&["month", "mon", "mm"], Level::Months(1)),
    (&["quarter"], Level::Months(3)),
    (&["year", "yyyy", "yy"], Level::Months(12)),
];

pub(super) fn functions() -> Vec<Function> {
    const SIZE: P = P::Exactly(&P::OneOf(&[P::DayTime, P::YearMonth]));
    const MOMENT: P = P::Exactly(&P::AnyTimestamp);
    vec![
        scalar("trunc", &[P::Date, P::String])
            .nullable()
            .kernel(|args| by_level(args, 1, |row, level| first_day(row.int(0), level).map_or(Ok(Value::Null), int))),
        scalar("date_trunc", &[P::String, P::Timestamp]).returns(T::Timestamp).nullable().kernel(|args| {
            let zone = Zone::of(args.conf)?;
            by_level(args, 0, |row, level| long(first_instant(row.int(1), level, zone)))
        }),
        scalar("time_bucket", &[SIZE, MOMENT, MOMENT])
            .optional(1)
            .rule(bucket_type)
            .kernel(|args| in_zone(args, 1, bucket)),
    ]
}

/// An unknown unit gives null.
fn by_level(args: &Args, index: usize, body: impl Fn(&Row, Level) -> Result<Value>) -> Result<ArrayRef> {
    let mut last = (String::new(), None);
    args.map(|row| {
        let unit = row.str(index);
        if last.0 != unit {
            let found = LEVELS.iter().find(|(names, _)| names.iter().any(|name| name.eq_ignore_ascii_case(unit)));
            last = (unit.to_owned(), found.map(|level| level.1));
        }
        last.1.map_or(Ok(Value::Null), |level| body(row, level))
    })
}

fn first_day(days: i64, level: Level) -> Option<i64> {
    let date = Date::from_days(days);
    match level {
        Level::Micros(_) => None,
        Level::Week => Some(days - i64::from(weekday(days))),
        Level::Months(size) => Some(Date { month: date.month - (date.month - 1) % size, day: 1, ..date }.days()),
    }
}

fn first_instant(instant: i64, level: Level, zone: Zone) -> Option<i64> {
    let local = zone.to_local(instant);
    match level {
        Level::Micros(size) => {
            zone.to_utc_preferring(local.checked_sub(local.rem_euclid(size))?, Some(zone.offset_at(instant)))
        }
        _ => zone.start_of_day(first_day(day_of(local).into(), level)?),
    }
}

fn bucket_type(call: &mut Call) -> Result<T> {
    let data_type = call.data_type(1).clone();
    if call.args.len() == 2 {
        let origin = long(super::zone_for(&data_type, call.conf)?.start_of_day(0))?;
        call.texts.push(literal_text(&origin, &data_type, call.conf));
        call.args.push(Expr::literal(origin, data_type.clone()));
        call.show_arguments(3);
    }
    if call.constant(0)?.as_int().is_some_and(|size| size <= 0) {
        return Err(call.mismatch("VALUE_OUT_OF_RANGE", "The bucket size must be positive."));
    }
    call.constant(2)?;
    call.expect(2, if data_type == T::Timestamp { P::Exactly(&P::Timestamp) } else { P::Exactly(&P::TimestampNtz) })?;
    Ok(data_type)
}

/// Months, and days under daylight saving, differ in length, so the bucket's number is estimated and then corrected.
fn bucket(row: &Row, zone: Zone) -> Result<Value> {
    const AVERAGE_MONTH: i128 = 2_629_746 * MICROS_PER_SECOND as i128;
    let (size, instant, origin) = (row.int(0), row.int(1), row.int(2));
    let by_months = matches!(row.data_type(0), T::YearMonthInterval(..));
    let start = |number: i64| match number.checked_mul(size)? {
        months if by_months => shift(origin, months, 0, 0, zone),
        micros if size < MICROS_PER_DAY => origin.checked_add(micros),
        micros => shift_day_time(origin, micros, zone),
    };
    let length = i128::from(size) * if by_months { AVERAGE_MONTH } else { 1 };
    let estimate = (i128::from(instant) - i128::from(origin)).div_euclid(length) as i64;
    long([1, 0, -1].into_iter().filter_map(|step| start(estimate.checked_add(step)?)).find(|start| *start <= instant))
}
