//! Runs a call's jobs without blocking, and records each as a run.
//!
//! A job that the resolver needs, such as finding a pivot's values, makes the call start again when it ends; the second
//! time, the rows are at hand. A call's last job instead carries what to do with its output.

use std::cell::{Cell, RefCell};

use arrow::array::RecordBatch;
use kindling_connect::ExecutePlanResponse;
use kindling_exec::{JobId, Outcome, Output};
use kindling_plan::{Plan, Stages, logical_view, view};
use kindling_report::{Progress, Run};
use kindling_types::{Error, Result, SqlConf};
use web_time::{SystemTime, UNIX_EPOCH};

use crate::context::Context;
use crate::{Shared, wire};

pub type Responses = Vec<ExecutePlanResponse>;
pub type Then = Box<dyn FnOnce(&Context, Output) -> Result<Responses>>;

pub enum Step {
    Done(Responses),
    Run { action: &'static str, plan: Plan, then: Then },
}

impl Step {
    pub fn run(
        action: &'static str,
        plan: Plan,
        then: impl FnOnce(&Context, Output) -> Result<Responses> + 'static,
    ) -> Step {
        Step::Run { action, plan, then: Box::new(then) }
    }
}

pub struct Jobs {
    /// When the call began, in microseconds: `current_timestamp()` is the same for all of its jobs.
    pub now: i64,
    running: RefCell<Option<Running>>,
    collected: RefCell<Vec<RecordBatch>>,
    next_collected: Cell<usize>,
    /// When the work for the next job began, in milliseconds.
    since: Cell<f64>,
}

struct Running {
    job: JobId,
    run: Run,
    output: Vec<kindling_types::Field>,
    then: Option<Then>,
}

#[derive(Default)]
pub struct Runs {
    started: u64,
    ended: Vec<Run>,
}

impl Runs {
    pub fn take(&mut self) -> Vec<Run> {
        std::mem::take(&mut self.ended)
    }

    fn begin(&mut self, action: &str, started: f64, stages: &Stages, conf: &SqlConf) -> Run {
        self.started += 1;
        Run {
            id: self.started,
            action: action.to_owned(),
            started,
            logical: logical_view(&stages.analyzed),
            optimized: logical_view(&stages.optimized),
            physical: view(&stages.physical, conf),
            planning: clock() - started,
            ..Default::default()
        }
    }

    fn end(&mut self, mut run: Run, outcome: &mut Outcome) {
        outcome.annotate(&mut run.physical);
        run.duration = clock() - run.started;
        (run.stages, run.tasks) = (std::mem::take(&mut outcome.stages), std::mem::take(&mut outcome.tasks));
        for task in &mut run.tasks {
            (task.start, task.end) = (task.start + run.planning, task.end + run.planning);
        }
        match &outcome.result {
            Ok(output) => run.rows = output.batches.iter().map(|batch| batch.num_rows() as u64).sum(),
            Err(error) => run.error = Some(error.to_string()),
        }
        self.ended.push(run);
    }
}

/// Milliseconds since the epoch.
pub fn clock() -> f64 {
    thread_local! {
        static START: (f64, web_time::Instant) =
            (SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64() * 1e3, web_time::Instant::now());
    }
    // A browser's wall clock ticks in whole milliseconds, which is too coarse for small queries.
    START.with(|(wall, instant)| wall + instant.elapsed().as_secs_f64() * 1e3)
}

impl Jobs {
    pub fn new() -> Jobs {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as i64;
        Jobs {
            now,
            running: RefCell::default(),
            collected: RefCell::default(),
            next_collected: Cell::new(0),
            since: Cell::new(clock()),
        }
    }

    /// Submits a job. The error is `Pending` if that went well.
    pub fn start(&self, context: &Context, action: &str, plan: &Plan, then: Option<Then>) -> Error {
        let started = context.plan(plan).and_then(|stages| {
            let run = context.shared.runs.borrow_mut().begin(action, self.since.get(), &stages, &context.conf);
            let job = context.shared.cluster.borrow_mut().submit(&stages.physical, context.conf.clone())?;
            Ok(Running { job, run, output: plan.output.iter().map(|column| column.to_field()).collect(), then })
        });
        started.map_or_else(
            |error| error,
            |running| {
                self.running.replace(Some(running));
                Error::Pending
            },
        )
    }

    pub fn collect(&self, context: &Context, action: &str, plan: &Plan) -> Result<RecordBatch> {
        let known = self.collected.borrow().get(self.next_collected.get()).cloned();
        self.next_collected.set(self.next_collected.get() + 1);
        known.ok_or_else(|| self.start(context, action, plan, None))
    }

    /// Gives the last job's output if that has ended, `Pending` while a job runs, and otherwise nothing.
    pub fn resume(&self, shared: &Shared) -> Result<Option<(Then, Output)>> {
        self.next_collected.set(0);
        let Some(running) = self.running.take() else { return Ok(None) };
        let Some(mut outcome) = shared.cluster.borrow_mut().poll(running.job) else {
            self.running.replace(Some(running));
            return Err(Error::Pending);
        };
        shared.runs.borrow_mut().end(running.run, &mut outcome);
        let output = outcome.result?;
        if let Some(then) = running.then {
            return Ok(Some((then, output)));
        }
        self.collected.borrow_mut().push(wire::one_batch(&running.output, &output.batches)?);
        self.since.set(clock());
        Ok(None)
    }

    pub fn cancel(&self, shared: &Shared) {
        let job = self.running.borrow().as_ref().map(|running| running.job);
        if let Some(job) = job {
            shared.cluster.borrow_mut().cancel(job);
            // This records the run; its error is the cancellation.
            self.resume(shared).ok();
        }
    }

    pub fn progress(&self, shared: &Shared) -> Option<Progress> {
        let running = self.running.borrow();
        let running = running.as_ref()?;
        Some(Progress { run: running.run.id, ..shared.cluster.borrow().progress(running.job)? })
    }
}

pub fn conclude(context: &Context, then: Then, output: Output) -> Result<Responses> {
    let observed_metrics = wire::observed_metrics(&output);
    let mut responses = then(context, output)?;
    if !observed_metrics.is_empty() {
        responses.push(ExecutePlanResponse { observed_metrics, ..Default::default() });
    }
    Ok(responses)
}

impl Context<'_> {
    /// Optimises and plans, reading whatever is cached.
    pub fn plan(&self, analyzed: &Plan) -> Result<Stages> {
        Ok(Stages { analyzed: analyzed.clone(), ..Stages::new(self.with_caches(analyzed)?, &self.conf)? })
    }

    /// Schema inference reads files in the driver; the page shows it as a run of one task.
    pub fn record_inference(&self, scan: &Plan, started: f64) -> Result<()> {
        let duration = clock() - started;
        let mut runs = self.shared.runs.borrow_mut();
        let mut run = runs.begin("infer schema", started, &Stages::new(scan.clone(), &self.conf)?, &self.conf);
        (run.planning, run.duration) = (0.0, duration);
        run.stages.push(kindling_report::Stage { id: 0, root: 0, tasks: 1 });
        run.tasks.push(kindling_report::Task { end: duration, ..Default::default() });
        if let (Some(operator), kindling_plan::Operator::Scan(scan)) = (run.physical.operators.last_mut(), &scan.op) {
            operator.stage = Some(0);
            operator.metrics = Some(kindling_report::Metrics {
                bytes: scan.relation.size_in_bytes(),
                time: duration,
                ..Default::default()
            });
        }
        runs.ended.push(run);
        self.jobs.since.set(clock());
        Ok(())
    }
}
