//! Dates and times to and from text, by Java's patterns.

use std::sync::Arc;

use arrow::array::ArrayRef;
use kindling_types::time::{self, MICROS_PER_SECOND, Pattern, Zone};

use super::{long_overflow, require_time_type};

use crate::eval::Memo;
use crate::prelude::*;
use crate::{CastMode, cast, coerce};

const USUAL: &[&str] = &["'yyyy-MM-dd HH:mm:ss'"];
const READABLE: P = P::OneOf(&[P::String, P::Date, P::Timestamp, P::TimestampNtz]);

pub(super) fn functions() -> Vec<Function> {
    let reading =
        |name| scalar(name, &[P::Any, P::String]).optional(1).rule(reading_type).null_unless_ansi().kernel(read);
    let seconds = |name| {
        scalar(name, &[P::Exactly(&READABLE), P::String])
            .defaults(USUAL)
            .rule(seconds_type)
            .null_unless_ansi()
            .kernel(read)
    };
    let to_time = scalar("to_time", &[P::String, P::String])
        .optional(1)
        .nullable()
        .rule(|call| require_time_type(call.conf).map(|()| T::Time(6)))
        .kernel(read_time);
    vec![
        reading("to_date"),
        reading("try_to_date").null_on_error(),
        reading("to_timestamp"),
        reading("to_timestamp_ltz"),
        reading("to_timestamp_ntz"),
        reading("try_to_timestamp").null_on_error(),
        seconds("to_unix_timestamp"),
        Function { required: 0, defaults: &[], ..seconds("unix_timestamp") },
        to_time
            .renamed("try_to_time")
            .null_on_error()
            .notation(|name, args| format!("{name}(to_time({}))", args.join(", "))),
        to_time,
        scalar("date_format", &[P::OneOf(&[P::Timestamp, P::Time]), P::String]).returns(T::String).kernel(write),
        scalar("from_unixtime", &[P::Long, P::String]).defaults(USUAL).returns(T::String).nullable().kernel(write),
    ]
}

/// Without a pattern, these are casts.
fn reading_type(call: &mut Call) -> Result<T> {
    let data_type = match call.name {
        "to_date" | "try_to_date" => T::Date,

        "to_timestamp_ntz" => T::TimestampNtz,
        _ => T::Timestamp,
    };
    if !(data_type == T::Timestamp && call.data_type(0).is_numeric() && call.args.len() == 1) {
        call.expect(0, READABLE)?;
    }
    if call.args.len() == 2 {
        return Ok(data_type);
    }
    let value = call.args.remove(0);
    let converted = if call.name.starts_with("try_") {
        cast(value, &data_type, CastMode::Legacy)
    } else {
        coerce(value, &data_type, call.conf)
    };
    call.replace_with(converted?)
}

/// The pattern matters only for text.
fn seconds_type(call: &mut Call) -> Result<T> {
    if call.args.is_empty() {
        call.args.push(call.invoke("current_timestamp", [])?);
        call.texts.push("current_timestamp()".into());
    }
    if call.args.len() == 1 {
        let usual = USUAL[0].trim_matches('\'');
        call.args.push(Expr::literal(usual, T::String));
        call.texts.push(usual.into());
    }
    call.show_arguments(2);
    if *call.data_type(0) != T::String {
        call.nullable = Some(call.any_nullable() || !call.conf.ansi);
        call.args.pop();
    }
    Ok(T::Long)
}

/// Runs `body` with each row's pattern, which is the second argument. A bad pattern is an error in every mode.
fn with_patterns(
    args: &Args,
    compile: fn(&str) -> Result<Pattern>,
    run: impl FnOnce(&dyn Fn(&Row) -> Result<Arc<Pattern>>) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let memo: &Memo<Pattern> = args.memo()?;
    if args.columns[1].constant && !args.row(0).is_null(1) {
        let pattern = memo.get(args.row(0).str(1), compile)?;
        return run(&|_| Ok(pattern.clone()));
    }
    if !args.raises() {
        args.present_rows().try_for_each(|row| memo.get(row.str(1), compile).map(drop))?;
    }
    run(&|row| memo.get(row.str(1), compile))
}

fn read(args: &Args) -> Result<ArrayRef> {
    let (wanted, zone) = (args.result_type(), Zone::of(args.conf)?);
    let result = |instant: Option<i64>| {
        let instant = instant.ok_or_else(long_overflow)?;
        Ok(match wanted {
            T::Date => zone.day_of(instant).into(),
            T::Long => (instant / MICROS_PER_SECOND).into(),
            _ => instant.into(),
        })
    };
    match args.data_type(0) {
        T::Date => args.map(|row| result(zone.start_of_day(row.int(0)))),

        T::Timestamp | T::TimestampNtz => args.map(|row| result(Some(row.int(0)))),
        _ => with_patterns(args, Pattern::for_parsing, |pattern| {
            args.map(|row| {
                let parsed = match pattern(row)?.parse(row.str(0)) {
                    Ok(parsed) => parsed,
                    Err(_) if !args.raises() => return Ok(Value::Null),
                    Err(failure) => {
                        let hint = if *wanted == T::Date { "try_to_date" } else { "try_to_timestamp" };
                        let message = format!(
                            "{}. Use `{hint}` to tolerate invalid input string and return NULL instead.",
                            failure.describe(row.str(0))
                        );
                        return Err(Error::spark(Exception::DateTime, "CANNOT_PARSE_TIMESTAMP", message));
                    }
                };
                result(if *wanted == T::TimestampNtz { parsed.local() } else { parsed.instant(zone) })
            })
        }),
    }
}

fn read_time(args: &Args) -> Result<ArrayRef> {
    let time = |row: &Row, nanos: Option<i64>| {
        let message = || format!("The input string '{}' cannot be parsed to a TIME value.", row.str(0));
        nanos
            .map(|nanos| (nanos - nanos % 1000).into())
            .ok_or_else(|| Error::spark(Exception::DateTime, "CANNOT_PARSE_TIME", message()))
    };
    if args.count() == 1 {
        return args.map(|row| time(row, time::parse_time(row.str(0))));
    }
    with_patterns(args, Pattern::for_parsing, |pattern| {
        args.map(|row| time(row, pattern(row)?.parse(row.str(0)).ok().map(|parsed| parsed.clock.nanos())))
    })
}

fn write(args: &Args) -> Result<ArrayRef> {
    let zone = Zone::of(args.conf)?;
    with_patterns(args, Pattern::for_formatting, |pattern| {
        args.map_text(|row, out| {
            match args.data_type(0) {
                T::Time(_) => pattern(row)?.write_time(out, row.int(0))?,
                T::Long => pattern(row)?.write_instant(out, row.int(0).wrapping_mul(MICROS_PER_SECOND), zone)?,
                _ => pattern(row)?.write_instant(out, row.int(0), zone)?,
            }
            Ok(true)
        })
    })
}
