//! The parts of a date, time or interval.

use arrow::array::ArrayRef;
use kindling_types::time::*;

use super::{calendar_interval, zone_for};
use crate::prelude::*;

const CLOCK: P = P::OneOf(&[P::AnyTimestamp, P::Time]);

/// Each field's function, and the names that `extract` knows it by.
const FIELDS: [(&str, &[&str]); 12] = [
    ("year", &["year", "y", "years", "yr", "yrs"]),
    ("yearofweek", &["yearofweek"]),
    ("quarter", &["quarter", "qtr"]),
    ("month", &["month", "mon", "mons", "months"]),
    ("weekofyear", &["week", "w", "weeks"]),
    ("day", &["day", "d", "days"]),
    ("dayofweek", &["dayofweek", "dow"]),
    ("dayofweek_iso", &["dayofweek_iso", "dow_iso"]),
    ("dayofyear", &["doy"]),
    ("hour", &["hour", "h", "hours", "hr", "hrs"]),
    ("minute", &["minute", "m", "min", "mins", "minutes"]),
    ("secondwithfraction", &["second", "s", "sec", "seconds", "secs"]),
];

pub(super) fn functions() -> Vec<Function> {
    let of_date = |name| scalar(name, &[P::Date]).returns(T::Int);
    let of_clock = |name| scalar(name, &[CLOCK]).returns(T::Int);
    let extract = |name| scalar(name, &[P::String, P::Any]).rewrite(extract);
    let with_from = |name: &str, args: &[String]| format!("{name}({})", args.join(" FROM "));
    vec![
        of_date("year").kernel(|args| by_day(args, |days| Date::from_days(days).year)),
        of_date("quarter").kernel(|args| by_day(args, |days| Date::from_days(days).quarter().into())),
        of_date("month").kernel(|args| by_day(args, |days| Date::from_days(days).month.into())),
        of_date("dayofmonth").alias(&["day"]).kernel(|args| by_day(args, |days| Date::from_days(days).day.into())),
        of_date("dayofyear").kernel(|args| by_day(args, |days| Date::from_days(days).day_of_year().into())),
        of_date("weekday").kernel(|args| by_day(args, |days| weekday(days).into())),
        of_date("dayofweek").kernel(|args| by_day(args, |days| ((weekday(days) + 1) % 7 + 1).into())),
        of_date("dayofweek_iso").hidden().kernel(|args| by_day(args, |days| (weekday(days) + 1).into())),
        of_date("weekofyear").kernel(|args| by_day(args, |days| thursday(days).day_of_year().div_ceil(7).into())),
        of_date("yearofweek").hidden().kernel(|args| by_day(args, |days| thursday(days).year)),
        of_date("dayname").text(|row, out| abbreviate(out, WEEKDAY_NAMES[weekday(row.int(0)) as usize])),
        of_date("monthname")
            .text(|row, out| abbreviate(out, MONTH_NAMES[Date::from_days(row.int(0)).month as usize - 1])),
        of_clock("hour").kernel(|args| by_clock(args, |clock| i64::from(clock.hour).into())),
        of_clock("minute").kernel(|args| by_clock(args, |clock| i64::from(clock.minute).into())),
        of_clock("second").kernel(|args| by_clock(args, |clock| i64::from(clock.second).into())),
        of_clock("secondwithfraction")
            .hidden()
            .returns(T::Decimal(8, 6))
            .kernel(|args| by_clock(args, |clock| Value::Decimal((clock.nanos() / 1000 % MICROS_PER_MINUTE).into()))),
        scalar("extractintervalpart", &[P::String, P::Any]).hidden().rule(interval_part_type).row(interval_part),
        extract("extract").notation(with_from),
        extract("datepart").notation(with_from),
        extract("date_part"),
    ]
}

fn by_day(args: &Args, field: impl Fn(i64) -> i64) -> Result<ArrayRef> {
    args.map(|row| Ok(field(row.int(0)).into()))
}

fn by_clock(args: &Args, field: impl Fn(Clock) -> Value) -> Result<ArrayRef> {
    if let T::Time(_) = args.data_type(0) {
        return args.map(|row| Ok(field(Clock::from_nanos(row.int(0)))));
    }
    let zone = zone_for(args.data_type(0), args.conf)?;
    args.map(|row| Ok(field(clock_of(zone.to_local(row.int(0))))))
}

/// An ISO week belongs to the year of its Thursday.
fn thursday(days: i64) -> Date {
    Date::from_days(days - i64::from(weekday(days)) + 3)
}

fn abbreviate(out: &mut String, name: &str) -> Result<bool> {
    out.push_str(&name[..3]);
    Ok(true)
}

fn extract(call: &mut Call) -> Result<Expr> {
    let Some(field) = call.args[0].constant(call.conf)? else {
        let message = format!("The function `{}` requires the parameter `field` to be a constant.", call.name);
        return Err(Error::analysis("NON_FOLDABLE_ARGUMENT", message));
    };
    let Some(field) = field.as_str() else { return Ok(Expr::literal(Value::Null, T::Double)) };
    let (lower, source) = (field.to_lowercase(), call.args[1].clone());
    let has =
        |names: &[&str], function: &str| names.contains(&function.strip_suffix("withfraction").unwrap_or(function));
    let function = FIELDS.iter().find(|(_, names)| names.contains(&lower.as_str())).map(|field| field.0);
    let function = function.filter(|function| match source.data_type {
        T::YearMonthInterval(first, last) => has(&T::YEAR_MONTH_FIELDS[first.into()..=last.into()], function),
        T::DayTimeInterval(first, last) => has(&T::DAY_TIME_FIELDS[first.into()..=last.into()], function),
        T::CalendarInterval => has(&T::YEAR_MONTH_FIELDS, function) || has(&T::DAY_TIME_FIELDS, function),
        T::Time(_) => has(&T::DAY_TIME_FIELDS[1..], function),
        _ => true,
    });
    let function = function.ok_or_else(|| {
        Error::analysis("INVALID_EXTRACT_FIELD", format!("Cannot extract `{field}` from \"{}\".", call.texts[1]))
    })?;
    match source.data_type {
        T::YearMonthInterval(..) | T::DayTimeInterval(..) | T::CalendarInterval => {
            call.invoke("extractintervalpart", [Expr::literal(function, T::String), source])
        }
        _ => call.invoke(function, [source]),
    }
}

fn interval_part_type(call: &mut Call) -> Result<T> {
    Ok(match call.constant(0)?.as_str() {
        Some("year" | "day") => T::Int,
        Some("secondwithfraction") => T::Decimal(8, 6),
        _ => T::Byte,
    })
}

fn interval_part(row: &Row) -> Result<Value> {
    let CalendarInterval { months, days, micros } = match row.data_type(1) {
        T::YearMonthInterval(..) => CalendarInterval { months: row.int(1) as i32, ..Default::default() },
        T::DayTimeInterval(..) => CalendarInterval { micros: row.int(1), ..Default::default() },
        _ => calendar_interval(row, 1),
    };
    Ok(match row.str(0) {
        "year" => (months / 12).into(),
        "month" => (months % 12).into(),
        "day" => days.wrapping_add((micros / MICROS_PER_DAY) as i32).into(),
        "hour" => (micros / MICROS_PER_HOUR % 24).into(),
        "minute" => (micros / MICROS_PER_MINUTE % 60).into(),
        _ => Value::Decimal((micros % MICROS_PER_MINUTE).into()),
    })
}
