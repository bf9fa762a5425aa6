//! Slicing, shuffles, limits, caches and the stated limits.

use kindling_exec::{Cluster, Host, Outcome};
use kindling_functions::Expr;
use kindling_plan::{ExchangeOrigin, LimitScope, Operator, Partitioning, Plan};
use kindling_types::{DataType, Error, Value};

use crate::plans::*;

fn task_counts(outcome: &Outcome) -> Vec<u32> {
    outcome.stages.iter().map(|stage| stage.tasks).collect()
}

fn first_rows(plan: Plan, fetch: u64) -> Plan {
    plan.then(Operator::Limit { offset: 0, fetch: Some(fetch), scope: LimitScope::Collect })
}

#[test]
fn a_limit_reads_only_the_partitions_that_it_needs() {
    let outcome = run_on(&mut Cluster::new(), &first_rows(range(10_000_000_000, 100), 3), conf(&[]));
    assert_eq!(outcome.tasks.len(), 1);
    assert_eq!(rows_of(&outcome.result.unwrap().batches), [[0.into()], [1.into()], [2.into()]]);
    assert_eq!(run_on(&mut Cluster::new(), &first_rows(range(100, 100), 3), conf(&[])).tasks.len(), 3);
}

#[test]
fn rows_past_a_limit_raise_no_errors() {
    let rows = range(10, 1);
    let fails_at_five = call("%", [long(7), call("-", [column(&rows, 0), long(5)])]);
    let plan = project(rows, [fails_at_five]);
    assert_eq!(run(&first_rows(plan.clone(), 5)).len(), 5);
    assert!(try_run(&first_rows(plan, 6)).is_err());
}

#[test]
fn small_partitions_are_merged_unless_the_user_chose_their_number() {
    let tasks = |rows, origin, settings| {
        let rows = range(rows, 2);
        let partitioning = Partitioning::Hash(vec![column(&rows, 0)], 8);
        task_counts(&run_on(
            &mut Cluster::new(),
            &rows.then(Operator::Exchange { partitioning, origin }),
            conf(settings),
        ))
    };
    assert_eq!(tasks(1000, ExchangeOrigin::RepartitionByColumn, &[]), [2, 1]);
    assert_eq!(tasks(1000, ExchangeOrigin::RepartitionByNumber, &[]), [2, 8]);
    assert_eq!(tasks(1000, ExchangeOrigin::EnsureRequirements, &[("spark.sql.adaptive.enabled", "false")]), [2, 8]);
    assert_eq!(tasks(300_000, ExchangeOrigin::EnsureRequirements, &[]), [2, 2]);
}

#[test]
fn ten_thousand_partitions_keep_every_row() {
    let rows = range(500, 3);
    let partitioning = Partitioning::Hash(vec![column(&rows, 0)], 10_000);
    assert_eq!(run(&exchange(rows, partitioning)).len(), 500);
}

#[test]
fn too_many_partitions_are_refused_by_name() {
    for plan in [range(10, 100_001), exchange(range(10, 1), Partitioning::RoundRobin(u32::MAX))] {
        let mut cluster = Cluster::new();
        let refusal = cluster.submit(&plan, conf(&[])).and_then(|job| cluster.poll(job).unwrap().result);
        assert!(matches!(refusal, Err(Error::Limit(message)) if message.contains("100000")));
    }
}

#[test]
fn a_cache_is_filled_once_and_measured() {
    let rows = range(5000, 2);
    let remainder = call("%", [column(&rows, 0), long(7)]);
    let (mut cluster, plan) = (Cluster::new(), cached(&project(rows, [remainder]), 9));
    assert_eq!(task_counts(&run_on(&mut cluster, &plan, conf(&[]))), [2, 2]);
    assert_eq!(task_counts(&run_on(&mut cluster, &plan, conf(&[]))), [2]);
    let statistics = cluster.statistics(9).unwrap();
    assert_eq!(
        (statistics.rows, statistics.columns[0].distinct, statistics.columns[0].range),
        (5000, Some(7), Some((0, 6)))
    );
    cluster.uncache(9);
    assert_eq!(task_counts(&run_on(&mut cluster, &plan, conf(&[]))), [2, 2]);
}

#[test]
fn an_interrupt_ends_an_endless_task() {
    let rows = range(i64::MAX, 1);
    let never = call("<", [column(&rows, 0), long(0)]);
    let mut cluster = Cluster::new();
    let job = cluster.submit(&rows.then(Operator::Filter(never)), conf(&[])).unwrap();
    cluster.run_in_driver(&Host::new(None, || true));
    assert_eq!(cluster.poll(job).unwrap().result.unwrap_err(), Error::Cancelled);
}

#[test]
fn a_plan_a_thousand_deep_runs() {
    let plan = (0..1000).fold(range(3, 1), |plan, _| {
        let next = call("+", [column(&plan, 0), long(1)]);
        project(plan, [next])
    });
    let deep = std::thread::Builder::new().stack_size(16 << 20).spawn(move || run(&plan));
    assert_eq!(deep.unwrap().join().unwrap()[2], [Value::Int(1002)]);
}

#[test]
fn endless_rows_are_refused_at_the_limit_that_they_pass() {
    let endless = project(range(i64::MAX, 1), [Expr::literal("x".repeat(4096), DataType::String)]);
    let keys = ascending([column(&endless, 0)]);
    for (plan, limit) in [(endless.clone(), "512 MB"), (sorted(endless, keys), "1024 MB")] {
        let refusal = try_run(&plan).unwrap_err();
        assert!(matches!(&refusal, Error::Limit(message) if message.contains(limit)), "{refusal}");
    }
}
