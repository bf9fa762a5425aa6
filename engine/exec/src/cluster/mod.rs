//! The driver's side: a state machine over jobs. It does no I/O; the host carries out its commands.

mod adaptive;
mod caches;
mod job;
mod outcome;
mod scheduler;
mod slices;
mod stages;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use kindling_plan::{Plan, Statistics};
use kindling_report::Progress;
use kindling_types::{Blob, Error, Result, SqlConf};
use serde::{Deserialize, Serialize};

use self::caches::Caches;
use self::job::Job;
pub use self::outcome::{Observed, OperatorRun, Outcome, Output};
pub use self::scheduler::TaskId;
use self::scheduler::{Request, Scheduler};
use crate::packet::TaskOutput;
use crate::{Host, Packet, task};

/// As Spark's `spark.task.maxFailures`.
const ATTEMPTS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct JobId(pub u32);

#[derive(Debug)]
pub enum Command {
    /// The executor is idle. It stays busy until [`Cluster::finished`] or [`Cluster::lost`] is called.
    Launch { executor: u32, id: TaskId, task: Packet, needs_python: bool },
    /// The task's answer is no longer wanted, but must still be reported.
    Interrupt { executor: u32, id: TaskId },
}

/// While a job is open, the host takes every [`next_command`](Cluster::next_command), calls
/// [`run_in_driver`](Cluster::run_in_driver), and, when neither has more, waits for an executor to answer.
#[derive(Default)]
pub struct Cluster {
    jobs: HashMap<JobId, Job>,
    outcomes: HashMap<JobId, Outcome>,
    jobs_submitted: u32,
    scheduler: Scheduler,
    interrupts: VecDeque<(u32, TaskId)>,
    caches: Caches,
}

impl Cluster {
    /// A cluster without executors, whose driver runs every task.
    pub fn new() -> Cluster {
        Cluster::default()
    }

    /// Starts running a physical plan.
    pub fn submit(&mut self, plan: &Plan, conf: Arc<SqlConf>) -> Result<JobId> {
        let id = JobId(self.jobs_submitted);
        self.jobs_submitted += 1;
        self.jobs.insert(id, Job::new(id, plan, conf, &self.caches)?);
        self.advance(id, Ok(()));
        Ok(id)
    }

    /// Gives a job's outcome, once.
    pub fn poll(&mut self, job: JobId) -> Option<Outcome> {
        self.outcomes.remove(&job)
    }

    /// Ends a job at once; its outcome is [`Error::Cancelled`] unless it had already ended.
    pub fn cancel(&mut self, job: JobId) {
        self.advance(job, Err(Error::Cancelled));
    }

    /// `None` once the job has ended. The caller fills in `run`.
    pub fn progress(&self, job: JobId) -> Option<Progress> {
        self.jobs.get(&job).map(Job::progress)
    }

    /// What was measured of a cache; `None` until it is filled.
    pub fn statistics(&self, id: u64) -> Option<Arc<Statistics>> {
        self.caches.get(id).map(|cache| cache.statistics.clone())
    }

    pub fn uncache(&mut self, id: u64) {
        if let Some(cache) = self.caches.remove(id) {
            self.scheduler.forget_cache(cache.key);
        }
        self.jobs.values_mut().for_each(|job| job.keep_private(id));
    }

    /// Executors are numbered from 0. If one that is dropped has a task, still report that finished or lost.
    pub fn set_executors(&mut self, count: u32) {
        self.scheduler.set_executors(count as usize);
    }

    pub fn next_command(&mut self) -> Option<Command> {
        while let Some((executor, id)) = self.interrupts.pop_front() {
            if self.scheduler.is_running(id) {
                return Some(Command::Interrupt { executor, id });
            }
        }
        loop {
            let (executor, id) = self.scheduler.assign()?;
            let job = self.jobs.get_mut(&id.job)?;
            let ((task, blobs), needs_python) = (job.launch(id, Some(executor), &self.caches), job.needs_python(id));
            match Packet::new(&task, blobs) {
                Ok(task) => return Some(Command::Launch { executor, id, task, needs_python }),
                Err(error) => self.finished(id, Err(error)),
            }
        }
    }

    /// Runs one task that is placed in the driver. False if there was none.
    pub fn run_in_driver(&mut self, host: &Host) -> bool {
        let Some(id) = self.scheduler.assign_to_driver() else { return false };
        if let Some(job) = self.jobs.get_mut(&id.job) {
            let (task, blobs) = job.launch(id, None, &self.caches);
            self.settle(id, task::execute(&task, &blobs, host));
        }
        true
    }

    /// Takes what [`run_task`](crate::run_task) gave. An error fails the job.
    pub fn finished(&mut self, id: TaskId, result: Result<Packet>) {
        let Some(request) = self.scheduler.release(id) else { return };
        match result {
            // An interrupt that was meant for the executor's previous task.
            Err(Error::Cancelled) => self.retry(request, "it was interrupted"),
            result => self.settle(id, result.and_then(|packet| Ok((packet.open()?, packet.blobs)))),
        }
    }

    /// Retries the task of an executor that died. A fresh executor is taken to stand under the same number.
    pub fn lost(&mut self, executor: u32, cause: &str) {
        if let Some(request) = self.scheduler.replace(executor) {
            self.retry(request, cause);
        }
    }

    fn retry(&mut self, mut request: Request, cause: &str) {
        let id = request.id;
        let Some(job) = self.jobs.get_mut(&id.job) else { return };
        job.abandon(id);
        request.id.attempt += 1;
        if request.id.attempt < ATTEMPTS {
            return self.scheduler.enqueue(request);
        }
        let message = format!(
            "Task {} of stage {} lost its executor {ATTEMPTS} times, the last because {cause}. If memory ran out, \
             use more partitions, or filter and select earlier.",
            id.partition, id.stage
        );
        self.advance(id.job, Err(Error::Limit(message)));
    }

    fn settle(&mut self, id: TaskId, result: Result<(TaskOutput, Vec<Blob>)>) {
        let Some(job) = self.jobs.get_mut(&id.job) else { return };
        let recorded = result.and_then(|(output, blobs)| job.record(id, output, blobs, &mut self.caches));
        self.advance(id.job, recorded);
    }

    /// Queues whatever the job can now run, or ends it.
    fn advance(&mut self, id: JobId, health: Result<()>) {
        let Some(job) = self.jobs.get_mut(&id) else { return };
        let health = health.and_then(|()| job.advance(&mut self.scheduler));
        if (health.is_err() || job.is_done())
            && let Some(job) = self.jobs.remove(&id)
        {
            self.interrupts.extend(self.scheduler.withdraw(id));
            self.outcomes.insert(id, job.into_outcome(health));
        }
    }
}
