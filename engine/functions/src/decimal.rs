//! Arithmetic on unscaled decimals. It stays within 64 bits where it can, since 128 are slow in WebAssembly.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use kindling_types::number::{power_of_ten, write_decimal};
use kindling_types::{DataType, Error};

use crate::errors::{ANSI_HINT, arithmetic};

pub(crate) fn scale_of(data_type: &DataType) -> u8 {
    if let DataType::Decimal(_, scale) = data_type { *scale } else { 0 }
}

/// The first unscaled magnitude that the type cannot hold.
pub(crate) fn limit_of(data_type: &DataType) -> u128 {
    power_of_ten(if let DataType::Decimal(precision, _) = data_type { *precision } else { 38 }).unsigned_abs()
}

#[inline(always)]
fn narrow(value: i128) -> Option<i64> {
    (i128::from(value as i64) == value).then_some(value as i64)
}

#[inline(always)]
pub(crate) fn multiply(a: i128, b: i128) -> Option<i128> {
    match (narrow(a), narrow(b)) {
        (Some(a), Some(b)) if a.unsigned_abs().leading_zeros() + b.unsigned_abs().leading_zeros() > 64 => {
            Some((a * b).into())
        }
        (Some(a), Some(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}

/// The rounded quotient, of a divisor that is not zero.
#[inline]
pub(crate) fn divide(a: i128, b: i128, mode: RoundingMode) -> i128 {
    let (quotient, remainder) = match (narrow(a), narrow(b)) {
        (Some(a), Some(b)) if b != -1 => (i128::from(a / b), i128::from(a % b)),
        _ => (a / b, a % b),
    };
    let negative = (a < 0) != (b < 0);
    let half = (remainder.unsigned_abs() * 2).cmp(&b.unsigned_abs());
    let away = match mode {
        RoundingMode::HalfUp => half.is_ge(),
        RoundingMode::HalfEven => half.is_gt() || half.is_eq() && quotient & 1 == 1,
        RoundingMode::Ceiling => remainder != 0 && !negative,
        RoundingMode::Floor => remainder != 0 && negative,
        _ => false,
    };
    if !away {
        quotient
    } else if negative {
        quotient - 1
    } else {
        quotient + 1
    }
}

/// Moves the point `places` to the right, or to the left if that is negative.
#[inline]
pub(crate) fn shift(value: i128, places: i64, mode: RoundingMode) -> Option<i128> {
    match places {
        0 => Some(value),
        1..=38 => multiply(value, power_of_ten(places as u8)),
        -38..0 => Some(divide(value, power_of_ten(-places as u8), mode)),
        // Only the sign is left to round.
        ..-38 => Some(divide(value.signum(), 10, mode)),
        39.. => (value == 0).then_some(0),
    }
}

pub(crate) fn big(unscaled: i128, scale: u8) -> BigDecimal {
    BigDecimal::new(BigInt::from(unscaled), scale.into())
}

/// Rounds half up to the type's scale, or fails if that leaves too many digits.
pub(crate) fn fit(value: &BigDecimal, data_type: &DataType) -> Result<i128, Error> {
    let (unscaled, _) =
        value.with_scale_round(scale_of(data_type).into(), RoundingMode::HalfUp).into_bigint_and_scale();
    let unscaled = unscaled.to_i128().filter(|unscaled| unscaled.unsigned_abs() < limit_of(data_type));
    unscaled.ok_or_else(|| out_of_range(&value.to_plain_string(), data_type))
}

pub(crate) fn text(unscaled: i128, scale: u8) -> String {
    let mut text = String::new();
    write_decimal(&mut text, unscaled, scale);
    text
}

pub(crate) fn out_of_range(value: &str, data_type: &DataType) -> Error {
    let message = format!("{value} cannot be represented as {}. {ANSI_HINT}", data_type.sql());
    arithmetic("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", message)
}
