//! Dates, times, timestamps and intervals.

mod arithmetic;
mod construct;
mod fields;
mod operators;
mod rounding;
mod text;

use arrow::array::ArrayRef;
use kindling_types::time::{CalendarInterval, Zone};
pub(crate) use operators::{is_temporal, operate, operator_type};

use crate::prelude::*;

/// The integers that count days.
const DAYS: P = P::Exactly(&P::OneOf(&[P::Int, P::Short, P::Byte]));

pub(crate) fn functions() -> Vec<Function> {
    let families =
        [fields::functions, arithmetic::functions, rounding::functions, text::functions, construct::functions];
    families.iter().flat_map(|family| family()).collect()
}

/// The zone in which values of a type are read: the session's, or for a wall-clock type one that changes nothing.
fn zone_for(data_type: &T, conf: &SqlConf) -> Result<Zone> {
    if *data_type == T::TimestampNtz { Ok(Zone::UTC) } else { Zone::of(conf) }
}

/// Runs `body` on each row with the zone of argument `index`.
fn in_zone(args: &Args, index: usize, body: impl Fn(&Row, Zone) -> Result<Value>) -> Result<ArrayRef> {
    let zone = zone_for(args.data_type(index), args.conf)?;
    args.map(|row| body(row, zone))
}

fn require_time_type(conf: &SqlConf) -> Result<()> {
    if conf.flag("spark.sql.timeType.enabled", false) {
        return Ok(());
    }
    Err(Error::analysis("UNSUPPORTED_TIME_TYPE", "The data type TIME is not supported."))
}

fn calendar_interval(row: &Row, index: usize) -> CalendarInterval {
    let Value::Interval(months, days, micros) = row.value(index) else { return CalendarInterval::default() };
    CalendarInterval { months, days, micros }
}

fn long_overflow() -> Error {
    crate::errors::arithmetic("", "long overflow")
}

/// `None` is an overflow.
fn long(value: Option<i64>) -> Result<Value> {
    value.map(Value::Int).ok_or_else(long_overflow)
}

fn int(value: i64) -> Result<Value> {
    i32::try_from(value)
        .map(Value::from)
        .map_err(|_| crate::errors::arithmetic("ARITHMETIC_OVERFLOW", "integer overflow."))
}

fn bad_unit(function: &str, subclass: &str, unit: &str) -> Error {
    let message =
        format!("The value of parameter(s) `unit` in `{function}` is invalid: '{unit}' is not one of its units.");
    crate::errors::illegal(&format!("INVALID_PARAMETER_VALUE.{subclass}"), message)
}
