//! The expressions that an operator holds.

use kindling_functions::Expr;

use crate::{Operator, Partitioning};

/// Lists the expressions through shared or mutable references, so that the two lists cannot drift apart.
macro_rules! expressions {
    ($operator:expr, $iter:ident $(, $mutable:tt)?) => {
        match $operator {
            Operator::Project(exprs) | Operator::Window(exprs) | Operator::EvalPython(exprs) => exprs.$iter().collect(),
            Operator::Filter(expr) | Operator::Generate { generator: expr, .. } => vec![expr],
            Operator::Aggregate { keys, aggregates, .. } => keys.$iter().chain(aggregates).collect(),
            Operator::Expand(projections) => projections.$iter().flatten().collect(),
            Operator::Sort { keys, .. }
            | Operator::TopK { keys, .. }
            | Operator::Exchange { partitioning: Partitioning::Range(keys, _), .. } => {
                keys.$iter().map(|key| &$($mutable)? key.expr).collect()
            }
            Operator::Exchange { partitioning: Partitioning::Hash(keys, _), .. } => keys.$iter().collect(),
            Operator::Exchange { partitioning: Partitioning::Direct(expr, _), .. } => vec![expr],
            Operator::Join(join) | Operator::LateralJoin(join) => {
                let keys = join.keys.$iter().flat_map(|key| [&$($mutable)? key.left, &$($mutable)? key.right]);
                keys.chain(&$($mutable)? join.condition).collect()
            }
            Operator::Scan(scan) => scan.partition_filters.$iter().chain(&$($mutable)? scan.data_filters).collect(),
            Operator::Observe { aggregates, .. } => aggregates.$iter().map(|(_, aggregate)| aggregate).collect(),
            Operator::GroupedPython { sides, .. } => {
                sides.$iter().flat_map(|side| side.keys.$iter().chain(&$($mutable)? side.values)).collect()
            }
            _ => vec![],
        }
    };
}

impl Operator {
    /// Every expression that reads this operator's input; for a scan, its filters.
    pub fn expressions(&self) -> Vec<&Expr> {
        expressions!(self, iter)
    }

    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        expressions!(self, iter_mut, mut)
    }

    pub fn map_expressions(
        &self,
        mut change: impl FnMut(&Expr) -> kindling_types::Result<Expr>,
    ) -> kindling_types::Result<Operator> {
        let mut operator = self.clone();
        for expr in operator.expressions_mut() {
            *expr = change(expr)?;
        }
        Ok(operator)
    }
}

/// Changes an expression in place, from the top. `change` answers whether to go on below the node.
pub(crate) fn edit(expr: &mut Expr, mut change: impl FnMut(&mut Expr) -> bool) {
    let mut pending = vec![expr];
    while let Some(node) = pending.pop() {
        if change(node) {
            pending.extend(node.args.iter_mut().rev());
        }
    }
}
