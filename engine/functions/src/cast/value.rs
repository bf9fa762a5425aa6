//! Casts of single values that are not nested.

use bigdecimal::RoundingMode::{Down, HalfUp};
use kindling_types::number::{self, DecimalError, decimal_to_double};
use kindling_types::time::{self, CalendarInterval, DAY_TIME_UNITS, MICROS_PER_SECOND, NANOS_PER_SECOND, Zone};
use kindling_types::{DataType as T, Error, Exception, Result, SqlConf, Value};

use crate::CastMode;
use crate::decimal::{self, limit_of, scale_of};
use crate::errors::arithmetic;
use crate::explain::sql_literal;

pub(crate) struct Converter<'a> {
    from: &'a T,
    to: &'a T,
    mode: CastMode,
    conf: &'a SqlConf,
    zone: Zone,
}

enum Failure {
    Malformed,
    Overflow,
    /// Raised with ANSI off too.
    Always(Box<Error>),
}

type Outcome = Result<Value, Failure>;

impl<'a> Converter<'a> {
    pub fn new(from: &'a T, to: &'a T, mode: CastMode, conf: &'a SqlConf) -> Result<Self> {
        Ok(Converter { from, to, mode, conf, zone: Zone::of(conf)? })
    }

    pub fn parse(&self, text: &str) -> Result<Value> {
        self.of_text(text).or_else(|failure| self.fail(failure, &|| text.into()))
    }

    pub fn convert(&self, value: &Value) -> Result<Value> {
        let outcome = match value {
            Value::Boolean(value) if *self.to == T::Timestamp => Ok(i64::from(*value).into()),
            Value::Boolean(value) => self.of_integer((*value).into()),
            Value::Int(value) if self.from.is_integral() => self.of_integer(*value),
            Value::Int(value) => self.of_temporal(*value),
            Value::Float(value) => self.of_float(*value),
            Value::Decimal(value) => self.of_decimal(*value, scale_of(self.from)),
            Value::String(text) => self.of_text(text),
            _ => Ok(Value::Null),
        };
        outcome.or_else(|failure| self.fail(failure, &|| value.clone()))
    }

    fn is_legacy(&self) -> bool {
        self.mode == CastMode::Legacy
    }

    fn of_text(&self, text: &str) -> Outcome {
        let trimmed = text.trim_matches(|character: char| character <= ' ' || character == '\x7f');
        let always = |error| Failure::Always(Box::new(error));
        let parsed = match self.to {
            T::Boolean => parse_boolean(trimmed).map(Value::from),
            T::Double => number::parse_double(text).or_else(|| special_float(text)).map(Value::from),
            T::Float => number::parse_float(text).map(f64::from).or_else(|| special_float(text)).map(Value::from),
            T::Decimal(precision, scale) => match number::parse_decimal(number::trim(text), *precision, *scale) {
                Err(DecimalError::Overflow) => return Err(Failure::Overflow),
                parsed => parsed.ok().map(Value::Decimal),
            },
            T::Date => time::parse_date(text).map(Value::from),
            T::Timestamp => time::parse_timestamp(text, self.zone, self.conf.now).map(Value::from),
            T::TimestampNtz => time::parse_timestamp_ntz(text, true).map(Value::from),
            T::Time(digits) => time::parse_time(text).map(|nanos| truncate_time(nanos, *digits)),
            T::YearMonthInterval(first, last) => {
                Some(time::parse_year_month(text, *first, *last).map_err(always)?.into())
            }
            T::DayTimeInterval(first, last) => Some(time::parse_day_time(text, *first, *last).map_err(always)?.into()),
            T::CalendarInterval => {
                Some(CalendarInterval::parse(text).map_or(Value::Null, |x| Value::Interval(x.months, x.days, x.micros)))
            }
            _ => parse_integer(trimmed, self.is_legacy())
                .filter(|value| wrap(*value, self.to) == *value)
                .map(Value::from),
        };
        parsed.ok_or(Failure::Malformed)
    }

    fn of_integer(&self, value: i64) -> Outcome {
        Ok(match self.to {
            T::Boolean => (value != 0).into(),
            T::Float => f64::from(value as f32).into(),
            T::Double => (value as f64).into(),
            T::Timestamp => value.saturating_mul(MICROS_PER_SECOND).into(),
            T::Binary => Value::Binary(value.to_be_bytes()[8 - bits(self.from) as usize / 8..].into()),
            _ if self.to.is_integral() => return self.narrow(value.into(), self.is_legacy()),
            _ => return self.of_decimal(value.into(), 0),
        })
    }

    fn of_float(&self, value: f64) -> Outcome {
        match self.to {
            T::Boolean => Ok((value != 0.0).into()),
            T::Float => Ok(f64::from(value as f32).into()),
            T::Double => Ok(value.into()),
            T::Decimal(..) if !value.is_finite() => Ok(Value::Null),
            T::Decimal(precision, scale) => {
                let parsed = number::double_to_decimal(value, *precision, *scale);
                parsed.map(Value::Decimal).map_err(|_| Failure::Overflow)
            }
            T::Timestamp if !value.is_finite() => Err(Failure::Malformed),
            T::Timestamp => self.truncate(value * 1e6),
            _ => self.truncate(value),
        }
    }

    fn truncate(&self, value: f64) -> Outcome {
        match (self.is_legacy(), bits(self.to)) {
            (true, 64) => Ok((value as i64).into()),
            (true, _) => Ok(wrap((value as i32).into(), self.to).into()),
            _ if value.abs() <= i64::MAX as f64 => self.narrow((value as i64).into(), false),
            _ => Err(Failure::Overflow),
        }
    }

    fn of_decimal(&self, value: i128, scale: u8) -> Outcome {
        let rescaled = |value, to: u8, mode| decimal::shift(value, i64::from(to) - i64::from(scale), mode);
        match self.to {
            T::Boolean => Ok((value != 0).into()),
            T::Double => Ok(decimal_to_double(value, scale).into()),
            T::Float => Ok(number::parse_float(&decimal::text(value, scale)).map(f64::from).into()),
            T::Decimal(_, to) => {
                let fitting = rescaled(value, *to, HalfUp).filter(|value| value.unsigned_abs() < limit_of(self.to));
                fitting.map(Value::Decimal).ok_or(Failure::Overflow)
            }
            T::Timestamp if scale < 6 => Ok((value as i64).wrapping_mul(10i64.pow((6 - scale).into())).into()),
            T::Timestamp => Ok(rescaled(value, 6, Down).map(|micros| micros as i64).into()),
            T::YearMonthInterval(..) | T::DayTimeInterval(..) => {
                let units = decimal::fit(&(decimal::big(value, scale) * unit(self.to)), &T::Decimal(38, 0));
                self.narrow(units.map_err(|_| Failure::Overflow)?, false)
            }
            _ => self.narrow(rescaled(value, 0, Down).unwrap_or(0), self.is_legacy()),
        }
    }

    fn of_temporal(&self, value: i64) -> Outcome {
        let checked = |value: Option<i64>| {
            let overflow = || Failure::Always(Box::new(arithmetic("ARITHMETIC_OVERFLOW", "long overflow")));
            value.map(Value::from).ok_or_else(overflow)
        };
        match (self.from, self.to) {
            (T::Date, T::Timestamp) => checked(self.zone.start_of_day(value)),
            (T::Date, T::TimestampNtz) => checked(Zone::UTC.start_of_day(value)),
            (T::Date, _) => Ok(Value::Null),
            (T::Timestamp, T::Date) => Ok(self.zone.day_of(value).into()),
            (T::Timestamp, T::TimestampNtz) => Ok(self.zone.to_local(value).into()),
            (T::Timestamp, T::Boolean) => Ok((value != 0).into()),
            (T::Timestamp, _) if self.to.is_integral() => {
                self.narrow(value.div_euclid(MICROS_PER_SECOND).into(), false)
            }
            (T::Timestamp, _) => self.of_float(value as f64 / 1e6),
            (T::TimestampNtz, T::Date) => Ok(time::day_of(value).into()),
            (T::TimestampNtz, _) => checked(self.zone.to_utc(value)),
            (T::Time(_), T::Time(digits)) => Ok(truncate_time(value, *digits)),
            (T::Time(_), T::TimestampNtz) => {
                checked(Zone::UTC.start_of_day(self.zone.day_of(self.conf.now)).map(|today| today + value / 1000))
            }
            (T::Time(_), T::Decimal(..)) => self.of_decimal(value.into(), 9),
            (T::Time(_), _) => self.narrow((value / NANOS_PER_SECOND).into(), false),
            (_, T::DayTimeInterval(_, 3)) => Ok(value.into()),
            (_, T::YearMonthInterval(..) | T::DayTimeInterval(..)) => Ok((value - value % unit(self.to)).into()),
            (T::DayTimeInterval(_, 3), T::Decimal(..)) => self.of_decimal(value.into(), 6),
            (_, T::Decimal(..)) => self.of_decimal((value / unit(self.from)).into(), 0),
            _ => self.narrow((value / unit(self.from)).into(), false),
        }
    }

    fn narrow(&self, value: i128, wraps: bool) -> Outcome {
        let wrapped = wrap(value as i64, self.to);
        if wraps || i128::from(wrapped) == value { Ok(wrapped.into()) } else { Err(Failure::Overflow) }
    }

    #[cold]
    fn fail(&self, failure: Failure, value: &dyn Fn() -> Value) -> Result<Value> {
        let is_interval = |x: &T| matches!(x, T::YearMonthInterval(..) | T::DayTimeInterval(..));
        let always = matches!(failure, Failure::Always(_)) || is_interval(self.from) || is_interval(self.to);
        if self.mode == CastMode::Try || self.is_legacy() && !always {
            return Ok(Value::Null);
        }
        let value = value();
        let (literal, from, to) = (sql_literal(&value, self.from, self.conf), self.from.sql(), self.to.sql());
        let start = format!("The value {literal} of the type \"{from}\" cannot be cast to \"{to}\"");
        Err(match (failure, self.to) {
            (Failure::Always(error), _) => *error,
            (Failure::Overflow, T::Decimal(..)) => match value.as_str().map(number::trim) {
                Some(text) if number::parse_decimal(text, 38, 0).is_err() => {
                    arithmetic("NUMERIC_OUT_OF_SUPPORTED_RANGE", format!("The value {text} has more than 38 digits."))
                }
                _ => decimal::out_of_range(&super::value_text(&value, self.from, self.conf)?, self.to),
            },
            (Failure::Overflow, _) => {
                let hint = "Use `try_cast` to tolerate overflow and return NULL instead.";
                arithmetic("CAST_OVERFLOW", format!("{start} due to an overflow. {hint}"))
            }
            (Failure::Malformed, _) => {
                let exception = match self.to {
                    T::Boolean => Exception::Runtime,
                    to if to.is_numeric() => Exception::NumberFormat,
                    _ => Exception::DateTime,
                };
                let hint = "Use `try_cast` to tolerate malformed input and return NULL instead.";
                Error::spark(exception, "CAST_INVALID_INPUT", format!("{start} because it is malformed. {hint}"))
            }
        })
    }
}

/// The width of a type whose values are `Value::Int`s.
pub(crate) fn bits(data_type: &T) -> u32 {
    match data_type {
        T::Byte => 8,
        T::Short => 16,
        T::Int | T::Date | T::YearMonthInterval(..) => 32,
        _ => 64,
    }
}

/// Keeps the bits that the type has room for.
pub(crate) fn wrap(value: i64, data_type: &T) -> i64 {
    let spare = 64 - bits(data_type);
    value << spare >> spare
}

/// The months or microseconds in one of an interval type's last field.
fn unit(interval: &T) -> i64 {
    match interval {
        T::YearMonthInterval(_, 0) => 12,
        T::DayTimeInterval(_, last) => DAY_TIME_UNITS[usize::from(*last)],
        _ => 1,
    }
}

fn truncate_time(nanos: i64, digits: u8) -> Value {
    (nanos - nanos % 10i64.pow(9 - u32::from(digits))).into()
}

fn parse_boolean(text: &str) -> Option<bool> {
    let is_among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let is_true = is_among(["t", "true", "y", "yes", "1"]);
    (is_true || is_among(["f", "false", "n", "no", "0"])).then_some(is_true)
}

fn parse_integer(text: &str, drops_fraction: bool) -> Option<i64> {
    match text.split_once('.') {
        None => text.parse().ok(),
        Some((_, fraction)) if !drops_fraction || !fraction.bytes().all(|digit| digit.is_ascii_digit()) => None,
        Some(("" | "+" | "-", _)) => Some(0),
        Some((whole, _)) => whole.parse().ok(),
    }
}

fn special_float(text: &str) -> Option<f64> {
    match number::trim(text).to_ascii_lowercase().as_str() {
        "inf" | "+inf" | "infinity" | "+infinity" => Some(f64::INFINITY),
        "-inf" | "-infinity" => Some(f64::NEG_INFINITY),
        "nan" => Some(f64::NAN),
        _ => None,
    }
}
