//! Sorts, top rows and range shuffles, against the standard library's stable sort.

use std::cmp::Ordering;

use kindling_functions::order::compare;
use kindling_functions::{SortKey, SortOrder};
use kindling_plan::{LimitScope, Operator, Partitioning};
use kindling_types::Value;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::plans::*;

fn compare_rows(a: &[Value], b: &[Value], keys: &[SortKey]) -> Ordering {
    let key = |((a, b), key): ((&Value, &Value), &SortKey)| {
        let reversed = if a.is_null() || b.is_null() { !key.order.nulls_first } else { key.order.descending };
        if reversed { compare(b, a) } else { compare(a, b) }
    };
    a.iter().zip(b).zip(keys).map(key).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

#[test]
fn sorts_are_stable_and_follow_sparks_order() {
    for seed in 0..200 {
        let random = &mut StdRng::seed_from_u64(seed);
        let types = some_types(random);
        let (plan, mut rows) = numbered_rows(&types, if seed % 10 == 0 { 5000 } else { 40 }, random);
        let order = |random: &mut StdRng| SortOrder { descending: random.random(), nulls_first: random.random() };
        let keys: Vec<_> =
            (0..types.len()).map(|index| SortKey { expr: column(&plan, index), order: order(random) }).collect();
        rows.sort_by(|a, b| compare_rows(a, b, &keys));
        let numbers = |rows: &[Vec<Value>]| rows.iter().map(|row| row[types.len()].clone()).collect::<Vec<_>>();

        let whole = plan.clone().then(Operator::Coalesce(1));
        assert_eq!(numbers(&run(&sorted(whole.clone(), keys.clone()))), numbers(&rows), "seed {seed}");
        let top = Operator::TopK { keys: keys.clone(), offset: 3, fetch: 20, scope: LimitScope::Global };
        assert_eq!(numbers(&run(&whole.then(top))), numbers(&rows[3..23]), "seed {seed}");
        let ranged = sorted(exchange(plan, Partitioning::Range(keys.clone(), 4)), keys);
        assert_eq!(numbers(&run(&ranged)), numbers(&rows), "seed {seed}");
    }
}
