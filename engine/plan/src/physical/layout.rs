//! How a plan's rows are spread over partitions and ordered in them, so that no shuffle or sort is repeated.

use std::rc::Rc;

use itertools::Itertools;
use kindling_functions::{Attribute, ColumnId, Expr, SortKey, SortOrder};
use kindling_types::SqlConf;
use rustc_hash::FxHashMap;

use super::hash_partitioning;
use crate::scalar::{Ids, ids, reads_only, substitute};
use crate::{ExchangeOrigin, Operator, Partitioning, Plan};

/// Keys are matched in pairs, so longer lists are not remembered.
const MAX_KEYS: usize = 200;

#[derive(Clone)]
pub(super) struct Planned {
    pub plan: Plan,
    /// Each is true of the plan; after an inner join, those of both sides are.
    pub spread: Vec<Partitioning>,
    pub order: Vec<SortKey>,
    /// The input of the shuffle and sort that the planner has just added.
    unsorted: Option<Rc<Planned>>,
}

impl Planned {
    pub fn new(plan: Plan, spread: Vec<Partitioning>, order: Vec<SortKey>) -> Planned {
        Planned { plan, spread, order, unsorted: None }
    }

    pub fn unknown(plan: Plan) -> Planned {
        Planned::new(plan, vec![], vec![])
    }

    pub fn source(plan: Plan) -> Planned {
        match (&plan.op, plan.output.first()) {
            (Operator::Range { step, partitions, .. }, Some(id)) => {
                let order = if *step > 0 { SortOrder::ASCENDING } else { SortOrder::DESCENDING };
                let keys = vec![SortKey { expr: id.to_expr(), order }];
                let spread = if *partitions == 1 {
                    Partitioning::Single
                } else {
                    Partitioning::Range(keys.clone(), *partitions)
                };
                Planned::new(plan, vec![spread], keys)
            }
            (Operator::OneRow, _) => Planned::new(plan, vec![Partitioning::Single], vec![]),
            _ => Planned::unknown(plan),
        }
    }

    pub fn is_single(&self) -> bool {
        self.spread.iter().any(|spread| spread.count() == 1)
    }

    /// Puts a one-input node of the logical plan on top.
    pub fn under(self, node: &Plan) -> Planned {
        let plan = node.with_inputs(vec![self.plan.clone()]);
        self.topped(plan)
    }

    pub fn then(self, op: Operator) -> Planned {
        let plan = self.plan.clone().then(op);
        self.topped(plan)
    }

    /// Works out what still holds for `plan`, whose one input is this.
    pub fn topped(self, plan: Plan) -> Planned {
        let single = if self.is_single() { vec![Partitioning::Single] } else { vec![] };
        match &plan.op {
            op @ (Operator::Exchange { .. } | Operator::Sort { .. }) if op.expressions().len() > MAX_KEYS => {
                let spread = if matches!(op, Operator::Sort { .. }) { self.spread } else { vec![] };
                Planned::new(plan, spread, vec![])
            }
            Operator::Exchange { partitioning, .. } => {
                let spread = vec![partitioning.clone()];
                Planned::new(plan, spread, vec![])
            }
            Operator::Coalesce(1) => Planned::new(plan, vec![Partitioning::Single], vec![]),
            Operator::Coalesce(_) | Operator::Expand(_) | Operator::MapPython(_) => Planned::new(plan, single, vec![]),
            Operator::Sort { keys, .. } | Operator::TopK { keys, .. } => {
                let order = keys.clone();
                Planned::new(plan, self.spread, order)
            }
            Operator::Project(exprs) => self.renamed(&plan, exprs),
            Operator::Aggregate { keys, .. } => Planned { order: vec![], ..self.renamed(&plan, keys) },
            // A table function may end with rows that belong to no input row.
            Operator::Generate { generator, .. } if crate::scalar::calls_python(generator) => {
                Planned::new(plan, single, vec![])
            }
            Operator::Generate { .. } => self.renamed(&plan, &[]),
            _ => Planned::new(plan, self.spread, self.order),
        }
    }

    /// Keeps what can be said in terms of `plan`'s columns, the first of which `exprs` define.
    fn renamed(self, plan: &Plan, exprs: &[Expr]) -> Planned {
        if self.spread.is_empty() && self.order.is_empty() {
            return Planned::unknown(plan.clone());
        }
        let present: Ids = ids(&plan.output);
        let renames = exprs
            .iter()
            .zip(plan.output.iter())
            .filter(|(expr, _)| !expr.as_column().is_some_and(|id| present.contains(&id)));
        let renames: Vec<(&Expr, &Attribute)> = renames.collect();
        let carry = |key: &Expr| {
            if let Some((_, column)) = renames.iter().find(|(expr, _)| same(expr, key) && key.is_deterministic()) {
                return Some(column.to_expr());
            }
            let read: Ids = key.columns().collect();
            let aliases = renames.iter().filter_map(|(expr, column)| {
                Some((expr.as_column().filter(|id| read.contains(id))?, column.to_expr()))
            });
            let aliases: FxHashMap<ColumnId, Expr> = aliases.collect();
            let key = substitute(key.clone(), &aliases.iter().map(|(id, alias)| (*id, alias)).collect());
            reads_only(&key, &present).then_some(key)
        };
        let carry_key = |key: &SortKey| Some(SortKey { expr: carry(&key.expr)?, order: key.order });
        let spread = self.spread.iter().filter_map(|spread| match spread {
            _ if spread.count() == 1 => Some(Partitioning::Single),
            Partitioning::Hash(keys, count) => {
                Some(Partitioning::Hash(keys.iter().map(carry).collect::<Option<_>>()?, *count))
            }
            Partitioning::Range(keys, count) => {
                Some(Partitioning::Range(keys.iter().map(carry_key).collect::<Option<_>>()?, *count))
            }
            _ => None,
        });
        Planned::new(plan.clone(), spread.collect(), self.order.iter().map_while(carry_key).collect())
    }

    fn shuffled(self, partitioning: Partitioning) -> Planned {
        self.then(Operator::Exchange { partitioning, origin: ExchangeOrigin::EnsureRequirements })
    }

    pub fn gathered(self) -> Planned {
        if self.is_single() { self } else { self.shuffled(Partitioning::Single) }
    }

    /// Whether rows with equal keys are in the same partition.
    pub fn is_clustered(&self, keys: &[Expr]) -> bool {
        let is_key = |expr: &Expr| keys.iter().any(|key| same(key, expr));
        self.spread.iter().any(|spread| match spread {
            _ if spread.count() == 1 => true,
            Partitioning::Hash(by, _) => by.iter().all(is_key),
            Partitioning::Range(by, _) => by.iter().all(|key| is_key(&key.expr)),
            _ => false,
        })
    }

    pub fn clustered(self, keys: &[Expr], conf: &SqlConf) -> Planned {
        if self.is_clustered(keys) {
            self
        } else {
            self.shuffled(hash_partitioning(keys.to_vec(), conf.shuffle_partitions))
        }
    }

    /// Sorts each partition, and makes its rows come before the next one's.
    pub fn sorted_globally(self, keys: &[SortKey], conf: &SqlConf) -> Planned {
        let fits = |spread: &Partitioning| matches!(spread, Partitioning::Range(by, _) if starts_with(by, keys) || starts_with(keys, by));
        let is_ranged = self.is_single() || self.spread.iter().any(fits);
        if is_ranged && starts_with(&self.order, keys) {
            return Planned { unsorted: None, ..self };
        }
        let unsorted = Some(Rc::new(self.clone()));
        let ranged =
            if is_ranged { self } else { self.shuffled(Partitioning::Range(keys.to_vec(), conf.shuffle_partitions)) };
        Planned { unsorted, ..ranged.then(Operator::Sort { keys: keys.to_vec(), global: true }) }
    }

    pub fn sorted(self, keys: &[SortKey]) -> Planned {
        let keys = keys.iter().filter(|key| key.expr.as_literal().is_none()).cloned().collect_vec();
        if starts_with(&self.order, &keys) { self } else { self.then(Operator::Sort { keys, global: false }) }
    }

    /// What was given to the sort on top; `None` if the rows needed no sorting.
    pub fn before_sorting(&self) -> Option<Planned> {
        self.unsorted.as_deref().cloned()
    }
}

/// Shuffles inputs, where they need it, so that rows with equal keys have the same partition number in each.
pub(super) fn co_partitioned(inputs: Vec<Planned>, keys: &[Vec<Expr>], conf: &SqlConf) -> Vec<Planned> {
    if inputs.iter().all(Planned::is_single) || keys[0].is_empty() {
        return inputs.into_iter().map(Planned::gathered).collect();
    }
    // Each way that an input is already hashed: the positions of its keys, and the partition count.
    let ways = inputs.iter().zip(keys).map(|(input, keys)| {
        let way = |spread: &Partitioning| {
            let Partitioning::Hash(by, count) = spread else { return None };
            let positions: Vec<_> =
                by.iter().map(|expr| keys.iter().position(|key| same(key, expr))).collect::<Option<_>>()?;
            keys.iter().all(|key| by.iter().any(|expr| same(key, expr))).then_some((positions, *count))
        };
        input.spread.iter().filter_map(way).collect_vec()
    });
    let ways = ways.collect_vec();
    let shared = ways[0].iter().find(|way| ways.iter().all(|others| others.contains(way)));
    let widest = || ways.iter().flatten().filter(|way| way.1 >= conf.shuffle_partitions).max_by_key(|way| way.1);
    let chosen = shared.or_else(widest).cloned().unwrap_or(((0..keys[0].len()).collect(), conf.shuffle_partitions));
    let arrange = |((input, keys), ways): ((Planned, &Vec<Expr>), &Vec<_>)| match ways.contains(&chosen) {
        true => input,
        false => input.shuffled(Partitioning::Hash(chosen.0.iter().map(|at| keys[*at].clone()).collect(), chosen.1)),
    };
    inputs.into_iter().zip(keys).zip(&ways).map(arrange).collect()
}

fn starts_with(keys: &[SortKey], prefix: &[SortKey]) -> bool {
    prefix.len() <= keys.len() && keys.iter().zip(prefix).all(|(a, b)| a.order == b.order && same(&a.expr, &b.expr))
}

/// Equality that ignores names and nullability, which differ from one place in a plan to the next.
fn same(a: &Expr, b: &Expr) -> bool {
    match (a.as_column(), b.as_column()) {
        (Some(a), Some(b)) => a == b,
        _ => {
            (&a.op, &a.data_type, a.args.len()) == (&b.op, &b.data_type, b.args.len())
                && a.args.iter().zip(&b.args).all(|(a, b)| same(a, b))
        }
    }
}
