//! Drives the cluster through seeded orders of finishing, dying, failing and cancelling.

use std::collections::HashMap;

use kindling_exec::{Cluster, Command, JobId, Packet, TaskId, run_task};
use kindling_plan::{LimitScope, Operator, Partitioning, Plan};
use kindling_types::Error;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::plans::*;

/// Too many rows for the driver's liking, though a limit keeps the work small.
fn source(partitions: u32) -> Plan {
    let rows = range(1_000_000, partitions);
    let kept = call(">=", [column(&rows, 0), long(0)]);
    rows.then(Operator::Filter(kept)).then(Operator::Limit { offset: 0, fetch: Some(5), scope: LimitScope::Local })
}

fn plans() -> Vec<Plan> {
    let counted = |plan: Plan| {
        let (key, sum) = (call("%", [column(&plan, 0), long(3)]), call("sum", [column(&plan, 0)]));
        grouped(plan, vec![key], vec![sum], 2)
    };
    let union = |plans: Vec<Plan>| Plan::new(Operator::Union, plans.clone(), plans[0].output.clone());
    let (spread, kept) = (source(3), cached(&source(3), 1));
    let keys = ascending([column(&spread, 0)]);
    vec![
        counted(source(4)),
        union(vec![exchange(source(2), Partitioning::RoundRobin(3)), source(2)]),
        sorted(exchange(spread, Partitioning::Range(keys.clone(), 3)), keys),
        union(vec![kept.clone(), kept, source(1)]),
        source(7).then(Operator::Limit { offset: 2, fetch: Some(9), scope: LimitScope::Collect }),
    ]
}

#[derive(Default)]
struct Harm {
    cancelled: bool,
    failed: bool,
    losses: u32,
}

#[test]
fn any_order_of_events_gives_the_right_answer_or_the_injected_fault() {
    let plans = plans();
    let answers: Vec<_> = plans.iter().map(run).collect();
    // A task gives the same output whenever it runs, and running them would take most of the test's time.
    let mut outputs: HashMap<_, Packet> = HashMap::new();
    let (mut right, mut stopped, mut retried) = (0, 0, 0);
    for seed in 0..2000 {
        let random = &mut StdRng::seed_from_u64(seed);
        let (mut cluster, driver) = (Cluster::new(), host());
        let mut executors = random.random_range(1..5);
        cluster.set_executors(executors);
        let mut open: Vec<(JobId, usize, Harm)> = Vec::new();
        let mut running: Vec<(u32, TaskId, Packet)> = Vec::new();
        let mut to_submit = random.random_range(1..3);
        while to_submit > 0 || !open.is_empty() {
            if to_submit > 0 && (open.is_empty() || random.random_ratio(1, 4)) {
                let plan = random.random_range(0..plans.len());
                open.push((cluster.submit(&plans[plan], conf(&[])).unwrap(), plan, Harm::default()));
                to_submit -= 1;
            }
            while let Some(command) = cluster.next_command() {
                match command {
                    Command::Launch { executor, id, task, .. } => {
                        assert!(
                            executor < executors && running.iter().all(|(busy, ..)| *busy != executor),
                            "seed {seed}"
                        );
                        running.push((executor, id, task));
                    }
                    Command::Interrupt { executor, id } => {
                        assert!(running.iter().any(|task| (task.0, task.1) == (executor, id)), "seed {seed}");
                    }
                }
            }
            let event = random.random_range(0..100);
            let mut moved = (running.is_empty() || event % 2 == 0) && cluster.run_in_driver(&driver);
            if event == 0 {
                let (job, _, harm) = &mut open[0];
                harm.cancelled = true;
                cluster.cancel(*job);
            } else if event < 4 {
                executors = random.random_range(0..5);
                cluster.set_executors(executors);
                moved = true;
            } else if event < 6 {
                cluster.uncache(1);
            }
            if !running.is_empty() {
                let (executor, id, task) = running.swap_remove(random.random_range(0..running.len()));
                let mut unheeded = Harm::default();
                let harm = open.iter_mut().find(|(job, ..)| *job == id.job).map_or(&mut unheeded, |job| &mut job.2);
                let inputs: Vec<_> = task.blobs.iter().map(|blob| blob.read(0..blob.size()).unwrap()).collect();
                let output =
                    outputs.entry((task.header.clone(), inputs)).or_insert_with(|| run_task(&task, &host()).unwrap());
                match random.random_range(0..100) {
                    0 => {
                        harm.failed = true;
                        cluster.finished(id, Err(Error::Python("boom".into())));
                    }
                    1..20 => {
                        harm.losses += 1;
                        cluster.lost(executor, "it was killed");
                        // An answer that was already on its way.
                        cluster.finished(id, Ok(output.clone()));
                    }
                    _ => cluster.finished(id, Ok(output.clone())),
                }
                moved = true;
            }
            open.retain(|(job, plan, harm)| {
                let Some(outcome) = cluster.poll(*job) else { return true };
                match outcome.result {
                    Ok(output) => {
                        assert_eq!(rows_of(&output.batches), answers[*plan], "seed {seed}");
                        right += 1;
                        retried += usize::from(outcome.tasks.iter().any(|task| task.attempt > 0));
                    }
                    Err(error) => {
                        let explained = match error {
                            Error::Cancelled => harm.cancelled,
                            Error::Python(_) => harm.failed,
                            Error::Limit(_) => harm.losses >= 4,
                            _ => false,
                        };
                        assert!(explained, "seed {seed}: {error}");
                        stopped += 1;
                    }
                }
                moved = true;
                false
            });
            assert!(moved, "seed {seed}: a job is open, and nothing can run");
        }
    }
    assert!(right > 2000 && stopped > 100 && retried > 500, "{right} right, {stopped} stopped, {retried} retried");
}

/// Finishes tasks in the reverse of their launch order, and gives the executor of each of the last stage's.
fn placements(cluster: &mut Cluster, plan: &Plan) -> Vec<Option<u32>> {
    let job = cluster.submit(plan, conf(&[])).unwrap();
    loop {
        let launched: Vec<_> = std::iter::from_fn(|| cluster.next_command()).collect();
        for command in launched.into_iter().rev() {
            let Command::Launch { id, task, .. } = command else { panic!("nothing was cancelled") };
            cluster.finished(id, run_task(&task, &host()));
        }
        cluster.run_in_driver(&host());
        if let Some(mut outcome) = cluster.poll(job) {
            outcome.tasks.retain(|task| task.stage as usize == outcome.stages.len() - 1);
            outcome.tasks.sort_by_key(|task| task.partition);
            return outcome.tasks.iter().map(|task| task.executor).collect();
        }
    }
}

#[test]
fn tasks_go_to_the_executor_that_holds_their_cached_partition() {
    let mut cluster = Cluster::new();
    cluster.set_executors(3);
    let kept = cached(&range(300_000, 2), 1);
    assert_eq!(placements(&mut cluster, &kept), [Some(0), Some(1)]);
    let after_another = Plan::new(Operator::Union, vec![range(10, 1), kept.clone()], kept.output.clone());
    assert_eq!(placements(&mut cluster, &after_another), [Some(2), Some(0), Some(1)]);
}

#[test]
fn only_tiny_stages_run_in_the_driver() {
    let mut cluster = Cluster::new();
    cluster.set_executors(2);
    assert_eq!(placements(&mut cluster, &range(100, 2)), [None, None]);
    assert_eq!(placements(&mut cluster, &source(2)), [Some(0), Some(1)]);
}
