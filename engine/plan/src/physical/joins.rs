//! Spark's choice of a join strategy: hints first, then sizes.

use itertools::Itertools;
use kindling_functions::Expr;
use kindling_types::SqlConf;

use super::layout::{Planned, co_partitioned};
use super::{Weight, ascending, normalized};
use crate::scalar::{belongs_to, conjuncts, ids};
use crate::{Join, JoinHint, JoinKey, JoinKind, JoinStrategy, Operator, Partitioning, Plan, Side};

const SIDES: [Side; 2] = [Side::Left, Side::Right];

pub(super) fn plan(
    node: &Plan,
    logical: &Join,
    mut inputs: Vec<Planned>,
    weights: &[Weight],
    conf: &SqlConf,
) -> Planned {
    let mut join = null_aware(node, logical).unwrap_or_else(|| with_keys(node, logical));
    let measured = measured_sizes(node, weights);
    let sizes = measured.unwrap_or([weights[0].bytes, weights[1].bytes]);
    let strategy = join.strategy.unwrap_or_else(|| choose(&join, sizes, measured.is_some(), conf));
    if matches!(strategy, JoinStrategy::Cartesian) {
        join = logical.clone();
    }
    let keys = [
        join.keys.iter().map(|key| key.left.clone()).collect_vec(),
        join.keys.iter().map(|key| key.right.clone()).collect(),
    ];
    let spread = match strategy {
        JoinStrategy::BroadcastHash(side) | JoinStrategy::BroadcastNestedLoop(side) => {
            let (built, streamed) = (side as usize, 1 - side as usize);
            inputs[built] = Planned::unknown(inputs[built].plan.clone().then(Operator::Broadcast));
            if join.kind.preserves()[built] {
                // Only a task that has seen all streamed rows knows which built rows have no match.
                inputs[streamed] = inputs[streamed].clone().gathered();
                vec![Partitioning::Single]
            } else {
                inputs[streamed].spread.clone()
            }
        }
        JoinStrategy::ShuffledHash(_) | JoinStrategy::SortMerge => {
            inputs = co_partitioned(inputs, &keys, conf);
            if strategy == JoinStrategy::SortMerge {
                inputs = inputs.into_iter().zip(&keys).map(|(input, keys)| input.sorted(&ascending(keys))).collect();
            }
            let intact = [!join.kind.pads()[0], !join.kind.pads()[1] && !join.kind.only_tests()];
            let spreads = inputs.iter().zip(intact).filter(|(input, intact)| *intact || input.is_single());
            spreads.flat_map(|(input, _)| input.spread.clone()).take(MAX_SPREADS).collect()
        }
        JoinStrategy::Cartesian => vec![],
    };
    join.strategy = Some(strategy);
    let inputs = inputs.into_iter().map(|input| input.plan).collect();
    Planned::new(Plan::new(Operator::Join(Box::new(join)), inputs, node.output.clone()), spread, vec![])
}

/// Each join of a chain adds a way to describe its partitions; a few are enough to find a match.
const MAX_SPREADS: usize = 8;

/// Takes the equalities between the two sides out of the condition.
pub(crate) fn with_keys(node: &Plan, join: &Join) -> Join {
    let (left, right) = (ids(&node.inputs[0].output), ids(&node.inputs[1].output));
    let as_key = |part: &Expr| {
        let (name @ ("=" | "<=>"), [a, b]) = part.as_call()? else { return None };
        let (a, b) = [(a, b), (b, a)].into_iter().find(|(a, b)| belongs_to(a, &left) && belongs_to(b, &right))?;
        part.is_deterministic().then(|| JoinKey { left: normalized(a), right: normalized(b), null_safe: name == "<=>" })
    };
    let (keys, rest): (Vec<_>, Vec<_>) =
        conjuncts(join.condition.as_ref()).into_iter().map(|part| as_key(&part).ok_or(part)).partition_result();
    Join { keys, condition: Expr::all(rest), ..join.clone() }
}

/// Recognises `NOT IN` on one column: an anti join on `a = b OR isnull(a = b)`.
fn null_aware(node: &Plan, join: &Join) -> Option<Join> {
    let ("or", [equal, unknown]) = join.condition.as_ref().filter(|_| join.kind == JoinKind::LeftAnti)?.as_call()?
    else {
        return None;
    };
    unknown.as_call().filter(|call| *call == ("isnull", std::slice::from_ref(equal)))?;
    let join = with_keys(node, &Join { kind: JoinKind::NullAwareAnti, condition: Some(equal.clone()), ..join.clone() });
    (matches!(&join.keys[..], [key] if !key.null_safe) && join.condition.is_none()).then_some(join)
}

pub(crate) fn broadcast_threshold(conf: &SqlConf) -> f64 {
    conf.bytes("spark.sql.autoBroadcastJoinThreshold", 10 << 20) as f64
}

fn measured_sizes(node: &Plan, weights: &[Weight]) -> Option<[f64; 2]> {
    let sides = [weights[0].measured.as_ref()?, weights[1].measured.as_ref()?];
    let bytes = |side: usize| sides[side].rows * crate::size::row_size(&node.inputs[side].output);
    sides.iter().any(|side| side.is_large()).then(|| [bytes(0), bytes(1)])
}

fn choose(join: &Join, sizes: [f64; 2], measured: bool, conf: &SqlConf) -> JoinStrategy {
    let threshold = broadcast_threshold(conf);
    // Of the sides that pass, the smaller; the right one if they are equal.
    let smaller = |passes: &dyn Fn(usize) -> bool| {
        let side = [1, 0].into_iter().filter(|side| passes(*side)).min_by(|a, b| sizes[*a].total_cmp(&sizes[*b]));
        side.map(|side| SIDES[side])
    };
    let hinted = |hint: JoinHint, side: usize| join.hints[side] == Some(hint);
    let may_build = |side: usize| side == 1 || !(join.kind.only_tests() || join.kind == JoinKind::LeftSingle);
    let may_broadcast = |side: usize| may_build(side) && !join.kind.preserves()[side];
    let small = smaller(&|side| may_broadcast(side) && sizes[side] <= threshold);
    let replicates = join.kind.is_inner() && join.hints.contains(&Some(JoinHint::ShuffleReplicateNl));

    if join.keys.is_empty() {
        return match smaller(&|side| may_build(side) && hinted(JoinHint::Broadcast, side)) {
            Some(side) => JoinStrategy::BroadcastNestedLoop(side),
            None if replicates || join.kind.is_inner() && small.is_none() => JoinStrategy::Cartesian,
            None => JoinStrategy::BroadcastNestedLoop(
                smaller(&may_broadcast).or(smaller(&may_build)).unwrap_or(Side::Right),
            ),
        };
    }
    let merges = match join.kind {
        JoinKind::NullAwareAnti => return JoinStrategy::BroadcastHash(Side::Right),
        JoinKind::LeftSingle => JoinStrategy::ShuffledHash(Side::Right),
        _ => JoinStrategy::SortMerge,
    };
    let much_smaller = |side: usize| {
        !conf.flag("spark.sql.join.preferSortMergeJoin", !measured)
            && sizes[side] < threshold * f64::from(conf.shuffle_partitions)
            && (measured || sizes[side] * 3.0 <= sizes[1 - side])
    };
    smaller(&|side| may_broadcast(side) && hinted(JoinHint::Broadcast, side))
        .map(JoinStrategy::BroadcastHash)
        .or(join.hints.contains(&Some(JoinHint::Merge)).then_some(merges))
        .or(smaller(&|side| may_build(side) && hinted(JoinHint::ShuffleHash, side)).map(JoinStrategy::ShuffledHash))
        .or(replicates.then_some(JoinStrategy::Cartesian))
        .or(small.map(JoinStrategy::BroadcastHash))
        .or(smaller(&|side| may_build(side) && much_smaller(side)).map(JoinStrategy::ShuffledHash))
        .unwrap_or(merges)
}
