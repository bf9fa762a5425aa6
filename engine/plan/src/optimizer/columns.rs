//! Column pruning: nothing is read, computed or shuffled unless something above uses it.

use std::convert::Infallible;

use itertools::Itertools;
use kindling_functions::{Attribute, Expr};

use crate::scalar::{Ids, ids, passing};
use crate::walk::walk;
use crate::{JoinKind, LocalRows, Operator, Plan};

pub(super) fn prune(plan: &Plan) -> Plan {
    let Ok(pruned) = walk::<_, _, _, Infallible>(
        (plan.clone(), ids(&plan.output)),
        |(node, used)| {
            let node = trim(node, &used);
            let needs = needs(&node, used);
            let below = node.inputs.iter().cloned().zip(needs.iter().cloned()).collect();
            Ok(((node, needs), below))
        },
        |(node, needs), inputs| Ok(reassemble(&node, &needs, inputs)),
    );
    pruned.exactly(&plan.output)
}

/// Drops the unused columns that the node itself makes.
fn trim(node: Plan, used: &Ids) -> Plan {
    if node.output.iter().all(|column| used.contains(&column.id)) && !node.output.is_empty() {
        return node;
    }
    // The first `fixed` columns stay, used or not.
    let positions = |fixed: usize| {
        (0..node.output.len())
            .filter(move |at| *at < fixed)
            .chain(node.output.iter().positions(|column| used.contains(&column.id)).filter(move |at| *at >= fixed))
    };
    let output = |fixed: usize| positions(fixed).map(|at| node.output[at].clone()).collect_vec();
    let pick =
        |exprs: &[Expr], fixed: usize| positions(fixed).skip(fixed).map(|at| exprs[at - fixed].clone()).collect_vec();
    let with = |op: Operator, fixed: usize| Plan::new(op, node.inputs.clone(), output(fixed));
    match &node.op {
        Operator::Project(exprs) => with(Operator::Project(pick(exprs, 0)), 0),
        Operator::Expand(rows) => with(Operator::Expand(rows.iter().map(|row| pick(row, 0)).collect()), 0),
        Operator::Scan(_) => with(node.op.clone(), 0),
        Operator::Local(rows) => match rows.0.project(&positions(0).collect_vec()) {
            Ok(rows) => with(Operator::Local(LocalRows(rows)), 0),
            Err(_) => node.clone(),
        },
        Operator::Cached(cached) => {
            let mut cached = cached.clone();
            cached.columns = positions(0).map(|at| cached.columns[at]).collect();
            with(Operator::Cached(cached), 0)
        }
        Operator::Aggregate { keys, aggregates, mode } => match pick(aggregates, keys.len()) {
            none if none.is_empty() && keys.is_empty() => Plan::new(Operator::OneRow, vec![], vec![]),
            aggregates => with(Operator::Aggregate { keys: keys.clone(), aggregates, mode: *mode }, keys.len()),
        },
        Operator::Window(exprs) | Operator::EvalPython(exprs) => {
            let passed = node.output.len() - exprs.len();
            match pick(exprs, passed) {
                none if none.is_empty() => node.inputs[0]
                    .clone()
                    .project(passing(&node.output[..passed]).filter(|(column, _)| used.contains(&column.id))),
                exprs if matches!(node.op, Operator::Window(_)) => with(Operator::Window(exprs), passed),
                exprs => with(Operator::EvalPython(exprs), passed),
            }
        }
        Operator::Generate { .. } => {
            let input = ids(&node.inputs[0].output);
            let kept = node.output.iter().filter(|column| used.contains(&column.id) || !input.contains(&column.id));
            Plan::new(node.op.clone(), node.inputs.clone(), kept.cloned().collect_vec())
        }
        Operator::Union => {
            let narrowed = |input: &Plan| input.clone().select(positions(0).map(|at| input.output[at].clone()));
            Plan::new(Operator::Union, node.inputs.iter().map(narrowed).collect(), output(0))
        }
        Operator::Join(join) | Operator::LateralJoin(join)
            if join.kind == JoinKind::Existence && node.output.last().is_some_and(|mark| !used.contains(&mark.id)) =>
        {
            node.inputs[0].clone().select(output(0))
        }
        _ => node.clone(),
    }
}

/// Operators that take their input's columns by position or by name.
pub(super) fn takes_all_columns(op: &Operator) -> bool {
    matches!(op, Operator::Union | Operator::MapPython(_) | Operator::Write(_))
}

/// The columns that each input must still give.
fn needs(node: &Plan, mut used: Ids) -> Vec<Ids> {
    if takes_all_columns(&node.op) {
        return node.inputs.iter().map(|input| ids(&input.output)).collect();
    }
    if matches!(
        node.op,
        Operator::Project(_) | Operator::Aggregate { .. } | Operator::Expand(_) | Operator::GroupedPython { .. }
    ) {
        used.clear();
    }
    used.extend(node.op.expressions().into_iter().flat_map(Expr::columns));
    if let Operator::LateralJoin(_) = node.op {
        used.extend(node.inputs[1].nodes().flat_map(|below| below.op.expressions()).flat_map(Expr::columns));
    }
    let within = |input: &Plan| input.output.iter().map(|column| column.id).filter(|id| used.contains(id)).collect();
    node.inputs.iter().map(within).collect()
}

fn reassemble(node: &Plan, needs: &[Ids], inputs: Vec<Plan>) -> Plan {
    let narrow = |((input, needed), before): ((Plan, &Ids), &Plan)| match node.op {
        _ if takes_all_columns(&node.op) => input.exactly(&before.output),
        Operator::Project(_) | Operator::Filter(_) => input,
        // Together they are a top-k.
        Operator::Limit { .. } if matches!(input.op, Operator::Sort { global: true, .. }) => input,
        _ if input.output.iter().all(|column| needed.contains(&column.id)) => input,
        _ => input.clone().select(input.output.iter().filter(|column| needed.contains(&column.id)).cloned()),
    };
    let inputs = inputs.into_iter().zip(needs).zip(&node.inputs).map(narrow).collect_vec();
    if inputs.iter().zip(&node.inputs).all(|(input, before)| input.outputs(&before.output)) {
        return node.with_inputs(inputs);
    }
    let Operator::LateralJoin(join) = &node.op else { return node.rebuilt(node.op.clone(), inputs) };
    let mut output: Vec<Attribute> = join.kind.output(&inputs[0].output, &inputs[1].output);
    output.extend(node.output.last().filter(|_| join.kind == JoinKind::Existence).cloned());
    Plan::new(node.op.clone(), inputs, output)
}
