//! Functions of strings and bytes.

pub(crate) mod crypto;
pub(crate) mod editing;
pub(crate) mod encodings;
mod java_regex;
mod java_syntax;
mod like;
mod number_pattern;
pub(crate) mod numbers;
pub(crate) mod patterns;
mod printf;
pub(crate) mod searching;
pub(crate) mod urls;
pub(crate) mod words;

pub(crate) use java_regex::JavaRegex;

use crate::prelude::*;

/// Ends a `text` body with this string.
fn put(out: &mut String, text: &str) -> Result<bool> {
    out.push_str(text);
    Ok(true)
}

fn binary(bytes: impl AsRef<[u8]>) -> Value {
    Value::Binary(bytes.as_ref().into())
}

/// The byte offset of a character, or of the end.
#[inline]
fn offset_of(text: &str, characters: usize) -> usize {
    match text.as_bytes().get(..characters) {
        None => text.len(),
        Some(head) if head.is_ascii() => characters,
        Some(_) => text.char_indices().nth(characters).map_or(text.len(), |(offset, _)| offset),
    }
}

#[inline]
fn length_of(text: &str) -> i64 {
    (if text.is_ascii() { text.len() } else { text.chars().count() }) as i64
}
