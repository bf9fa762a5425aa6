//! Chooses how each operator runs, and adds the shuffles and sorts that it needs.

mod aggregates;
mod joins;
mod layout;
mod scans;

use kindling_functions::{Expr, Op, SortKey, SortOrder};
use kindling_types::{DataType, Error, Result, SqlConf};

pub(crate) use self::joins::{broadcast_threshold, with_keys};
use self::layout::Planned;
use crate::estimate::Estimate;
use crate::{LimitScope, Operator, Partitioning, Plan, size};

/// Plans an optimised query whose rows go to the driver.
pub fn physical(optimized: &Plan, conf: &SqlConf) -> Result<Plan> {
    let mut projections = vec![];
    let mut below = optimized;
    while let Operator::Project(exprs) = &below.op
        && exprs.iter().all(Expr::is_deterministic)
    {
        projections.push(below);
        below = &below.inputs[0];
    }
    match below.op {
        Operator::Limit { offset, fetch, scope: LimitScope::Global }
            if (offset == 0 || projections.is_empty()) && !is_top_k(below, conf) =>
        {
            let input =
                projections.iter().rev().fold(below.inputs[0].clone(), |input, node| node.with_inputs(vec![input]));
            Ok(physical_for_storage(&input, conf)?.then(Operator::Limit { offset, fetch, scope: LimitScope::Collect }))
        }
        _ => physical_for_storage(optimized, conf),
    }
}

/// Plans an optimised query whose partitions are kept, as a cache's are.
pub fn physical_for_storage(optimized: &Plan, conf: &SqlConf) -> Result<Plan> {
    let planned = optimized.try_fold(|node, inputs: Vec<(Planned, Weight)>| -> Result<_> {
        let (inputs, weights): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let planned = plan_node(node, inputs, &weights, conf)?;
        let (sizes, measured): (Vec<_>, Vec<_>) =
            weights.into_iter().map(|weight| (weight.bytes, weight.measured)).unzip();
        let measured = measured.into_iter().collect::<Option<_>>().and_then(|inputs| Estimate::step(node, inputs));
        Ok((planned, Weight { bytes: size::estimate(node, &sizes).bytes, measured }))
    });
    Ok(planned?.0.plan)
}

/// How large a logical plan is thought to be.
struct Weight {
    /// Spark's estimate.
    bytes: f64,
    measured: Option<Estimate>,
}

fn plan_node(node: &Plan, mut inputs: Vec<Planned>, weights: &[Weight], conf: &SqlConf) -> Result<Planned> {
    match &node.op {
        Operator::Alias(_) | Operator::Hint(_) | Operator::LateralJoin(_) => {
            return Err(Error::internal("a plan reached the planner without being optimised"));
        }
        Operator::Join(join) => return Ok(joins::plan(node, join, inputs, weights, conf)),
        Operator::GroupedPython { sides, .. } => {
            let keys: Vec<_> = sides.iter().map(|side| side.keys.clone()).collect();
            let inputs = match &keys[..] {
                [keys] => vec![inputs.remove(0).clustered(keys, conf)],
                _ => layout::co_partitioned(inputs, &keys, conf),
            };
            let sorted = inputs.into_iter().zip(&keys).map(|(input, keys)| input.sorted(&ascending(keys)).plan);
            return Ok(Planned::unknown(node.with_inputs(sorted.collect())));
        }
        Operator::Union => {
            return Ok(Planned::unknown(node.with_inputs(inputs.into_iter().map(|input| input.plan).collect())));
        }
        _ => {}
    }
    let Some(input) = inputs.pop() else { return Ok(Planned::source(node.clone())) };
    Ok(match &node.op {
        Operator::Filter(condition) if matches!(input.plan.op, Operator::Scan(_) | Operator::Cached(_)) => {
            Planned::source(scans::filtered(&input.plan, condition, conf)?)
        }
        Operator::Aggregate { keys, aggregates, .. } => aggregates::plan(node, keys, aggregates, input, conf),
        Operator::Window(exprs) => {
            let (partition, order) = exprs.first().map(window_keys).unwrap_or_default();
            input.clustered(&partition, conf).sorted(&[ascending(&partition), order].concat()).under(node)
        }
        Operator::Sort { keys, global: true } => input.sorted_globally(keys, conf),
        Operator::Sort { keys, global: false } => input.sorted(keys),
        Operator::Limit { offset, fetch, scope: LimitScope::Global } => limit(node, input, *offset, *fetch, conf),
        Operator::Tail(_) if !input.is_single() => input.under(node).gathered().under(node),
        _ => input.under(node),
    })
}

fn is_top_k(limit: &Plan, conf: &SqlConf) -> bool {
    let Operator::Limit { offset, fetch: Some(fetch), .. } = limit.op else { return false };
    let threshold = conf.get("spark.sql.execution.topKSortFallbackThreshold").and_then(|text| text.parse().ok());
    matches!(limit.inputs[0].op, Operator::Sort { global: true, .. })
        && offset.saturating_add(fetch) < threshold.unwrap_or(i32::MAX as u64 - 15)
}

fn limit(node: &Plan, mut input: Planned, offset: u64, fetch: Option<u64>, conf: &SqlConf) -> Planned {
    let wanted = fetch.map(|fetch| fetch.saturating_add(offset));
    if let (Operator::Sort { keys, .. }, Some(fetch), Some(wanted)) = (&node.inputs[0].op, fetch, wanted)
        && is_top_k(node, conf)
        && let Some(unsorted) = input.before_sorting()
    {
        let top = |offset, fetch, scope| Operator::TopK { keys: keys.clone(), offset, fetch, scope };
        input =
            if unsorted.is_single() { unsorted } else { unsorted.then(top(0, wanted, LimitScope::Local)).gathered() };
        return input.then(top(offset, fetch, LimitScope::Global));
    }
    if let Some(wanted) = wanted.filter(|_| !input.is_single()) {
        input = input.then(Operator::Limit { offset: 0, fetch: Some(wanted), scope: LimitScope::Local });
    }
    input.gathered().under(node)
}

/// A window's partition keys and sort keys.
pub(crate) fn window_keys(window: &Expr) -> (Vec<Expr>, Vec<SortKey>) {
    let Op::Window(spec) = &window.op else { return Default::default() };
    let (partition, order) = window.args[1..].split_at(spec.partition_keys);
    let order = order.iter().zip(&spec.order).map(|(expr, order)| SortKey { expr: expr.clone(), order: *order });
    (partition.to_vec(), order.collect())
}

fn ascending(keys: &[Expr]) -> Vec<SortKey> {
    keys.iter().map(|expr| SortKey { expr: expr.clone(), order: SortOrder::ASCENDING }).collect()
}

/// Keys are compared by their bytes, so `-0.0` must become `0.0`, and every NaN the same one.
fn normalized(key: &Expr) -> Expr {
    match key.data_type.contains(&DataType::is_floating) {
        true => {
            Expr::new(Op::Call("normalizenanandzero".into()), vec![key.clone()], key.data_type.clone(), key.nullable)
        }
        false => key.clone(),
    }
}

fn hash_partitioning(keys: Vec<Expr>, count: u32) -> Partitioning {
    if keys.is_empty() { Partitioning::Single } else { Partitioning::Hash(keys, count) }
}
