//! The first pass: drops what only names or annotates, and gives keys columns of their own.

use kindling_functions::{Expr, Op};
use kindling_types::{Result, SqlConf};

use super::{local, projections, simplify};
use crate::scalar::calls_python;
use crate::{JoinHint, Operator, Plan};

pub(super) fn prepare(plan: &Plan, conf: &SqlConf) -> Result<Plan> {
    let prepared = plan.try_fold(|node, inputs: Vec<(Plan, Option<JoinHint>)>| -> Result<_> {
        let (mut inputs, hints): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let hint = if let [only] = hints[..] { only } else { None };
        let mut op = match &node.op {
            Operator::Alias(_) => return Ok((inputs.remove(0), hint)),
            Operator::Hint(hint) => return Ok((inputs.remove(0), Some(*hint))),
            other => other.clone(),
        };
        simplify::operator(&mut op, conf);
        if let Operator::Join(join) | Operator::LateralJoin(join) = &mut op {
            join.hints = [hints[0], hints[1]];
        }
        let plan = match inputs.as_mut_slice() {
            [input] => {
                *input = precompute_keys(&mut op, input.clone());
                node.rebuilt(op, inputs).exactly(&node.output)
            }
            _ => Plan::new(op, inputs, node.output.clone()),
        };
        let plan = projections::name_at_source(&plan).unwrap_or(plan);
        // As in Spark, local rows meet every expression before pruning, and all in partition 0.
        Ok((local::evaluate(plan, conf)?, hint))
    });
    Ok(prepared?.0)
}

/// A key is read by a shuffle, a sort and the operator itself, and all must see one value.
fn precompute_keys(op: &mut Operator, input: Plan) -> Plan {
    let unrepeatable = |key: &&mut Expr| !key.is_deterministic() || calls_python(key);
    match op {
        Operator::Aggregate { keys, .. } => input.precomputing(keys, "_groupingexpression"),
        Operator::Sort { .. } | Operator::Exchange { .. } => {
            input.precomputing(op.expressions_mut().into_iter().filter(unrepeatable), "_nondeterministic")
        }
        Operator::Window(exprs) => {
            let Some((first, others)) = exprs.split_first_mut() else { return input };
            let input = input.precomputing(first.args[1..].iter_mut().filter(|key| key.as_literal().is_none()), "_w");
            for other in others.iter_mut().filter(|other| matches!(other.op, Op::Window(_))) {
                other.args.truncate(1);
                other.args.extend_from_slice(&first.args[1..]);
            }
            input
        }
        _ => input,
    }
}
