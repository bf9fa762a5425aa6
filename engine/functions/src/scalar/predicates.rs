//! Comparisons, `IN`, null tests and logic.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Datum};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::kernels::cmp;
use arrow::compute::{and_kleene, is_not_null, is_null, not, or_kleene};
use arrow::error::ArrowError;

use super::operands::{cast_both, different_types, match_comparable, wrong_type};
use crate::eval::{Column, Node, Scope, View};
use crate::order::{compare, normalize, normalize_array};
use crate::prelude::*;

pub(crate) fn functions() -> Vec<Function> {
    let comparison = |name| scalar(name, &[P::Any, P::Any]).infix().rule(comparable).kernel(compare_arguments);
    let logical = |name| scalar(name, &[P::Any, P::Any]).infix().rule(booleans);
    let test = |name| scalar(name, &[P::Any]).never_null().returns(T::Boolean);
    vec![
        comparison("=").synonym(&["=="]),
        comparison("<=>").never_null(),
        comparison("<"),
        comparison("<="),
        comparison(">"),
        comparison(">="),
        scalar("!=", &[P::Any, P::Any])
            .synonym(&["<>"])
            .notation(|_, args| format!("(NOT ({} = {}))", args[0], args[1]))
            .rewrite(|call| call.forward("=").and_then(|equal| call.invoke("not", [equal]))),
        scalar("equal_null", &[P::Any, P::Any]).rewrite(|call| call.forward("<=>")),
        scalar("between", &[P::Any, P::Any, P::Any]).rewrite(|call| {
            let bound = |name, index: usize| call.invoke(name, [call.args[0].clone(), call.args[index].clone()]);
            call.invoke("and", [bound(">=", 1)?, bound("<=", 2)?])
        }),
        scalar("in", &[P::Any])
            .variadic(1)
            .sees_nulls()
            .notation(|_, args| format!("({} IN ({}))", args[0], args[1..].join(", ")))
            .rule(|call| call.unify_all().and_then(|common| call.require_orderable(&common)).map(|()| T::Boolean))
            .kernel(is_in),
        logical("and").lazy(|node, scope| connect(node, scope, false)),
        logical("or").lazy(|node, scope| connect(node, scope, true)),
        scalar("not", &[P::Boolean])
            .synonym(&["!"])
            .notation(|_, args| format!("(NOT {})", args[0]))
            .kernel(|args| Ok(Arc::new(not(args.array(0)?.as_boolean())?))),
        test("isnull")
            .notation(|_, args| format!("({} IS NULL)", args[0]))
            .kernel(|args| Ok(Arc::new(is_null(&args.array(0)?)?))),
        test("isnotnull")
            .notation(|_, args| format!("({} IS NOT NULL)", args[0]))
            .kernel(|args| Ok(Arc::new(is_not_null(&args.array(0)?)?))),
        scalar("isnan", &[P::OneOf(&[P::Double, P::Float])])
            .never_null()
            .returns(T::Boolean)
            .row(|row| Ok((!row.is_null(0) && row.float(0).is_nan()).into())),
        scalar("normalizenanandzero", &[P::Any])
            .hidden()
            .kernel(|args| normalize_array(&args.array(0)?, args.result_type())),
    ]
}

fn comparable(call: &mut Call) -> Result<T> {
    match_comparable(call)?;
    call.require_orderable(call.data_type(0))?;
    Ok(T::Boolean)
}

fn booleans(call: &mut Call) -> Result<T> {
    let fits = |x: &T| matches!(x, T::Boolean | T::Null) || call.conf.ansi && *x == T::String;
    let types = call.types();
    if types.iter().all(fits) && (types.contains(&T::Boolean) || !types.contains(&T::String)) {
        return cast_both(call, &T::Boolean).map(|()| T::Boolean);
    }
    Err(if types[0] == types[1] { wrong_type(call, "\"BOOLEAN\"") } else { different_types(call, &types) })
}

fn compare_arguments(args: &Args) -> Result<ArrayRef> {
    Ok(Arc::new(compare_columns(args.name, &args.columns[0], &args.columns[1], args.data_type(0), args.rows)?))
}

fn compare_columns(operator: &str, left: &Column, right: &Column, data_type: &T, rows: usize) -> Result<BooleanArray> {
    type Kernel = fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray, ArrowError>;
    let (kernel, holds): (Kernel, fn(Ordering) -> bool) = match operator {
        "=" => (cmp::eq, Ordering::is_eq),
        "<=>" => (cmp::not_distinct, Ordering::is_eq),
        "<" => (cmp::lt, Ordering::is_lt),
        "<=" => (cmp::lt_eq, Ordering::is_le),
        ">" => (cmp::gt, Ordering::is_gt),
        _ => (cmp::gt_eq, Ordering::is_ge),
    };
    if data_type.to_arrow().is_nested() || *data_type == T::Null || left.constant && right.constant {
        let answer = |row| {
            let (left, right) = (left.value(row), right.value(row));
            (operator == "<=>" || !left.is_null() && !right.is_null()).then(|| holds(compare(&left, &right)))
        };
        return Ok((0..rows).map(answer).collect());
    }
    let normal =
        |x: &Column| Ok::<_, Error>(Column { array: normalize_array(&x.array, data_type)?, constant: x.constant });
    Ok(kernel(&normal(left)?, &normal(right)?)?)
}

fn is_in(args: &Args) -> Result<ArrayRef> {
    const LONGEST_SCAN: usize = 8;
    let (value, list) = (&args.columns[0], &args.columns[1..]);
    if list.len() <= LONGEST_SCAN || !list.iter().all(|item| item.constant) {
        let mut found = BooleanArray::new(BooleanBuffer::new_unset(args.rows), None);
        for item in list {
            found = or_kleene(&found, &compare_columns("=", value, item, args.data_type(0), args.rows)?)?;
        }
        return Ok(Arc::new(found));
    }
    let (values, strings) = args.prepared(|| {
        let values: HashSet<Value> = list.iter().map(|item| normalize(&item.value(0))).collect();
        let strings: HashSet<Box<str>> = values.iter().filter_map(Value::as_str).map(Box::from).collect();
        Ok((values, strings))
    })?;
    let view = View::of(&value.array);
    let found = BooleanBuffer::collect_bool(args.rows, |row| match view {
        View::String(array) => strings.contains(array.value(row)),
        _ => values.contains(&normalize(&view.value(row))),
    });
    let unknown = values.contains(&Value::Null).then(|| NullBuffer::new(found.clone()));
    Ok(Arc::new(BooleanArray::new(found, NullBuffer::union(value.array.logical_nulls().as_ref(), unknown.as_ref()))))
}

/// `AND` and `OR`: the right side is evaluated only where the left is not `decisive`.
fn connect(node: &Node, scope: &Scope, decisive: bool) -> Result<Column> {
    let left = node.args[0].evaluate_array(scope)?;
    let right = node.args[1].evaluate_where(scope, &!&rows_where(&left, decisive))?.expand(scope.rows)?;
    let kernel = if decisive { or_kleene } else { and_kleene };
    Ok(Column::varying(Arc::new(kernel(left.as_boolean(), right.as_boolean())?)))
}

/// The rows in which a condition is `wanted`, and so not null.
pub(crate) fn rows_where(condition: &ArrayRef, wanted: bool) -> BooleanBuffer {
    let values = condition.as_boolean().values();
    let values = if wanted { values.clone() } else { !values };
    condition.nulls().map_or_else(|| values.clone(), |nulls| &values & nulls.inner())
}
