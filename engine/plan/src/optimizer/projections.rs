//! Merges neighbouring projections.

use kindling_functions::{ColumnId, Expr, Op};
use rustc_hash::FxHashMap;

use crate::scalar::{columns_of, definitions, field_root, ids, stays_shallow, substitute};
use crate::{Operator, Plan};

/// One projection in place of `upper` and the one below it, unless that would repeat work or a random choice.
pub(super) fn collapse(upper: &Plan) -> Option<Plan> {
    let (Operator::Project(consumers), [lower]) = (&upper.op, &upper.inputs[..]) else { return None };
    let Operator::Project(producers) = &lower.op else { return None };
    let definitions = definitions(&lower.output, producers);
    let mut uses: FxHashMap<ColumnId, usize> = FxHashMap::default();
    for id in consumers.iter().flat_map(Expr::columns).filter(|id| definitions.contains_key(id)) {
        *uses.entry(id).or_default() += 1;
    }
    let inlines = |(id, count): (&ColumnId, &usize)| {
        let producer = definitions[id];
        producer.is_deterministic() && (*count == 1 || is_cheap(producer))
    };
    if !uses.iter().all(inlines) || !consumers.iter().all(|consumer| stays_shallow(consumer, &definitions)) {
        return None;
    }
    let merged = consumers.iter().map(|consumer| substitute(consumer.clone(), &definitions)).collect();
    Some(Plan::new(Operator::Project(merged), lower.inputs.clone(), upper.output.clone()))
}

/// Where a projection only names a column that a window or generator makes, lets that operator use the name itself.
pub(super) fn name_at_source(upper: &Plan) -> Option<Plan> {
    let (Operator::Project(exprs), [lower]) = (&upper.op, &upper.inputs[..]) else { return None };
    if !matches!(lower.op, Operator::Window(_) | Operator::Generate { .. }) {
        return None;
    }
    let (passed, kept) = (ids(&lower.inputs[0].output), ids(&upper.output));
    let named = exprs.iter().zip(upper.output.iter()).filter_map(|(expr, column)| Some((expr.as_column()?, column)));
    let names: FxHashMap<_, _> = named.filter(|(id, _)| !passed.contains(id) && !kept.contains(id)).collect();
    let output: Vec<_> =
        lower.output.iter().map(|column| names.get(&column.id).map_or(column, |name| name).clone()).collect();
    let columns = columns_of(&output);
    let definitions = definitions(&lower.output, &columns);
    let exprs = exprs.iter().map(|expr| substitute(expr.clone(), &definitions));
    Some(Plan::new(lower.op.clone(), lower.inputs.clone(), output).project(upper.output.iter().cloned().zip(exprs)))
}

/// A short chain of Python calls counts, as in Spark: equal calls are made once when they are extracted.
fn is_cheap(expr: &Expr) -> bool {
    const LONGEST_CHAIN: usize = 4;
    let plain = |expr: &Expr| expr.as_literal().is_some() || field_root(expr).is_some();
    let mut calls = 0;
    let mut pending = vec![expr];
    while let Some(part) = pending.pop() {
        match part.op {
            _ if plain(part) => {}
            Op::Python(_) if calls < LONGEST_CHAIN => {
                calls += 1;
                pending.extend(&part.args);
            }
            _ => return false,
        }
    }
    true
}
