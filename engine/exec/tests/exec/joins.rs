//! Every kind of join by every strategy, against two nested loops.

use kindling_functions::Attribute;
use kindling_functions::order::compare;
use kindling_plan::{Join, JoinKey, JoinKind, JoinStrategy, Operator, Partitioning, Plan, Side};
use kindling_types::{DataType, Value};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::plans::*;

const KINDS: [JoinKind; 8] = {
    use JoinKind::*;
    [Inner, LeftOuter, RightOuter, FullOuter, LeftSemi, LeftAnti, Existence, LeftSingle]
};

fn planned(mut join: Box<Join>, strategy: JoinStrategy, left: Plan, right: Plan) -> Plan {
    let mut output = join.kind.output(&left.output, &right.output);
    output.extend((join.kind == JoinKind::Existence).then(|| Attribute::fresh("exists", DataType::Boolean, false)));
    let keys = join.keys.iter().map(|key| (key.left.clone(), key.right.clone())).unzip::<_, _, Vec<_>, Vec<_>>();
    let prepare = |plan: Plan, side, keys: Vec<_>| match strategy {
        JoinStrategy::BroadcastHash(build) | JoinStrategy::BroadcastNestedLoop(build) if build == side => {
            plan.then(Operator::Broadcast)
        }
        JoinStrategy::ShuffledHash(_) => exchange(plan, Partitioning::Hash(keys, 2)),
        JoinStrategy::SortMerge => sorted(exchange(plan, Partitioning::Single), ascending(keys)),
        _ => plan,
    };
    join.strategy = Some(strategy);
    Plan::new(
        Operator::Join(join),
        vec![prepare(left, Side::Left, keys.0), prepare(right, Side::Right, keys.1)],
        output,
    )
}

/// Pairs of row numbers, or an existence join's mark in place of the right one. `None` if a single match was wanted.
fn expected(
    kind: JoinKind,
    left: &Rows,
    right: &Rows,
    matches: impl Fn(&[Value], &[Value]) -> bool,
) -> Option<Vec<[Value; 2]>> {
    let number = |row: &Vec<Value>| row[row.len() - 1].clone();
    let mut pairs = Vec::new();
    for row in left {
        let found: Vec<_> = right.iter().filter(|other| matches(row, other)).map(number).collect();
        let seconds = match kind {
            JoinKind::LeftSingle if found.len() > 1 => return None,
            JoinKind::Existence => vec![Value::Boolean(!found.is_empty())],
            JoinKind::LeftSemi => vec![number(row); found.len().min(1)],
            JoinKind::LeftAnti => vec![number(row); 1 - found.len().min(1)],
            JoinKind::LeftOuter | JoinKind::FullOuter | JoinKind::LeftSingle if found.is_empty() => vec![Value::Null],
            _ => found,
        };
        pairs.extend(seconds.into_iter().map(|second| [number(row), second]));
    }
    if matches!(kind, JoinKind::RightOuter | JoinKind::FullOuter) {
        let unmatched = right.iter().filter(|other| !left.iter().any(|row| matches(row, other)));
        pairs.extend(unmatched.map(|other| [Value::Null, number(other)]));
    }
    Some(pairs)
}

fn in_order(mut pairs: Vec<[Value; 2]>) -> Vec<[Value; 2]> {
    pairs.sort_by(|a, b| compare(&a[0], &b[0]).then(compare(&a[1], &b[1])));
    pairs
}

#[test]
fn joins_agree_with_nested_loops() {
    for seed in 0..800 {
        let random = &mut StdRng::seed_from_u64(seed);
        // The large ones have more pairs than fit in a batch.
        let (types, most) = if seed % 16 == 0 { (vec![DataType::Boolean], 330) } else { (some_types(random), 14) };
        let [(left, left_rows), (right, right_rows)] =
            [(); 2].map(|()| numbered_rows(&types, random.random_range(0..most), random));
        let (kind, side) = (*KINDS.choose(random).unwrap(), *[Side::Left, Side::Right].choose(random).unwrap());
        let strategies = [
            JoinStrategy::BroadcastHash(side),
            JoinStrategy::ShuffledHash(side),
            JoinStrategy::SortMerge,
            if kind == JoinKind::Inner { JoinStrategy::Cartesian } else { JoinStrategy::BroadcastNestedLoop(side) },
        ];
        let choice = random.random_range(0..strategies.len());
        let null_safe: Vec<bool> =
            types.iter().take(if choice == 3 { 0 } else { usize::MAX }).map(|_| random.random()).collect();
        let (last, conditional) = (types.len(), random.random());
        let condition = call("<", [column(&left, last), column(&right, last)]);
        let mut join = Join::new(kind, Some(condition).filter(|_| conditional));
        let key = |(index, &null_safe)| JoinKey { left: column(&left, index), right: column(&right, index), null_safe };
        join.keys = null_safe.iter().enumerate().map(key).collect();

        let matches = |a: &[Value], b: &[Value]| {
            null_safe
                .iter()
                .enumerate()
                .all(|(key, safe)| compare(&a[key], &b[key]).is_eq() && (*safe || !a[key].is_null()))
                && (!conditional || compare(&a[last], &b[last]).is_lt())
        };
        let joined = planned(join, strategies[choice], left, right);
        let numbers = [column(&joined, last), column(&joined, joined.output.len() - 1)];
        let actual = try_run(&project(joined, numbers))
            .map_err(|error| assert_eq!(error.condition(), Some("SCALAR_SUBQUERY_TOO_MANY_ROWS")));
        let actual = actual.ok().map(|rows| rows.into_iter().map(|row| row.try_into().unwrap()).collect());
        let expected = expected(kind, &left_rows, &right_rows, matches);
        assert_eq!(actual.map(in_order), expected.map(in_order), "seed {seed}: {kind:?} by {:?}", strategies[choice]);
    }
}

#[test]
fn not_in_treats_null_as_a_possible_match() {
    let not_in = |right: &[Option<i64>]| {
        let table =
            |values: &[Option<i64>]| local(&[DataType::Long], &values.iter().map(|x| vec![(*x).into()]).collect());
        let (left, right) = (table(&[Some(1), Some(2), None]), table(right));
        let mut join = Join::new(JoinKind::NullAwareAnti, None);
        join.keys.push(JoinKey { left: column(&left, 0), right: column(&right, 0), null_safe: false });
        run(&planned(join, JoinStrategy::BroadcastHash(Side::Right), left, right)).concat()
    };
    assert_eq!(not_in(&[]), [1.into(), 2.into(), Value::Null]);
    assert_eq!(not_in(&[Some(1)]), [2.into()]);
    assert_eq!(not_in(&[Some(1), None]), []);
}
