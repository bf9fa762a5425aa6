//! Bytes of a text file that are not UTF-8.
//!
//! Spark's strings keep such bytes, and Arrow's cannot. Inside the engine each one is a character from a range that
//! Unicode has not assigned. It becomes U+FFFD on the way to Python or to a file, except that a text file or a cast
//! to binary gets the byte back.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringArray, make_array};
use arrow::datatypes::DataType;
use memchr::memmem;

use crate::Result;

const BASE: u32 = 0xd_0000;
/// How all of these characters start in UTF-8.
const PREFIX: &[u8] = &[0xf3, 0x90];

pub fn keep(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map(Cow::from).unwrap_or_else(|_| {
        let stand_in = |byte: &u8| char::from_u32(BASE + u32::from(*byte));
        bytes
            .utf8_chunks()
            .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().filter_map(stand_in)))
            .collect()
    })
}

pub fn may_be_in(bytes: &[u8]) -> bool {
    memmem::find(bytes, PREFIX).is_some()
}

pub fn restore(text: &str) -> Cow<'_, [u8]> {
    if !may_be_in(text.as_bytes()) {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match u8::try_from(u32::from(c).wrapping_sub(BASE)) {
            Ok(stray @ 0x80..) => bytes.push(stray),
            _ => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes.into()
}

/// Spark counts characters by their first bytes, so a stray one may swallow up to three more.
pub fn length(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    let bytes = restore(text);
    let width = |first: u8| if (0xc2..0xf5).contains(&first) { first.leading_ones() as usize } else { 1 };
    std::iter::successors(Some(0), |at| Some(at + width(bytes[*at])).filter(|next| *next < bytes.len())).count()
}

/// The same array with U+FFFD for stray bytes, at any depth.
pub fn replace(array: &ArrayRef) -> Result<ArrayRef> {
    if *array.data_type() == DataType::Utf8 {
        let strings = array.as_string::<i32>();
        let offsets = strings.value_offsets();
        if !may_be_in(&strings.values()[offsets[0] as usize..offsets[strings.len()] as usize]) {
            return Ok(array.clone());
        }
        let replaced = strings.iter().map(|text| Some(String::from_utf8_lossy(&restore(text?)).into_owned()));
        return Ok(Arc::new(replaced.collect::<StringArray>()));
    }
    if !array.data_type().is_nested() {
        return Ok(array.clone());
    }
    let data = array.to_data();
    let children: Vec<_> = data.child_data().iter().cloned().map(make_array).collect();
    let replaced = children.iter().map(replace).collect::<Result<Vec<_>>>()?;
    if children.iter().zip(&replaced).all(|(before, after)| Arc::ptr_eq(before, after)) {
        return Ok(array.clone());
    }
    Ok(make_array(data.into_builder().child_data(replaced.iter().map(|child| child.to_data()).collect()).build()?))
}
