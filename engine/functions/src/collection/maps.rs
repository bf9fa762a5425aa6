//! Making maps, and taking them apart.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use itertools::Itertools;

use super::{Repeats, element_of, entry_of, lists, side_by_side};
use crate::cast::value_text;
use crate::errors::runtime;
use crate::eval::{Lists, collect};
use crate::prelude::*;
use crate::string::JavaRegex;

pub(crate) fn functions() -> Vec<Function> {
    vec![
        scalar("map", &[P::Any]).variadic(0).never_null().rule(map_type).kernel(|args| {
            let (key, value, _) = entry_of(args.result_type());
            let part = |first, data_type| {
                side_by_side(&args.columns.iter().skip(first).step_by(2).collect_vec(), args.rows, data_type)
            };
            let keys = part(0, &key)?;
            make_maps(&keys, &keys.elements, &part(1, &value)?.elements, args.result_type(), args.conf)
        }),
        scalar("map_from_arrays", &[P::Array, P::Array])
            .rule(|call| {
                let (value, nulls) = element_of(call.data_type(1));
                checked_map(call, element_of(call.data_type(0)).0, value, nulls)
            })
            .kernel(|args| from_entries(args, &zip_entries)),
        scalar("map_from_entries", &[P::Any]).rule(entries_type).kernel(|args| {
            from_entries(args, &|row| {
                Ok(if row.list(0).iter().any(Value::is_null) { Value::Null } else { row.value(0) })
            })
        }),
        scalar("map_concat", &[P::Any]).variadic(0).rule(concatenated_type).kernel(|args| {
            from_entries(args, &|row| Ok((0..row.count()).map(|arg| row.list(arg)).collect_vec().concat().into()))
        }),
        scalar("str_to_map", &[P::Exactly(&P::String); 3])
            .defaults(&["','", "':'"])
            .returns(T::map(T::String, T::String, true))
            .kernel(split_entries),
        scalar("map_keys", &[P::Map])
            .rule(|call| Ok(T::array(entry_of(call.data_type(0)).0, true)))
            .kernel(|args| part(args, 0)),
        scalar("map_values", &[P::Map])
            .rule(|call| Ok(T::array(entry_of(call.data_type(0)).1, true)))
            .kernel(|args| part(args, 1)),
        scalar("map_entries", &[P::Map])
            .rule(|call| Ok(T::array(entry_struct(call.data_type(0)), false)))
            .kernel(|args| lists(args, 0)?.finish(args.result_type())),
    ]
}

pub(super) fn entry_struct(map: &T) -> T {
    let (key, value, nulls) = entry_of(map);
    T::structure([Field::new("key", key, false), Field::new("value", value, nulls)])
}

fn part(args: &Args, index: usize) -> Result<ArrayRef> {
    let maps = lists(args, 0)?;
    maps.with(maps.field(index)?).finish(args.result_type())
}

pub(super) fn checked_map(call: &Call, key: T, value: T, nulls: bool) -> Result<T> {
    if key.contains(&|part| matches!(part, T::Map(..) | T::Variant)) {
        return Err(call.mismatch("INVALID_MAP_KEY_TYPE", format!("A map's key cannot be \"{}\".", key.sql())));
    }
    Ok(T::map(key, value, nulls))
}

fn map_type(call: &mut Call) -> Result<T> {
    if !call.args.len().is_multiple_of(2) {
        return Err(call.wrong_count("2n (n > 0)"));
    }
    let mut unify = |first: usize, subclass: &str, what: &str| {
        let indices = (first..call.args.len()).step_by(2).collect_vec();
        call.unify(&indices)
            .map_err(|_| call.mismatch(subclass, format!("The {what} of a map must all have one type.")))
    };
    let (key, value) =
        (unify(0, "CREATE_MAP_KEY_DIFF_TYPES", "keys")?, unify(1, "CREATE_MAP_VALUE_DIFF_TYPES", "values")?);
    checked_map(call, key, value, call.args.iter().skip(1).step_by(2).any(|arg| arg.nullable))
}

fn entries_type(call: &mut Call) -> Result<T> {
    match element_of(call.data_type(0)) {
        (T::Struct(pair), nulls) if pair.len() == 2 => {
            call.nullable = Some(call.any_nullable() || nulls);
            checked_map(call, pair[0].data_type.clone(), pair[1].data_type.clone(), pair[1].nullable)
        }
        _ => Err(call.unexpected_type(0, P::ArrayOf(&P::Struct))),
    }
}

fn concatenated_type(call: &mut Call) -> Result<T> {
    if !call.args.iter().all(|arg| matches!(arg.data_type, T::Map(..))) {
        return Err(call.mismatch("MAP_CONCAT_DIFF_TYPES", "`map_concat` takes only maps."));
    }
    if call.args.is_empty() { Ok(T::map(T::String, T::String, false)) } else { call.unify_all() }
}

fn zip_entries(row: &Row) -> Result<Value> {
    let (keys, values) = (row.list(0), row.list(1));
    if keys.len() != values.len() {
        return Err(runtime(
            "_LEGACY_ERROR_TEMP_2128",
            "The key array and value array of a map must have the same length.",
        ));
    }
    Ok(Value::List(
        keys.iter().zip(values.iter()).map(|(key, value)| vec![key.clone(), value.clone()].into()).collect(),
    ))
}

fn split_entries(args: &Args) -> Result<ArrayRef> {
    let patterns = args.prepared(|| Ok([crate::eval::Memo::default(), crate::eval::Memo::default()]))?;
    from_entries(args, &|row| {
        let [between, within] =
            [0, 1].map(|index| patterns[index].get(row.str(index + 1), |x| JavaRegex::new(x, row.name)));
        let within = within?;
        let entry = |text| {
            let parts = within.split(text, 2)?;
            Ok(vec![parts[0].into(), parts.get(1).copied().into()].into())
        };
        between?.split(row.str(0), 0)?.into_iter().map(entry).collect::<Result<_>>().map(Value::List)
    })
}

/// Makes maps of each row's list of key and value pairs.
fn from_entries(args: &Args, entries: &dyn Fn(&Row) -> Result<Value>) -> Result<ArrayRef> {
    let pairs = collect(args.rows, &T::array(entry_struct(args.result_type()), true), &mut |row| match args.nulls() {
        Some(nulls) if nulls.is_null(row) => Ok(Value::Null),
        _ => entries(&args.row(row)),
    });
    let pairs = Lists::of(&pairs?)?;
    make_maps(&pairs, &pairs.field(0)?, &pairs.field(1)?, args.result_type(), args.conf)
}

/// Makes maps in the shape of `rows`, refusing null keys, and repeated ones unless the session lets the last win.
pub(super) fn make_maps(rows: &Lists, keys: &ArrayRef, values: &ArrayRef, map: &T, conf: &SqlConf) -> Result<ArrayRef> {
    if keys.logical_nulls().as_ref().map_or(0, NullBuffer::null_count) > 0 {
        return Err(runtime("NULL_MAP_KEY", "Cannot use null as map key."));
    }
    let last_wins =
        conf.get("spark.sql.mapKeyDedupPolicy").is_some_and(|policy| policy.eq_ignore_ascii_case("LAST_WIN"));
    let key_type = entry_of(map).0;
    let keys = crate::order::normalize_array(keys, &key_type)?;
    let (mut repeats, mut value_picks) = (Repeats::new(&keys), Vec::new());
    let kept = rows.with(keys.clone()).pick(rows.nulls.clone(), &mut |row, picks| {
        let start = picks.len();
        repeats.start_row();
        for index in rows.range(row) {
            match repeats.find_or_add(index) {
                None => {
                    picks.push(index as u32);
                    value_picks.push(index as u32);
                }
                Some(place) if last_wins => value_picks[start + place] = index as u32,
                Some(_) => {
                    let key = value_text(&Value::at(&keys, index), &key_type, conf)?;
                    let remedy = "Set \"spark.sql.mapKeyDedupPolicy\" to \"LAST_WIN\" to keep the last.";
                    return Err(runtime("DUPLICATED_MAP_KEY", format!("Duplicate map key {key} was found. {remedy}")));
                }
            }
        }
        Ok(())
    })?;
    let values = take(values, &arrow::array::UInt32Array::from(value_picks), None)?;
    kept.with_fields(vec![kept.elements.clone(), values])?.finish(map)
}
