//! Reduces a key column of any type to one of three forms, each ordered as the values are.

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, downcast_primitive_array};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::{DataType, Decimal128Type, Float32Type, Float64Type};
use kindling_functions::SortOrder;
use kindling_types::Result;

use super::{comparable_rows, normal_double};

/// What a null row holds is arbitrary.
pub(super) enum Words {
    One(ScalarBuffer<i64>),
    Two(ScalarBuffer<i128>),
    Bytes(BinaryArray),
}

impl Words {
    pub fn of(array: &ArrayRef) -> Result<Words> {
        Ok(match array.data_type() {
            DataType::Null => Words::One(vec![0; array.len()].into()),
            DataType::Boolean => Words::One(array.as_boolean().values().iter().map(i64::from).collect()),
            DataType::Float32 => widen(array.as_primitive::<Float32Type>().values(), |x| double_word(x.into())),
            DataType::Float64 => widen(array.as_primitive::<Float64Type>().values(), double_word),
            DataType::Decimal128(..=18, _) => widen(array.as_primitive::<Decimal128Type>().values(), |x| x as i64),
            DataType::Utf8 => Words::Bytes(array.as_string::<i32>().clone().into()),
            DataType::Binary => Words::Bytes(array.as_binary().clone()),
            nested if nested.is_nested() => {
                let rows = comparable_rows(std::slice::from_ref(array), &[SortOrder::ASCENDING])?;
                Words::Bytes(rows.try_into_binary()?)
            }
            flat => {
                let bytes = downcast_primitive_array!(array => array.values().inner().clone(), _ => Default::default());
                match flat.primitive_width() {
                    Some(1) => widen::<i8>(bytes.typed_data(), i64::from),
                    Some(2) => widen::<i16>(bytes.typed_data(), i64::from),
                    Some(4) => widen::<i32>(bytes.typed_data(), i64::from),
                    Some(8) => Words::One(bytes.into()),
                    _ if matches!(flat, DataType::Decimal128(..)) => Words::Two(bytes.into()),
                    _ => {
                        let offsets = arrow::buffer::OffsetBuffer::from_repeated_length(16, array.len());
                        Words::Bytes(BinaryArray::try_new(offsets, bytes, None)?)
                    }
                }
            }
        })
    }
}

fn widen<T: Copy>(values: &[T], word: impl Fn(T) -> i64) -> Words {
    Words::One(values.iter().map(|value| word(*value)).collect::<Vec<_>>().into())
}

fn double_word(value: f64) -> i64 {
    let bits = normal_double(value).to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

/// The least and the greatest word.
pub(super) fn extent(words: &[i64]) -> (i64, i64) {
    words.iter().fold((i64::MAX, i64::MIN), |(least, greatest), &word| (least.min(word), greatest.max(word)))
}

/// The first eight bytes, padded with zeros, the first of them least significant.
#[inline(always)]
pub(super) fn first_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(chunk) => u64::from_le_bytes(*chunk),
        None => bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    }
}
