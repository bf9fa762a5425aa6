//! Spark's hashes of values: Murmur3 for `hash` and shuffles, and xxHash for `xxhash64`.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{Date32Type, Int32Type, Int64Type};
use kindling_types::{DataType as T, Value};
use twox_hash::XxHash64;

use crate::order::canonical;
pub use kindling_types::random::murmur3_bytes;

pub const SEED: i32 = 42;

/// Mixes a column into each row's running hash, which starts as [`SEED`]. Nulls leave it alone.
pub fn murmur3(array: &ArrayRef, data_type: &T, hashes: &mut [i32]) {
    fn mix(array: &dyn Array, hashes: &mut [i32], hash: impl Fn(usize, u32) -> u32) {
        let nulls = array.nulls();
        for (row, seed) in hashes.iter_mut().enumerate() {
            if nulls.is_none_or(|nulls| nulls.is_valid(row)) {
                *seed = hash(row, *seed as u32) as i32;
            }
        }
    }
    match data_type {
        T::Int | T::Date => {
            let ints = array.as_primitive_opt::<Int32Type>().map(|x| x.values());
            let values = ints.unwrap_or_else(|| array.as_primitive::<Date32Type>().values());
            mix(array, hashes, |row, seed| murmur3_bytes(&values[row].to_le_bytes(), seed));
        }
        T::Long => {
            let values = array.as_primitive::<Int64Type>().values();
            mix(array, hashes, |row, seed| murmur3_bytes(&values[row].to_le_bytes(), seed));
        }
        T::String => {
            let values = array.as_string::<i32>();
            mix(array, hashes, |row, seed| murmur3_bytes(values.value(row).as_bytes(), seed));
        }
        _ => mix(array, hashes, |row, seed| {
            let hash = |bytes: &[u8], seed: u64| murmur3_bytes(bytes, seed as u32).into();
            hash_value(&Value::at(array, row), data_type, seed.into(), hash) as u32
        }),
    }
}

/// Mixes a value into a running `xxhash64`.
pub fn xxhash64(value: &Value, data_type: &T, seed: i64) -> i64 {
    hash_value(value, data_type, seed as u64, |bytes, seed| XxHash64::oneshot(seed, bytes)) as i64
}

fn hash_value(value: &Value, data_type: &T, seed: u64, hash: fn(&[u8], u64) -> u64) -> u64 {
    let fields = |values: &[Value], types: &mut dyn Iterator<Item = &T>, seed| {
        values.iter().zip(types).fold(seed, |seed, (value, data_type)| hash_value(value, data_type, seed, hash))
    };
    match (value, data_type) {
        (Value::Null, _) => seed,
        (_, T::UserDefined(udt)) => hash_value(value, &udt.sql_type, seed, hash),
        (Value::Boolean(value), _) => hash(&i32::from(*value).to_le_bytes(), seed),
        (Value::Int(value), T::Byte | T::Short | T::Int | T::Date | T::YearMonthInterval(..)) => {
            hash(&(*value as i32).to_le_bytes(), seed)
        }
        (Value::Int(value), _) => hash(&value.to_le_bytes(), seed),
        (Value::Float(value), T::Float) => hash(&(canonical(*value) as f32).to_le_bytes(), seed),
        (Value::Float(value), _) => hash(&canonical(*value).to_le_bytes(), seed),
        (Value::Decimal(value), T::Decimal(..=18, _)) => hash(&(*value as i64).to_le_bytes(), seed),
        (Value::Decimal(value), _) => hash(&bigdecimal::num_bigint::BigInt::from(*value).to_signed_bytes_be(), seed),
        (Value::String(text), _) => hash(text.as_bytes(), seed),
        (Value::Binary(bytes), _) => hash(bytes, seed),
        (Value::Interval(months, days, micros), _) => {
            hash(&months.to_le_bytes(), hash(&days.to_le_bytes(), hash(&micros.to_le_bytes(), seed)))
        }
        (Value::List(values), T::Array(element, _)) => fields(values, &mut std::iter::repeat(&**element), seed),
        (Value::List(values), T::Struct(types)) => fields(values, &mut types.iter().map(|x| &x.data_type), seed),
        (Value::List(entries), T::Map(key, value, _)) => entries
            .iter()
            .filter_map(Value::as_list)
            .fold(seed, |seed, entry| fields(entry, &mut [&**key, &**value].into_iter(), seed)),
        (Value::List(parts), _) => fields(parts, &mut std::iter::repeat(&T::Binary), seed),
    }
}
