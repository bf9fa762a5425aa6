//! Numbers as Java writes and reads them.

use std::fmt::Write;

/// Ten to the power of up to 38.
#[inline]
pub fn power_of_ten(exponent: u8) -> i128 {
    const POWERS: [i128; 39] = {
        let mut powers = [1; 39];
        let mut index = 1;
        while index < powers.len() {
            powers[index] = powers[index - 1] * 10;
            index += 1;
        }
        powers
    };
    POWERS[usize::from(exponent)]
}

pub fn write_int(out: &mut String, value: i64) {
    out.push_str(itoa::Buffer::new().format(value));
}

/// As `Double.toString`: `1.0`, `1.0E7`, `1.0E-4`, `NaN`, `-Infinity`.
pub fn write_double(out: &mut String, value: f64) {
    // Java writes at least two digits, and the nearest two.
    if value.abs() == f64::from_bits(1) {
        return out.push_str(if value < 0.0 { "-4.9E-324" } else { "4.9E-324" });
    }
    match whole_digits(value, f64::MANTISSA_DIGITS) {
        Some(digits) => write_shortest(out, value, &digits),
        None => write_shortest(out, value, ryu::Buffer::new().format(value)),
    }
}

/// As `Float.toString`.
pub fn write_float(out: &mut String, value: f32) {
    if value.abs() == f32::from_bits(1) {
        return out.push_str(if value < 0.0 { "-1.4E-45" } else { "1.4E-45" });
    }
    match whole_digits(value.into(), f32::MANTISSA_DIGITS) {
        Some(digits) => write_shortest(out, value.into(), &digits),
        None => write_shortest(out, value.into(), ryu::Buffer::new().format(value)),
    }
}

/// Java 17 writes a large whole number that fits a `long` with all its significant digits, and not the fewest.
fn whole_digits(value: f64, precision: u32) -> Option<String> {
    let whole = value.abs() as u64;
    let spare_bits = whole.checked_ilog2().filter(|bits| *bits < 63)?.checked_sub(precision)?;
    let unit = 10u64.pow((1u64 << spare_bits.saturating_sub(1)).ilog10());
    Some(((whole + unit / 2) / unit * unit).to_string())
}

fn write_shortest(out: &mut String, value: f64, shortest: &str) {
    if value.is_infinite() {
        return out.push_str(if value < 0.0 { "-Infinity" } else { "Infinity" });
    }
    if value == 0.0 || value.is_nan() || (1e-3..1e7).contains(&value.abs()) {
        return out.push_str(shortest);
    }
    let (mantissa, exponent) =
        shortest.trim_start_matches('-').split_once('e').unwrap_or((shortest.trim_start_matches('-'), "0"));
    let point = mantissa.find('.').unwrap_or(mantissa.len());
    let all = mantissa.replace('.', "");
    let zeros = all.len() - all.trim_start_matches('0').len();
    let exponent = exponent.parse::<i32>().unwrap_or(0) + point as i32 - zeros as i32 - 1;
    let (first, rest) = all.trim_matches('0').split_at(1);
    let (sign, rest) = (if value < 0.0 { "-" } else { "" }, if rest.is_empty() { "0" } else { rest });
    let _ = write!(out, "{sign}{first}.{rest}E{exponent}");
}

/// As `BigDecimal.toPlainString`.
pub fn write_decimal(out: &mut String, unscaled: i128, scale: u8) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(unscaled.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(unscaled.unsigned_abs()),
    };
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale.into()));
    out.push_str(if unscaled < 0 { "-" } else { "" });
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if scale > 0 {
        out.push('.');
        out.extend(std::iter::repeat_n('0', usize::from(scale) - fraction.len()));
        out.push_str(fraction);
    }
}

/// As `BigDecimal.toString`, which gives an exponent to values under a millionth: `1E-7`, `0E-18`.
pub fn write_decimal_scientific(out: &mut String, unscaled: i128, scale: u8) {
    let digits = unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as u8;
    if scale <= digits + 6 {
        return write_decimal(out, unscaled, scale);
    }
    write_decimal(out, unscaled, digits);
    let _ = write!(out, "E-{}", scale - digits);
}

/// As `String.trim`.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|character| character <= ' ')
}

/// As `Double.parseDouble`, which takes `1e3`, `1.5d`, `0x1p3`, `NaN` and `-Infinity`, but not `inf` or `nan`.
pub fn parse_double(text: &str) -> Option<f64> {
    parse_floating(text, |digits| digits.parse().ok())
}

/// As `Float.parseFloat`.
pub fn parse_float(text: &str) -> Option<f32> {
    parse_floating(text, |digits| digits.parse::<f32>().ok().map(f64::from)).map(|value| value as f32)
}

fn parse_floating(text: &str, parse: fn(&str) -> Option<f64>) -> Option<f64> {
    let (negative, text) = split_sign(trim(text));
    let digits = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    let magnitude = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => parse_hexadecimal(&digits[2..])?,
        [b'0'..=b'9' | b'.', ..] => parse(digits)?,
        _ if text == "NaN" => return Some(f64::NAN),
        _ if text == "Infinity" => f64::INFINITY,
        _ => return None,
    };
    Some(if negative { -magnitude } else { magnitude })
}

fn parse_hexadecimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32);
    Some(digits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalError {
    Malformed,
    Overflow,
}

/// Reads what `new BigDecimal` reads, rounds it half up to `scale`, and gives it unscaled.
pub fn parse_decimal(text: &str, precision: u8, scale: u8) -> Result<i128, DecimalError> {
    let (negative, text) = split_sign(text);
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().map_err(|_| DecimalError::Malformed)?),
        None => (text, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    if digits().next().is_none() || !digits().all(|digit| digit.is_ascii_digit()) {
        return Err(DecimalError::Malformed);
    }
    let zeros = digits().take_while(|digit| *digit == b'0').count();
    let kept = whole.len() as i64 - zeros as i64 + i64::from(exponent) + i64::from(scale);
    if kept < 0 || zeros == whole.len() + fraction.len() {
        return Ok(0);
    }
    if kept > precision.into() {
        return Err(DecimalError::Overflow);
    }
    let mut padded = digits().skip(zeros).map(|digit| digit - b'0').chain(std::iter::repeat(0));
    // Multiplying 128 bits is slow in WebAssembly, so the first 18 digits are read in 64.
    let head = padded.by_ref().take(kept.min(18) as usize).fold(0, |value, digit| value * 10 + i64::from(digit));
    let rest = padded.by_ref().take((kept - 18).max(0) as usize);
    let value = rest.fold(i128::from(head), |value, digit| value * 10 + i128::from(digit));
    let value = value + i128::from(padded.next() >= Some(5));
    if value >= power_of_ten(precision) {
        return Err(DecimalError::Overflow);
    }
    Ok(if negative { -value } else { value })
}

/// The double nearest to a decimal.
pub fn decimal_to_double(unscaled: i128, scale: u8) -> f64 {
    const POWERS: [f64; 19] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18];
    match POWERS.get(usize::from(scale)) {
        // Both operands are exact, so the division rounds once.
        Some(power) if unscaled.unsigned_abs() < 1 << 53 => unscaled as i64 as f64 / power,
        _ => format!("{unscaled}e-{scale}").parse().unwrap_or(f64::NAN),
    }
}

/// Rounds a finite double's shortest spelling, as [`parse_decimal`] does.
pub fn double_to_decimal(value: f64, precision: u8, scale: u8) -> Result<i128, DecimalError> {
    parse_decimal(ryu::Buffer::new().format(value), precision, scale)
}
