//! Cutting, joining, padding and recasing.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringArray};
use arrow::buffer::OffsetBuffer;
use itertools::Itertools;

use super::{binary, length_of, offset_of, put};

use crate::errors::{check_size, runtime};
use crate::prelude::*;

const TEXT: P = P::STRING_OR_BINARY;

/// Runs `$text` where the result is a string, and `$bytes` where it is binary.
macro_rules! text_or_bytes {
    ($text:expr, $bytes:expr) => {
        |args| if *args.result_type() == T::String { args.map_text($text) } else { args.map($bytes) }
    };
}

pub(crate) fn functions() -> Vec<Function> {
    let trim = |name| scalar(name, &[P::String, P::String]).optional(1);
    let pad = |name| {
        scalar(name, &[P::Any, P::Int, P::Any])
            .optional(1)
            .rule(padded_type)
            .kernel(text_or_bytes!(pad_text, pad_bytes))
    };
    vec![
        scalar("upper", &[P::String])
            .alias(&["ucase"])
            .kernel(|args| recase(args, <[u8]>::to_ascii_uppercase, str::to_uppercase)),
        scalar("lower", &[P::String])
            .alias(&["lcase"])
            .kernel(|args| recase(args, <[u8]>::to_ascii_lowercase, str::to_lowercase)),
        scalar("length", &[TEXT]).alias(&["len", "char_length", "character_length"]).returns(T::Int).kernel(length),
        scalar("octet_length", &[TEXT]).returns(T::Int).row(|row| Ok((row.bytes(0).len() as i64).into())),
        scalar("bit_length", &[TEXT]).returns(T::Int).row(|row| Ok((row.bytes(0).len() as i64 * 8).into())),
        scalar("substring", &[TEXT, P::Int, P::Int]).alias(&["substr"]).defaults(&["2147483647"]).kernel(
            text_or_bytes!(|row, out| put(out, substring(row.str(0), row.int(1), row.int(2))), |row| Ok(binary(
                subarray(row.bytes(0), row.int(1), row.int(2))
            ))),
        ),
        scalar("left", &[TEXT, P::Int]).rewrite(|call| {
            call.args.insert(1, Expr::literal(1, T::Int));
            call.forward("substring")
        }),
        scalar("right", &[P::String, P::Int])
            .nullable()
            .text(|row, out| put(out, substring(row.str(0), -row.int(1), row.int(1).max(0)))),
        scalar("overlay", &[TEXT, TEXT, P::Int, P::Int]).defaults(&["-1"]).rule(overlaid_type).kernel(text_or_bytes!(
            |row, out| {
                let (text, (before, after)) = (row.str(0), overlay_bounds(row, length_of(row.str(1))));
                put(out, &[substring(text, 1, before), row.str(1), substring(text, after, i32::MAX.into())].concat())
            },
            |row| {
                let (bytes, (before, after)) = (row.bytes(0), overlay_bounds(row, row.bytes(1).len() as i64));
                Ok(binary([subarray(bytes, 1, before), row.bytes(1), subarray(bytes, after, i32::MAX.into())].concat()))
            }
        )),
        scalar("concat", &[P::Any]).variadic(0).rule(concatenated_type).kernel(text_or_bytes!(
            |row, out| {
                (0..row.count()).for_each(|arg| out.push_str(row.str(arg)));
                Ok(true)
            },
            |row| Ok(binary((0..row.count()).map(|arg| row.bytes(arg)).collect_vec().concat()))
        )),
        scalar("||", &[P::Any, P::Any])
            .notation(|_, args| format!("concat({})", args.join(", ")))
            .rewrite(|call| call.forward("concat")),
        scalar("concat_ws", &[P::String, P::OneOf(&[P::ArrayOf(&P::String), P::String])])
            .variadic(1)
            .sees_nulls()
            .text(join)
            .rule(|call| {
                call.nullable = Some(call.args[0].nullable);
                Ok(T::String)
            }),
        scalar("elt", &[P::Int, P::Any])
            .variadic(2)
            .sees_nulls()
            .nullable()
            .rule(|call| text_type(call, 1))
            .row(choose),
        trim("trim").notation(|_, args| trim_text("trim", "BOTH", args)).text(|row, out| trimmed(row, out, true, true)),
        trim("ltrim")
            .notation(|_, args| trim_text("ltrim", "LEADING", args))
            .text(|row, out| trimmed(row, out, true, false)),
        trim("rtrim")
            .notation(|_, args| trim_text("rtrim", "TRAILING", args))
            .text(|row, out| trimmed(row, out, false, true)),
        trim("btrim").rewrite(|call| call.invoke("trim", call.args.iter().rev().cloned().collect_vec())),
        pad("lpad"),
        pad("rpad"),
        scalar("repeat", &[P::String, P::Int]).text(|row, out| repeat(out, row.str(0), row.int(1))),
        scalar("space", &[P::Int]).text(|row, out| repeat(out, " ", row.int(0))),
        scalar("reverse", &[P::OneOf(&[P::String, P::Binary, P::Array])])
            .rule(reversed_type)
            .kernel(text_or_bytes!(|row, out| put(out, &row.str(0).chars().rev().collect::<String>()), |row| Ok(
                binary(row.bytes(0).iter().rev().copied().collect_vec())
            ))),
        scalar("replace", &[P::String, P::String, P::String]).defaults(&["''"]).text(|row, out| match row.str(1) {
            "" => put(out, row.str(0)),
            unwanted => put(out, &row.str(0).replace(unwanted, row.str(2))),
        }),
        scalar("translate", &[P::String, P::String, P::String]).text(|row, out| {
            let translate = |character| match row.str(1).chars().position(|candidate| candidate == character) {
                Some(place) => row.str(2).chars().nth(place).filter(|replacement| *replacement != '\0'),
                None => Some(character),
            };
            out.extend(row.str(0).chars().filter_map(translate));
            Ok(true)
        }),
        scalar("substring_index", &[P::String, P::String, P::Int])
            .text(|row, out| put(out, substring_index(row.str(0), row.str(1), row.int(2)))),
        scalar("split_part", &[P::String, P::String, P::Int]).nullable().text(split_part),
        scalar("quote", &[P::String])
            .nullable()
            .text(|row, out| put(out, &format!("'{}'", row.str(0).replace('\'', "\\'")))),
    ]
}

fn all_bytes(strings: &StringArray) -> &[u8] {
    &strings.values()[strings.offsets()[0] as usize..strings.offsets()[strings.len()] as usize]
}

fn length(args: &Args) -> Result<ArrayRef> {
    match args.columns[0].array.as_string_opt() {
        Some(strings) if !all_bytes(strings).is_ascii() => {
            args.map(|row| Ok((kindling_types::stray_bytes::length(row.str(0)) as i64).into()))
        }
        _ => Ok(arrow::compute::kernels::length::length(&args.columns[0].array)?),
    }
}

fn recase(args: &Args, ascii: fn(&[u8]) -> Vec<u8>, any: fn(&str) -> String) -> Result<ArrayRef> {
    let strings = args.columns[0].array.as_string::<i32>();
    let (offsets, bytes) = (strings.offsets(), all_bytes(strings));
    if !bytes.is_ascii() {
        return args.map_text(|row, out| put(out, &any(row.str(0))));
    }
    let offsets = if offsets[0] == 0 { offsets.clone() } else { OffsetBuffer::from_lengths(offsets.lengths()) };
    Ok(Arc::new(StringArray::try_new(offsets, ascii(bytes).into(), strings.nulls().cloned())?))
}

/// What `length` items from a one-based position cover. A negative position counts from the end.
#[inline]
fn span(position: i64, length: i64, size: impl FnOnce() -> i64) -> Range<usize> {
    let start = if position < 0 { size() + position } else { (position - 1).max(0) };
    start.max(0) as usize..(start + length).max(start).max(0) as usize
}

#[inline]
fn substring(text: &str, position: i64, length: i64) -> &str {
    let span = span(position, length, || length_of(text));
    let rest = &text[offset_of(text, span.start)..];
    &rest[..offset_of(rest, span.len())]
}

fn subarray(bytes: &[u8], position: i64, length: i64) -> &[u8] {
    let span = span(position, length, || bytes.len() as i64);
    &bytes[span.start.min(bytes.len())..span.end.min(bytes.len())]
}

fn overlaid_type(call: &mut Call) -> Result<T> {
    let types = &call.types()[..2];
    if types[0] == types[1] { Ok(types[0].clone()) } else { Err(call.different_types(types)) }
}

/// How much comes before the replacement, and the position at which the rest resumes.
fn overlay_bounds(row: &Row, replacement: i64) -> (i64, i64) {
    let wrap = |value: i64| i64::from(value as i32);
    (wrap(row.int(2) - 1), wrap(row.int(2) + if row.int(3) >= 0 { row.int(3) } else { replacement }))
}

/// Binary if the arguments from `first` on all are; otherwise they become strings.
fn text_type(call: &mut Call, first: usize) -> Result<T> {
    if call.args.len() > first && call.args[first..].iter().all(|arg| arg.data_type == T::Binary) {
        return Ok(T::Binary);
    }
    (first..call.args.len()).try_for_each(|index| call.expect(index, P::String))?;
    Ok(T::String)
}

fn concatenated_type(call: &mut Call) -> Result<T> {
    let arrays = call.args.iter().filter(|arg| matches!(arg.data_type, T::Array(..))).count();
    match arrays {
        0 => text_type(call, 0),
        _ if arrays == call.args.len() => call.delegate("array_concat"),
        _ => match call.args.iter().position(|arg| matches!(arg.data_type, T::Map(..) | T::Struct(_))) {
            Some(index) => Err(call.unexpected_type(index, P::OneOf(&[P::String, P::Binary, P::Array]))),
            None => Err(call.different_types(&call.types())),
        },
    }
}

fn reversed_type(call: &mut Call) -> Result<T> {
    if call.data_type(0).is_nested() { call.delegate("array_reverse") } else { Ok(call.data_type(0).clone()) }
}

fn join(row: &Row, out: &mut String) -> Result<bool> {
    let mut separator = "";
    let mut append = |part: &str| out.extend([std::mem::replace(&mut separator, row.str(0)), part]);
    for arg in (1..row.count()).filter(|arg| !row.is_null(*arg)) {
        match row.data_type(arg) {
            T::String => append(row.str(arg)),
            _ => row.list(arg).iter().filter_map(Value::as_str).for_each(&mut append),
        }
    }
    Ok(!row.is_null(0))
}

fn choose(row: &Row) -> Result<Value> {
    match row.int(0) {
        _ if row.is_null(0) => Ok(Value::Null),
        index if (1..row.count() as i64).contains(&index) => Ok(row.value(index as usize)),
        index if row.conf.ansi => {
            let message = format!("The index {index} is out of bounds. The array has {} elements.", row.count() - 1);
            Err(Error::spark(Exception::ArrayIndexOutOfBounds, "INVALID_ARRAY_INDEX", message))
        }
        _ => Ok(Value::Null),
    }
}

fn trim_text(name: &str, side: &str, args: &[String]) -> String {
    match args {
        [characters, text] => format!("TRIM({side} {characters} FROM {text})"),
        _ => format!("{name}({})", args[0]),
    }
}

/// The characters to trim, if they are given, come before the text.
fn trimmed(row: &Row, out: &mut String, start: bool, end: bool) -> Result<bool> {
    let is_unwanted = |character| if row.count() == 1 { character == ' ' } else { row.str(0).contains(character) };
    let text = row.str(row.count() - 1);
    let text = if start { text.trim_start_matches(is_unwanted) } else { text };
    put(out, if end { text.trim_end_matches(is_unwanted) } else { text })
}

fn padded_type(call: &mut Call) -> Result<T> {
    if call.args.len() == 2 {
        let (pad, text) = match call.data_type(0) {
            T::Binary => (Expr::literal(binary([0]), T::Binary), "X'00'"),
            _ => (Expr::literal(" ", T::String), " "),
        };
        call.text = format!("{}({}, {text})", call.name, call.texts.join(", "));
        call.args.push(pad);
    }
    if [0, 2].iter().any(|index| *call.data_type(*index) != T::Binary) {
        call.expect(0, P::String)?;
        call.expect(2, P::String)?;
    }
    Ok(call.data_type(0).clone())
}

fn pad_text(row: &Row, out: &mut String) -> Result<bool> {
    let length = row.int(1).max(0);
    check_size(length as usize)?;
    let kept = substring(row.str(0), 1, length);
    let (pad, missing) = (row.str(2), length - length_of(kept));
    let (before, after) = if row.name == "lpad" { ("", kept) } else { (kept, "") };
    out.push_str(before);
    if let Some(times) = missing.checked_div(length_of(pad)) {
        (0..times).for_each(|_| out.push_str(pad));
        out.push_str(substring(pad, 1, missing % length_of(pad)));
    }
    put(out, after)
}

fn pad_bytes(row: &Row) -> Result<Value> {
    let length = row.int(1).max(0);
    check_size(length as usize)?;
    let kept = subarray(row.bytes(0), 1, length);
    let padding = row.bytes(2).iter().copied().cycle().take(length as usize - kept.len()).collect_vec();
    Ok(binary(if row.name == "lpad" { [&padding, kept] } else { [kept, &padding] }.concat()))
}

fn repeat(out: &mut String, text: &str, times: i64) -> Result<bool> {
    check_size(text.len().saturating_mul(times.max(0) as usize))?;
    put(out, &text.repeat(times.max(0) as usize))
}

/// Occurrences of the delimiter may overlap.
fn substring_index<'a>(text: &'a str, delimiter: &str, count: i64) -> &'a str {
    let mut places = text.char_indices().map(|(place, _)| place).filter(|place| text[*place..].starts_with(delimiter));
    match count {
        _ if delimiter.is_empty() || count == 0 => "",
        1.. => places.nth(count as usize - 1).map_or(text, |place| &text[..place]),
        _ => places.nth_back((-count - 1) as usize).map_or(text, |place| &text[place + delimiter.len()..]),
    }
}

fn split_part(row: &Row, out: &mut String) -> Result<bool> {
    let (text, delimiter, index) = (row.str(0), row.str(1), row.int(2));
    if index == 0 {
        return Err(runtime("INVALID_INDEX_OF_ZERO", "The index 0 is invalid: the first part has index 1."));
    }
    let parts = if delimiter.is_empty() { vec![text] } else { text.split(delimiter).collect() };
    let place = usize::try_from(if index > 0 { index - 1 } else { parts.len() as i64 + index });
    put(out, place.ok().and_then(|place| parts.get(place)).unwrap_or(&""))
}
