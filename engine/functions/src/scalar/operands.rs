//! Brings the two operands of an operator to one type.

use crate::coercion::{as_decimal, same_shape, tightest_type, wider_type};
use crate::prelude::*;

/// For arithmetic. Two decimals keep their own precisions.
pub(super) fn match_numbers(call: &mut Call) -> Result<()> {
    let is_decimal = |x: &T| matches!(x, T::Decimal(..));
    pair_with_decimal(call)?;
    if call.conf.ansi {
        promote_string(call)?;
    } else {
        for index in 0..2 {
            if *call.data_type(index) == T::String && *call.data_type(1 - index) != T::CalendarInterval {
                call.cast(index, &T::Double)?;
            }
        }
        pair_with_decimal(call)?;
    }
    if call.args.iter().all(|arg| is_decimal(&arg.data_type)) { Ok(()) } else { tighten(call) }
}

/// For comparisons.
pub(super) fn match_comparable(call: &mut Call) -> Result<()> {
    pair_with_decimal(call)?;
    let is_equality = matches!(call.function.name, "=" | "<=>");
    let common = match (call.data_type(0), call.data_type(1)) {
        (a @ T::Decimal(..), b @ T::Decimal(..)) => wider_type(a, b, call.conf),
        (a, b) if a != b && same_shape(a, b) => Some(tightest_type(a, b, call.conf).unwrap_or_else(|| a.as_nullable())),
        _ if call.conf.ansi => return promote_string(call).and_then(|()| tighten(call)),
        (T::String, T::Decimal(..)) | (T::Decimal(..), T::String) => Some(T::Double),
        (T::String, other) | (other, T::String)
            if other.is_orderable()
                && !other.is_nested()
                && !matches!(other, T::Null | T::YearMonthInterval(..) | T::DayTimeInterval(..)) =>
        {
            Some(other.clone())
        }
        (T::Boolean, other) | (other, T::Boolean) if is_equality && other.is_numeric() => Some(other.clone()),
        _ => None,
    };
    match common {
        Some(common) => cast_both(call, &common),
        None => tighten(call),
    }
}

pub(super) fn cast_both(call: &mut Call, to: &T) -> Result<()> {
    call.cast(0, to)?;
    call.cast(1, to)
}

pub(super) fn wrong_type(call: &Call, expected: &str) -> Error {
    let detail =
        format!("the binary operator requires the input type {expected}, not \"{}\".", call.data_type(0).sql());
    call.mismatch("BINARY_OP_WRONG_TYPE", detail)
}

pub(super) fn different_types(call: &Call, types: &[T]) -> Error {
    let (left, right) = (types[0].sql(), types[1].sql());
    let detail = format!("the operands of the binary operator have incompatible types (\"{left}\" and \"{right}\").");
    call.mismatch("BINARY_OP_DIFF_TYPES", detail)
}

fn tighten(call: &mut Call) -> Result<()> {
    let common = tightest_type(call.data_type(0), call.data_type(1), call.conf)
        .ok_or_else(|| different_types(call, &call.types()))?;
    cast_both(call, &common)
}

fn promote_string(call: &mut Call) -> Result<()> {
    let has_string = call.args.iter().any(|arg| arg.data_type == T::String);
    match wider_type(call.data_type(0), call.data_type(1), call.conf).filter(|_| has_string) {
        Some(common) => cast_both(call, &common),
        None => Ok(()),
    }
}

/// Beside a decimal, an integer becomes one, with no more digits than a literal needs; a float makes both doubles.
fn pair_with_decimal(call: &mut Call) -> Result<()> {
    for index in 0..2 {
        let other = &call.args[1 - index];
        if !matches!(call.data_type(index), T::Decimal(..)) {
            continue;
        }
        if other.data_type.is_floating() {
            return cast_both(call, &T::Double);
        }
        if other.data_type.is_integral() {
            let decimal = match other.as_literal().and_then(Value::as_int).filter(|_| other.data_type != T::Byte) {
                Some(literal) => T::Decimal(literal.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1, 0),
                None => as_decimal(&other.data_type),
            };
            return call.cast(1 - index, &decimal);
        }
    }
    Ok(())
}
