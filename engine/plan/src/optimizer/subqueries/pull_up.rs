//! Moves a subquery's correlated conditions to its top, where they become the join's condition.

use itertools::Itertools;
use kindling_functions::Expr;

use super::reads_outer;
use crate::scalar::*;
use crate::{Join, Operator, Plan};

type Pulled = (Plan, Vec<Expr>);

/// The plan without its references to `outer`, and the conditions that held them. The plan gains their columns.
pub(super) fn conditions(plan: &Plan, outer: &Ids) -> Option<Pulled> {
    plan.try_fold(|node, inputs| step(node, inputs, outer).ok_or(())).ok()
}

fn step(node: &Plan, inputs: Vec<Pulled>, outer: &Ids) -> Option<Pulled> {
    let (mut inputs, pulled): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
    let split = |condition: Option<&Expr>| -> Option<(Vec<_>, Vec<_>)> {
        let (correlated, own): (Vec<_>, _) = conjuncts(condition).into_iter().partition(|part| reads_any(part, outer));
        correlated.iter().all(Expr::is_deterministic).then_some((correlated, own))
    };
    if pulled.iter().all(Vec::is_empty) && !reads_outer(node, outer) {
        return Some((node.clone(), vec![]));
    }
    match &node.op {
        Operator::Filter(condition) => {
            let (correlated, own) = split(Some(condition))?;
            Some((inputs.remove(0).filter(own), [pulled.concat(), correlated].concat()))
        }
        Operator::Join(join) => {
            let (correlated, own) = split(join.condition.as_ref())?;
            let blocked = [join.kind.pads()[0], join.kind.pads()[1] || join.kind.only_tests()];
            if (0..2).any(|side| blocked[side] && !pulled[side].is_empty())
                || !join.kind.is_inner() && !correlated.is_empty()
            {
                return None;
            }
            let join = Box::new(Join { condition: Expr::all(own), ..(**join).clone() });
            Some((node.rebuilt(Operator::Join(join), inputs), [pulled.concat(), correlated].concat()))
        }
        _ if reads_outer(node, outer) => None,
        Operator::Sort { .. } | Operator::Exchange { .. } | Operator::Coalesce(_) => {
            Some((inputs.remove(0), pulled.concat()))
        }
        Operator::Project(exprs) => {
            let (input, conditions) = (inputs.remove(0), pulled.concat());
            let present = ids(&node.output);
            let read: Ids = conditions.iter().flat_map(Expr::columns).filter(|id| !present.contains(id)).collect();
            let extra = passing(&input.output).filter(|(column, _)| read.contains(&column.id));
            Some((
                input.clone().project(node.output.iter().cloned().zip(exprs.iter().cloned()).chain(extra)),
                conditions,
            ))
        }
        Operator::Aggregate { keys, aggregates, mode } if !keys.is_empty() => {
            let (input, mut added, conditions) = as_keys(inputs.remove(0), pulled.concat(), outer)?;
            let present = ids(&node.output);
            added.retain(|key| !reads_only(key, &present));
            let output = added.iter().filter_map(as_attribute).chain(node.output.iter().cloned()).collect_vec();
            let op = Operator::Aggregate {
                keys: [added, keys.clone()].concat(),
                aggregates: aggregates.clone(),
                mode: *mode,
            };
            Some((Plan::new(op, vec![input], output), conditions))
        }
        _ => None,
    }
}

/// Conditions can move above an aggregate if each equates an inner value with an outer one: the inner values
/// become grouping keys. Returns the input with a column for each key, those columns, and the conditions on them.
pub(super) fn as_keys(input: Plan, mut conditions: Vec<Expr>, outer: &Ids) -> Option<(Plan, Vec<Expr>, Vec<Expr>)> {
    let inner = ids(&input.output);
    let mut keys = vec![];
    for condition in conditions.iter_mut().filter(|condition| reads_any(condition, &inner)) {
        let Some(("=" | "<=>", sides)) = condition.as_call() else { return None };
        let own = (0..2).find(|side| !reads_any(&sides[*side], outer) && !reads_any(&sides[1 - *side], &inner))?;
        keys.push(&mut condition.args[own]);
    }
    if keys.is_empty() {
        return None;
    }
    let input = input.precomputing(keys.iter_mut().map(|key| &mut **key), "_groupingexpression");
    let keys = keys.into_iter().map(|key| key.clone()).unique_by(Expr::as_column).collect();
    Some((input, keys, conditions))
}
