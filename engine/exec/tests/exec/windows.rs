//! Frames of every shape, against adding each one up afresh.

use std::sync::Arc;

use kindling_functions::{Attribute, Expr, FrameBound, Op, SortOrder, WindowSpec};
use kindling_plan::Operator;
use kindling_types::{DataType, Value};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::plans::*;

#[test]
fn frames_hold_the_rows_that_their_bounds_say() {
    for seed in 0..120 {
        let random = &mut StdRng::seed_from_u64(seed);
        // Partition, sort key and value. The two halves of a local relation cut a partition in two.
        let row = |_| {
            (
                random.random_range(0..3),
                random.random_range(0..150),
                random.random_ratio(3, 4).then(|| random.random_range(0..1000)),
            )
        };
        let mut rows: Vec<(i64, i64, Option<i64>)> = (0..400).map(row).collect();
        rows.sort();
        let by_rows = random.random();
        let [lower, upper] = [(); 2]
            .map(|()| random.random_ratio(3, 4).then(|| random.random_range(-9..10) * random.random_range(0..12)));
        let bound = |offset: Option<i64>| match offset {
            None => FrameBound::Unbounded,
            Some(0) => FrameBound::CurrentRow,
            Some(offset) => FrameBound::Offset(long(offset)),
        };
        let spec = WindowSpec {
            partition_keys: 1,
            order: vec![SortOrder::ASCENDING],
            by_rows,
            lower: bound(lower),
            upper: bound(upper),
        };
        let values = rows.iter().map(|row| vec![row.0.into(), row.1.into(), row.2.into()]).collect();
        let plan = local(&[const { DataType::Long }; 3], &values).then(Operator::Coalesce(1));
        let window = |name| {
            let args = vec![call(name, [column(&plan, 2)]), column(&plan, 0), column(&plan, 1)];
            Expr::new(Op::Window(Arc::new(spec.clone())), args, DataType::Long, true)
        };
        let windows = ["sum", "first"].map(window);
        let actual =
            run(&plan.appending(Operator::Window(windows.to_vec()), windows.iter().map(|x| Attribute::of("w", x))));

        assert_eq!(actual.len(), rows.len());
        for (place, row) in (0..).zip(&rows) {
            let distances = (0..).zip(&rows).filter(|(_, other)| other.0 == row.0);
            let distances = distances.map(|(at, other)| (if by_rows { at - place } else { other.1 - row.1 }, other.2));
            let within = lower.unwrap_or(i64::MIN)..=upper.unwrap_or(i64::MAX);
            let frame: Vec<_> =
                distances.filter(|(distance, _)| within.contains(distance)).map(|(_, value)| value).collect();
            let expected: [Value; 2] =
                [frame.iter().flatten().copied().reduce(|a, b| a + b).into(), frame.first().copied().into()];
            assert_eq!(actual[place as usize][3..], expected, "seed {seed}, row {place}");
        }
    }
}
