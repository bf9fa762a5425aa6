//! What Python values pick up by passing through the JVM: the order of a `HashMap`, and `toString`.

use itertools::Itertools;
use kindling_types::{Error, Result, number};

use super::{Object, Pickle};

const DEEPEST: usize = 100;

pub fn text_hash(text: &str) -> u32 {
    text.encode_utf16().fold(0, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
}

pub fn integer_hash(number: i64, is_long: bool) -> u32 {
    (if is_long { number ^ (number >> 32) } else { number }) as u32
}

/// The fewest buckets that hold these entries.
pub fn fitting_table(entries: usize) -> usize {
    (entries * 4).div_ceil(3).next_power_of_two()
}

/// The buckets of a map that started at the default size.
fn grown_table(entries: usize) -> usize {
    fitting_table(entries).max(16)
}

pub fn sort_as_hash_map<T>(entries: &mut [T], buckets: usize, hash: impl Fn(&T) -> u32) {
    entries.sort_by_cached_key(|entry| {
        let hash = hash(entry);
        (hash ^ (hash >> 16)) as usize & (buckets - 1)
    });
}

/// A dict's entries. The unpickler puts them in one map from last to first, then copies that to one of a fitting size.
pub fn entries<'a>(keys_and_values: &[Object<'a>]) -> Vec<(Object<'a>, Object<'a>)> {
    let mut entries: Vec<(Object, Object)> = keys_and_values.iter().copied().tuples().collect();
    if entries.iter().all(|(key, _)| hash(key).is_some()) {
        entries.reverse();
        for buckets in [grown_table(entries.len()), (entries.len() * 4 / 3 + 1).next_power_of_two()] {
            sort_as_hash_map(&mut entries, buckets, |(key, _)| hash(key).unwrap_or_default());
        }
    }
    entries
}

fn hash(object: &Object) -> Option<u32> {
    match *object {
        Object::Text(text) => Some(text_hash(&String::from_utf8_lossy(text))),
        Object::Int(number) => Some(integer_hash(number, i32::try_from(number).is_err())),
        _ => None,
    }
}

/// A lone surrogate becomes one replacement character.
pub fn decode(text: &[u8]) -> std::borrow::Cow<'_, str> {
    match str::from_utf8(text) {
        Ok(valid) => valid.into(),
        Err(_) => String::from_utf8_lossy(text).replace("\u{fffd}\u{fffd}\u{fffd}", "\u{fffd}").into(),
    }
}

/// What a `string` function gives for any other value.
pub fn to_string(pickle: &Pickle, object: Object, depth: usize) -> Result<String> {
    if depth > DEEPEST {
        return Err(Error::Limit(format!("A function returned a value that is nested over {DEEPEST} deep.")));
    }
    let inner = |object| to_string(pickle, object, depth + 1);
    let listed = |items: &[Object]| -> Result<String> {
        Ok(format!(
            "[{}]",
            items.iter().map(|item| to_string(pickle, *item, depth + 1)).collect::<Result<Vec<_>>>()?.join(", ")
        ))
    };
    Ok(match object {
        Object::None => "null".into(),
        Object::Bool(value) => value.to_string(),
        Object::Int(value) => value.to_string(),
        Object::BigInt(bytes) => big_integer(bytes),
        Object::Float(value) => {
            let mut text = String::new();
            number::write_double(&mut text, value);
            text
        }
        Object::Text(text) => decode(text).into_owned(),
        Object::Decimal(text) => text.into(),
        Object::List(items) => listed(pickle.items(items))?,
        Object::Set(items) => {
            let mut items = pickle.items(items).to_vec();
            let buckets = grown_table(items.len());
            sort_as_hash_map(&mut items, buckets, |item| hash(item).unwrap_or_default());
            listed(&items)?
        }
        Object::Dict(items) => {
            let entry = |(key, value)| Ok(format!("{}={}", inner(key)?, inner(value)?));
            format!(
                "{{{}}}",
                entries(pickle.items(items)).into_iter().map(entry).collect::<Result<Vec<_>>>()?.join(", ")
            )
        }
        // Spark prints a JVM object's class and address here, which no one can have meant.
        Object::Bytes(_) | Object::Tuple(_) | Object::Global(_) | Object::Instance(..) => {
            let kind = pickle.kind(object);
            return Err(Error::unsupported(format!(
                "a {kind} as the result of a pickled string function, for which Spark gives the text of a JVM object. \
                 Declare the function's real return type, or return str(…)"
            )));
        }
    })
}

fn big_integer(little_endian: &[u8]) -> String {
    let negative = little_endian.last().is_some_and(|top| *top >= 0x80);
    let mut digits = vec![0u8];
    let mut multiply_add = |factor: u32, mut carry: u32| {
        for digit in &mut digits {
            carry += u32::from(*digit) * factor;
            (*digit, carry) = ((carry % 10) as u8, carry / 10);
        }
        while carry > 0 {
            digits.push((carry % 10) as u8);
            carry /= 10;
        }
    };
    little_endian.iter().rev().for_each(|&byte| multiply_add(256, (if negative { !byte } else { byte }).into()));
    multiply_add(1, negative.into());
    format!("{}{}", if negative { "-" } else { "" }, digits.iter().rev().format(""))
}
