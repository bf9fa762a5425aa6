//! Takes scalar Python calls out of expressions and into `EvalPython` operators.

use kindling_functions::{Attribute, Expr, Op, PythonFunction};
use kindling_types::{Error, Result};

use crate::expressions::edit;
use crate::scalar::{Ids, conjuncts, ids, reads_only};
use crate::{Join, Operator, Plan};

pub(super) fn extract(plan: &Plan) -> Result<Plan> {
    plan.transform(|node| match &node.op {
        op if !op.expressions().into_iter().any(has_call) => Ok(node),
        Operator::Filter(condition) => filter(node.inputs[0].clone(), conjuncts(Some(condition))),
        Operator::Join(join) => extract_from_join(&node, join),
        _ => extract_from(&node),
    })
}

fn scalar_function(expr: &Expr) -> Option<&PythonFunction> {
    let Op::Python(function) = &expr.op else { return None };
    let is_table_function = (300..400).contains(&function.eval_type);
    (!function.is_aggregate() && !is_table_function).then_some(function)
}

fn has_call(expr: &Expr) -> bool {
    expr.nodes().any(|part| scalar_function(part).is_some())
}

/// Built-in conditions run first, so that fewer rows go to Python and a scan can still use them.
fn filter(input: Plan, conditions: Vec<Expr>) -> Result<Plan> {
    let (plain, rest) = conditions.into_iter().partition(|part| part.is_deterministic() && !has_call(part));
    extract_from(&input.filter(plain).filter(rest))
}

fn extract_from_join(node: &Plan, join: &Join) -> Result<Plan> {
    let sides = [ids(&node.inputs[0].output), ids(&node.inputs[1].output)];
    let spans = |call: &Expr| scalar_function(call).is_some() && !sides.iter().any(|side| reads_only(call, side));
    let (spanning, on): (Vec<_>, Vec<_>) =
        conjuncts(join.condition.as_ref()).into_iter().partition(|part| part.nodes().any(spans));
    if spanning.is_empty() {
        return extract_from(node);
    }
    if !join.kind.is_inner() {
        return Err(Error::analysis(
            "UNSUPPORTED_FEATURE.PYTHON_UDF_IN_ON_CLAUSE",
            "The feature is not supported: a Python UDF that reads both sides in the ON clause of a join that is not \
             an inner join. Use an inner join, or move the UDF to a WHERE clause.",
        ));
    }
    let join = Box::new(Join { condition: Expr::all(on), ..join.clone() });
    filter(extract_from(&node.rebuilt(Operator::Join(join), node.inputs.clone()))?, spanning)
}

fn extract_from(node: &Plan) -> Result<Plan> {
    let mut op = node.op.clone();
    let mut inputs = node.inputs.clone();
    for input in &mut inputs {
        loop {
            let (results, calls) = take_round(&mut op, &ids(&input.output));
            if calls.is_empty() {
                break;
            }
            *input = input.clone().appending(Operator::EvalPython(calls), results);
        }
    }
    if op.expressions().into_iter().any(has_call) {
        return Err(Error::analysis(
            "UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF",
            "The feature is not supported: a Python UDF inside the lambda of a higher-order function.",
        ));
    }
    Ok(node.rebuilt(op, inputs).exactly(&node.output))
}

/// Replaces the calls that one operator can make now with columns for their results.
fn take_round(op: &mut Operator, available: &Ids) -> (Vec<Attribute>, Vec<Expr>) {
    let (mut results, mut calls): (Vec<Attribute>, Vec<Expr>) = (vec![], vec![]);
    let mut round_type = None;
    for expr in op.expressions_mut() {
        edit(expr, |part| {
            let Some(eval_type) = ready(part).filter(|_| reads_only(part, available)) else { return true };
            let repeated = calls.iter().position(|call| call == part).filter(|_| part.is_deterministic());
            let is_iterator = matches!(eval_type, 204 | 251);
            if repeated.is_none() {
                if *round_type.get_or_insert(eval_type) != eval_type || is_iterator && !calls.is_empty() {
                    return false;
                }
                results.push(Attribute::of(format!("pythonUDF{}", calls.len()), part));
                calls.push(part.clone());
            }
            *part = results[repeated.unwrap_or(calls.len() - 1)].to_expr();
            false
        });
    }
    (results, calls)
}

/// The eval type of a call whose arguments need no other Python operator first.
fn ready(call: &Expr) -> Option<i32> {
    let eval_type = scalar_function(call)?.eval_type;
    let runs = match &call.args[..] {
        [only] if scalar_function(only).is_some() => ready(only) == Some(eval_type),
        args => !args.iter().any(has_call),
    };
    runs.then_some(eval_type)
}
