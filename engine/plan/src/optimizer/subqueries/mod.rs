//! Turns each `LateralJoin` into ordinary joins.
//!
//! Three ways are tried in turn: run the subquery's operators on the outer rows themselves ([`graft`]); move its
//! correlated conditions up into the join ([`pull_up`]); or run it once for all distinct outer values ([`domain`]).

mod domain;
mod graft;
pub(super) mod marks;
mod pull_up;

use kindling_functions::{Attribute, Expr, Op};
use kindling_types::{DataType, Result};

use crate::scalar::*;
use crate::{Join, JoinKind, LimitScope, Operator, Plan};

pub(super) fn decorrelate(plan: &Plan) -> Result<Plan> {
    plan.transform(|node| match &node.op {
        Operator::LateralJoin(join) => Ok(rewrite(&node, (**join).clone())?.exactly(&node.output)),
        _ => Ok(node),
    })
}

fn rewrite(node: &Plan, mut join: Join) -> Result<Plan> {
    let (left, mut right) = (node.inputs[0].clone(), node.inputs[1].clone());
    let outer = ids(&left.output);
    let mark = node.output.last();
    let tests_for_rows = join.kind == JoinKind::Existence && join.condition.is_none();
    if tests_for_rows {
        right = any_row(right);
    }
    let conditions = if !is_correlated(&right, &outer) {
        if join.kind == JoinKind::LeftSingle && join.condition.is_none() && has_one_row(&right) {
            join.kind = JoinKind::Inner;
        } else if tests_for_rows {
            right = right.limit(1, LimitScope::Global);
        }
        vec![]
    } else if let Some(grafted) = graft::onto(&left, &right, &join) {
        return Ok(grafted);
    } else {
        let conditions;
        (right, conditions) = match pull_up::conditions(&right, &outer) {
            Some(pulled) => pulled,
            None => domain::evaluate_for_all(&left, &right)?,
        };
        conditions
    };
    join.condition = Expr::all(conditions.into_iter().chain(join.condition));
    Ok(left.join(right, Box::new(join), mark))
}

fn reads_outer(node: &Plan, outer: &Ids) -> bool {
    node.op.expressions().iter().any(|expr| reads_any(expr, outer))
}

fn is_correlated(plan: &Plan, outer: &Ids) -> bool {
    plan.nodes().any(|node| reads_outer(node, outer))
}

/// Drops the top operators that cannot change whether there is a row.
fn any_row(mut plan: Plan) -> Plan {
    loop {
        match &plan.op {
            Operator::Project(_) | Operator::Sort { .. } | Operator::Limit { offset: 0, fetch: Some(1..), .. } => {}
            Operator::Aggregate { keys, .. } if !keys.is_empty() => {}
            _ => return plan,
        }
        plan = plan.inputs[0].clone();
    }
}

fn has_one_row(mut plan: &Plan) -> bool {
    while let Operator::Project(_) = plan.op {
        plan = &plan.inputs[0];
    }
    match &plan.op {
        Operator::Aggregate { keys, .. } => keys.is_empty(),
        Operator::Local(rows) => rows.0.num_rows() == 1,
        op => matches!(op, Operator::OneRow),
    }
}

/// Gives each row of `rows` the results of `aggregates` over the rows of `input` with its values for `keys`.
///
/// Grouping leaves out the rows that have no input, for which `count` must still be 0, so they are put back.
/// `conditions` match `rows` to the keys.
fn aggregate_for_each(
    rows: Plan,
    input: Plan,
    keys: Vec<Expr>,
    conditions: Vec<Expr>,
    aggregates: Vec<(Attribute, Expr)>,
) -> Plan {
    let inner = aggregates.iter().map(|(column, expr)| (Attribute::of(column.name.clone(), expr), expr.clone()));
    let key_count = keys.len();
    let grouped = input.clone().aggregate(keys, inner.collect());
    let found = Attribute::fresh("alwaysTrue", DataType::Boolean, true);
    let results = grouped.output[key_count..].to_vec();
    let mut plan =
        rows.clone().join_on(grouped.extended(vec![(found.clone(), boolean(true))]), JoinKind::LeftOuter, conditions);
    let mut values = vec![];
    for ((column, aggregate), result) in aggregates.into_iter().zip(results) {
        let result = Expr { nullable: true, ..result.to_expr() };
        let name = if let Op::Aggregate(call) = &aggregate.op { &*call.name } else { "" };
        let of_nothing = match name {
            "sum" | "avg" | "min" | "max" | "first" | "last" | "any_value" => {
                values.push((column, result));
                continue;
            }
            "count" => Expr::literal(0, DataType::Long),
            _ => {
                let none =
                    Plan::empty(&input.output).aggregate(vec![], vec![(Attribute::of("empty", &aggregate), aggregate)]);
                let none = none.renumbered();
                let value = none.output[0].to_expr();
                plan = plan.join_on(none, JoinKind::Cross, vec![]);
                value
            }
        };
        values.push((column, choose(test("isnull", [found.to_expr()]), of_nothing, result)));
    }
    plan.project(passing(&rows.output).chain(values))
}
