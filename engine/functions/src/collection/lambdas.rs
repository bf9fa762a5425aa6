//! Functions that take lambdas. A lambda's body runs once over the elements of all rows.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int32Array, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{concat, take};
use itertools::Itertools;

use super::maps::{checked_map, make_maps};
use super::{element_of, entry_of};
use crate::coercion::{same_shape, wider_type_without_strings};
use crate::eval::{Column, Lists, Node, Scope, with_nulls};
use crate::order::normalize;
use crate::prelude::*;

/// How Spark writes every parameter of a lambda in a column's name.
const PARAMETER: &str = "namedlambdavariable()";

type Parameters = Option<Vec<(T, bool)>>;

pub(crate) fn functions() -> Vec<Function> {
    let of_array = |name| scalar(name, &[P::Array, P::Lambda]).lambdas(|args, _, _, _| Some(vec![element(args[0])?]));
    let indexed = |name| {
        of_array(name)
            .lambdas(|args, _, arity, _| Some([element(args[0])?, (T::Int, false)][..arity.clamp(1, 2)].to_vec()))
    };
    let of_map = |name| scalar(name, &[P::Map, P::Lambda]).lambdas(|args, _, _, _| entry(args[0]));
    let aggregate = scalar("aggregate", &[P::Array, P::Any, P::Lambda, P::Lambda]).optional(1).alias(&["reduce"]);
    vec![
        indexed("transform").rule(|call| body(call).map(|(x, nulls)| T::array(x, nulls))).lazy(|node, scope| {
            let (arrays, results) = over_elements(node, scope)?;
            arrays.with(results).finish(&node.data_type).map(Column::varying)
        }),
        indexed("filter").rule(filtered_type).lazy(filter),
        of_array("exists").rule(quantified_type).lazy(|node, scope| quantify(node, scope, true)),
        of_array("forall").rule(quantified_type).lazy(|node, scope| quantify(node, scope, false)),
        of_map("map_filter").rule(filtered_type).lazy(filter),
        of_map("transform_keys").rule(transformed_map_type).lazy(|node, scope| {
            let (maps, keys) = over_elements(node, scope)?;
            make_maps(&maps, &keys, &maps.field(1)?, &node.data_type, scope.conf).map(Column::varying)
        }),
        of_map("transform_values").rule(transformed_map_type).lazy(|node, scope| {
            let (maps, values) = over_elements(node, scope)?;
            maps.with_fields(vec![maps.field(0)?, values])?.finish(&node.data_type).map(Column::varying)
        }),
        aggregate.lambdas(fold_parameters).rule(folded_type).lazy(fold),
        scalar("zip_with", &[P::Array, P::Array, P::Lambda])
            .lambdas(|args, _, _, _| Some(vec![(element(args[0])?.0, true), (element(args[1])?.0, true)]))
            .rule(|call| body(call).map(|(x, nulls)| T::array(x, nulls)))
            .lazy(zip_arrays),
        scalar("map_zip_with", &[P::Map, P::Map, P::Lambda])
            .lambdas(zip_parameters)
            .rule(zipped_map_type)
            .lazy(zip_maps),
        scalar("array_sort", &[P::Any, P::Lambda])
            .optional(1)
            .lambdas(|args, _, _, _| Some(vec![element(args[0])?; 2]))
            .rule(sorted_type)
            .lazy(sort),
        scalar("array_sort_ascending", &[P::Array]).hidden().kernel(|args| super::arrays::sort(args, false, true)),
    ]
}

fn element(array: Option<&Expr>) -> Option<(T, bool)> {
    array.map(|array| &array.data_type).filter(|x| matches!(x, T::Array(..))).map(element_of)
}

fn entry(map: Option<&Expr>) -> Parameters {
    let (key, value, nulls) = map.map(|map| &map.data_type).filter(|x| matches!(x, T::Map(..))).map(entry_of)?;
    Some(vec![(key, false), (value, nulls)])
}

/// The type and nullability of the last lambda's result. The call is null only where a collection is.
fn body(call: &mut Call) -> Result<(T, bool)> {
    let (last, collections) = call.args.split_last().ok_or_else(|| call.wrong_count(2))?;
    let result = (last.data_type.clone(), last.nullable);
    call.nullable = Some(collections.iter().any(|arg| arg.nullable));
    Ok(result)
}

fn filtered_type(call: &mut Call) -> Result<T> {
    if body(call)?.0 != T::Boolean {
        return Err(call.unexpected_type(1, P::Boolean));
    }
    Ok(call.data_type(0).clone())
}

fn quantified_type(call: &mut Call) -> Result<T> {
    filtered_type(call)?;
    call.nullable = None;
    Ok(T::Boolean)
}

fn transformed_map_type(call: &mut Call) -> Result<T> {
    let ((result, gives_nulls), (key, value, nulls)) = (body(call)?, entry_of(call.data_type(0)));
    if call.name == "transform_keys" {
        checked_map(call, result, value, nulls)
    } else {
        Ok(T::map(key, result, gives_nulls))
    }
}

/// Evaluates a lambda for rows that stand for these `owners` in the scope.
fn apply(lambda: &Node, scope: &Scope, owners: UInt32Array, parameters: &[ArrayRef]) -> Result<ArrayRef> {
    let inner = scope.gather(owners);
    lambda.parameters.iter().zip(parameters).for_each(|(id, values)| inner.bind(*id, values.clone()));
    lambda.evaluate_array(&inner)
}

/// The first argument, and the lambda's result for each of its elements and indices, or keys and values.
fn over_elements(node: &Node, scope: &Scope) -> Result<(Lists, ArrayRef)> {
    let lists = Lists::of(&node.args[0].evaluate_array(scope)?)?;
    let parameters = match (&node.args[0].data_type, node.args[1].parameters.len()) {
        (T::Map(..), _) => vec![lists.field(0)?, lists.field(1)?],
        (_, 2) => vec![lists.elements.clone(), Arc::new(Int32Array::from(lists.positions()))],
        _ => vec![lists.elements.clone()],
    };
    let results = apply(&node.args[1], scope, lists.owners(), &parameters)?;
    Ok((lists, results))
}

fn filter(node: &Node, scope: &Scope) -> Result<Column> {
    let (lists, verdicts) = over_elements(node, scope)?;
    let keep = crate::scalar::predicates::rows_where(&verdicts, true);
    let kept = lists.pick(lists.nulls.clone(), &mut |row, picks| {
        picks.extend(lists.range(row).filter(|index| keep.value(*index)).map(|index| index as u32));
        Ok(())
    });
    kept?.finish(&node.data_type).map(Column::varying)
}

/// `exists` and `forall`, which end at the first `decisive` verdict.
fn quantify(node: &Node, scope: &Scope, decisive: bool) -> Result<Column> {
    let arrays = Lists::of(&node.args[0].evaluate_array(scope)?)?;
    let judge = |owners, elements| apply(&node.args[1], scope, owners, &[elements]);
    // Judging all at once may fail on an element that comes after the decisive one.
    let all = judge(arrays.owners(), arrays.elements.clone()).ok();
    let answer = |row: usize| {
        let mut is_known = !arrays.is_null(row);
        for index in arrays.range(row) {
            let verdict = match &all {
                Some(all) => all.as_boolean().is_valid(index).then(|| all.as_boolean().value(index)),
                None => Value::at(&judge(vec![row as u32].into(), arrays.elements.slice(index, 1))?, 0).as_bool(),
            };
            if verdict == Some(decisive) {
                return Ok(verdict);
            }
            is_known &= verdict.is_some();
        }
        Ok(is_known.then_some(!decisive))
    };
    Ok(Column::varying(Arc::new((0..scope.rows).map(answer).collect::<Result<BooleanArray>>()?)))
}

fn fold_parameters(args: &[Option<&Expr>], position: usize, _: usize, _: &SqlConf) -> Parameters {
    let (state, item) = ((args[1]?.data_type.clone(), true), element(args[0])?);
    Some(if position == 2 { vec![state, item] } else { vec![state] })
}

fn folded_type(call: &mut Call) -> Result<T> {
    if !same_shape(call.data_type(1), call.data_type(2)) {
        let (zero, merged) = (call.data_type(1).sql(), call.data_type(2).sql());
        let detail = format!("The merge function must give the initial value's type \"{zero}\", not \"{merged}\".");
        return Err(call.mismatch("UNEXPECTED_INPUT_TYPE", detail));
    }
    if call.args.len() == 3 {
        call.text = format!("{}({}, lambdafunction({PARAMETER}, {PARAMETER}))", call.name, call.texts.join(", "));
    }
    call.nullable = Some(call.args[0].nullable || call.args.get(3).is_none_or(|finish| finish.nullable));
    Ok(call.data_type(if call.args.len() == 3 { 1 } else { 3 }).clone())
}

/// Folds all rows in step. The longest come first, so the rows that are still going are always a prefix.
fn fold(node: &Node, scope: &Scope) -> Result<Column> {
    let arrays = Lists::of(&node.args[0].evaluate_array(scope)?)?;
    let length = |row: &u32| arrays.range(*row as usize).len();
    let order = (0..scope.rows as u32)
        .filter(|row| !arrays.is_null(*row as usize))
        .sorted_by_key(|row| Reverse(length(row)))
        .collect_vec();
    let rows = UInt32Array::from(order.clone());
    let (mut states, mut finished) = (node.args[1].evaluate_array(&scope.gather(rows.clone()))?, Vec::new());
    for step in 0..order.first().map_or(0, length) {
        let going = order.partition_point(|row| length(row) > step);
        if going < states.len() {
            finished.push(states.slice(going, states.len() - going));
        }
        let indices: UInt32Array =
            order[..going].iter().map(|row| (arrays.range(*row as usize).start + step) as u32).collect();
        let parameters = [states.slice(0, going), take(&arrays.elements, &indices, None)?];
        states = kindling_types::conform(
            &apply(&node.args[2], scope, rows.slice(0, going), &parameters)?,
            states.data_type(),
        )?;
    }
    let mut results = concat(&[&*states].into_iter().chain(finished.iter().rev().map(|x| &**x)).collect_vec())?;
    if let Some(finish) = node.args.get(3) {
        results = apply(finish, scope, rows, &[results])?;
    }
    let mut places = vec![None; scope.rows];
    order.iter().zip(0..).for_each(|(row, place)| places[*row as usize] = Some(place));
    Ok(Column::varying(take(&results, &UInt32Array::from(places), None)?))
}

type Pair = [Option<u32>; 2];

type Align<'a> = &'a dyn Fn(&[Lists; 2], usize, &mut Vec<Pair>);

/// The two collections, and rows that hold the pairs of their element indices which `align` gives.
fn pair_up(node: &Node, scope: &Scope, align: Align) -> Result<([Lists; 2], Lists, [UInt32Array; 2])> {
    let (left, right) = (node.args[0].evaluate_array(scope)?, node.args[1].evaluate_array(scope)?);
    let nulls = NullBuffer::union(left.nulls(), right.nulls());
    let sides = [Lists::of(&with_nulls(&left, nulls.as_ref())?)?, Lists::of(&with_nulls(&right, nulls.as_ref())?)?];
    let (mut pairs, mut offsets) = (Vec::new(), vec![0]);
    for row in 0..scope.rows {
        align(&sides, row, &mut pairs);
        offsets.push(pairs.len() as i32);
    }
    let indices = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).collect::<UInt32Array>());
    Ok((
        sides,
        Lists { offsets: OffsetBuffer::new(offsets.into()), elements: Arc::new(indices[0].clone()), nulls },
        indices,
    ))
}

fn zip_arrays(node: &Node, scope: &Scope) -> Result<Column> {
    let (sides, rows, indices) = pair_up(node, scope, &|[left, right], row, pairs| {
        let zipped = left.range(row).zip_longest(right.range(row)).map(|pair| pair.left_and_right());
        pairs.extend(zipped.map(|(left, right)| [left, right].map(|index| index.map(|index| index as u32))));
    })?;
    let parameters = [take(&sides[0].elements, &indices[0], None)?, take(&sides[1].elements, &indices[1], None)?];
    rows.with(apply(&node.args[2], scope, rows.owners(), &parameters)?).finish(&node.data_type).map(Column::varying)
}

fn zip_parameters(args: &[Option<&Expr>], _: usize, _: usize, conf: &SqlConf) -> Parameters {
    let (left, right) = (entry(args[0])?, entry(args[1])?);
    let key = wider_type_without_strings(&left[0].0, &right[0].0, conf).unwrap_or_else(|| left[0].0.clone());
    Some(vec![(key, false), (left[1].0.clone(), true), (right[1].0.clone(), true)])
}

fn zipped_map_type(call: &mut Call) -> Result<T> {
    let sides = [0, 1].map(|index| entry_of(call.data_type(index)));
    let key = wider_type_without_strings(&sides[0].0, &sides[1].0, call.conf)
        .ok_or_else(|| call.mismatch("MAP_ZIP_WITH_DIFF_TYPES", "The two maps must have keys of one type."))?;
    for (index, (_, value, nulls)) in sides.into_iter().enumerate() {
        call.cast(index, &T::map(key.clone(), value, nulls))?;
    }
    body(call).map(|(value, nulls)| T::map(key, value, nulls))
}

fn zip_maps(node: &Node, scope: &Scope) -> Result<Column> {
    let (sides, rows, indices) = pair_up(node, scope, &|sides, row, pairs| {
        let mut places = HashMap::new();
        for (side, maps) in sides.iter().enumerate() {
            for index in maps.range(row) {
                let key = normalize(&Value::at(maps.elements.as_struct().column(0), index));
                let place = *places.entry(key).or_insert(pairs.len());
                pairs.resize(pairs.len().max(place + 1), [None; 2]);
                pairs[place][side].get_or_insert(index as u32);
            }
        }
    })?;
    let gather = |side: usize, field| Ok::<_, Error>(take(&sides[side].field(field)?, &indices[side], None)?);
    let keys =
        arrow::compute::kernels::zip::zip(&arrow::compute::is_not_null(&indices[0])?, &gather(0, 0)?, &gather(1, 0)?)?;
    let values = apply(&node.args[2], scope, rows.owners(), &[keys.clone(), gather(0, 1)?, gather(1, 1)?])?;
    rows.with_fields(vec![keys, values])?.finish(&node.data_type).map(Column::varying)
}

fn sorted_type(call: &mut Call) -> Result<T> {
    if !P::Array.accepts(call.data_type(0)) {
        return Err(call.unexpected_type(0, P::Array));
    }
    if call.args.len() == 1 {
        call.require_orderable(call.data_type(0))?;
        let comparator = "(IF(((x IS NULL) AND (x IS NULL)), 0, (IF((x IS NULL), 1, (IF((x IS NULL), -1, \
                          (IF((x < x), -1, (IF((x > x), 1, 0)))))))))), x, x";
        call.text = format!("array_sort({}, lambdafunction({}))", call.texts[0], comparator.replace('x', PARAMETER));
        return call.delegate("array_sort_ascending");
    }
    if body(call)?.0 != T::Int {
        return Err(call.mismatch("UNEXPECTED_RETURN_TYPE", "The comparator must give an \"INT\"."));
    }
    Ok(call.data_type(0).clone())
}

/// A stable insertion sort, which ends whatever the comparator answers.
fn sort(node: &Node, scope: &Scope) -> Result<Column> {
    let arrays = Lists::of(&node.args[0].evaluate_array(scope)?)?;
    let sorted = arrays.pick(arrays.nulls.clone(), &mut |row, picks| {
        let first = picks.len();
        for index in arrays.range(row) {
            let (mut low, mut high) = (first, picks.len());
            while low < high {
                let middle = low.midpoint(high);
                let pair = [index, picks[middle] as usize].map(|index| arrays.elements.slice(index, 1));
                match Value::at(&apply(&node.args[1], scope, vec![row as u32].into(), &pair)?, 0).as_int() {
                    Some(..0) => high = middle,
                    Some(_) => low = middle + 1,
                    None => {
                        return Err(Error::spark(
                            Exception::Spark,
                            "COMPARATOR_RETURNS_NULL",
                            "The comparator returned NULL.",
                        ));
                    }
                }
            }
            picks.insert(low, index as u32);
        }
        Ok(())
    });
    sorted?.finish(&node.data_type).map(Column::varying)
}
