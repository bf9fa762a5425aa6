//! Between strings and bytes: character sets, hexadecimal, base 32 and base 64.

use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;

use super::{binary, put};
use crate::errors::{illegal, runtime};
use crate::prelude::*;
use crate::scalar::conditional::keyed_case;

const BASE32: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub(crate) fn functions() -> Vec<Function> {
    let to_binary = scalar("to_binary", &[P::String, P::String]).optional(1).rule(to_binary_type).row(to_binary);
    let utf8 = |name| scalar(name, &[P::STRING_OR_BINARY]).nullable().rule(utf8_type);
    let validate = utf8("validate_utf8").text(|row, out| {
        let invalid =
            |_| illegal("INVALID_UTF8_STRING", format!("Invalid UTF-8 in X'{}'.", hex::encode_upper(row.bytes(0))));
        put(out, str::from_utf8(row.bytes(0)).map_err(invalid)?)
    });
    vec![
        scalar("hex", &[P::OneOf(&[P::Long, P::Binary, P::String])]).text(|row, out| match row.data_type(0) {
            T::Long => Ok(write!(out, "{:X}", row.int(0)).is_ok()),
            _ => put(out, &hex::encode_upper(row.bytes(0))),
        }),
        scalar("unhex", &[P::String]).returns(T::Binary).nullable().row(|row| Ok(unhex(row.str(0)).map(binary).into())),
        scalar("base64", &[P::Binary]).text(|row, out| {
            const BYTES_PER_LINE: usize = 57;
            put(out, &row.bytes(0).chunks(BYTES_PER_LINE).map(|line| BASE64_STANDARD.encode(line)).join("\r\n"))
        }),
        scalar("unbase64", &[P::String]).returns(T::Binary).row(|row| {
            let invalid = || illegal("", format!("'{}' is not valid base 64.", row.str(0)));
            unbase64(row.str(0)).map(binary).ok_or_else(invalid)
        }),
        scalar("to_base32", &[P::Binary]).text(|row, out| {
            for group in row.bytes(0).chunks(5) {
                let bits = group
                    .iter()
                    .zip((0..5).rev())
                    .fold(0u64, |bits, (byte, place)| bits | u64::from(*byte) << (8 * place));
                let digits = (0..8).rev().map(|place| char::from(BASE32[(bits >> (5 * place)) as usize & 31]));
                out.extend(digits.take((group.len() * 8).div_ceil(5)).pad_using(8, |_| '='));
            }
            Ok(true)
        }),
        scalar("from_base32", &[P::String])
            .returns(T::Binary)
            .row(|row| Ok(binary(unpack(&row.str(0).to_ascii_uppercase(), BASE32).0))),
        to_binary.renamed("try_to_binary").null_on_error(),
        to_binary,
        scalar("encode", &[P::String, P::String]).returns(T::Binary).nullable().row(encode),
        scalar("decode", &[P::Any]).variadic(2).nullable().text(decode).rule(|call| match call.args.len() {
            2 => call.expect(0, P::Binary).and_then(|()| call.expect(1, P::String)).map(|()| T::String),
            count => {
                call.args.extend((count % 2 == 1).then(|| Expr::literal(Value::Null, T::String)));
                keyed_case(call, "<=>").and_then(|case| call.replace_with(case))
            }
        }),
        utf8("is_valid_utf8").row(|row| Ok(str::from_utf8(row.bytes(0)).is_ok().into())),
        utf8("make_valid_utf8").text(|row, out| put(out, &String::from_utf8_lossy(row.bytes(0)))),
        validate.renamed("try_validate_utf8").null_on_error(),
        validate,
    ]
}

/// A cast to string replaces invalid bytes, so these functions look at the bytes before it.
fn utf8_type(call: &mut Call) -> Result<T> {
    if matches!(&call.args[0], Expr { op: Op::Cast(_), args, .. } if args[0].data_type == T::Binary) {
        call.args[0] = call.args[0].args.remove(0);
    }
    call.cast(0, &T::Binary)?;
    Ok(if call.name == "is_valid_utf8" { T::Boolean } else { T::String })
}

fn unhex(text: &str) -> Option<Vec<u8>> {
    hex::decode(format!("{}{text}", "0".repeat(text.len() % 2))).ok()
}

/// Reads digits up to the padding and skips all other characters, as MIME does. Also gives how many there were.
fn unpack(text: &str, alphabet: &[u8]) -> (Vec<u8>, usize) {
    let digits = text.bytes().take_while(|byte| *byte != b'=').filter_map(|byte| memchr::memchr(byte, alphabet));
    let (mut bytes, mut count, mut bits, mut pending) = (Vec::new(), 0, 0, 0);
    for digit in digits {
        (count, bits, pending) =
            (count + 1, (bits << alphabet.len().ilog2() | digit) & 0xffff, pending + alphabet.len().ilog2());
        if pending >= 8 {
            pending -= 8;
            bytes.push((bits >> pending) as u8);
        }
    }
    (bytes, count)
}

fn unbase64(text: &str) -> Option<Vec<u8>> {
    let (bytes, count) = unpack(text, BASE64);
    let ending = text.find('=').map_or("", |start| &text[start..]);
    let is_padded_well = match count % 4 {
        1 => false,
        2 => ending.is_empty() || ending.starts_with("=="),
        rest => rest == 3 || ending.is_empty(),
    };
    (is_padded_well && !ending.bytes().any(|byte| BASE64.contains(&byte))).then_some(bytes)
}

fn to_binary_type(call: &mut Call) -> Result<T> {
    let format = if call.args.len() > 1 { call.constant(1)? } else { "hex".into() };
    let format = format.as_str().map(str::to_lowercase);
    if !matches!(format.as_deref(), None | Some("hex" | "utf-8" | "utf8" | "base64")) && call.name == "to_binary" {
        return Err(call.mismatch("INVALID_ARG_VALUE", "The format must be 'hex', 'utf-8', 'utf8' or 'base64'."));
    }
    call.nullable = Some(call.any_nullable() || format.as_deref() != Some("base64") || call.name != "to_binary");
    Ok(T::Binary)
}

fn to_binary(row: &Row) -> Result<Value> {
    let (text, format) = (row.str(0), if row.count() > 1 { row.str(1).to_lowercase() } else { "hex".into() });
    let is_base64 = |byte: u8| BASE64.contains(&byte) || byte == b'=' || byte.is_ascii_whitespace();
    let bytes = match format.as_str() {
        "hex" => unhex(text),
        "base64" => unbase64(text).filter(|_| text.bytes().all(is_base64) && text.matches('=').count() <= 2),
        "utf-8" | "utf8" => Some(text.into()),
        _ => None,
    };
    let message = || format!("The value '{text}' is not valid {format}. Use `try_to_binary` to get NULL instead.");
    bytes.map(binary).ok_or_else(|| illegal("CONVERSION_INVALID_INPUT", message()))
}

fn charset(row: &Row) -> Result<&'static str> {
    const CHARSETS: [&str; 7] = ["US-ASCII", "ISO-8859-1", "UTF-8", "UTF-16BE", "UTF-16LE", "UTF-16", "UTF-32"];
    CHARSETS.into_iter().find(|known| known.eq_ignore_ascii_case(row.str(1))).ok_or_else(|| {
        let message =
            format!("`charset` in `{}` must be one of {}, not {}.", row.name, CHARSETS.join(", "), row.str(1));
        illegal("INVALID_PARAMETER_VALUE.CHARSET", message)
    })
}

fn malformed(row: &Row) -> Error {
    runtime(
        "MALFORMED_CHARACTER_CODING",
        format!("Invalid value found when performing `{}` with {}.", row.name, row.str(1)),
    )
}

fn encode(row: &Row) -> Result<Value> {
    let text = row.str(0);
    let bytes = match charset(row)? {
        "US-ASCII" => text.is_ascii().then(|| text.into()),
        "ISO-8859-1" => text.chars().map(|character| u8::try_from(character).ok()).collect(),
        "UTF-16LE" => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        "UTF-16" if !text.is_empty() => {
            Some([0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_be_bytes).collect())
        }
        "UTF-16BE" => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        "UTF-32" => Some(text.chars().flat_map(|character| u32::from(character).to_be_bytes()).collect()),
        _ => Some(Vec::from(text)),
    };
    bytes.map(binary).ok_or_else(|| malformed(row))
}

fn decode(row: &Row, out: &mut String) -> Result<bool> {
    use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
    let strictly = |encoding: &'static encoding_rs::Encoding, bytes| {
        encoding.decode_without_bom_handling_and_without_replacement(bytes)
    };
    let text = match (charset(row)?, row.bytes(0)) {
        ("US-ASCII", bytes) if !bytes.is_ascii() => None,
        ("US-ASCII" | "UTF-8", bytes) => strictly(UTF_8, bytes),
        ("ISO-8859-1", bytes) => Some(encoding_rs::mem::decode_latin1(bytes)),
        ("UTF-16", [0xff, 0xfe, bytes @ ..]) | ("UTF-16LE", bytes) => strictly(UTF_16LE, bytes),
        ("UTF-16", [0xfe, 0xff, bytes @ ..]) | ("UTF-16" | "UTF-16BE", bytes) => strictly(UTF_16BE, bytes),
        (_, [0, 0, 0xfe, 0xff, bytes @ ..] | bytes) => {
            bytes.chunks(4).map(|unit| char::from_u32(u32::from_be_bytes(unit.try_into().ok()?))).collect()
        }
    };
    put(out, &text.ok_or_else(|| malformed(row))?)
}
