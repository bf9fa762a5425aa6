//! Merges neighbouring projections.

use kindling_functions::{ColumnId, Expr, Op};
use rustc_hash::FxHashMap;

use crate::scalar::{definitions, field_root, stays_shallow, substitute};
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
