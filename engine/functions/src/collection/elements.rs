//! Reading and searching arrays and maps.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::compute::take;

use super::{cast_elements, element_of, entry_of, lists, without_ansi};
use crate::coercion::{same_shape, wider_type_without_strings};
use crate::eval::{Column, Lists, View};
use crate::order::compare;
use crate::prelude::*;
use crate::scalar::conditional::extreme_of;
use crate::tightest_type;

const COLLECTION: P = P::OneOf(&[P::Array, P::Map]);

pub(crate) fn functions() -> Vec<Function> {
    let subscript =
        |name, params| scalar(name, params).hidden().notation(|_, args| format!("{}[{}]", args[0], args[1]));
    let element_at = scalar("element_at", &[P::Any, P::Any]).rule(element_at_type).kernel(item);
    let extreme = |name| scalar(name, &[P::Array]).nullable().rule(extreme_type);
    vec![
        subscript("array_item", &[P::Array, P::Any]).rule(item_type).kernel(item),
        subscript("map_value", &[P::Map, P::Any]).nullable().rule(value_type).kernel(map_value),
        scalar("get", &[P::Array, P::Int]).rule(item_type).kernel(item),
        element_at.renamed("try_element_at"),
        element_at,
        scalar("array_field", &[P::Array, P::Int]).hidden().kernel(|args| {
            let structs = lists(args, 0)?;
            structs.with(structs.field(args.row(0).int(1) as usize)?).finish(args.result_type())
        }),
        scalar("size", &[P::Any]).alias(&["cardinality"]).sees_nulls().rule(size_type).kernel(size),
        scalar("array_size", &[P::ArrayOf(&P::Any)]).returns(T::Int).kernel(size),
        scalar("array_contains", &[P::Any, P::Any]).rule(contains_type).kernel(|args| {
            let search = Search::new(args)?;
            args.map(|row| {
                let is_found = search.find(row).is_some();
                Ok((is_found || !search.has_null(row)).then_some(is_found).into())
            })
        }),
        scalar("array_position", &[P::Any, P::Any]).rule(|call| match_element(call).map(|()| T::Long)).kernel(|args| {
            let search = Search::new(args)?;
            args.map(|row| Ok(search.find(row).map_or(0, |(place, _)| place as i64 + 1).into()))
        }),
        scalar("map_contains_key", &[P::Any, P::Any])
            .nullable()
            .rule(|call| match_key(call).map(|()| T::Boolean))
            .kernel(|args| {
                let search = Search::new(args)?;
                args.map(|row| Ok(search.find(row).is_some().into()))
            }),
        extreme("array_max").row(|row| Ok(extreme_of(row.list(0).iter().cloned(), Ordering::Greater))),
        extreme("array_min").row(|row| Ok(extreme_of(row.list(0).iter().cloned(), Ordering::Less))),
    ]
}

fn item_type(call: &mut Call) -> Result<T> {
    call.expect(1, P::Integral)?;
    let (element, nulls) = element_of(call.data_type(0));
    let index = call.args[1].constant(call.conf).ok().flatten().and_then(|index| index.as_int());
    let known = index.map(|index| match call.args[0].as_call() {
        Some(("array", items)) => place(call.function.name, index, items.len()).is_none_or(|at| items[at].nullable),
        _ => true,
    });
    call.nullable = Some(known.unwrap_or(nulls || call.any_nullable() || !raises(call.function.name, call.conf)));
    Ok(element)
}

fn element_at_type(call: &mut Call) -> Result<T> {
    if let T::Map(..) = call.data_type(0) {
        match_key(call)?;
        return call.delegate("map_value");
    }
    if !P::Array.accepts(call.data_type(0)) {
        return Err(call.unexpected_type(0, COLLECTION));
    }
    if !matches!(call.data_type(1), T::Byte | T::Short | T::Int) {
        return Err(call.unexpected_type(1, P::Int));
    }
    call.cast(1, &T::Int)?;
    item_type(call)
}

fn raises(name: &str, conf: &SqlConf) -> bool {
    conf.ansi && matches!(name, "array_item" | "element_at")
}

/// `element_at` counts from one, or back from minus one; the others from zero.
fn place(name: &str, index: i64, length: usize) -> Option<usize> {
    let from_start = match (name.ends_with("element_at"), index) {
        (true, 1..) => index - 1,
        (true, _) => length as i64 + index,
        (false, _) => index,
    };
    usize::try_from(from_start).ok().filter(|place| *place < length)
}

fn item(args: &Args) -> Result<ArrayRef> {
    let (column, arrays) = (&args.columns[0], Lists::of(&args.columns[0].array)?);
    pick_each(args, &arrays.elements, &|row| {
        let (range, index) = (arrays.range(column.index(row.index)), row.int(1) as i32);
        let condition = match place(row.name, index.into(), range.len()) {
            Some(place) => return Ok(Some(range.start + place)),
            None if index == 0 && row.name.ends_with("element_at") => {
                return Err(crate::errors::runtime(
                    "INVALID_INDEX_OF_ZERO",
                    "The index 0 is invalid: the first element has index 1.",
                ));
            }
            None if !raises(row.name, row.conf) => return Ok(None),
            None if row.name == "element_at" => ("INVALID_ARRAY_INDEX_IN_ELEMENT_AT", "try_element_at"),
            None => ("INVALID_ARRAY_INDEX", "get"),
        };
        let message = format!(
            "The index {index} is out of bounds. The array has {} elements. Use `{}` to get NULL instead.",
            range.len(),
            condition.1
        );
        Err(Error::spark(Exception::ArrayIndexOutOfBounds, condition.0, message))
    })
}

fn pick_each(args: &Args, values: &ArrayRef, locate: &dyn Fn(&Row) -> Result<Option<usize>>) -> Result<ArrayRef> {
    let index = |row| match args.nulls() {
        Some(nulls) if nulls.is_null(row) => Ok(None),
        _ => Ok(locate(&args.row(row))?.map(|index| index as u32)),
    };
    Ok(take(values, &(0..args.rows).map(index).collect::<Result<UInt32Array>>()?, None)?)
}

fn value_type(call: &mut Call) -> Result<T> {
    let (key, value, _) = entry_of(call.data_type(0));
    let given = call.data_type(1);
    let is_datetime = |x: &T| matches!(x, T::Date | T::Timestamp | T::TimestampNtz);
    let fits = same_shape(given, &key)
        || matches!(given, T::Null | T::String) && crate::can_cast(given, &key, crate::CastMode::Ansi)
        || given.is_numeric() && key.is_numeric()
        || is_datetime(given) && is_datetime(&key)
        || crate::is_up_cast(given, &key.as_nullable()) && !is_datetime(given) && !is_datetime(&key)
        || key == T::String && !given.is_nested();
    if !fits {
        let detail = format!("The key must be of type \"{}\", not \"{}\".", key.sql(), given.sql());
        return Err(call.mismatch("UNEXPECTED_INPUT_TYPE", detail));
    }
    call.require_orderable(&key)?;
    call.cast(1, &key.as_nullable())?;
    Ok(value)
}

fn map_value(args: &Args) -> Result<ArrayRef> {
    let search = Search::new(args)?;
    pick_each(args, &search.lists.field(1)?, &|row| Ok(search.find(row).map(|(_, index)| index)))
}

/// Looks for the second argument among the first's elements or keys.
struct Search<'a> {
    column: &'a Column,
    lists: Lists,
    candidates: ArrayRef,
}

impl<'a> Search<'a> {
    fn new(args: &'a Args) -> Result<Self> {
        let (column, lists) = (&args.columns[0], Lists::of(&args.columns[0].array)?);
        let candidates = if let T::Map(..) = args.data_type(0) { lists.field(0)? } else { lists.elements.clone() };
        Ok(Search { column, lists, candidates })
    }

    /// The first match's place in its row, and its index among all elements.
    fn find(&self, row: &Row) -> Option<(usize, usize)> {
        let view = View::of(&self.candidates);
        let wanted = if let View::String(_) = view { Value::Null } else { row.value(1) };
        let is_match = |index| match view {
            View::String(strings) => strings.value(index) == row.str(1),
            View::Int32(_) | View::Int64(_) => wanted.as_int() == Some(view.int(index)),
            _ => compare(&view.value(index), &wanted).is_eq(),
        };
        let mut indices = self.lists.range(self.column.index(row.index)).enumerate();
        indices.find(|(_, index)| is_match(*index) && self.candidates.is_valid(*index))
    }

    fn has_null(&self, row: &Row) -> bool {
        let mut indices = self.lists.range(self.column.index(row.index));
        indices.any(|index| self.candidates.is_null(index) || self.candidates.data_type().is_null())
    }
}

/// Brings the elements of the first argument and the second argument to one type.
pub(super) fn match_element(call: &mut Call) -> Result<()> {
    if call.function.name != "array_remove" && call.types().contains(&T::Null) {
        return Err(call.mismatch("NULL_TYPE", format!("`{}` takes no untyped NULL.", call.name)));
    }
    if call.function.name != "array_remove" {
        call.expect(0, P::Array)?;
    }
    let common = unify_with_elements(call, 1)?;
    call.require_orderable(&common)
}

/// Gives the type that the first argument's elements and the argument at `index` are cast to.
pub(super) fn unify_with_elements(call: &mut Call, index: usize) -> Result<T> {
    let (array, value) = (call.data_type(0), call.data_type(index));
    let widen = if call.function.name == "array_contains" { wider_type_without_strings } else { tightest_type };
    let element = element_of(array).0;
    let common = widen(&element, value, &without_ansi(call.conf))
        .or_else(|| same_shape(&element, value).then(|| element.as_nullable()));
    let common = common.filter(|_| matches!(array, T::Array(..))).ok_or_else(|| {
        let detail = format!(
            "`{}` needs an array and a value of its element type, not \"{}\" and \"{}\".",
            call.name,
            array.sql(),
            value.sql()
        );
        call.mismatch("ARRAY_FUNCTION_DIFF_TYPES", detail)
    })?;
    cast_elements(call, 0, &common)?;
    call.cast(index, &common)?;
    Ok(common)
}

fn contains_type(call: &mut Call) -> Result<T> {
    match_element(call)?;
    call.nullable = Some(call.any_nullable() || element_of(call.data_type(0)).1);
    Ok(T::Boolean)
}

fn match_key(call: &mut Call) -> Result<()> {
    if call.function.name == "map_contains_key" && *call.data_type(1) == T::Null {
        return Err(call.mismatch("NULL_TYPE", "`map_contains_key` takes no untyped NULL."));
    }
    call.expect(0, P::Map)?;
    let (key, value, nulls) = entry_of(call.data_type(0));
    let widen = if call.function.name == "map_contains_key" { wider_type_without_strings } else { tightest_type };
    let common = widen(&key, call.data_type(1), &without_ansi(call.conf)).ok_or_else(|| {
        let detail = format!("The map's keys are \"{}\", not \"{}\".", key.sql(), call.data_type(1).sql());
        call.mismatch("MAP_FUNCTION_DIFF_TYPES", detail)
    })?;
    call.cast(0, &T::map(common.clone(), value, nulls))?;
    call.cast(1, &common)
}

fn size_type(call: &mut Call) -> Result<T> {
    if *call.data_type(0) == T::Null {
        call.cast(0, &T::array(T::Null, true))?;
    }
    call.expect(0, COLLECTION)?;
    call.nullable = Some(call.any_nullable() && !null_is_minus_one(call.conf));
    Ok(T::Int)
}

fn null_is_minus_one(conf: &SqlConf) -> bool {
    !conf.ansi && conf.flag("spark.sql.legacy.sizeOfNull", true)
}

fn size(args: &Args) -> Result<ArrayRef> {
    let (lists, of_null) = (lists(args, 0)?, null_is_minus_one(args.conf).then_some(-1));
    args.map(
        |row| Ok(if lists.is_null(row.index) { of_null } else { Some(lists.range(row.index).len() as i64) }.into()),
    )
}

fn extreme_type(call: &mut Call) -> Result<T> {
    call.require_orderable(call.data_type(0))?;
    Ok(element_of(call.data_type(0)).0)
}
