//! Moves each condition as close to the data as it may go, merging filters and strengthening joins on the way.

use std::convert::Infallible;

use itertools::Itertools;
use kindling_functions::Expr;

use super::simplify::without_repeats;
use super::subqueries::marks;
use crate::scalar::*;
use crate::walk::walk;
use crate::{Join, JoinKind, Operator, Plan};

/// A condition is not copied through projections that would grow it past this many nodes.
const MAX_INLINED_NODES: usize = 500;

/// A node, and the conditions that stop above it.
type Kept = (Plan, Vec<Expr>);

/// Each input of a node, with the conditions that go on into it. All are deterministic.
type Below = Vec<(Plan, Vec<Expr>)>;

pub(super) fn push_down(plan: &Plan) -> Plan {
    let Ok(pushed) = walk::<_, _, _, Infallible>(
        (plan.clone(), vec![]),
        |(node, conditions)| Ok(enter(node, conditions)),
        |(node, stopped): Kept, inputs| Ok(node.with_inputs(inputs).filter(tests_first(stopped))),
    );
    pushed
}

/// Null tests lead, as in Spark. Otherwise the order stays, since a condition may guard the next from an error.
fn tests_first(conditions: Vec<Expr>) -> Vec<Expr> {
    let mut conditions = without_repeats(conditions);
    conditions
        .sort_by_key(|part| !matches!(part.as_call(), Some(("isnotnull", [value])) if field_root(value).is_some()));
    conditions
}

fn enter(mut node: Plan, mut conditions: Vec<Expr>) -> (Kept, Below) {
    let mut filters = vec![conditions];
    while let Operator::Filter(condition) = &node.op
        && condition.is_deterministic()
    {
        filters.push(conjuncts(Some(condition)));
        node = node.inputs[0].clone();
    }
    conditions = filters.into_iter().rev().flatten().collect();
    if let Some(lowered) = marks::as_filtering_join(&node, &mut conditions) {
        node = lowered;
    }
    let split =
        |conditions: Vec<Expr>, columns: Ids| conditions.into_iter().partition(|part| reads_only(part, &columns));
    let (passed, stopped): (Vec<_>, Vec<_>) = match &node.op {
        Operator::Filter(condition) => {
            let mut parts = conjuncts(Some(condition));
            let random = parts.split_off(parts.iter().take_while(|part| part.is_deterministic()).count());
            let below = vec![(node.inputs[0].clone(), parts)];
            return ((node.inputs[0].clone().filter(random), conditions), below);
        }
        Operator::Join(join) => return through_join(&node, join, conditions),
        _ if conditions.is_empty() => (vec![], vec![]),
        Operator::Union => {
            let renamed = |input: &Plan| {
                let columns = columns_of(&input.output);
                let definitions = definitions(&node.output, &columns);
                (input.clone(), conditions.iter().map(|part| substitute(part.clone(), &definitions)).collect())
            };
            let below = node.inputs.iter().map(renamed).collect();
            return ((node, vec![]), below);
        }
        op if !op.expressions().iter().all(|expr| expr.is_deterministic()) => (vec![], conditions),
        Operator::Project(exprs) => {
            let results = aggregate_results(&node, exprs);
            inline(conditions, &definitions(&node.output, exprs), |part| !reads_any(part, &results))
        }
        Operator::Aggregate { keys, .. } if !keys.is_empty() => {
            let grouped = ids(&node.output[..keys.len()]);
            inline(conditions, &definitions(&node.output, keys), |part| belongs_to(part, &grouped))
        }
        Operator::Window(exprs) => {
            let keys = exprs.first().map(crate::physical::window_keys).unwrap_or_default().0;
            split(conditions, keys.iter().filter_map(Expr::as_column).collect())
        }
        // A table function may keep state from row to row.
        Operator::Generate { generator, .. } if calls_python(generator) => (vec![], conditions),
        Operator::Generate { .. } | Operator::EvalPython(_) | Operator::LateralJoin(_) => {
            split(conditions, ids(&node.inputs[0].output))
        }
        Operator::Sort { .. } | Operator::Exchange { .. } | Operator::Coalesce(_) => (conditions, vec![]),
        _ => (vec![], conditions),
    };
    let below = node.inputs.iter().cloned().zip([passed].into_iter().chain(std::iter::repeat(vec![]))).collect();
    ((node, stopped), below)
}

/// The columns of a projection that come from the aggregates below it. A condition on them can go no further.
fn aggregate_results(node: &Plan, exprs: &[Expr]) -> Ids {
    let Operator::Aggregate { keys, .. } = &node.inputs[0].op else { return Ids::default() };
    let results = ids(&node.inputs[0].output[keys.len()..]);
    node.output.iter().zip(exprs).filter(|(_, expr)| reads_any(expr, &results)).map(|(column, _)| column.id).collect()
}

/// Splits conditions into those rewritten over the definitions' inputs, and those that stay.
fn inline(
    conditions: Vec<Expr>,
    definitions: &Definitions,
    may_pass: impl Fn(&Expr) -> bool,
) -> (Vec<Expr>, Vec<Expr>) {
    let stays_small = |part: &Expr| {
        let added =
            part.columns().filter_map(|id| definitions.get(&id)).flat_map(|definition| definition.nodes().skip(1));
        match added.take(MAX_INLINED_NODES).count() {
            0 => true,
            // A long list of constants is no reason to stop, but many mentions of a column are.
            added => added + part.columns().count() < MAX_INLINED_NODES && stays_shallow(part, definitions),
        }
    };
    let (passed, stopped): (Vec<_>, _) = conditions.into_iter().partition(|part| may_pass(part) && stays_small(part));
    (passed.into_iter().map(|part| substitute(part, definitions)).collect(), stopped)
}

fn through_join(node: &Plan, join: &Join, conditions: Vec<Expr>) -> (Kept, Below) {
    let sides = [ids(&node.inputs[0].output), ids(&node.inputs[1].output)];
    let kind =
        strengthen(join.kind, [0, 1].map(|side| conditions.iter().any(|part| rejects_nulls(part, &sides[side]))));
    let mut below = [vec![], vec![]];
    let (mut on, mut stopped) = (vec![], vec![]);
    let mut place = |part: Expr, allowed: [bool; 2], otherwise: &mut Vec<Expr>| {
        let open = || (0..2).filter(|side| allowed[*side] && part.is_deterministic());
        match open().find(|side| reads_only(&part, &sides[*side])) {
            Some(side) => below[side].push(part),
            None => {
                open().for_each(|side| below[side].extend(implied(&part, &sides[side])));
                otherwise.push(part);
            }
        }
    };
    let unpreserved = kind.preserves().map(|preserved| !preserved);
    for part in conjuncts(join.condition.as_ref()) {
        place(part, unpreserved, &mut on);
    }
    let unpadded = [!kind.pads()[0], !kind.pads()[1] && !kind.only_tests()];
    for part in conditions {
        place(part, unpadded, if kind.is_inner() { &mut on } else { &mut stopped });
    }
    let join = Box::new(Join { kind, condition: Expr::all(without_repeats(on)), ..join.clone() });
    let node = Plan::new(Operator::Join(join), node.inputs.clone(), node.output.clone());
    let below = node.inputs.iter().cloned().zip(below).collect_vec();
    ((node, stopped), below)
}

/// An outer join need not pad a side whose nulls are then filtered out.
fn strengthen(kind: JoinKind, rejected: [bool; 2]) -> JoinKind {
    match (kind, rejected) {
        (JoinKind::LeftOuter, [_, true]) | (JoinKind::RightOuter, [true, _]) => JoinKind::Inner,
        (JoinKind::FullOuter, [true, true]) => JoinKind::Inner,
        (JoinKind::FullOuter, [true, false]) => JoinKind::LeftOuter,
        (JoinKind::FullOuter, [false, true]) => JoinKind::RightOuter,
        _ => kind,
    }
}

/// Whether the condition fails for every row in which all of these columns are null.
fn rejects_nulls(condition: &Expr, columns: &Ids) -> bool {
    match condition.as_call() {
        Some(("and", parts)) => parts.iter().any(|part| rejects_nulls(part, columns)),
        Some(("or", parts)) => parts.iter().all(|part| rejects_nulls(part, columns)),
        _ => {
            let mut values = super::constraints::never_null(condition).into_iter();
            values.any(|value| field_root(value).is_some_and(|id| columns.contains(&id)))
        }
    }
}

/// What a condition over both sides of a join demands of one side alone.
fn implied(condition: &Expr, columns: &Ids) -> Option<Expr> {
    match condition.as_call() {
        _ if belongs_to(condition, columns) => (!calls_python(condition)).then(|| condition.clone()),
        Some(("and", parts)) => Expr::all(parts.iter().filter_map(|part| implied(part, columns))),
        Some(("or", parts)) => Expr::any(parts.iter().map(|part| implied(part, columns)).collect::<Option<Vec<_>>>()?),
        _ => None,
    }
}
