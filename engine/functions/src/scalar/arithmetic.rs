//! Arithmetic operators. A quick pass over the whole batch assumes that no row fails; if one might, each row is
//! computed with care instead.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, AsArray, PrimitiveArray};
use arrow::datatypes::{Decimal128Type, Float64Type, Int32Type, Int64Type};
use bigdecimal::RoundingMode::HalfUp;
use bigdecimal::num_bigint::Sign;
use bigdecimal::{BigDecimal, Signed};
use kindling_types::number::power_of_ten;

use super::operands::{cast_both, different_types, match_numbers, wrong_type};
use crate::CastMode;
use crate::cast::wrap;
use crate::coercion::digits;
use crate::decimal::{self, limit_of, scale_of};
use crate::errors::{ANSI_HINT, arithmetic};
use crate::prelude::*;

const SIGNED: P = P::OneOf(&[P::Numeric, P::DayTime, P::YearMonth, P::CalendarInterval]);

pub(crate) fn functions() -> Vec<Function> {
    let binary = |name| scalar(name, &[P::Any, P::Any]).rule(result_type).kernel(compute);
    let trying = |name| binary(name).null_on_error().rule(tried_type);
    let operator = |name| {
        binary(name).notation(|name, args| match args {
            [left, right] => format!("({left} {name} {right})"),
            _ => format!("({name} {})", args[0]),
        })
    };
    vec![
        operator("+").optional(1),
        operator("-").optional(1),
        operator("*"),
        operator("/"),
        operator("%"),
        operator("div"),
        binary("mod"),
        binary("pmod"),
        trying("try_add"),
        trying("try_subtract"),
        trying("try_multiply"),
        trying("try_divide"),
        trying("try_mod"),
        scalar("negative", &[SIGNED]).row(negate),
        scalar("positive", &[SIGNED])
            .notation(|_, args| format!("(+ {})", args[0]))
            .rewrite(|call| Ok(call.args.remove(0))),
        scalar("abs", &[P::OneOf(&[P::Numeric, P::DayTime, P::YearMonth])]).row(|row| match row.value(0) {
            Value::Float(value) => Ok(value.abs().into()),
            Value::Int(..0) | Value::Decimal(..0) => negate(row),
            value => Ok(value),
        }),
    ]
}

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Quotient,
    Remainder,
    PositiveRemainder,
}

use Operator::*;

impl Operator {
    fn named(name: &str) -> Operator {
        match name {
            "+" | "try_add" => Add,
            "-" | "try_subtract" => Subtract,
            "*" | "try_multiply" => Multiply,
            "/" | "try_divide" => Divide,
            "div" => Quotient,
            "pmod" => PositiveRemainder,
            _ => Remainder,
        }
    }

    fn divides(self) -> bool {
        !matches!(self, Add | Subtract | Multiply)
    }
}

fn result_type(call: &mut Call) -> Result<T> {
    if call.args.len() == 1 {
        return call.delegate(if call.name == "-" { "negative" } else { "positive" });
    }
    if let Some(data_type) = crate::datetime::operator_type(call)? {
        return Ok(data_type);
    }
    let operator = Operator::named(call.function.name);
    let is_plain = |x: &T| x.is_integral() || x.is_floating() || *x == T::Null;
    if operator == Divide
        && (call.types().iter().all(is_plain) || *call.data_type(0) == T::Null && call.data_type(1).is_numeric())
    {
        cast_both(call, &T::Double)?;
    }
    let written = call.types();
    match_numbers(call)?;
    let (left, right) = (call.data_type(0).clone(), call.data_type(1).clone());
    let is_interval = matches!(left, T::YearMonthInterval(..) | T::DayTimeInterval(..));
    let result = match (operator, &left) {
        (Quotient, T::Decimal(..)) => T::Long,
        (Quotient, _) if is_interval => T::Long,
        (Quotient, _) if left.is_integral() || left == T::Null => cast_both(call, &T::Long).map(|()| T::Long)?,
        (_, T::Decimal(..)) => decimal_type(operator, &left, &right, call.conf),
        (Divide, _) if is_plain(&left) => cast_both(call, &T::Double).map(|()| T::Double)?,
        (_, T::Null) => cast_both(call, &T::Double).map(|()| T::Double)?,
        (Add | Subtract, _) if is_interval || left == T::CalendarInterval => left,
        _ if is_plain(&left) && operator != Quotient => left,
        _ if written[0] != written[1]
            && !written.iter().any(|x| matches!(x, T::Decimal(..)) || call.conf.ansi && *x == T::String) =>
        {
            return Err(different_types(call, &written));
        }
        _ => {
            return Err(wrong_type(
                call,
                if operator == Quotient { "\"INTEGRAL\" or \"DECIMAL\"" } else { "\"NUMERIC\"" },
            ));
        }
    };
    if operator.divides() || matches!(result, T::Decimal(..)) && !call.conf.ansi {
        call.nullable = Some(true);
    }
    Ok(result)
}

/// A string operand that is malformed gives null too.
fn tried_type(call: &mut Call) -> Result<T> {
    let (has_string, result) = (call.types().contains(&T::String), result_type(call)?);
    for arg in &mut call.args {
        if has_string && matches!(arg.op, Op::Cast(_)) && arg.args[0].data_type == T::String {
            arg.op = Op::Cast(CastMode::Try);
        }
    }
    Ok(result)
}

fn decimal_type(operator: Operator, left: &T, right: &T, conf: &SqlConf) -> T {
    let ((p1, s1), (p2, s2)) = (digits(left), digits(right));
    let (whole, scale) = match operator {
        Add | Subtract => ((p1 - s1).max(p2 - s2) + 1, s1.max(s2)),
        Multiply => (p1 - s1 + p2 - s2 + 1, s1 + s2),
        Divide => (p1 - s1 + s2, (s1 + p2 + 1).max(6)),
        _ => ((p1 - s1).min(p2 - s2), s1.max(s2)),
    };
    let scale = match conf.flag("spark.sql.decimalOperations.allowPrecisionLoss", true) {
        // Past 38 digits the fraction gives way, down to six.
        true => scale.min((38 - whole).max(6)),
        false if operator == Divide => {
            let scale = scale.min(38);
            let excess = whole.min(38) + scale - 38;
            if excess > 0 { scale - (excess / 2 + 1) } else { scale }
        }
        false => scale.min(38),
    };
    T::Decimal((whole + scale).min(38) as u8, scale as u8)
}

fn compute(args: &Args) -> Result<ArrayRef> {
    if crate::datetime::is_temporal(args) {
        return crate::datetime::operate(args);
    }
    let operator = Operator::named(args.name);
    quickly(args, operator).map_or_else(|| args.map(|row| carefully(row, operator)), Ok)
}

fn quickly(args: &Args, operator: Operator) -> Option<ArrayRef> {
    macro_rules! integers {
        ($arrow:ty) => {
            match operator {
                Add => pass::<$arrow>(args, |a, b| a.overflowing_add(b)),
                Subtract => pass::<$arrow>(args, |a, b| a.overflowing_sub(b)),
                Multiply => pass::<$arrow>(args, |a, b| {
                    // Cheaper than an exact check, which 64 bits make a call in WebAssembly.
                    let spare = a.unsigned_abs().leading_zeros() + b.unsigned_abs().leading_zeros();
                    (a.wrapping_mul(b), spare <= 8 * size_of_val(&a) as u32 && a.checked_mul(b).is_none())
                }),
                Remainder => pass::<$arrow>(args, |a, b| if b == 0 { (0, true) } else { (a.wrapping_rem(b), false) }),
                _ => None,
            }
        };
    }
    match (args.data_type(0), operator) {
        (T::Int, _) => integers!(Int32Type),
        (T::Long, _) => integers!(Int64Type),
        (T::Double, Add) => pass::<Float64Type>(args, |a, b| (a + b, false)),
        (T::Double, Subtract) => pass::<Float64Type>(args, |a, b| (a - b, false)),
        (T::Double, Multiply) => pass::<Float64Type>(args, |a, b| (a * b, false)),
        (T::Double, Divide) => pass::<Float64Type>(args, |a, b| (a / b, b == 0.0)),
        (T::Decimal(..), Add | Subtract | Multiply | Divide) => decimals_quickly(args, operator),
        _ => None,
    }
}

fn decimals_quickly(args: &Args, operator: Operator) -> Option<ArrayRef> {
    let [left, right, scale] =
        [args.data_type(0), args.data_type(1), args.result_type()].map(|x| i64::from(scale_of(x)));
    let limit = limit_of(args.result_type());
    let checked = |value: Option<i128>| value.map_or((0, true), |value| (value, value.unsigned_abs() >= limit));
    let sign = if operator == Subtract { -1 } else { 1 };
    match operator {
        Multiply if scale == left + right => pass::<Decimal128Type>(args, |a, b| checked(decimal::multiply(a, b))),
        Multiply => pass::<Decimal128Type>(args, |a, b| {
            checked(decimal::multiply(a, b).and_then(|product| decimal::shift(product, scale - left - right, HalfUp)))
        }),
        Divide if scale + right >= left => pass::<Decimal128Type>(args, |a, b| {
            checked(
                decimal::shift(a, scale + right - left, HalfUp)
                    .filter(|_| b != 0)
                    .map(|a| decimal::divide(a, b, HalfUp)),
            )
        }),
        Divide => None,
        Add if left == scale && right == scale => pass::<Decimal128Type>(args, |a, b| checked(a.checked_add(b))),
        _ => {
            let exact = left.max(right);
            let (left, right) = (power_of_ten((exact - left) as u8), sign * power_of_ten((exact - right) as u8));
            let sum = |a, b| decimal::multiply(a, left)?.checked_add(decimal::multiply(b, right)?);
            pass::<Decimal128Type>(args, |a, b| {
                checked(sum(a, b).and_then(|sum| decimal::shift(sum, scale - exact, HalfUp)))
            })
        }
    }
}

/// Applies `operate` to every row, null or not. It gives a result and whether that is in doubt.
fn pass<A: ArrowPrimitiveType>(
    args: &Args,
    operate: impl Fn(A::Native, A::Native) -> (A::Native, bool),
) -> Option<ArrayRef> {
    let [left, right] = [0, 1].map(|index| &args.columns[index].array.as_primitive::<A>().values()[..]);
    let mut results = vec![A::Native::default(); args.rows];
    // Masks pin a constant's index at zero, so one loop serves every mix of constants and columns.
    let [left_mask, right_mask] = [0, 1].map(|index| args.columns[index].index(usize::MAX));
    for (row, result) in results.iter_mut().enumerate() {
        let (value, in_doubt) = operate(left[row & left_mask], right[row & right_mask]);
        if in_doubt && args.nulls().is_none_or(|nulls| nulls.is_valid(row)) {
            return None;
        }
        *result = value;
    }
    let results = PrimitiveArray::<A>::new(results.into(), args.nulls().cloned());
    Some(Arc::new(results.with_data_type(args.result_type().to_arrow())))
}

fn carefully(row: &Row, operator: Operator) -> Result<Value> {
    let (left, right) = (row.value(0), row.value(1));
    let is_zero = matches!(right, Value::Int(0) | Value::Decimal(0)) || right.as_float() == Some(0.0);
    if is_zero && operator.divides() {
        let (condition, what, remedy) = match operator {
            Divide | Quotient => ("DIVIDE_BY_ZERO", "Division", "try_divide"),
            _ => ("REMAINDER_BY_ZERO", "Remainder", "try_mod"),
        };
        let message = format!("{what} by zero. Use `{remedy}` to tolerate divisor being 0 and return NULL instead.");
        return if row.conf.ansi {
            Err(arithmetic(condition, format!("{message} {ANSI_HINT}")))
        } else {
            Ok(Value::Null)
        };
    }
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => integers(row, operator, a, b),
        (Value::Float(a), Value::Float(b)) => Ok(floats(operator, a, b, *row.result_type() == T::Float).into()),
        (Value::Decimal(a), Value::Decimal(b)) => {
            let [a, b] = [(a, 0), (b, 1)].map(|(value, index)| decimal::big(value, scale_of(row.data_type(index))));
            decimals(row, operator, a, b).or_else(|error| if row.conf.ansi { Err(error) } else { Ok(Value::Null) })
        }
        (Value::Interval(a, b, c), Value::Interval(x, y, z)) => {
            let part = |a: i64, b: i64, data_type: T| {
                let exact = if operator == Add { i128::from(a) + i128::from(b) } else { i128::from(a) - i128::from(b) };
                narrow(row, exact, &data_type, "ARITHMETIC_OVERFLOW")
            };
            let (months, days) = (part(a.into(), x.into(), T::Int)?, part(b.into(), y.into(), T::Int)?);
            Ok(Value::Interval(months as i32, days as i32, part(c, z, T::Long)?))
        }
        _ => Ok(Value::Null),
    }
}

fn integers(row: &Row, operator: Operator, a: i64, b: i64) -> Result<Value> {
    let data_type = row.result_type();
    let exact = match operator {
        Add => i128::from(a) + i128::from(b),
        Subtract => i128::from(a) - i128::from(b),
        Multiply => i128::from(a) * i128::from(b),
        Divide | Quotient => a.checked_div(b).map_or(-i128::from(a), i128::from),
        PositiveRemainder if a.wrapping_rem(b) < 0 => {
            let promoted = if *data_type == T::Long { T::Long } else { T::Int };
            wrap(a.wrapping_rem(b).wrapping_add(b), &promoted).wrapping_rem(b).into()
        }
        Remainder | PositiveRemainder => a.wrapping_rem(b).into(),
    };
    let condition = match data_type {
        T::Byte | T::Short => "BINARY_ARITHMETIC_OVERFLOW",
        T::Int | T::Long => "ARITHMETIC_OVERFLOW",
        _ => "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION",
    };
    narrow(row, exact, data_type, condition).map(Value::from)
}

/// With ANSI off, integers wrap around.
fn narrow(row: &Row, exact: i128, data_type: &T, condition: &str) -> Result<i64> {
    let wrapped = wrap(exact as i64, data_type);
    if i128::from(wrapped) == exact || !row.conf.ansi && row.raises() && data_type.is_integral() {
        return Ok(wrapped);
    }
    let remedy = match row.name {
        "+" => " Use `try_add` to tolerate overflow and return NULL instead.",
        "-" => " Use `try_subtract` to tolerate overflow and return NULL instead.",
        "*" => " Use `try_multiply` to tolerate overflow and return NULL instead.",
        _ => "",
    };
    Err(arithmetic(condition, format!("Overflow: {exact} does not fit \"{}\".{remedy} {ANSI_HINT}", data_type.sql())))
}

fn floats(operator: Operator, a: f64, b: f64, is_single: bool) -> f64 {
    match operator {
        Add => a + b,
        Subtract => a - b,
        Multiply => a * b,
        Divide | Quotient => a / b,
        PositiveRemainder if a % b < 0.0 && is_single => f64::from((a % b + b) as f32) % b,
        PositiveRemainder if a % b < 0.0 => (a % b + b) % b,
        Remainder | PositiveRemainder => a % b,
    }
}

fn decimals(row: &Row, operator: Operator, a: BigDecimal, b: BigDecimal) -> Result<Value> {
    let quotient = |scale: i64| {
        let common = a.fractional_digit_count().max(b.fractional_digit_count());
        let unscaled = |value: &BigDecimal, scale| value.with_scale(scale).into_bigint_and_scale().0;
        BigDecimal::new(unscaled(&a, common + scale) / unscaled(&b, common), scale)
    };
    let exact = match operator {
        Add => &a + &b,
        Subtract => &a - &b,
        Multiply => &a * &b,
        Divide => quotient(i64::from(scale_of(row.result_type())) + 1),
        Quotient => {
            let (sign, digits) = quotient(0).into_bigint_and_scale().0.to_u64_digits();
            let low = digits.first().map_or(0, |low| *low as i64);
            return Ok(if sign == Sign::Minus { low.wrapping_neg() } else { low }.into());
        }
        Remainder | PositiveRemainder => match &a % &b {
            rest if operator == PositiveRemainder && rest.is_negative() => (rest + &b) % &b,
            rest => rest,
        },
    };
    decimal::fit(&exact, row.result_type()).map(Value::Decimal)
}

fn negate(row: &Row) -> Result<Value> {
    let negated = |value: i64, data_type: &T| narrow(row, -i128::from(value), data_type, "ARITHMETIC_OVERFLOW");
    Ok(match row.value(0) {
        Value::Int(value) => negated(value, row.result_type())?.into(),
        Value::Float(value) => (-value).into(),
        Value::Decimal(value) => Value::Decimal(-value),
        Value::Interval(months, days, micros) => {
            let (months, days) = (negated(months.into(), &T::Int)?, negated(days.into(), &T::Int)?);
            Value::Interval(months as i32, days as i32, negated(micros, &T::Long)?)
        }
        other => other,
    })
}
