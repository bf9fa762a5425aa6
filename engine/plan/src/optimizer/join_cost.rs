//! The cheapest tree for a run of inner joins over measured tables, by dynamic programming over sets of tables.

use itertools::Itertools;
use kindling_functions::Expr;

use crate::estimate::Estimate;
use crate::{JoinKind, Plan};

/// The search takes three to the power of the number of tables.
const MAX_TABLES: usize = 10;

/// The work of one row on the side that is hashed, and of one that is output, next to one that is looked up.
const BUILD_COST: f64 = 4.0;
const OUTPUT_COST: f64 = 2.0;

#[derive(Clone, Copy)]
struct Choice {
    cost: f64,
    /// The set of tables on the smaller side; empty for a single table.
    built: usize,
}

/// `conditions` come with the set of tables that each reads. `None` if the tables are not known well enough.
pub(super) fn cheapest(tables: &[Plan], conditions: &[(u128, Expr)]) -> Option<Plan> {
    if tables.len() > MAX_TABLES {
        return None;
    }
    let estimates: Vec<_> = tables.iter().map(Estimate::of).collect::<Option<_>>()?;
    let known = estimates.iter().cloned().reduce(Estimate::beside).filter(Estimate::is_large)?;
    let groups = conditions.iter().map(|(read, condition)| (*read as usize, condition.clone())).into_group_map();
    let shares =
        groups.iter().map(|(read, group)| (*read, known.share(group))).sorted_by_key(|(read, _)| *read).collect_vec();
    let all = (1usize << tables.len()) - 1;
    let rows = |set: usize| {
        let product: f64 =
            estimates.iter().enumerate().filter(|(at, _)| set >> at & 1 == 1).map(|(_, table)| table.rows).product();
        shares.iter().filter(|(read, _)| read & !set == 0).fold(product, |rows, (_, share)| rows * share).max(1.0)
    };
    let rows = (0..=all).map(rows).collect_vec();
    let mut best: Vec<Option<Choice>> = vec![None; all + 1];
    for set in 1..=all {
        let subsets = std::iter::successors(Some(set), |subset| Some(subset.checked_sub(1)? & set));
        let choices = subsets.filter_map(|built| {
            let streamed = set & !built;
            let below = best[built]?.cost + best[streamed]?.cost;
            let tied = shares.iter().any(|(read, _)| read & !set == 0 && read & built != 0 && read & streamed != 0);
            tied.then(|| Choice {
                cost: below + rows[built] * BUILD_COST + rows[streamed] + rows[set] * OUTPUT_COST,
                built,
            })
        });
        let single = set.is_power_of_two().then_some(Choice { cost: 0.0, built: 0 });
        best[set] = single.or(choices.min_by(|a, b| a.cost.total_cmp(&b.cost)));
    }
    build(all, &best, tables, &mut conditions.to_vec())
}

fn build(set: usize, best: &[Option<Choice>], tables: &[Plan], conditions: &mut Vec<(u128, Expr)>) -> Option<Plan> {
    let built = best[set]?.built;
    if built == 0 {
        return Some(tables[set.trailing_zeros() as usize].clone());
    }
    let (left, right) = (build(set & !built, best, tables, conditions)?, build(built, best, tables, conditions)?);
    let on = conditions.extract_if(.., |(read, _)| *read as usize & !set == 0).map(|(_, condition)| condition);
    Some(left.join_on(right, JoinKind::Inner, on.collect()))
}
