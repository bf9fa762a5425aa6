//! `round`, `bround`, `ceil` and `floor`.

use bigdecimal::BigDecimal;
use bigdecimal::RoundingMode::{self, Ceiling, Floor, HalfEven, HalfUp};

use crate::cast::wrap;
use crate::decimal::{self, limit_of, scale_of};
use crate::errors::{ANSI_HINT, arithmetic};
use crate::prelude::*;

pub(super) fn functions() -> Vec<Function> {
    let nearest = |name| scalar(name, &[P::Numeric, P::Int]).defaults(&["0"]).nullable().rule(rounded_type);
    let directed = |name| scalar(name, &[P::Any, P::Any]).optional(1).nullable().rule(directed_type);
    vec![
        nearest("round").row(|row| round(row, HalfUp)),
        nearest("bround").row(|row| round(row, HalfEven)),
        directed("ceil").alias(&["ceiling"]).row(|row| round(row, Ceiling)),
        directed("floor").row(|row| round(row, Floor)),
    ]
}

fn rounded_type(call: &mut Call) -> Result<T> {
    let places = call.constant(1)?.as_int().unwrap_or(0);
    let T::Decimal(precision, scale) = *call.data_type(0) else { return Ok(call.data_type(0).clone()) };
    let whole = i64::from(precision - scale) + 1;
    let scale = places.clamp(0, scale.into());
    Ok(T::Decimal((whole.max(1 - places) + scale).min(38) as u8, scale as u8))
}

fn directed_type(call: &mut Call) -> Result<T> {
    if call.args.len() == 2 {
        let is_fit = *call.data_type(1) == T::Int && call.args[1].constant(call.conf)?.is_some_and(|x| !x.is_null());
        if !is_fit {
            let message = format!("The `scale` of `{}` must be a constant \"INT\".", call.name);
            return Err(Error::analysis("NON_FOLDABLE_ARGUMENT", message));
        }
        call.expect(0, P::Decimal)?;
        return rounded_type(call);
    }
    if call.name != "ceiling" {
        call.text = format!("{}({})", call.name.to_uppercase(), call.texts[0]);
    }
    call.expect(0, P::OneOf(&[P::Double, P::Decimal, P::Long]))?;
    Ok(match *call.data_type(0) {
        T::Decimal(precision, scale) => T::Decimal(precision - scale + u8::from(scale > 0), 0),
        _ => T::Long,
    })
}

fn round(row: &Row, mode: RoundingMode) -> Result<Value> {
    let places = if row.count() > 1 { row.int(1) } else { 0 };
    let (from, to) = (row.data_type(0), row.result_type());
    let exact = |value: i128| {
        let (from, to) = (i64::from(scale_of(from)), i64::from(scale_of(to)));
        let places = places.min(from);
        decimal::shift(decimal::shift(value, places - from, mode)?, to - places, mode)
    };
    match from {
        T::Double if mode == Ceiling => Ok((row.float(0).ceil() as i64).into()),
        T::Double if mode == Floor => Ok((row.float(0).floor() as i64).into()),
        T::Double | T::Float => Ok(round_float(row.float(0), places, mode).into()),
        T::Decimal(..) => {
            let rounded = exact(row.decimal(0)).filter(|value| value.unsigned_abs() < limit_of(to));
            rounded
                .map(Value::Decimal)
                .ok_or_else(|| decimal::out_of_range(&decimal::text(row.decimal(0), scale_of(from)), to))
        }
        _ => {
            let rounded = exact(row.int(0).into()).unwrap_or(0);
            match wrap(rounded as i64, to) {
                wrapped if i128::from(wrapped) == rounded || !row.conf.ansi => Ok(wrapped.into()),
                _ => Err(arithmetic("ARITHMETIC_OVERFLOW", format!("Overflow in rounding. {ANSI_HINT}"))),
            }
        }
    }
}

/// Rounds the value's shortest decimal spelling.
pub(super) fn round_float(value: f64, places: i64, mode: RoundingMode) -> f64 {
    if (0..=15).contains(&places) {
        let factor = 10i64.pow(places as u32) as f64;
        let scaled = value * factor;
        // Far enough from a tie, the error of the product cannot change the outcome.
        if scaled.abs() < 1e11 && (scaled.abs().fract() - 0.5).abs() > 1e-3 {
            return scaled.round_ties_even() / factor + 0.0;
        }
    }
    let Ok(spelled) = format!("{value:e}").parse::<BigDecimal>() else { return value };
    let (digits, scale) = spelled.with_scale_round(places.clamp(-400, 400), mode).into_bigint_and_scale();
    format!("{digits}e{}", -scale).parse().unwrap_or(value)
}
