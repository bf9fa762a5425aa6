//! Plans over caches whose rows have been counted.

use std::sync::Arc;

use kindling_plan::{Cached, ColumnStatistics, Statistics};

use super::*;

/// A table whose columns have these numbers of distinct values.
fn table(id: u64, rows: u64, columns: &[(&str, u64)]) -> Plan {
    let known = columns.iter().map(|(_, distinct)| ColumnStatistics { distinct: Some(*distinct), range: None });
    let statistics = Some(Arc::new(Statistics { rows, bytes: rows * 8, columns: known.collect() }));
    let cached =
        Cached { id, level: Some("memory".into()), source: None, columns: (0..columns.len()).collect(), statistics };
    let output: Vec<_> = columns.iter().map(|(name, _)| Attribute::fresh(*name, DataType::Long, false)).collect();
    Plan::new(Operator::Cached(Box::new(cached)), vec![], output)
}

fn equal(left: &Plan, a: &str, right: &Plan, b: &str) -> Option<Expr> {
    Some(call("=", [column(left, a), column(right, b)]))
}

#[test]
fn the_most_selective_join_comes_first() {
    let sales = table(0, 1_000_000, &[("item", 1000), ("shop", 1000)]);
    let (items, shops) = (table(1, 1000, &[("item_id", 1000)]), table(2, 1000, &[("shop_id", 1000), ("city", 100)]));
    let shops = shops.clone().then(Operator::Filter(call("=", [column(&shops, "city"), long(1)])));
    let first = join(&sales, &items, JoinKind::Inner, equal(&sales, "item", &items, "item_id"));
    let lines = operators(&join(&first, &shops, JoinKind::Inner, equal(&first, "shop", &shops, "shop_id")));
    let lowest = lines.iter().rfind(|line| line.starts_with("BroadcastHashJoin")).unwrap();
    assert!(lowest.contains("[shop], [shop_id]"), "{lines:#?}");
}

#[test]
fn a_small_side_filters_an_aggregate_through_a_shared_broadcast() {
    let (few, totals) = (table(0, 10, &[("id", 10)]), count_by(&table(1, 1_000_000, &[("item", 50_000)]), "item"));
    let physical = planned(&join(&few, &totals, JoinKind::LeftOuter, equal(&few, "id", &totals, "key"))).physical;
    let broadcasts = physical.nodes().filter(|node| matches!(node.op, Operator::Broadcast));
    let [first, second] = broadcasts.map(Plan::fingerprint).collect::<Vec<_>>()[..] else { panic!("two broadcasts") };
    assert_eq!(first, second);
}
