//! Orders a run of inner joins so that none is a cross product if it need not be.

use std::convert::Infallible;

use itertools::Itertools;
use kindling_functions::{ColumnId, Expr};
use rustc_hash::FxHashMap;

use super::join_cost;
use crate::estimate::Estimate;
use crate::scalar::{conjuncts, ids, reads_any};
use crate::walk::walk;
use crate::{JoinKind, Operator, Plan};

/// Sets of tables are bit masks, so longer runs keep their written order.
const MAX_TABLES: usize = 128;

/// A run of inner joins, taken apart.
struct Run {
    tables: Vec<Plan>,
    /// Each with the set of tables that it reads.
    conditions: Vec<(u128, Expr)>,
    has_product: bool,
}

pub(super) fn reorder(plan: &Plan) -> Plan {
    let Ok(reordered) = walk::<_, _, _, Infallible>(
        (plan.clone(), false),
        |(node, in_run)| {
            let node = if in_run { node } else { Run::of(&node).and_then(|run| run.reordered(&node)).unwrap_or(node) };
            let node = semi_join_first(&node).unwrap_or(node);
            let continues = is_link(&node);
            let below = node.inputs.iter().map(|input| (input.clone(), continues && is_link(input))).collect();
            Ok((node, below))
        },
        |node, inputs| Ok(node.with_inputs(inputs)),
    );
    reordered
}

/// Whether a node is part of a run: an inner join without hints, or a choice of columns from one.
fn is_link(node: &Plan) -> bool {
    match &node.op {
        Operator::Join(join) => {
            join.kind.is_inner()
                && join.hints == [None; 2]
                && join.condition.as_ref().is_none_or(Expr::is_deterministic)
        }
        Operator::Project(exprs) => {
            matches!(node.inputs[0].op, Operator::Join(_))
                && exprs.iter().zip(node.output.iter()).all(|(expr, column)| expr.as_column() == Some(column.id))
                && is_link(&node.inputs[0])
        }
        _ => false,
    }
}

/// Moves a semi join that drops most rows of one measured table below that table's other joins.
fn semi_join_first(node: &Plan) -> Option<Plan> {
    let (Operator::Join(semi), [left, right]) = (&node.op, &node.inputs[..]) else { return None };
    let condition =
        semi.condition.as_ref().filter(|condition| semi.kind == JoinKind::LeftSemi && condition.is_deterministic())?;
    let mut run = Run::of(left)?;
    let table = run.tables.iter_mut().filter(|table| reads_any(condition, &ids(&table.output))).exactly_one().ok()?;
    if 2.0 * Estimate::of(right)?.rows > Estimate::of(table)?.rows {
        return None;
    }
    *table = table.clone().join(right.clone(), semi.clone(), None);
    Some(join_cost::cheapest(&run.tables, &run.conditions)?.exactly(&node.output))
}

impl Run {
    fn of(root: &Plan) -> Option<Run> {
        let (mut tables, mut conditions, mut has_product) = (vec![], vec![], false);
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if !is_link(node) {
                tables.push(node.clone());
                continue;
            }
            if let Operator::Join(join) = &node.op {
                has_product |= !conjuncts(join.condition.as_ref()).iter().any(is_equality);
                conditions.splice(0..0, conjuncts(join.condition.as_ref()));
            }
            pending.extend(node.inputs.iter().rev());
        }
        if !(3..=MAX_TABLES).contains(&tables.len()) {
            return None;
        }
        let owners: FxHashMap<ColumnId, u128> = (tables.iter().enumerate())
            .flat_map(|(at, table)| table.output.iter().map(move |column| (column.id, 1 << at)))
            .collect();
        let read =
            |condition: &Expr| condition.columns().filter_map(|id| owners.get(&id)).fold(0, |all, one| all | one);
        let conditions = conditions.into_iter().map(|condition| (read(&condition), condition)).collect();
        Some(Run { tables, conditions, has_product })
    }

    /// Without measurements, as in Spark: the next table is the first that a condition ties to those joined so far.
    fn reordered(mut self, root: &Plan) -> Option<Plan> {
        if let Some(cheapest) = join_cost::cheapest(&self.tables, &self.conditions) {
            return Some(cheapest.exactly(&root.output));
        }
        if !self.has_product {
            return None;
        }
        let mut plan = self.tables[0].clone();
        let mut joined = 1u128;
        let mut waiting: Vec<usize> = (1..self.tables.len()).collect();
        let mut moved = false;
        while !waiting.is_empty() {
            let tied = |test: fn(&Expr) -> bool| {
                waiting.iter().position(|at| {
                    self.conditions.iter().any(|(read, condition)| read & !joined == 1 << at && test(condition))
                })
            };
            let position = tied(is_equality).or_else(|| tied(|_| true)).unwrap_or(0);
            moved |= position > 0;
            let next = waiting.remove(position);
            joined |= 1 << next;
            let on = self.conditions.extract_if(.., |(read, _)| *read & !joined == 0).map(|(_, condition)| condition);
            plan = plan.join_on(self.tables[next].clone(), JoinKind::Inner, on.collect());
        }
        moved.then(|| plan.exactly(&root.output))
    }
}

fn is_equality(condition: &Expr) -> bool {
    matches!(condition.as_call(), Some(("=" | "<=>", _)))
}
