//! Making arrays and structs, and arrays from arrays.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StructArray};
use arrow::datatypes as at;
use itertools::Itertools;

use super::elements::{match_element, unify_with_elements};
use super::{Repeats, cast_elements, check_length, element_of, lists, side_by_side};
use crate::coercion::same_shape;
use crate::errors::runtime;
use crate::eval::{Lists, View};
use crate::order::{compare, normalize, normalize_array};
use crate::prelude::*;
use crate::tightest_type;

pub(crate) fn functions() -> Vec<Function> {
    let pair = |name| scalar(name, &[P::Any, P::Any]).rule(pair_type);
    let added = |name| scalar(name, &[P::Any, P::Any]).sees_nulls().rule(inserted_type);
    vec![
        scalar("array", &[P::Any]).variadic(0).never_null().rule(array_type).kernel(|args| {
            let element = element_of(args.result_type()).0;
            side_by_side(&args.columns.iter().collect_vec(), args.rows, &element)?.finish(args.result_type())
        }),
        scalar("named_struct", &[P::Any]).variadic(0).never_null().rule(named_struct_type).kernel(make_struct),
        scalar("struct", &[P::Any]).variadic(0).rewrite(|call| {
            let name = |index: usize| call.names[index].clone().unwrap_or_else(|| format!("col{}", index + 1).into());
            let pairs =
                call.args.iter().enumerate().map(|(index, arg)| [Expr::literal(&*name(index), T::String), arg.clone()]);
            call.invoke("named_struct", pairs.flatten().collect_vec())
        }),
        added("array_append").row(|row| insert(row, -1, row.value(1))),
        added("array_prepend").row(|row| insert(row, 1, row.value(1))),
        scalar("array_insert", &[P::Any, P::Any, P::Any])
            .sees_nulls()
            .rule(inserted_type)
            .row(|row| if row.is_null(1) { Ok(Value::Null) } else { insert(row, row.int(1), row.value(2)) }),
        scalar("array_compact", &[P::ArrayOf(&P::Any)])
            .rule(|call| Ok(T::array(element_of(call.data_type(0)).0, false)))
            .kernel(|args| {
                let nulls = lists(args, 0)?.elements.logical_nulls();
                rearrange(args, &mut |_, _, picks| {
                    picks.retain(|&index| nulls.as_ref().is_none_or(|x| x.is_valid(index as usize)))
                })
            }),
        scalar("array_distinct", &[P::Array])
            .rule(orderable)
            .kernel(|args| without_repeats(&lists(args, 0)?, args.result_type())),
        scalar("array_remove", &[P::Any, P::Any]).rule(remaining_type).row(|row| {
            let unwanted = row.value(1);
            Ok(row.list(0).iter().filter(|x| compare(x, &unwanted).is_ne()).cloned().collect_vec().into())
        }),
        pair("array_union").kernel(|args| {
            let joined = args.map(|row| Ok(flatten(&[row.value(0), row.value(1)])))?;
            without_repeats(&Lists::of(&joined)?, args.result_type())
        }),
        pair("array_intersect").row(|row| Ok(sift(row, true))),
        pair("array_except").rule(remaining_type).row(|row| Ok(sift(row, false))),
        pair("arrays_overlap").row(overlap),
        scalar("array_repeat", &[P::Any, P::Int]).sees_nulls().rule(repeated_type).row(|row| {
            let count = check_length(row, row.int(1).max(0) as u64)?;
            Ok((!row.is_null(1)).then(|| vec![row.value(0); count]).into())
        }),
        scalar("array_join", &[P::ArrayOf(&P::String), P::Exactly(&P::String), P::Exactly(&P::String)])
            .optional(1)
            .text(|row, out| {
                let (items, stand_in) = (row.list(0), (row.count() > 2).then(|| row.str(2)));
                out.extend(Itertools::intersperse(
                    items.iter().filter_map(|item| item.as_str().or(stand_in)),
                    row.str(1),
                ));
                Ok(true)
            }),
        scalar("arrays_zip", &[P::Array]).variadic(0).rule(zipped_type).row(|row| {
            let arrays = (0..row.count()).map(|arg| row.list(arg)).collect_vec();
            let entry =
                |place| arrays.iter().map(|x| x.get(place).cloned().unwrap_or(Value::Null)).collect_vec().into();
            Ok((0..arrays.iter().map(|array| array.len()).max().unwrap_or(0)).map(entry).collect::<Vec<Value>>().into())
        }),
        scalar("array_concat", &[P::Any])
            .variadic(1)
            .hidden()
            .rule(|call| call.unify_all())
            .row(|row| Ok(flatten(&(0..row.count()).map(|arg| row.value(arg)).collect_vec()))),
        scalar("flatten", &[P::Any]).rule(flattened_type).row(|row| Ok(flatten(&row.list(0)))),
        scalar("array_reverse", &[P::Array])
            .hidden()
            .kernel(|args| rearrange(args, &mut |_, _, picks| picks.reverse())),
        scalar("slice", &[P::Array, P::Int, P::Int]).row(slice),
        scalar("sort_array", &[P::Any, P::Any]).defaults(&["true"]).rule(sorted_type).kernel(|args| {
            let descending = !args.row(0).bool(1);
            sort(args, descending, descending)
        }),
        super::sequence::function(),
    ]
}

fn array_type(call: &mut Call) -> Result<T> {
    Ok(T::array(call.unify_all()?, call.any_nullable()))
}

fn named_struct_type(call: &mut Call) -> Result<T> {
    if !call.args.len().is_multiple_of(2) {
        return Err(call.wrong_count("2n (n > 0)"));
    }
    let mut fields = Vec::new();
    for pair in call.args.chunks(2) {
        fields.push(match pair[0].constant(call.conf)?.filter(|_| pair[0].data_type == T::String) {
            Some(Value::String(name)) => Field::new(name, pair[1].data_type.clone(), pair[1].nullable),
            Some(_) => return Err(call.mismatch("UNEXPECTED_NULL", "A field's name must not be null.")),
            None => {
                return Err(
                    call.mismatch("CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING", "Names must be constant strings.")
                );
            }
        });
    }
    call.args = call.args.drain(..).skip(1).step_by(2).collect();
    Ok(T::structure(fields))
}

fn make_struct(args: &Args) -> Result<ArrayRef> {
    let at::DataType::Struct(fields) = args.result_type().to_arrow() else {
        return Err(Error::internal("not a struct"));
    };
    let column =
        |(index, field): (usize, &at::FieldRef)| kindling_types::conform(&args.array(index)?, field.data_type());
    let columns = fields.iter().enumerate().map(column).collect::<Result<_>>()?;
    Ok(Arc::new(StructArray::try_new_with_length(fields, columns, None, args.rows)?))
}

fn orderable(call: &mut Call) -> Result<T> {
    call.require_orderable(call.data_type(0))?;
    Ok(call.data_type(0).clone())
}

fn remaining_type(call: &mut Call) -> Result<T> {
    let written = call.data_type(0).clone();
    if call.function.name == "array_remove" { match_element(call) } else { pair_type(call).map(drop) }?;
    Ok(if same_shape(&written, call.data_type(0)) { written } else { call.data_type(0).clone() })
}

fn inserted_type(call: &mut Call) -> Result<T> {
    let last = call.args.len() - 1;
    if !P::Array.accepts(call.data_type(0)) && (last == 1 || *call.data_type(0) != T::Null) {
        return Err(call.unexpected_type(0, P::Array));
    }
    if last == 2 {
        if !matches!(call.data_type(1), T::Byte | T::Short | T::Int) {
            return Err(call.unexpected_type(1, P::Int));
        }
        call.cast(1, &T::Int)?;
    }
    let element = unify_with_elements(call, last)?;
    call.nullable = Some(call.args[..last].iter().any(|arg| arg.nullable));
    Ok(T::array(element.as_nullable(), true))
}

/// A position outside the array is reached by padding with nulls.
fn insert(row: &Row, position: i64, item: Value) -> Result<Value> {
    let Value::List(items) = row.value(0) else { return Ok(Value::Null) };
    if position == 0 {
        return Err(runtime("INVALID_INDEX_OF_ZERO", "The index 0 is invalid: the first element has index 1."));
    }
    let before = check_length(row, position.unsigned_abs())? - 1;
    let mut items = items.to_vec();
    if position < 0 {
        items.reverse();
    }
    items.resize(items.len().max(before), Value::Null);
    items.insert(before, item);
    if position < 0 {
        items.reverse();
    }
    Ok(items.into())
}

fn pair_type(call: &mut Call) -> Result<T> {
    let ((left, _), (right, _)) = (element_of(call.data_type(0)), element_of(call.data_type(1)));
    let common = tightest_type(&left, &right, &super::without_ansi(call.conf))
        .or_else(|| same_shape(&left, &right).then(|| left.as_nullable()));
    let element =
        common.filter(|_| call.args.iter().all(|arg| matches!(arg.data_type, T::Array(..)))).ok_or_else(|| {
            let (left, right) = (call.data_type(0).sql(), call.data_type(1).sql());
            call.mismatch(
                "BINARY_ARRAY_DIFF_TYPES",
                format!("`{}` needs two arrays of one type, not \"{left}\" and \"{right}\".", call.name),
            )
        })?;
    call.require_orderable(&element)?;
    (0..2).try_for_each(|index| cast_elements(call, index, &element))?;
    let [left, right] = [0, 1].map(|index| element_of(call.data_type(index)).1);
    Ok(match call.function.name {
        "array_union" => T::array(element, left || right),
        "array_intersect" => T::array(element, left && right),
        "arrays_overlap" => {
            call.nullable = Some(call.any_nullable() || left || right);
            T::Boolean
        }
        _ => T::array(element, left),
    })
}

fn without_repeats(arrays: &Lists, data_type: &T) -> Result<ArrayRef> {
    let arrays = arrays.with(normalize_array(&arrays.elements, &element_of(data_type).0)?);
    let mut repeats = Repeats::new(&arrays.elements);
    let distinct = arrays.pick(arrays.nulls.clone(), &mut |row, picks| {
        repeats.start_row();
        picks.extend(arrays.range(row).filter(|index| repeats.find_or_add(*index).is_none()).map(|index| index as u32));
        Ok(())
    });
    distinct?.finish(data_type)
}

fn set_of(items: &[Value]) -> HashSet<Value> {
    items.iter().map(normalize).collect()
}

/// The first array's distinct elements that are, or are not, in the second.
fn sift(row: &Row, present: bool) -> Value {
    let (items, others) = (row.list(0), set_of(&row.list(1)));
    items.iter().map(normalize).filter(|item| others.contains(item) == present).unique().collect_vec().into()
}

fn overlap(row: &Row) -> Result<Value> {
    let (left, right) = (set_of(&row.list(0)), set_of(&row.list(1)));
    let is_shared = left.intersection(&right).any(|item| !item.is_null());
    let is_unknown =
        !left.is_empty() && !right.is_empty() && (left.contains(&Value::Null) || right.contains(&Value::Null));
    Ok((is_shared || !is_unknown).then_some(is_shared).into())
}

fn repeated_type(call: &mut Call) -> Result<T> {
    call.nullable = Some(call.args[1].nullable);
    Ok(T::array(call.data_type(0).clone(), call.args[0].nullable))
}

fn zipped_type(call: &mut Call) -> Result<T> {
    let field = |(index, arg): (usize, &Expr)| {
        let name = call.names[index].clone().unwrap_or_else(|| index.to_string().into());
        Field::new(name, element_of(&arg.data_type).0, true)
    };
    Ok(T::array(T::structure(call.args.iter().enumerate().map(field)), false))
}

fn flattened_type(call: &mut Call) -> Result<T> {
    let (inner @ T::Array(..), nulls) = element_of(call.data_type(0)) else {
        return Err(call.unexpected_type(0, P::ArrayOf(&P::Array)));
    };
    call.nullable = Some(call.any_nullable() || nulls);
    Ok(inner)
}

fn flatten(arrays: &[Value]) -> Value {
    arrays.iter().map(Value::as_list).collect::<Option<Vec<_>>>().map(|arrays| arrays.concat()).into()
}

fn slice(row: &Row) -> Result<Value> {
    let (items, start, length) = (row.list(0), row.int(1), row.int(2));
    if start == 0 {
        return Err(runtime("INVALID_PARAMETER_VALUE.START", "`start` in `slice` must not be 0: indices start at 1."));
    }
    if length < 0 {
        return Err(runtime(
            "INVALID_PARAMETER_VALUE.LENGTH",
            format!("`length` in `slice` must not be negative, but is {length}."),
        ));
    }
    let first = usize::try_from(if start > 0 { start - 1 } else { items.len() as i64 + start }).unwrap_or(usize::MAX);
    Ok(items.iter().skip(first).take(length as usize).cloned().collect_vec().into())
}

/// Lets `change` reorder or drop the indices of each row's elements, which it is shown.
pub(crate) fn rearrange(args: &Args, change: &mut dyn FnMut(usize, &ArrayRef, &mut Vec<u32>)) -> Result<ArrayRef> {
    let (arrays, mut indices) = (lists(args, 0)?, Vec::new());
    let picked = arrays.pick(arrays.nulls.clone(), &mut |row, picks| {
        indices.extend(arrays.range(row).map(|index| index as u32));
        change(row, &arrays.elements, &mut indices);
        picks.append(&mut indices);
        Ok(())
    });
    picked?.finish(args.result_type())
}

fn sorted_type(call: &mut Call) -> Result<T> {
    call.expect(0, P::Array)?;
    if *call.data_type(1) != T::Boolean || !call.args[1].is_foldable() {
        return Err(call.unexpected_type(1, P::Boolean));
    }
    orderable(call)
}

pub(super) fn sort(args: &Args, descending: bool, nulls_last: bool) -> Result<ArrayRef> {
    rearrange(args, &mut |_, elements, picks| {
        let view = View::of(elements);
        picks.sort_by(|a, b| {
            let (a, b) = (*a as usize, *b as usize);
            let (order, is_reversed) = match (elements.is_valid(a), elements.is_valid(b)) {
                (true, true) => (view.compare(a, b), descending),
                (a, b) => (a.cmp(&b), nulls_last),
            };
            if is_reversed { order.reverse() } else { order }
        });
    })
}
