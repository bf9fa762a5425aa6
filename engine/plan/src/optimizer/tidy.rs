//! Local rewrites, from the leaves up: merges neighbours, and removes operators that do nothing.

use kindling_functions::Expr;
use kindling_types::{Result, SqlConf};

use super::{local, projections, simplify};
use crate::scalar::{as_bool, columns_of, ids, null};
use crate::{Join, JoinKind, LimitScope, Operator, Partitioning, Plan};

pub(super) fn tidy(plan: &Plan, conf: &SqlConf) -> Result<Plan> {
    let tidied = plan.try_fold(|node, inputs: Vec<(Plan, Option<u64>)>| -> Result<_> {
        let (inputs, input_rows): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let mut plan = node.with_inputs(inputs);
        let mut changed = matches!(plan.op, Operator::Filter(_) | Operator::Join(_));
        while let Some(merged) = projections::collapse(&plan) {
            (plan, changed) = (merged, true);
        }
        if changed {
            let mut op = plan.op.clone();
            simplify::operator(&mut op, conf);
            plan = Plan::new(op, plan.inputs.clone(), plan.output.clone());
        }
        let rows = most_rows(&plan, &input_rows);
        let plan = without_rows(&plan).or_else(|| shorten(&plan, &input_rows)).unwrap_or(plan);
        Ok((local::evaluate(plan, conf)?, rows))
    });
    Ok(tidied?.0)
}

/// An upper bound of a node's row count, given those of its inputs.
pub(super) fn most_rows(plan: &Plan, inputs: &[Option<u64>]) -> Option<u64> {
    match &plan.op {
        Operator::OneRow => Some(1),
        Operator::Local(rows) => Some(rows.0.num_rows() as u64),
        Operator::Range { start, end, step, .. } => Some(crate::size::range_length(*start, *end, *step)),
        Operator::Aggregate { keys, .. } if keys.is_empty() => Some(1),
        Operator::Limit { fetch: Some(fetch), scope: LimitScope::Global, .. } | Operator::Tail(fetch) => {
            Some(inputs[0].map_or(*fetch, |rows| rows.min(*fetch)))
        }
        Operator::Sample { with_replacement: true, .. } => None,
        Operator::Union => inputs.iter().try_fold(0u64, |sum, rows| sum.checked_add((*rows)?)),
        Operator::Join(join) if join.kind.only_tests() || join.kind == JoinKind::LeftSingle => inputs[0],
        Operator::Project(_) | Operator::Aggregate { .. } | Operator::Window(_) | Operator::EvalPython(_) => inputs[0],
        op if op.keeps_columns() => inputs[0],
        _ => None,
    }
}

fn shorten(plan: &Plan, input_rows: &[Option<u64>]) -> Option<Plan> {
    let input = plan.inputs.first()?;
    let skip_input = |op: Operator| Some(Plan::new(op, input.inputs.clone(), plan.output.clone()));
    let at_most = |count: u64| input_rows[0].is_some_and(|rows| rows <= count);
    match (&plan.op, &input.op) {
        (Operator::Project(exprs), _) => {
            let passes = exprs.iter().zip(plan.output.iter()).all(|(expr, column)| expr.as_column() == Some(column.id));
            (passes && input.outputs(&plan.output)).then(|| input.clone())
        }
        (Operator::Filter(condition), _) if as_bool(condition) == Some(true) => Some(input.clone()),
        (Operator::Sort { keys, .. }, _) if at_most(1) || keys.iter().all(|key| key.expr.as_literal().is_some()) => {
            Some(input.clone())
        }
        // A sort with a limit needs no range shuffle, so that limit is worth keeping.
        (Operator::Limit { .. }, Operator::Sort { global: true, .. }) => None,
        (Operator::Limit { offset: 0, fetch, .. }, _) if fetch.is_none_or(at_most) => Some(input.clone()),
        (
            Operator::Limit { offset, fetch, scope: LimitScope::Global },
            Operator::Limit { offset: skipped, fetch: kept, scope: LimitScope::Global },
        ) => {
            let left = kept.map(|kept| kept.saturating_sub(*offset));
            let fetch = left.into_iter().chain(*fetch).min();
            skip_input(Operator::Limit { offset: offset.saturating_add(*skipped), fetch, scope: LimitScope::Global })
        }
        (Operator::Coalesce(outer), Operator::Coalesce(inner)) => skip_input(Operator::Coalesce(*outer.min(inner))),
        (Operator::Coalesce(count), Operator::Exchange { partitioning, .. }) if *count >= partitioning.count() => {
            Some(input.clone())
        }
        (Operator::Exchange { .. }, Operator::Exchange { .. } | Operator::Coalesce(_))
        | (
            Operator::Exchange { partitioning: Partitioning::Hash(..) | Partitioning::Range(..), .. },
            Operator::Sort { global: true, .. },
        ) => skip_input(plan.op.clone()),
        (Operator::Union, _) if plan.inputs.iter().any(|input| matches!(input.op, Operator::Union)) => {
            let flat = plan.inputs.iter().flat_map(|input| match input.op {
                Operator::Union => &input.inputs[..],
                _ => std::slice::from_ref(input),
            });
            Some(plan.with_inputs(flat.cloned().collect()))
        }
        (Operator::Join(join), _) => {
            let single = join.kind == JoinKind::LeftSingle && input_rows[1].is_some_and(|rows| rows <= 1);
            let kind = if single { JoinKind::LeftOuter } else { join.kind };
            let condition = join.condition.clone().filter(|condition| as_bool(condition) != Some(true));
            let op = Operator::Join(Box::new(Join { kind, condition, ..(**join).clone() }));
            Some(Plan::new(op, plan.inputs.clone(), plan.output.clone()))
        }
        _ => None,
    }
}

fn is_empty(plan: &Plan) -> bool {
    matches!(&plan.op, Operator::Local(rows) if rows.0.num_rows() == 0)
}

/// What is left of a node that gets or passes no rows.
fn without_rows(plan: &Plan) -> Option<Plan> {
    // Someone waits for an observation's result, so it has to run.
    let unobserved = || !plan.nodes().any(|node| matches!(node.op, Operator::Observe { .. }));
    let never = |condition: &Expr| as_bool(condition) == Some(false);
    let empty = match &plan.op {
        Operator::Filter(condition) if never(condition) => true,
        Operator::Limit { fetch: Some(0), .. } => true,
        Operator::Union if plan.inputs.iter().any(is_empty) => {
            let inputs: Vec<_> = plan.inputs.iter().filter(|input| !is_empty(input)).cloned().collect();
            return Some(match &inputs[..] {
                [] => Plan::empty(&plan.output),
                [only] => only.clone().project(plan.output.iter().cloned().zip(columns_of(&only.output))),
                _ => plan.with_inputs(inputs),
            });
        }
        Operator::Join(join) => {
            let sides = [is_empty(&plan.inputs[0]), is_empty(&plan.inputs[1])];
            if sides == [false; 2] && !join.condition.as_ref().is_some_and(never) {
                return None;
            }
            let mut survivors = (0..2).filter(|side| join.kind.preserves()[*side] && !sides[*side]);
            match (survivors.next(), survivors.next()) {
                (None, _) => true,
                (Some(side), None) => return unobserved().then(|| unmatched(plan, side, join.kind)),
                _ => false,
            }
        }
        Operator::Aggregate { keys, .. } => !keys.is_empty() && is_empty(&plan.inputs[0]),
        // These may act without any row.
        Operator::Generate { generator, .. } if crate::scalar::calls_python(generator) => false,
        Operator::MapPython(_) | Operator::Write(_) | Operator::Observe { .. } => false,
        _ => !plan.inputs.is_empty() && plan.inputs.iter().all(is_empty),
    };
    (empty && unobserved()).then(|| Plan::empty(&plan.output))
}

/// A join's output when no row of the one preserved side has a match.
fn unmatched(join: &Plan, side: usize, kind: JoinKind) -> Plan {
    let input = &join.inputs[side];
    let present = ids(&input.output);
    input.clone().project(join.output.iter().map(|column| {
        let value = match kind {
            _ if present.contains(&column.id) => column.to_expr(),
            JoinKind::Existence => crate::scalar::boolean(false),
            _ => null(&column.data_type),
        };
        (column.clone(), value)
    }))
}
