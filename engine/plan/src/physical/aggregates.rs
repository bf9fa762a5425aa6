//! Aggregates, in two steps around a shuffle where they can be.

use indexmap::IndexSet;
use itertools::Itertools;
use kindling_functions::{Attribute, Expr, Op};
use kindling_types::SqlConf;

use super::layout::Planned;
use super::{ascending, normalized};
use crate::scalar::{as_attribute, columns_of};
use crate::{AggregateMode, Operator, Plan};

pub(super) fn plan(node: &Plan, keys: &[Expr], aggregates: &[Expr], input: Planned, conf: &SqlConf) -> Planned {
    match distinct_values(aggregates).filter(|_| !input.is_clustered(keys)) {
        Some(values) => group_distinct(keys, &values, aggregates.to_vec(), &node.output, input, conf),
        None => group(keys, aggregates, &node.output, input, conf),
    }
}

/// The arguments of the `DISTINCT` aggregates, if there are some and all have the same.
fn distinct_values(aggregates: &[Expr]) -> Option<Vec<Expr>> {
    let values = |aggregate: &Expr| match &aggregate.op {
        Op::Aggregate(call) if !call.filtered && call.order.is_empty() && aggregate.is_deterministic() => {
            Some(aggregate.args.iter().filter(|arg| arg.as_literal().is_none()).cloned().collect_vec())
        }
        _ => None,
    };
    let values =
        aggregates.iter().filter(|aggregate| !has_partial_form(aggregate)).map(values).all_equal_value().ok()??;
    (!values.is_empty() && values.iter().all(|value| value.data_type.is_orderable())).then_some(values)
}

/// Groups by the distinct values too, which removes their repeats in parallel, and then by the keys alone.
fn group_distinct(
    keys: &[Expr],
    values: &[Expr],
    mut aggregates: Vec<Expr>,
    output: &[Attribute],
    input: Planned,
    conf: &SqlConf,
) -> Planned {
    let all_keys: IndexSet<Expr> = keys.iter().chain(values).cloned().collect();
    let columns = all_keys
        .iter()
        .map(|key| as_attribute(key).unwrap_or_else(|| Attribute::of(key.to_string(), key)))
        .collect_vec();
    let column = |key: &Expr| all_keys.get_index_of(key).map_or_else(|| key.clone(), |at| columns[at].to_expr());
    let others = aggregates.iter().filter(|aggregate| !aggregate.is_distinct()).cloned().collect_vec();
    for aggregate in aggregates.iter_mut().filter(|aggregate| aggregate.is_distinct()) {
        aggregate.args = aggregate.args.iter().map(column).collect();
        if let Op::Aggregate(call) = &mut aggregate.op {
            call.distinct = !others.is_empty();
        }
    }
    let (keys, all_keys) = (keys.iter().map(column).collect_vec(), all_keys.iter().cloned().collect_vec());
    if others.is_empty() {
        return group(&keys, &aggregates, output, group(&all_keys, &[], &columns, input, conf), conf);
    }
    let partial = step(
        input,
        all_keys.iter().map(normalized).collect(),
        &others,
        AggregateMode::Partial,
        &with_states(&columns, &others),
    );
    let states = with_states(&output[..keys.len()], &aggregates);
    let merged =
        step(partial.clustered(&columns_of(&columns), conf), keys, &aggregates, AggregateMode::PartialMerge, &states);
    finish(merged, &aggregates, output, conf)
}

fn group(keys: &[Expr], aggregates: &[Expr], output: &[Attribute], mut input: Planned, conf: &SqlConf) -> Planned {
    let normal_keys = keys.iter().map(normalized).collect_vec();
    if input.is_clustered(keys) || !aggregates.iter().all(has_partial_form) {
        input = input.clustered(keys, conf);
        if aggregates.iter().any(|aggregate| matches!(aggregate.op, Op::Python(_))) {
            input = input.sorted(&ascending(keys));
        }
        return step(input, normal_keys, aggregates, AggregateMode::Complete, output);
    }
    let states = with_states(&output[..keys.len()], aggregates);
    finish(step(input, normal_keys, aggregates, AggregateMode::Partial, &states), aggregates, output, conf)
}

fn finish(partial: Planned, aggregates: &[Expr], output: &[Attribute], conf: &SqlConf) -> Planned {
    let keys = columns_of(&output[..output.len() - aggregates.len()]);
    step(partial.clustered(&keys, conf), keys, aggregates, AggregateMode::Final, output)
}

fn step(input: Planned, keys: Vec<Expr>, aggregates: &[Expr], mode: AggregateMode, output: &[Attribute]) -> Planned {
    let plan = Plan::new(
        Operator::Aggregate { keys, aggregates: aggregates.to_vec(), mode },
        vec![input.plan.clone()],
        output,
    );
    input.topped(plan)
}

fn with_states(keys: &[Attribute], aggregates: &[Expr]) -> Vec<Attribute> {
    let states = aggregates.iter().map(|aggregate| match &aggregate.op {
        Op::Aggregate(call) => Attribute::of(call.name.clone(), aggregate),
        _ => Attribute::of("state", aggregate),
    });
    keys.iter().cloned().chain(states).collect()
}

fn has_partial_form(aggregate: &Expr) -> bool {
    matches!(&aggregate.op, Op::Aggregate(call) if !call.distinct)
}
