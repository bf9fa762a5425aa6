//! Grouping, against a list of the keys seen.

use kindling_functions::order::compare;
use kindling_types::{DataType, Value};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::plans::*;

#[test]
fn equal_keys_share_a_group() {
    for seed in 0..150 {
        let random = &mut StdRng::seed_from_u64(seed);
        let types = some_types(random);
        let (plan, rows) = numbered_rows(&types, 200, random);
        let width = types.len();
        let mut expected: Vec<(&[Value], i64, i64)> = Vec::new();
        for (number, row) in (0..).zip(&rows) {
            let same = |key: &[Value]| key.iter().zip(row).all(|(a, b)| compare(a, b).is_eq());
            match expected.iter_mut().find(|(key, ..)| same(key)) {
                Some((_, _, sum)) => *sum += number,
                None => expected.push((&row[..width], number, number)),
            }
        }
        let keys = (0..width).map(|index| column(&plan, index)).collect();
        let aggregates = ["min", "sum"].map(|name| call(name, [column(&plan, width)])).into();
        let mut actual: Rows =
            run(&grouped(plan, keys, aggregates, 1)).iter().map(|row| row[width..].to_vec()).collect();
        actual.sort_by_key(|row| row[0].as_int());
        let expected: Rows = expected.iter().map(|(_, first, sum)| vec![(*first).into(), (*sum).into()]).collect();
        assert_eq!(actual, expected, "seed {seed}");
    }
}

#[test]
fn many_groups_survive_the_table_growing() {
    // Dense, descending, and too far apart to index an array.
    for factor in [1, -3, 1_000_003] {
        for as_text in [false, true] {
            let rows = range(60_000, 1);
            let key = call("*", [call("%", [column(&rows, 0), long(20_000)]), long(factor)]);
            let key =
                if as_text { kindling_functions::coerce(key, &DataType::String, &conf(&[])).unwrap() } else { key };
            let counts = run(&grouped(rows, vec![key], vec![call("count", [long(1)])], 3));
            assert_eq!(counts.len(), 20_000);
            assert!(counts.iter().all(|row| row[1] == Value::Int(3)));
        }
    }
}
