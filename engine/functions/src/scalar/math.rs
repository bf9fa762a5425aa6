//! Functions of real numbers, bases and bits.

use std::f64::consts::{E, LN_2, PI};
use std::fmt::Write;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::Float64Type;

use super::operands::{cast_both, different_types, match_numbers, wrong_type};
use crate::cast::{bits, wrap};
use crate::errors::{ANSI_HINT, arithmetic, illegal};
use crate::prelude::*;

/// Capitals under the row's own name, and lower case under an alias.
fn capitals(name: &str, args: &[String]) -> String {
    let name = if matches!(name, "pow" | "sign" | "rint" | "ln") { name.to_owned() } else { name.to_uppercase() };
    format!("{name}({})", args.join(", "))
}

fn each(args: &Args, function: fn(f64) -> f64) -> Result<ArrayRef> {
    Ok(Arc::new(args.array(0)?.as_primitive::<Float64Type>().unary::<_, Float64Type>(function)))
}

/// A logarithm is null at and below `floor`.
fn above(row: &Row, floor: f64, function: fn(f64) -> f64) -> Result<Value> {
    Ok(if row.float(0) <= floor { Value::Null } else { function(row.float(0)).into() })
}

pub(crate) fn functions() -> Vec<Function> {
    let unary = |name| scalar(name, &[P::Double]).nullable().notation(capitals);
    let binary = |name| scalar(name, &[P::Double, P::Double]).notation(capitals);
    macro_rules! unary {
        ($($name:literal => $function:expr,)*) => { [$(unary($name).kernel(|args| each(args, $function)),)*] };
    }
    let simple = unary! {
        "acos" => libm::acos,
        "acosh" => libm::acosh,
        "asin" => libm::asin,
        "asinh" => libm::asinh,
        "atan" => libm::atan,
        "atanh" => libm::atanh,
        "cbrt" => libm::cbrt,
        "cos" => libm::cos,
        "cosh" => libm::cosh,
        "cot" => |x| 1.0 / libm::tan(x),
        "csc" => |x| 1.0 / libm::sin(x),
        "degrees" => f64::to_degrees,
        "exp" => libm::exp,
        "expm1" => libm::expm1,
        "radians" => f64::to_radians,
        "rint" => f64::round_ties_even,
        "sec" => |x| 1.0 / libm::cos(x),
        "sin" => libm::sin,
        "sinh" => libm::sinh,
        "sqrt" => f64::sqrt,
        "tan" => libm::tan,
        "tanh" => libm::tanh,
    };
    let others = [
        scalar("signum", &[REAL_OR_INTERVAL]).alias(&["sign"]).nullable().notation(capitals).returns(T::Double).row(
            |row| {
                let value = real(row, 0);
                Ok(if value == 0.0 { value } else { value.signum() }.into())
            },
        ),
        unary("ln").row(|row| above(row, 0.0, libm::log)),
        unary("log10").row(|row| above(row, 0.0, libm::log10)),
        unary("log2").row(|row| above(row, 0.0, |x| libm::log(x) / LN_2)),
        unary("log1p").row(|row| above(row, -1.0, libm::log1p)),
        binary("log").optional(1).nullable().rule(natural_by_default).row(|row| {
            let (base, x) = (row.float(0), row.float(1));
            Ok(if base <= 0.0 || x <= 0.0 { Value::Null } else { (libm::log(x) / libm::log(base)).into() })
        }),
        binary("power").alias(&["pow"]).row(|row| {
            let (base, exponent) = (row.float(0), row.float(1));
            // Java, unlike C, has no answer for one to the power of infinity or NaN.
            Ok(if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { libm::pow(base, exponent) }.into())
        }),
        binary("atan2").row(|row| Ok(libm::atan2(row.float(0) + 0.0, row.float(1) + 0.0).into())),
        binary("hypot").row(|row| Ok(libm::hypot(row.float(0), row.float(1)).into())),
        scalar("e", &[]).upper_case().rewrite(|_| Ok(Expr::literal(E, T::Double))),
        scalar("pi", &[]).upper_case().rewrite(|_| Ok(Expr::literal(PI, T::Double))),
        scalar("factorial", &[P::Int])
            .returns(T::Long)
            .nullable()
            .row(|row| Ok((0..=20).contains(&row.int(0)).then(|| (1..=row.int(0)).product::<i64>()).into())),
        scalar("width_bucket", &[REAL_OR_INTERVAL, REAL_OR_INTERVAL, REAL_OR_INTERVAL, P::Long])
            .nullable()
            .rule(bucket_type)
            .row(|row| Ok(width_bucket(row).into())),
        scalar("bin", &[P::Long]).text(|row, out| Ok(write!(out, "{:b}", row.int(0)).is_ok())),
        scalar("conv", &[P::String, P::Int, P::Int]).nullable().text(convert_base),
    ];
    simple.into_iter().chain(others).chain(super::rounding::functions()).collect()
}

fn natural_by_default(call: &mut Call) -> Result<T> {
    if call.args.len() == 1 {
        call.text = format!("LOG(E(), {})", call.texts[0]);
        call.args.insert(0, Expr::literal(E, T::Double));
    }
    Ok(T::Double)
}

const REAL_OR_INTERVAL: P = P::OneOf(&[P::Double, P::YearMonth, P::DayTime]);

fn real(row: &Row, arg: usize) -> f64 {
    if *row.data_type(arg) == T::Double { row.float(arg) } else { row.int(arg) as f64 }
}

fn bucket_type(call: &mut Call) -> Result<T> {
    let types = &call.types()[..3];
    let alike = types.iter().all(|x| std::mem::discriminant(x) == std::mem::discriminant(&types[0]));
    if alike { Ok(T::Long) } else { Err(call.different_types(types)) }
}

fn width_bucket(row: &Row) -> Option<i64> {
    let [value, min, max] = [0, 1, 2].map(|arg| real(row, arg));
    let count = row.int(3);
    if count <= 0 || count == i64::MAX || value.is_nan() || min == max || !min.is_finite() || !max.is_finite() {
        return None;
    }
    let [value, min, max] = if min < max { [value, min, max] } else { [-value, -min, -max] };
    Some(match value {
        _ if value < min => 0,
        _ if value >= max => count + 1,
        _ => ((count as f64 * (value - min) / (max - min)) as i64).wrapping_add(1),
    })
}

/// Reads digits up to the first that is not one, as 64 unsigned bits. A negative target base makes the result signed.
fn convert_base(row: &Row, out: &mut String) -> Result<bool> {
    let (text, from, to) = (row.str(0).trim_matches(' '), row.int(1), row.int(2));
    if text.is_empty() || !(2..=36).contains(&from) || !(2..=36).contains(&to.abs()) {
        return Ok(false);
    }
    let mut negative = text.starts_with('-');
    let mut digits = text[usize::from(negative)..].chars().map_while(|digit| digit.to_digit(from as u32));
    let mut value =
        match digits.try_fold(0u64, |value, digit| value.checked_mul(from as u64)?.checked_add(digit.into())) {
            Some(value) => value,
            None if row.conf.ansi => {
                return Err(arithmetic("ARITHMETIC_OVERFLOW", format!("Overflow in conv(). {ANSI_HINT}")));
            }
            None => u64::MAX,
        };
    if negative && to > 0 {
        value = if (value as i64) < 0 { u64::MAX } else { value.wrapping_neg() };
    }
    if to < 0 && (value as i64) < 0 {
        (value, negative) = (value.wrapping_neg(), true);
    }
    let base = to.unsigned_abs();
    let rests = std::iter::successors(Some(value), |rest| (*rest >= base).then_some(rest / base));
    let digits: Vec<_> = rests.filter_map(|rest| char::from_digit((rest % base) as u32, base as u32)).collect();
    out.extend((negative && to < 0).then_some('-'));
    out.extend(digits.iter().rev().map(char::to_ascii_uppercase));
    Ok(true)
}

pub(crate) fn bitwise() -> Vec<Function> {
    let operator = |name| scalar(name, &[P::Any, P::Any]).infix().rule(integral_operands);
    let shift = |name| {
        scalar(name, &[P::OneOf(&[P::Int, P::Long]), P::Int]).notation(|name, args| match name.starts_with("shift") {
            true => format!("{name}({})", args.join(", ")),
            false => format!("({} {name} {})", args[0], args[1]),
        })
    };
    fn places(row: &Row) -> u32 {
        row.int(1) as u32 % bits(row.result_type())
    }
    fn unsigned(row: &Row) -> u64 {
        row.int(0) as u64 & u64::MAX >> (64 - bits(row.data_type(0)))
    }
    vec![
        operator("&").row(|row| Ok((row.int(0) & row.int(1)).into())),
        operator("|").row(|row| Ok((row.int(0) | row.int(1)).into())),
        operator("^").row(|row| Ok((row.int(0) ^ row.int(1)).into())),
        scalar("~", &[P::Integral]).notation(|_, args| format!("~{}", args[0])).row(|row| Ok((!row.int(0)).into())),
        shift("shiftleft").alias(&["<<"]).row(|row| Ok(wrap(row.int(0) << places(row), row.result_type()).into())),
        shift("shiftright").alias(&[">>"]).row(|row| Ok((row.int(0) >> places(row)).into())),
        shift("shiftrightunsigned")
            .alias(&[">>>"])
            .row(|row| Ok(wrap((unsigned(row) >> places(row)) as i64, row.result_type()).into())),
        scalar("bit_count", &[P::Exactly(&P::OneOf(&[P::Integral, P::Boolean]))])
            .returns(T::Int)
            .row(|row| Ok((i64::from(row.int(0).count_ones()) + i64::from(row.bool(0))).into())),
        scalar("bit_get", &[P::Integral, P::Int]).alias(&["getbit"]).returns(T::Byte).row(|row| {
            let (position, width) = (row.int(1), bits(row.data_type(0)));
            if !(0..width.into()).contains(&position) {
                let message = format!("`pos` in `bit_get` must be in [0, {width}), but is {position}.");
                return Err(illegal("INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE", message));
            }
            Ok((row.int(0) >> position & 1).into())
        }),
        scalar("bitmap_bit_position", &[P::Long]).row(|row| {
            let value = row.int(0);
            Ok((if value > 0 { value - 1 } else { value.wrapping_neg() } % BITMAP_BITS).into())
        }),
        scalar("bitmap_bucket_number", &[P::Long]).row(|row| {
            let value = row.int(0);
            Ok(if value > 0 { 1 + (value - 1) / BITMAP_BITS } else { value / BITMAP_BITS }.into())
        }),
        scalar("bitmap_count", &[P::Exactly(&P::Binary)])
            .returns(T::Long)
            .row(|row| Ok(row.bytes(0).iter().map(|byte| i64::from(byte.count_ones())).sum::<i64>().into())),
    ]
}

const BITMAP_BITS: i64 = 32768;

fn integral_operands(call: &mut Call) -> Result<T> {
    let written = call.types();
    match_numbers(call)?;
    match call.data_type(0).clone() {
        T::Null => cast_both(call, &T::Int).map(|()| T::Int),
        common if common.is_integral() => Ok(common),
        _ if written[0] == written[1] || written.contains(&T::String) => Err(wrong_type(call, "\"INTEGRAL\"")),
        _ => Err(different_types(call, &written)),
    }
}
