//! Casts: which are allowed, and what they do in each mode.

mod rules;
mod text;
mod value;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, Decimal128Array, StructArray, new_null_array};
use arrow::datatypes::{self as at, Decimal128Type, Float64Type};
use kindling_types::number::{decimal_to_double, power_of_ten};
use kindling_types::time::{self, Zone};
use kindling_types::{DataType as T, Error, Result, SqlConf, Value, conform, stray_bytes};
pub(crate) use rules::may_give_null;
pub use rules::{can_cast, cast, coerce, store_assign};
pub use text::display;
pub(crate) use text::value_text;
pub(crate) use value::{Converter, bits, wrap};

use crate::decimal::{multiply, scale_of};
use crate::eval::{Lists, View, collect, from_words, with_nulls};
use crate::{CastMode, is_up_cast};

/// Casts each value of an array.
pub(crate) fn convert(array: &ArrayRef, from: &T, to: &T, mode: CastMode, conf: &SqlConf) -> Result<ArrayRef> {
    let is_plain = |x: &T| x.is_integral() || x.is_floating();
    match (from, to) {
        _ if from == to => Ok(array.clone()),
        (T::Null, _) => Ok(new_null_array(&to.to_arrow(), array.len())),
        (T::UserDefined(udt), _) => convert(array, &udt.sql_type, to, mode, conf),
        (_, T::UserDefined(udt)) => convert(array, from, &udt.sql_type, mode, conf),
        (T::Variant, _) => crate::variant::cast_from_variant(array, to, mode, conf),
        (_, T::Variant) => crate::variant::cast_to_variant(array, from),
        (_, T::String) => text::to_strings(array, from, conf),
        (T::String, T::Binary) if stray_bytes::may_be_in(array.as_string::<i32>().values()) => Ok(Arc::new(
            array.as_string::<i32>().iter().map(|text| text.map(stray_bytes::restore)).collect::<BinaryArray>(),
        )),
        (T::String, T::Binary) => Ok(arrow::compute::cast(array, &to.to_arrow())?),
        _ if from.is_nested() => convert_nested(array, from, to, mode, conf),
        _ if is_plain(from) && (to.is_floating() || is_plain(to) && is_up_cast(from, to)) => {
            Ok(arrow::compute::cast(array, &to.to_arrow())?)
        }
        _ if from.is_integral()
            && to.is_integral()
            && let Some(words) = all_fitting(array, to) =>
        {
            from_words(words, array.nulls().cloned(), to)
        }
        (T::Decimal(_, from_scale), T::Decimal(_, scale)) if from_scale == scale && is_up_cast(from, to) => {
            conform(array, &to.to_arrow())
        }
        (_, T::Decimal(_, scale)) if from.is_numeric() && is_up_cast(from, to) => {
            let (view, factor) = (View::of(array), power_of_ten(scale - scale_of(from)));
            let unscaled = |row| if let View::Decimal(values) = view { values[row] } else { view.int(row).into() };
            let values = (0..array.len()).map(|row| multiply(unscaled(row), factor).unwrap_or(0)).collect();
            Ok(Arc::new(Decimal128Array::new(values, array.nulls().cloned()).with_data_type(to.to_arrow())))
        }
        (T::Decimal(_, scale), T::Double) => {
            let decimals = array.as_primitive::<Decimal128Type>();
            Ok(Arc::new(decimals.unary::<_, Float64Type>(|unscaled| decimal_to_double(unscaled, *scale))))
        }
        _ => {
            let (converter, view, nulls) = (Converter::new(from, to, mode, conf)?, View::of(array), array.nulls());
            collect(array.len(), to, &mut |row| match view {
                _ if nulls.is_some_and(|nulls| nulls.is_null(row)) => Ok(Value::Null),
                View::String(strings) => converter.parse(strings.value(row)),
                _ => converter.convert(&view.value(row)),
            })
        }
    }
}

/// A constant may be cast from a word such as `today`.
pub(crate) fn named_moment(constant: &ArrayRef, to: &T, conf: &SqlConf) -> Result<Option<Value>> {
    let Some(Some(word)) = constant.as_string_opt::<i32>().and_then(|strings| strings.iter().next()) else {
        return Ok(None);
    };
    Ok(match to {
        T::Date => time::special_date(word, Zone::of(conf)?, conf.now).map(Value::from),
        T::Timestamp => time::special_timestamp(word, Zone::of(conf)?, conf.now).map(Value::from),
        T::TimestampNtz => time::special_timestamp_ntz(word, Zone::of(conf)?, conf.now).map(Value::from),
        _ => None,
    })
}

/// The integers, if none is too wide for the type.
fn all_fitting(array: &ArrayRef, to: &T) -> Option<Vec<i64>> {
    let (view, spare) = (View::of(array), 64 - bits(to));
    let words: Vec<_> = (0..array.len()).map(|row| view.int(row)).collect();
    words.iter().all(|word| word << spare >> spare == *word).then_some(words)
}

fn convert_nested(array: &ArrayRef, from: &T, to: &T, mode: CastMode, conf: &SqlConf) -> Result<ArrayRef> {
    match (from, to, to.to_arrow()) {
        (T::Array(from_element, _), T::Array(element, _), _) => {
            let lists = Lists::of(array)?;
            lists.with(convert(&lists.elements, from_element, element, mode, conf)?).finish(to)
        }
        (T::Map(from_key, from_value, _), T::Map(key, value, _), _) => {
            let maps = Lists::of(array)?;
            // A key cannot be null, so a key that fails always raises.
            let key_mode = if mode == CastMode::Try { CastMode::Ansi } else { mode };
            let keys = convert(&maps.field(0)?, from_key, key, key_mode, conf)?;
            maps.with_fields(vec![keys, convert(&maps.field(1)?, from_value, value, mode, conf)?])?.finish(to)
        }
        (T::Struct(from), T::Struct(to), at::DataType::Struct(fields)) => {
            let columns =
                itertools::izip!(array.as_struct().columns(), from.iter(), to.iter()).map(|(column, from, to)| {
                    convert(&with_nulls(column, array.nulls())?, &from.data_type, &to.data_type, mode, conf)
                });
            let (columns, nulls) = (columns.collect::<Result<_>>()?, array.nulls().cloned());
            Ok(Arc::new(StructArray::try_new_with_length(fields, columns, nulls, array.len())?))
        }
        _ => Err(Error::internal(format!("no cast from {from} to {to}"))),
    }
}
