//! Subqueries that start from one row for each outer row, whose operators can run on the outer rows themselves.

use kindling_functions::Expr;

use super::{aggregate_for_each, is_correlated, pull_up, reads_outer};
use crate::scalar::{as_bool, conjuncts, ids, passing};
use crate::{Join, JoinKind, Operator, Plan};

pub(super) fn onto(left: &Plan, right: &Plan, join: &Join) -> Option<Plan> {
    let mut chain = vec![];
    let mut base = right;
    while matches!(base.op, Operator::Project(_) | Operator::Filter(_) | Operator::Generate { .. }) {
        chain.push(base);
        base = &base.inputs[0];
    }
    let unconditional = join.condition.as_ref().is_none_or(|condition| as_bool(condition) == Some(true));
    let pads = match join.kind {
        kind if kind.is_inner() => false,
        JoinKind::LeftSingle | JoinKind::LeftOuter if unconditional && chain.iter().all(|node| is_project(node)) => {
            false
        }
        JoinKind::LeftOuter if unconditional && generates_once(&chain) => true,
        _ => return None,
    };
    let mut plan = first_row(left, base)?;
    for node in chain.into_iter().rev() {
        plan = match &node.op {
            Operator::Project(exprs) => {
                let columns = node
                    .output
                    .iter()
                    .zip(exprs)
                    .filter(|(column, _)| !left.output.iter().any(|outer| outer.id == column.id));
                let columns = columns.map(|(column, expr)| {
                    let nullable = pads || column.nullable;
                    (
                        kindling_functions::Attribute { nullable, ..column.clone() },
                        Expr { nullable: pads || expr.nullable, ..expr.clone() },
                    )
                });
                plan.project(passing(&left.output).chain(columns))
            }
            Operator::Generate { generator, outer } => {
                let output =
                    if pads { JoinKind::LeftOuter } else { JoinKind::Inner }.output(&left.output, &node.output);
                Plan::new(
                    Operator::Generate { generator: generator.clone(), outer: *outer || pads },
                    vec![plan],
                    output,
                )
            }
            filter => plan.then(filter.clone()),
        };
    }
    Some(plan.filter(conjuncts(join.condition.as_ref())))
}

fn is_project(node: &Plan) -> bool {
    matches!(node.op, Operator::Project(_))
}

/// Whether the output is just a generator's columns, so that making it an outer one pads them all.
fn generates_once(chain: &[&Plan]) -> bool {
    let renames =
        |node: &&&Plan| is_project(node) && node.op.expressions().iter().all(|expr| expr.as_column().is_some());
    match &chain[chain.iter().take_while(renames).count()..] {
        [generate, below @ ..] if matches!(generate.op, Operator::Generate { .. }) => {
            let input = ids(&generate.inputs[0].output);
            below.iter().all(|node| is_project(node))
                && !generate.output.iter().any(|column| input.contains(&column.id))
        }
        _ => false,
    }
}

/// The outer rows, each with the one row that `base` has for it.
fn first_row(left: &Plan, base: &Plan) -> Option<Plan> {
    let outer = ids(&left.output);
    match &base.op {
        Operator::OneRow => Some(left.clone()),
        Operator::Aggregate { keys, .. } if keys.is_empty() && !is_correlated(base, &outer) => {
            Some(left.clone().join_on(base.clone(), JoinKind::Cross, vec![]))
        }
        Operator::Aggregate { keys, aggregates, .. } if keys.is_empty() && !reads_outer(base, &outer) => {
            let (input, conditions) = pull_up::conditions(&base.inputs[0], &outer)?;
            let (input, keys, conditions) = pull_up::as_keys(input, conditions, &outer)?;
            let aggregates = base.output.iter().cloned().zip(aggregates.iter().cloned()).collect();
            Some(aggregate_for_each(left.clone(), input, keys, conditions, aggregates))
        }
        _ => None,
    }
}
