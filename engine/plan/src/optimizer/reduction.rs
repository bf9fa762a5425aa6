//! Runtime filters: the keys of a join's small side drop rows of its large side before those are grouped or hashed.
//!
//! The small side then stands in the plan twice, under equal broadcasts, which run once.

use kindling_functions::Expr;
use kindling_types::SqlConf;

use crate::estimate::Estimate;
use crate::physical::{broadcast_threshold, with_keys};
use crate::scalar::test;
use crate::size::row_size;
use crate::{Join, JoinKind, JoinStrategy, Operator, Plan, Side};

/// A filter is added only if it is expected to keep no more than this share of the rows.
const MOST_KEPT: f64 = 0.5;

/// Each filter doubles its small side in the plan, so that side must be short.
const MAX_NODES: usize = 100;

pub(super) fn add_runtime_filters(plan: &Plan, conf: &SqlConf) -> Plan {
    let (plan, _) = plan.fold(|node, inputs: Vec<(Plan, Option<Estimate>)>| {
        let (inputs, estimates): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let node = node.with_inputs(inputs);
        let Some(estimates) = estimates.into_iter().collect::<Option<Vec<_>>>() else { return (node, None) };
        let filtered =
            [Side::Left, Side::Right].into_iter().find_map(|small| filtered_by(&node, small, &estimates, conf));
        let estimate = Estimate::step(&node, estimates);
        (filtered.unwrap_or(node), estimate)
    });
    plan
}

fn filtered_by(node: &Plan, side: Side, estimates: &[Estimate], conf: &SqlConf) -> Option<Plan> {
    let Operator::Join(join) = &node.op else { return None };
    let (small, large) = (side as usize, 1 - side as usize);
    let (source, rows) = (&node.inputs[small], estimates[small].rows);
    if join.kind.preserves()[large]
        || join.kind.only_tests() && side == Side::Right
        || join.hints != [None; 2]
        || !estimates[large].is_large()
        || rows * row_size(&source.output) > broadcast_threshold(conf)
        || source.nodes().nth(MAX_NODES).is_some()
        || !source.is_repeatable()
    {
        return None;
    }
    let keys = with_keys(node, join).keys.into_iter().filter(|key| !key.null_safe).map(|key| [key.left, key.right]);
    let kept = |key: &[Expr; 2]| estimates[large].distinct(&key[large]).map_or(1.0, |distinct| rows / distinct);
    let key = keys.min_by(|a, b| kept(a).total_cmp(&kept(b))).filter(|key| kept(key) <= MOST_KEPT)?;
    let (above, target, column) = below_aggregate(&node.inputs[large], &key[large]);
    // An inner join drops those rows itself, just as early.
    if above.is_empty() && join.kind.is_inner() {
        return None;
    }
    let broadcasting = |side, join: Join| Box::new(Join { strategy: Some(JoinStrategy::BroadcastHash(side)), ..join });
    let semi = *Join::new(JoinKind::LeftSemi, Some(test("=", [column.clone(), key[small].clone()])));
    let filtered = target.clone().join(source.clone(), broadcasting(Side::Right, semi), None);
    let mut inputs = node.inputs.clone();
    inputs[large] = above.into_iter().rev().fold(filtered, |input, node| node.with_inputs(vec![input]));
    Some(Plan::new(Operator::Join(broadcasting(side, (**join).clone())), inputs, node.output.clone()))
}

/// Follows a key down to the input of an aggregate that groups by it, if there is one.
/// Gives the nodes passed, the plan reached, and the key there.
fn below_aggregate<'a>(plan: &'a Plan, key: &'a Expr) -> (Vec<&'a Plan>, &'a Plan, &'a Expr) {
    let (mut above, mut node, mut column) = (vec![], plan, key);
    while node.op.expressions().into_iter().all(Expr::is_deterministic) {
        if let Operator::Project(exprs) | Operator::Aggregate { keys: exprs, .. } = &node.op {
            let mut defined = exprs.iter().zip(node.output.iter());
            let Some((below, _)) = defined.find(|(_, output)| column.as_column() == Some(output.id)) else { break };
            column = below;
        } else if !matches!(node.op, Operator::Filter(_)) {
            break;
        }
        above.push(node);
        if matches!(node.op, Operator::Aggregate { .. }) {
            return (above, &node.inputs[0], column);
        }
        node = &node.inputs[0];
    }
    (vec![], plan, key)
}
