//! Aggregates, in two steps around a shuffle where they can be.

use itertools::Itertools;
use kindling_functions::{Attribute, Expr, Op};
use kindling_types::SqlConf;

use super::layout::Planned;
use super::{ascending, normalized};
use crate::scalar::{as_attribute, columns_of};
use crate::{AggregateMode, Operator, Plan};

pub(super) fn plan(node: &Plan, keys: &[Expr], aggregates: &[Expr], input: Planned, conf: &SqlConf) -> Planned {
    let mut aggregates = aggregates.to_vec();
    let Some(values) = distinct_values(&aggregates) else { return group(keys, aggregates, &node.output, input, conf) };
    // Grouping by the values too removes their repeats, in parallel and before the shuffle.
    let all_keys = keys.iter().chain(&values).unique().cloned().collect_vec();
    let columns = all_keys
        .iter()
        .map(|key| as_attribute(key).unwrap_or_else(|| Attribute::of(key.to_string(), key)))
        .collect_vec();
    let column = |key: &Expr| {
        all_keys.iter().position(|known| known == key).map_or_else(|| key.clone(), |at| columns[at].to_expr())
    };
    for aggregate in &mut aggregates {
        aggregate.args = aggregate.args.iter().map(column).collect();
        if let Op::Aggregate(call) = &mut aggregate.op {
            call.distinct = false;
        }
    }
    let once_each = group(&all_keys, vec![], &columns, input, conf);
    group(&keys.iter().map(column).collect_vec(), aggregates, &node.output, once_each, conf)
}

/// The arguments of the aggregates, if all are `DISTINCT` over the same ones.
fn distinct_values(aggregates: &[Expr]) -> Option<Vec<Expr>> {
    let values = |aggregate: &Expr| match &aggregate.op {
        Op::Aggregate(call)
            if call.distinct && !call.filtered && call.order.is_empty() && aggregate.is_deterministic() =>
        {
            Some(aggregate.args.iter().filter(|arg| arg.as_literal().is_none()).cloned().collect_vec())
        }
        _ => None,
    };
    let values = aggregates.iter().map(values).all_equal_value().ok()??;
    (!values.is_empty() && values.iter().all(|value| value.data_type.is_orderable())).then_some(values)
}

fn group(keys: &[Expr], aggregates: Vec<Expr>, output: &[Attribute], mut input: Planned, conf: &SqlConf) -> Planned {
    let step = |input: Planned, keys: Vec<Expr>, mode: AggregateMode, output: &[Attribute]| {
        let op = Operator::Aggregate { keys, aggregates: aggregates.clone(), mode };
        let plan = Plan::new(op, vec![input.plan.clone()], output);
        input.topped(plan)
    };
    let normal_keys = keys.iter().map(normalized).collect_vec();
    if input.is_clustered(keys) || !aggregates.iter().all(has_partial_form) {
        input = input.clustered(keys, conf);
        if aggregates.iter().any(|aggregate| matches!(aggregate.op, Op::Python(_))) {
            input = input.sorted(&ascending(keys));
        }
        return step(input, normal_keys, AggregateMode::Complete, output);
    }
    let key_columns = &output[..keys.len()];
    let states = aggregates.iter().map(|aggregate| match &aggregate.op {
        Op::Aggregate(call) => Attribute::of(call.name.clone(), aggregate),
        _ => Attribute::of("state", aggregate),
    });
    let partial =
        step(input, normal_keys, AggregateMode::Partial, &key_columns.iter().cloned().chain(states).collect_vec());
    let keys = columns_of(key_columns);
    step(partial.clustered(&keys, conf), keys, AggregateMode::Final, output)
}

fn has_partial_form(aggregate: &Expr) -> bool {
    matches!(&aggregate.op, Op::Aggregate(call) if !call.distinct)
}
