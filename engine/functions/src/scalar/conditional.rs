//! `CASE`, `coalesce` and their kin. A branch is evaluated only for the rows that take it.

use std::cmp::Ordering;

use arrow::array::{Array, new_null_array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::interleave;

use super::predicates::rows_where;
use crate::coercion::wider_type_without_strings;
use crate::eval::{Column, Node, Scope};
use crate::explain::case_text;
use crate::order::compare;
use crate::prelude::*;

const FLOATING: P = P::OneOf(&[P::Double, P::Float]);

pub(crate) fn functions() -> Vec<Function> {
    let extreme = |name| scalar(name, &[P::Any]).variadic(2).sees_nulls().rule(extreme_type);
    vec![
        scalar("when", &[P::Any]).variadic(2).notation(|_, args| case_text(args)).rule(branch_type).lazy(choose_branch),
        scalar("if", &[P::Any, P::Any, P::Any])
            .notation(|_, args| format!("(IF({}))", args.join(", ")))
            .rule(branch_type)
            .lazy(choose_branch),
        scalar("case", &[P::Any])
            .variadic(3)
            .notation(|_, args| keyed_case_text(args))
            .rewrite(|call| keyed_case(call, "=")),
        scalar("coalesce", &[P::Any])
            .variadic(1)
            .lazy(first_not_null)
            .rule(|call| call.unify_all().inspect(|_| call.nullable = Some(call.args.iter().all(|arg| arg.nullable)))),
        scalar("nvl", &[P::Any, P::Any]).alias(&["ifnull"]).rewrite(|call| call.forward("coalesce")),
        scalar("nvl2", &[P::Any, P::Any, P::Any]).rewrite(|call| {
            call.args[0] = call.invoke("isnotnull", [call.args[0].clone()])?;
            call.forward("if")
        }),
        scalar("nullif", &[P::Any, P::Any]).rewrite(|call| {
            let value = call.args[0].clone();
            let (equal, null) = (call.forward("=")?, Expr::literal(Value::Null, value.data_type.clone()));
            call.invoke("if", [equal, null, value])
        }),
        scalar("nullifzero", &[P::Any])
            .rewrite(|call| call.invoke("nullif", [call.args[0].clone(), Expr::literal(0, T::Int)])),
        scalar("zeroifnull", &[P::Any])
            .rewrite(|call| call.invoke("nvl", [call.args[0].clone(), Expr::literal(0, T::Int)])),
        scalar("nanvl", &[FLOATING, FLOATING]).rewrite(|call| {
            call.unify_all()?;
            let is_nan = call.invoke("isnan", [call.args[0].clone()])?;
            call.invoke("if", [is_nan, call.args[1].clone(), call.args[0].clone()])
        }),
        extreme("greatest").row(|row| Ok(extreme_value(row, Ordering::Greater))),
        extreme("least").row(|row| Ok(extreme_value(row, Ordering::Less))),
    ]
}

fn branch_type(call: &mut Call) -> Result<T> {
    let count = call.args.len();
    let (conditions, values): (Vec<_>, Vec<_>) = (0..count).partition(|index| index % 2 == 0 && index + 1 < count);
    let common = call.unify(&values);
    if call.name == "if" && common.is_ok() && *call.data_type(0) == T::Null {
        call.cast(0, &T::Boolean)?;
    }
    let misfit = conditions.into_iter().find(|index| *call.data_type(*index) != T::Boolean);
    if let Some(index) = misfit.filter(|_| call.name == "if" || common.is_ok()) {
        return Err(call.unexpected_type(index, P::Boolean));
    }
    let common = common?;
    // Nothing after a condition that is literally true can be reached.
    let certain = (0..count - 1).step_by(2).find(|&index| call.args[index].as_literal() == Some(&true.into()));
    let certain = certain.filter(|_| call.name != "if");
    let mut reachable = values.iter().filter(|&&index| certain.is_none_or(|certain| index <= certain + 1));
    call.nullable =
        Some(reachable.any(|&index| call.args[index].nullable) || certain.is_none() && count.is_multiple_of(2));
    Ok(common)
}

fn keyed_case_text(args: &[String]) -> String {
    let part = |(index, text): (usize, &String)| {
        if index % 2 == 0 && index + 2 < args.len() { format!("({} = {text})", args[0]) } else { text.clone() }
    };
    case_text(&args[1..].iter().enumerate().map(part).collect::<Vec<_>>())
}

/// From a key, then candidates and values in turn, and perhaps a default.
pub(crate) fn keyed_case(call: &mut Call, equality: &str) -> Result<Expr> {
    let key = call.args.remove(0);
    for index in (0..call.args.len() - 1).step_by(2) {
        call.args[index] = call.invoke(equality, [key.clone(), call.args[index].clone()])?;
    }
    call.forward("when")
}

/// The values of the branches so far, and the rows that are still undecided.
struct Choice {
    branches: Vec<(Column, BooleanBuffer)>,
    open: BooleanBuffer,
}

impl Choice {
    fn new(rows: usize) -> Self {
        Choice { branches: Vec::new(), open: BooleanBuffer::new_set(rows) }
    }

    fn decide(&mut self, rows: BooleanBuffer, values: Column) {
        if rows.count_set_bits() > 0 {
            self.open = &self.open & &!&rows;
            self.branches.push((values, rows));
        }
    }

    fn finish(mut self, data_type: &T) -> Result<Column> {
        self.decide(self.open.clone(), Column::constant(new_null_array(&data_type.to_arrow(), 1)));
        if let [(only, _)] = &self.branches[..] {
            return Ok(only.clone());
        }
        let mut sources = vec![(0, 0); self.open.len()];
        for (branch, (values, rows)) in self.branches.iter().enumerate() {
            rows.set_indices().for_each(|row| sources[row] = (branch, values.index(row)));
        }
        let arrays: Vec<&dyn Array> = self.branches.iter().map(|(values, _)| &*values.array).collect();
        Ok(Column::varying(interleave(&arrays, &sources)?))
    }
}

fn choose_branch(node: &Node, scope: &Scope) -> Result<Column> {
    let mut choice = Choice::new(scope.rows);
    for branch in node.args.chunks(2) {
        let rows = match branch {
            [condition, _] => {
                &rows_where(&condition.evaluate_where(scope, &choice.open)?.expand(scope.rows)?, true) & &choice.open
            }
            _ => choice.open.clone(),
        };
        let values = branch[branch.len() - 1].evaluate_where(scope, &rows)?;
        choice.decide(rows, values);
    }
    choice.finish(&node.data_type)
}

fn first_not_null(node: &Node, scope: &Scope) -> Result<Column> {
    let mut choice = Choice::new(scope.rows);
    for arg in &node.args {
        let values = arg.evaluate_where(scope, &choice.open)?;
        match values.array.logical_nulls().filter(|nulls| nulls.null_count() > 0) {
            None => choice.decide(choice.open.clone(), values),
            Some(_) if values.constant => {}
            Some(nulls) => choice.decide(&choice.open & nulls.inner(), values),
        }
    }
    choice.finish(&node.data_type)
}

fn extreme_type(call: &mut Call) -> Result<T> {
    let types = call.types();
    let common = types.iter().try_fold(T::Null, |common, next| wider_type_without_strings(&common, next, call.conf));
    let common = common.ok_or_else(|| call.different_types(&types))?;
    call.require_orderable(&common)?;
    (0..types.len()).try_for_each(|index| call.cast(index, &common))?;
    call.nullable = Some(call.args.iter().all(|arg| arg.nullable));
    Ok(common)
}

fn extreme_value(row: &Row, better: Ordering) -> Value {
    extreme_of((0..row.count()).map(|index| row.value(index)), better)
}

/// The first of the values that no other beats. Nulls take no part.
pub(crate) fn extreme_of(values: impl Iterator<Item = Value>, better: Ordering) -> Value {
    let present = values.filter(|value| !value.is_null());
    present.reduce(|best, next| if compare(&next, &best) == better { next } else { best }).unwrap_or(Value::Null)
}
