//! One job's stages, from waiting to ended.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use bytes::Bytes;
use kindling_plan::Plan;
use kindling_report::Progress;
use kindling_types::{Blob, Error, Result, SqlConf};

use super::adaptive::{self, Coalescing};
use super::caches::{Cache, Caches};
use super::outcome::{Log, Outcome, Output};
use super::scheduler::{Request, Scheduler};
use super::slices::{self, Product, Slice};
use super::stages::{self, Goal, Stage};
use super::{JobId, TaskId};
use crate::block::Block;
use crate::limits;
use crate::packet::{Program, Sink, Survey, Task, TaskOutput, unique_key};

/// Each round of a limit's partitions is this many times those read so far.
const LIMIT_SCALE_UP: usize = 4;

pub(super) struct Job {
    id: JobId,
    conf: Arc<SqlConf>,
    stages: Vec<Stage>,
    states: Vec<State>,
    /// For each stage, how many inputs of unended stages still read it.
    readers: Vec<usize>,
    /// The size of the shuffle blocks that are held.
    shuffle_bytes: u64,
    log: Log,
}

enum State {
    Waiting,
    Running(Box<Running>),
    /// The product is dropped once nothing more will read it.
    Ended(Option<Product>, Vec<Vec<Bytes>>),
}

struct Running {
    program: Arc<Program>,
    slices: Vec<Slice>,
    tiny: bool,
    needs_python: bool,
    queued: usize,
    finished: BTreeMap<u32, Finished>,
    bytes: u64,
}

pub(super) struct Finished {
    pub block: Block,
    pub rows: u64,
    pub survey: Survey,
    pub files: Vec<(String, Blob)>,
}

impl Job {
    pub fn new(id: JobId, plan: &Plan, conf: Arc<SqlConf>, caches: &Caches) -> Result<Job> {
        let stages = stages::cut(plan, caches, &conf)?;
        let mut readers = vec![0; stages.len()];
        stages.iter().flat_map(Stage::needs).for_each(|needed| readers[needed] += 1);
        let states = stages.iter().map(|_| State::Waiting).collect();
        Ok(Job { id, conf, log: Log::new(), stages, states, readers, shuffle_bytes: 0 })
    }

    /// Starts each stage whose inputs have ended, and queues the tasks that are due.
    pub fn advance(&mut self, scheduler: &mut Scheduler) -> Result<()> {
        for index in 0..self.stages.len() {
            let ended = |needed: usize| matches!(self.states[needed], State::Ended(..));
            if matches!(self.states[index], State::Waiting) && self.stages[index].needs().all(ended) {
                self.start(index)?;
            }
            let State::Running(running) = &mut self.states[index] else { continue };
            let due = match self.stages[index].goal {
                Goal::Result { fetch: Some(_), .. } if running.finished.len() < running.queued => running.queued,
                Goal::Result { fetch: Some(_), .. } => (running.queued * (1 + LIMIT_SCALE_UP)).max(1),
                _ => usize::MAX,
            };
            for (partition, slice) in running.slices.iter().enumerate().take(due).skip(running.queued) {
                let id = TaskId { job: self.id, stage: index as u32, partition: partition as u32, attempt: 0 };
                let filled = if let Sink::Cache(key) = running.program.sink { Some((key, id.partition)) } else { None };
                scheduler.enqueue(Request { id, tiny: running.tiny, cached: filled.or(slice.cached.map(|x| x.1)) });
            }
            running.queued = due.min(running.slices.len());
        }
        Ok(())
    }

    fn product(&self, stage: usize) -> Option<&Product> {
        if let State::Ended(product, _) = &self.states[stage] { product.as_ref() } else { None }
    }

    fn start(&mut self, index: usize) -> Result<()> {
        let (stage, conf) = (&self.stages[index], &self.conf);
        // A cache keeps the partitioning that its plan promised.
        let keeps_partitions = matches!(stage.goal, Goal::Cache { checkpoint: false, .. })
            && !conf.flag("spark.sql.optimizer.canChangeCachedPlanOutputPartitioning", false);
        let coalescing = Coalescing::of(conf).filter(|_| !keeps_partitions);
        let slices = slices::slice(&stage.nodes, |stage| self.product(stage), coalescing.as_ref(), conf)?;
        let partitions = slices.tasks.len() as u32;
        let sink = match &stage.goal {
            Goal::Result { .. } => Sink::Result,
            Goal::Shuffle(partitioning) => Sink::Shuffle(partitioning.clone()),
            Goal::Sample(keys, ranges) => Sink::Sample(keys.clone(), adaptive::sample_size(conf, *ranges, partitions)),
            Goal::Cache { key, .. } => Sink::Cache(*key),
            Goal::Route { keys, partitions, for_sort } => {
                let held = stage.needs().next().map(|held| &self.states[held]);
                let Some(State::Ended(Some(Product::Shuffle { blocks, .. }), samples)) = held else {
                    return Err(Error::internal("a range shuffle without samples"));
                };
                let bytes: u64 = blocks.iter().map(|block| block.blob.size()).sum();
                if *for_sort && coalescing.is_some_and(|coalescing| bytes < coalescing.least_bytes) {
                    // The ranges would be merged into one again.
                    let blocks = blocks.clone();
                    self.shuffle_bytes += bytes;
                    self.end_shuffle(index, blocks, 1, Vec::new());
                    return Ok(());
                }
                let samples = samples.iter().zip(blocks).map(|(keys, block)| (keys.as_slice(), block.rows()));
                Sink::Route(keys.clone(), adaptive::range_bounds(samples, *partitions))
            }
        };
        let steps = stage.nodes.iter().map(|node| node.step.clone()).collect();
        let program =
            Arc::new(Program { key: unique_key(), conf: conf.clone(), stage: index as u32, partitions, steps, sink });
        self.log.stage_started(&program, stage.root, &slices.coalesced);
        let (tiny, needs_python, finished) = (slices.tiny, slices.needs_python, BTreeMap::new());
        let running = Running { program, slices: slices.tasks, tiny, needs_python, queued: 0, finished, bytes: 0 };
        self.states[index] = State::Running(Box::new(running));
        Ok(())
    }

    /// Gives a queued task, and its blobs.
    pub fn launch(&mut self, id: TaskId, executor: Option<u32>, caches: &Caches) -> (Task, Vec<Blob>) {
        let State::Running(running) = &self.states[id.stage as usize] else {
            unreachable!("a stage ends only when none of its tasks is queued");
        };
        self.log.task_started(id, executor);
        let slice = &running.slices[id.partition as usize];
        let filling = self.stages.iter().filter_map(|stage| match stage.goal {
            Goal::Cache { key, .. } => Some(key),
            _ => None,
        });
        let live_caches = caches.live_keys().into_iter().chain(filling).collect();
        let (program, parts) = (running.program.clone(), slice.parts.clone());
        (Task { program, partition: id.partition, attempt: id.attempt, parts, live_caches }, slice.blobs.clone())
    }

    pub fn needs_python(&self, id: TaskId) -> bool {
        matches!(&self.states[id.stage as usize], State::Running(running) if running.needs_python)
    }

    pub fn abandon(&mut self, id: TaskId) {
        self.log.task_abandoned(id);
    }

    pub fn record(&mut self, id: TaskId, output: TaskOutput, blobs: Vec<Blob>, caches: &mut Caches) -> Result<()> {
        let index = id.stage as usize;
        let (stage, State::Running(running)) = (&self.stages[index], &mut self.states[index]) else { return Ok(()) };
        let slice = &running.slices[id.partition as usize];
        let finished = self.log.task_finished(id, &running.program, stage.root, slice, output, blobs)?;
        let bytes = finished.block.blob.size();
        running.bytes += bytes;
        running.finished.insert(id.partition, finished);
        match stage.goal {
            Goal::Result { .. } => return limits::RESULT.check(running.bytes),
            Goal::Cache { .. } => caches.check_room(running.bytes)?,
            _ => {
                self.shuffle_bytes += bytes;
                limits::JOB_BLOCKS.check(self.shuffle_bytes)?;
            }
        }
        if running.finished.len() < running.slices.len() {
            return Ok(());
        }
        let finished = std::mem::take(&mut running.finished).into_values();
        if let Goal::Cache { id, key, .. } = stage.goal {
            let cache = Rc::new(Cache::new(key, finished));
            id.into_iter().for_each(|id| caches.insert(id, cache.clone()));
            self.end(index, Product::Cache(cache), Vec::new());
        } else {
            let (blocks, samples) = finished.map(|task| (task.block, task.survey.samples)).unzip();
            self.end_shuffle(index, blocks, stage.goal.partitions(), samples);
        }
        Ok(())
    }

    fn end_shuffle(&mut self, index: usize, blocks: Vec<Block>, partitions: u32, samples: Vec<Vec<Bytes>>) {
        self.log.shuffle_written(self.stages[index].root, &blocks, partitions);
        self.end(index, Product::Shuffle { blocks, partitions }, samples);
    }

    fn end(&mut self, index: usize, product: Product, samples: Vec<Vec<Bytes>>) {
        self.states[index] = State::Ended(Some(product), samples);
        for needed in self.stages[index].needs() {
            self.readers[needed] -= 1;
            if self.readers[needed] == 0
                && let State::Ended(product, _) = &mut self.states[needed]
                && let Some(Product::Shuffle { blocks, .. }) = product.take()
            {
                self.shuffle_bytes -= blocks.iter().map(|block| block.blob.size()).sum::<u64>();
            }
        }
    }

    /// Stops the job from storing a cache that the user has dropped.
    pub fn keep_private(&mut self, cache: u64) {
        for stage in &mut self.stages {
            if let Goal::Cache { id, .. } = &mut stage.goal {
                id.take_if(|id| *id == cache);
            }
        }
    }

    /// Whether every partition has ended, or else the first few hold all the rows that are wanted.
    pub fn is_done(&self) -> bool {
        let (Some(stage), Some(State::Running(running))) = (self.stages.last(), self.states.last()) else {
            return false;
        };
        let first = (0..).zip(&running.finished).take_while(|(place, (partition, _))| place == *partition);
        running.finished.len() == running.slices.len()
            || matches!(stage.goal, Goal::Result { offset, fetch: Some(fetch) }
                if first.map(|(_, (_, task))| task.rows).sum::<u64>() >= offset.saturating_add(fetch))
    }

    pub fn progress(&self) -> Progress {
        let stages_done = self.states.iter().filter(|state| matches!(state, State::Ended(..))).count() as u32;
        Progress { stages_done, stages: self.stages.len() as u32, ..self.log.progress() }
    }

    pub fn into_outcome(mut self, health: Result<()>) -> Outcome {
        let result = health.and_then(|()| match self.states.pop() {
            Some(State::Running(running)) => {
                Output::gather(running.finished.into_values(), &self.stages, &self.log, &self.conf)
            }
            _ => Err(Error::internal("a job ended before its last stage")),
        });
        self.log.into_outcome(result)
    }
}
