//! Tells each input how few rows are wanted of it, and whether their order matters.

use std::convert::Infallible;

use kindling_functions::{Expr, Op};

use crate::walk::walk;
use crate::{JoinKind, LimitScope, Operator, Plan};

#[derive(Clone, Copy, Default)]
struct Demand {
    /// No more than this many rows of each partition can reach the result.
    rows: Option<u64>,
    /// The operator above does work for each row, so the limit is worth applying here.
    enforce: bool,
    unordered: bool,
}

pub(super) fn push_down(plan: &Plan) -> Plan {
    let Ok(pushed) = walk::<_, _, _, Infallible>(
        (plan, Demand::default(), false),
        |(mut node, demand, limited)| {
            while demand.unordered && matches!(node.op, Operator::Sort { .. }) {
                node = &node.inputs[0];
            }
            let is_limit = matches!(node.op, Operator::Limit { .. });
            let below = node.inputs.iter().enumerate().map(|(at, input)| (input, pass_on(node, at, demand), is_limit));
            Ok(((node, demand, limited), below.collect()))
        },
        |(node, demand, limited), inputs| {
            let node = node.with_inputs(inputs);
            Ok(match (&node.op, demand.rows) {
                (Operator::Sort { global: true, .. }, Some(rows)) if !limited => node.limit(rows, LimitScope::Global),
                (Operator::Limit { offset, fetch, scope }, Some(rows)) => {
                    let fetch = Some(fetch.map_or(rows, |fetch| fetch.min(rows)));
                    node.rebuilt(Operator::Limit { offset: *offset, fetch, scope: *scope }, node.inputs.clone())
                }
                (Operator::EvalPython(_) | Operator::Union, _) => node,
                (_, Some(rows)) if demand.enforce => node.limit(rows, LimitScope::Local),
                _ => node,
            })
        },
    );
    pushed
}

fn pass_on(node: &Plan, input: usize, demand: Demand) -> Demand {
    let deterministic = || node.op.expressions().iter().all(|expr| expr.is_deterministic());
    let unordered = Demand { unordered: true, ..Demand::default() };
    let enforced = Demand { rows: demand.rows, enforce: true, unordered: false };
    match &node.op {
        Operator::Limit { offset, fetch, .. } => {
            let rows = fetch.iter().chain(&demand.rows).min().map(|rows| rows.saturating_add(*offset));
            Demand { rows, ..Demand::default() }
        }
        Operator::Project(_) => {
            Demand { rows: demand.rows, enforce: false, unordered: demand.unordered && deterministic() }
        }
        Operator::Filter(_) | Operator::Exchange { .. } | Operator::Coalesce(_) => {
            Demand { unordered: demand.unordered && deterministic(), ..Demand::default() }
        }
        Operator::EvalPython(_) | Operator::Union => enforced,
        Operator::Sort { global, .. } if *global => unordered,
        Operator::Aggregate { aggregates, .. } if aggregates.iter().all(ignores_order) => unordered,
        Operator::Join(join) => {
            let every_row_counts = match join.kind {
                JoinKind::LeftOuter => input == 0,
                JoinKind::RightOuter => input == 1,
                kind => kind.is_inner() && join.condition.is_none(),
            };
            Demand { unordered: true, ..if every_row_counts { enforced } else { Demand::default() } }
        }
        _ => Demand::default(),
    }
}

fn ignores_order(aggregate: &Expr) -> bool {
    let Op::Aggregate(call) = &aggregate.op else { return false };
    let exact = !aggregate.args.iter().any(|arg| arg.data_type.is_floating());
    let insensitive = matches!(&*call.name, "min" | "max" | "count") || exact && matches!(&*call.name, "sum" | "avg");
    insensitive && aggregate.is_deterministic()
}
