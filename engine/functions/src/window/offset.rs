//! Functions that read another row.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::compute::{interleave, take};

use super::WindowInput;
use crate::order::compare;
use crate::prelude::*;
use crate::table::window;

pub(super) fn functions() -> Vec<Function> {
    let shifting =
        |name| window(name, &[P::Any, P::Int, P::Any]).defaults(&["1", "NULL"]).takes_ignore_nulls().rule(shifted_type);
    vec![
        shifting("lag").over_window(|input| shifted(input, -input.constant(1)?)),
        shifting("lead").over_window(|input| shifted(input, input.constant(1)?)),
        window("nth_value", &[P::Any, P::Int, P::Boolean])
            .optional(1)
            .takes_ignore_nulls()
            .rule(nth_type)
            .over_window(nth),
        window("counter_diff", &[P::Exactly(&P::Numeric), P::AnyTimestamp])
            .optional(1)
            .over_window(counter_differences),
    ]
}

fn shifted_type(call: &mut Call) -> Result<T> {
    call.constant_in(1, i32::MIN.into()..=i32::MAX.into())?;
    let (value, default) = (call.data_type(0), call.data_type(2));
    if !crate::can_cast(default, &value.as_nullable(), crate::CastMode::Ansi) {
        let detail = format!("The default value must have the type \"{}\", not \"{}\".", value.sql(), default.sql());
        return Err(call.mismatch("UNEXPECTED_INPUT_TYPE", detail));
    }
    let data_type = if default == value || *default == T::Null { value.clone() } else { value.as_nullable() };
    call.cast(2, &data_type)?;
    call.nullable = Some(call.args[0].nullable || call.args[2].nullable);
    Ok(data_type)
}

fn nth_type(call: &mut Call) -> Result<T> {
    if call.args.len() == 3 && call.constant(2)? == Value::Boolean(true) {
        call.ignore_nulls = Some(true);
    }
    call.args.truncate(2);
    call.show_arguments(2);
    call.text.push_str(if call.ignore_nulls == Some(true) { " ignore nulls" } else { "" });
    call.constant_in(1, 1..=i32::MAX.into())?;
    Ok(call.data_type(0).clone())
}

/// The rows that count when stepping: all, or those whose value is not null.
struct Counted(Option<Vec<u32>>);

impl Counted {
    fn of(input: &WindowInput) -> Counted {
        let skips_nulls = matches!(input.function.op, Op::WindowFunction { ignore_nulls: true, .. });
        let nulls = input.args[0].logical_nulls().filter(|_| skips_nulls);
        Counted(nulls.map(|nulls| nulls.inner().set_indices_u32().collect()))
    }

    /// The row that is `steps` after the first counted row from `row` on, if it lies `within`.
    fn step(&self, row: u32, steps: i64, within: &Range<u32>) -> Option<u32> {
        let found = match &self.0 {
            None => u32::try_from(i64::from(row) + steps).ok()?,
            Some(rows) => *rows.get(usize::try_from(rows.partition_point(|x| *x < row) as i64 + steps).ok()?)?,
        };
        within.contains(&found).then_some(found)
    }
}

fn shifted(input: &WindowInput, offset: i64) -> Result<ArrayRef> {
    let (counted, mut sources) = (Counted::of(input), Vec::with_capacity(input.args[0].len()));
    for partition in input.partitions() {
        let found = |row: u32| match offset {
            0 => Some(row),
            1.. => counted.step(row + 1, offset - 1, &partition),
            _ => counted.step(row, offset, &partition),
        };
        sources.extend(partition.clone().map(|row| found(row).map_or((1, row as usize), |other| (0, other as usize))));
    }
    Ok(interleave(&[&input.args[0], &input.args[2]], &sources)?)
}

fn nth(input: &WindowInput) -> Result<ArrayRef> {
    let (counted, steps) = (Counted::of(input), input.constant(1)? - 1);
    let rows: UInt32Array = (input.frames)()?.iter().map(|frame| counted.step(frame.start, steps, frame)).collect();
    Ok(take(&input.args[0], &rows, None)?)
}

/// Null where the counter was reset: it fell, or its start time moved on.
fn counter_differences(input: &WindowInput) -> Result<ArrayRef> {
    let mut differences = Vec::with_capacity(input.args[0].len());
    for partition in input.partitions() {
        let (mut previous, mut started) = (Value::Null, Value::Null);
        for row in partition.map(|row| row as usize) {
            let (value, start) =
                (Value::at(&input.args[0], row), input.args.get(1).map_or(Value::Null, |x| Value::at(x, row)));
            if value.is_null() {
                differences.push(Value::Null);
                continue;
            }
            if matches!(value, Value::Int(..0) | Value::Decimal(..0)) || value.as_float().is_some_and(|x| x < 0.0) {
                return Err(crate::errors::runtime(
                    "COUNTER_DIFF_NEGATIVE_COUNTER_VALUE",
                    "A counter's value must not be negative.",
                ));
            }
            let moved = if start.is_null() || started.is_null() {
                std::cmp::Ordering::Equal
            } else {
                compare(&start, &started)
            };
            if moved.is_lt() {
                return Err(crate::errors::runtime(
                    "COUNTER_DIFF_START_TIME_DECREASED",
                    "A counter's start time must not decrease.",
                ));
            }
            differences.push(match (&value, &previous) {
                _ if moved.is_gt() || compare(&value, &previous).is_lt() => Value::Null,
                (Value::Int(now), Value::Int(before)) => Value::Int(now - before),
                (Value::Float(now), Value::Float(before)) => Value::Float(now - before),
                (Value::Decimal(now), Value::Decimal(before)) => Value::Decimal(now - before),
                _ => Value::Null,
            });
            (previous, started) = (value, start);
        }
    }
    Value::collect(&differences, &input.function.data_type)
}
