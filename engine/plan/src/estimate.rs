//! Row counts estimated from what was measured while caches were filled.
//!
//! Spark's own estimates (see `size`) ignore filters and multiply at joins. Where every table of a plan has been
//! measured, these take their place, much as Spark's do with its cost-based optimiser switched on.

use kindling_functions::{ColumnId, Expr};
use rustc_hash::FxHashMap;

use crate::scalar::conjuncts;
use crate::{Join, JoinKind, Operator, Plan};

/// Below this many rows any plan is quick, and Spark's own plan also gives Spark's order of rows.
const LEAST_ROWS: f64 = 20_000.0;

/// The share of rows that pass a condition about which nothing is known.
const GUESS: f64 = 0.25;

#[derive(Clone, Default)]
pub(crate) struct Estimate {
    pub rows: f64,
    /// The rows of the largest cache that is read.
    largest: f64,
    columns: FxHashMap<ColumnId, Column>,
}

/// A column as it is in its table, before any filter.
#[derive(Clone, Copy)]
struct Column {
    distinct: f64,
    table_rows: f64,
    range: Option<(i64, i64)>,
}

impl Estimate {
    pub fn of(plan: &Plan) -> Option<Estimate> {
        plan.try_fold(|node, inputs| Estimate::step(node, inputs).ok_or(())).ok()
    }

    /// Whether there is enough data for the plan to matter.
    pub fn is_large(&self) -> bool {
        self.largest >= LEAST_ROWS
    }

    /// A node's estimate, from those of its inputs.
    pub fn step(node: &Plan, mut inputs: Vec<Estimate>) -> Option<Estimate> {
        let counted = |rows: u64| Some(Estimate { rows: rows as f64, ..Estimate::default() });
        let rows = match &node.op {
            Operator::OneRow => return counted(1),
            Operator::Local(rows) => return counted(rows.0.num_rows() as u64),
            Operator::Cached(cached) => {
                let measured = cached.statistics.as_ref()?;
                let rows = measured.rows as f64;
                let columns = node.output.iter().zip(&cached.columns).filter_map(|(column, at)| {
                    let known = measured.columns.get(*at)?;
                    let span = known.range.map(|(least, greatest)| greatest.abs_diff(least) as f64 + 1.0);
                    let distinct = known.distinct.map(|count| count as f64).or(span)?.min(rows).max(1.0);
                    Some((column.id, Column { distinct, table_rows: rows, range: known.range }))
                });
                return Some(Estimate { rows, largest: rows, columns: columns.collect() });
            }
            Operator::Join(join) => return Some(inputs.remove(0).joined(inputs.remove(0), join)),
            Operator::Filter(condition) => inputs[0].rows * inputs[0].share(&conjuncts(Some(condition))),
            Operator::Aggregate { keys, .. } => {
                let groups = keys.iter().map(|key| inputs[0].distinct(key).unwrap_or(inputs[0].rows * GUESS));
                groups.product::<f64>().min(inputs[0].rows)
            }
            Operator::Limit { fetch: Some(fetch), .. } => inputs[0].rows.min(*fetch as f64),
            Operator::Union => inputs.iter().map(|input| input.rows).sum(),
            Operator::Project(_) | Operator::Window(_) | Operator::EvalPython(_) => inputs[0].rows,
            op if op.keeps_columns() => inputs[0].rows,
            _ => return None,
        };
        let mut estimate = Estimate { rows: rows.max(1.0), ..inputs.swap_remove(0) };
        if let Operator::Project(exprs) | Operator::Aggregate { keys: exprs, .. } = &node.op {
            let known = exprs
                .iter()
                .zip(node.output.iter())
                .filter_map(|(expr, column)| Some((column.id, *estimate.column(expr)?)));
            estimate.columns = known.collect();
        }
        Some(estimate)
    }

    /// What is known of both, as the input of a join's condition.
    pub fn beside(mut self, other: Estimate) -> Estimate {
        self.columns.extend(other.columns);
        Estimate { rows: self.rows * other.rows, largest: self.largest.max(other.largest), columns: self.columns }
    }

    fn joined(self, right: Estimate, join: &Join) -> Estimate {
        let sides = [self.rows, right.rows];
        let both = self.beside(right);
        let matches = both.rows * both.share(&conjuncts(join.condition.as_ref()));
        let rows = match join.kind {
            JoinKind::Inner | JoinKind::Cross => matches,
            JoinKind::LeftSemi => matches.min(sides[0]),
            JoinKind::LeftOuter => matches.max(sides[0]),
            JoinKind::RightOuter => matches.max(sides[1]),
            JoinKind::FullOuter => matches.max(sides[0] + sides[1]),
            _ => sides[0],
        };
        Estimate { rows: rows.max(1.0), ..both }
    }

    /// The column that an expression is, or merely converts.
    fn column(&self, expr: &Expr) -> Option<&Column> {
        match (&expr.op, &expr.args[..]) {
            (kindling_functions::Op::Cast(_), [inner]) => self.column(inner),
            _ => self.columns.get(&expr.as_column()?),
        }
    }

    pub fn distinct(&self, expr: &Expr) -> Option<f64> {
        self.column(expr).map(|column| column.distinct)
    }

    /// The share of rows that pass all the conditions.
    pub fn share(&self, conditions: &[Expr]) -> f64 {
        let mut share = 1.0;
        let mut windows: FxHashMap<ColumnId, (f64, f64)> = FxHashMap::default();
        // The columns of a compound key are not independent: it has no more values than its table has rows.
        let (mut key_values, mut key_limit) = (1.0, 1.0f64);
        for condition in conditions {
            if let Some((id, below, above)) = self.bound(condition) {
                let window = windows.entry(id).or_insert((0.0, 1.0));
                *window = (window.0.max(below), window.1.min(above));
            } else if let Some(("=" | "<=>", [a, b])) = condition.as_call()
                && let (Some(a), Some(b)) = (self.column(a), self.column(b))
            {
                key_values *= a.distinct.max(b.distinct);
                key_limit = key_limit.max(a.distinct.max(b.distinct)).max(a.table_rows.min(b.table_rows));
            } else {
                share *= self.share_of(condition);
            }
        }
        let windows: f64 = windows.values().map(|(below, above)| (above - below).max(0.001)).product();
        share * windows / key_limit.min(key_values)
    }

    /// For a comparison with a constant, the part of its column's range that passes.
    fn bound(&self, condition: &Expr) -> Option<(ColumnId, f64, f64)> {
        let (name @ ("<" | "<=" | ">" | ">="), [column, constant]) = condition.as_call()? else { return None };
        let (least, greatest) = self.column(column)?.range?;
        let place = (constant.as_literal()?.as_int()? as f64 - least as f64) / (greatest.abs_diff(least) as f64 + 1.0);
        let (below, above) = if name.starts_with('<') { (0.0, place) } else { (place, 1.0) };
        Some((column.as_column()?, below.clamp(0.0, 1.0), above.clamp(0.0, 1.0)))
    }

    fn share_of(&self, condition: &Expr) -> f64 {
        let one_value = |expr: &Expr| self.distinct(expr).map(f64::recip);
        match condition.as_call() {
            Some(("and", _)) => self.share(&conjuncts(Some(condition))),
            Some(("or", parts)) => {
                1.0 - parts.iter().map(|part| 1.0 - self.share(std::slice::from_ref(part))).product::<f64>()
            }
            Some(("not", parts)) => 1.0 - self.share(parts),
            Some(("isnotnull", _)) => 1.0,
            Some(("=" | "<=>", [a, b])) => one_value(a).or(one_value(b)).unwrap_or(GUESS * GUESS),
            Some(("in", [value, list @ ..])) => {
                (one_value(value).unwrap_or(GUESS * GUESS) * list.len() as f64).min(1.0)
            }
            Some(("like" | "startswith" | "endswith" | "contains" | "isnull", _)) => GUESS * GUESS,
            _ => GUESS,
        }
    }
}
