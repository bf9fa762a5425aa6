//! What a job gives back: its rows, files and observations, and the record of how it ran.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use arrow::array::RecordBatch;
use bytes::Bytes;
use itertools::Itertools;
use kindling_plan::Operator;
use kindling_report::{self as report, Metrics, PlanView, Progress};
use kindling_types::{Blob, Error, Field, Result, SqlConf};
use web_time::Instant;

use super::TaskId;
use super::job::Finished;
use super::slices::Slice;
use super::stages::{Goal, Stage};
use crate::batches::{new_batch, schema_of};
use crate::block::Block;
use crate::context::TaskState;
use crate::packet::{Program, Sink, Source, TaskOutput};
use crate::{Context, Host, operators};

#[derive(Debug)]
pub struct Outcome {
    pub result: Result<Output>,
    pub stages: Vec<report::Stage>,
    /// Their times count from the job's submission.
    pub tasks: Vec<report::Task>,
    /// By the operator's id in the plan's view.
    pub operators: BTreeMap<u32, OperatorRun>,
}

#[derive(Debug, Default)]
pub struct Output {
    /// In the engine's schema for the plan's output. There are none if there are no rows.
    pub batches: Vec<RecordBatch>,
    /// What a `Write` made, by path within its folder.
    pub files: Vec<(String, Blob)>,
    pub observed: Vec<Observed>,
    /// What Python functions added to accumulators, in order of stage and partition.
    pub accumulators: Vec<Bytes>,
}

/// The metrics of one `Observe`.
#[derive(Debug)]
pub struct Observed {
    pub name: String,
    pub plan_id: i64,
    pub fields: Vec<Field>,
    pub row: RecordBatch,
}

#[derive(Debug, Default)]
pub struct OperatorRun {
    pub stage: u32,
    pub metrics: Metrics,
}

impl Outcome {
    /// Writes each operator's stage and metrics into the view of the plan that ran.
    pub fn annotate(&self, view: &mut PlanView) {
        for (id, run) in &self.operators {
            if let Some(operator) = view.operators.get_mut(*id as usize) {
                operator.stage = Some(run.stage);
                operator.metrics = Some(run.metrics.clone());
            }
        }
    }
}

impl Output {
    pub(super) fn gather(
        tasks: impl Iterator<Item = Finished>,
        stages: &[Stage],
        log: &Log,
        conf: &Arc<SqlConf>,
    ) -> Result<Output> {
        let last = &stages[stages.len() - 1];
        let accumulators = log.accumulators.values().flatten().cloned().collect();
        let mut output = Output { accumulators, ..Output::default() };
        let mut blocks = Vec::new();
        for task in tasks {
            output.files.extend(task.files);
            blocks.push(task.block);
        }
        let (offset, fetch) = if let Goal::Result { offset, fetch } = last.goal { (offset, fetch) } else { (0, None) };
        let schema = schema_of(&last.nodes[last.nodes.len() - 1].step.output);
        for batch in operators::limit(Box::new(blocks.into_iter().flat_map(|block| block.batches())), offset, fetch) {
            let (_, columns, rows) = batch?.into_parts();
            output.batches.extend((rows > 0).then(|| new_batch(&schema, columns, rows)).transpose()?);
        }
        for step in stages.iter().flat_map(|stage| &stage.nodes).map(|node| &node.step) {
            if let Operator::Observe { name, plan_id, aggregates, results } = &step.op
                && !output.observed.iter().any(|observed| observed.name == *name)
            {
                let states = log.observations.range((step.id, 0)..=(step.id, u32::MAX)).flat_map(|(_, blocks)| blocks);
                let states = Box::new(states.map(Block::batches).collect::<Vec<_>>().into_iter().flatten());
                let context = Context::new(conf, 0, &TaskState::new(&Host::new(None, || false), 0, 0, 1, 0));
                let (fields, row) = operators::aggregate::observed(aggregates, results, states, &context)?;
                output.observed.push(Observed { name: name.clone(), plan_id: *plan_id, fields, row });
            }
        }
        Ok(output)
    }
}

/// The record of a job that is running.
pub(super) struct Log {
    started: Instant,
    stages: Vec<report::Stage>,
    tasks: Vec<report::Task>,
    /// Places in `tasks`.
    running: HashMap<TaskId, usize>,
    tasks_done: u32,
    operators: BTreeMap<u32, OperatorRun>,
    /// By operator and task, so that they are merged in an order that does not depend on timing.
    observations: BTreeMap<(u32, u32), Vec<Block>>,
    accumulators: BTreeMap<(u32, u32), Vec<Bytes>>,
}

impl Log {
    pub fn new() -> Log {
        Log {
            started: Instant::now(),
            stages: Vec::new(),
            tasks: Vec::new(),
            running: HashMap::new(),
            tasks_done: 0,
            operators: BTreeMap::new(),
            observations: BTreeMap::new(),
            accumulators: BTreeMap::new(),
        }
    }

    fn now(&self) -> f64 {
        self.started.elapsed().as_secs_f64() * 1000.0
    }

    /// An operator belongs to the first stage that touches it, which for an exchange is the one that writes it.
    fn metrics(&mut self, operator: u32, stage: u32) -> &mut Metrics {
        &mut self.operators.entry(operator).or_insert_with(|| OperatorRun { stage, ..Default::default() }).metrics
    }

    pub fn stage_started(&mut self, program: &Program, root: u32, coalesced: &[(u32, u32)]) {
        self.stages.push(report::Stage { id: program.stage, root, tasks: program.partitions });
        for step in &program.steps {
            if let Operator::Scan(scan) = &step.op
                && !scan.relation.partition_columns.is_empty()
            {
                let folders = scan.relation.files.iter().map(|file| &file.partition_values).unique().count();
                self.metrics(step.id, program.stage).count("partitions read", folders as u64);
            }
        }
        for (exchange, partitions) in coalesced {
            self.metrics(*exchange, program.stage).count("coalesced partitions", (*partitions).into());
        }
    }

    pub fn task_started(&mut self, id: TaskId, executor: Option<u32>) {
        let TaskId { stage, partition, attempt, .. } = id;
        self.running.insert(id, self.tasks.len());
        self.tasks.push(report::Task { stage, partition, attempt, executor, start: self.now(), ..Default::default() });
    }

    pub fn task_abandoned(&mut self, id: TaskId) {
        if let Some(place) = self.running.remove(&id) {
            (self.tasks[place].end, self.tasks[place].failed) = (self.now(), true);
        }
    }

    pub fn task_finished(
        &mut self,
        id: TaskId,
        program: &Program,
        root: u32,
        slice: &Slice,
        output: TaskOutput,
        blobs: Vec<Blob>,
    ) -> Result<Finished> {
        let mut blobs = blobs.into_iter();
        let mut blob = || blobs.next().ok_or_else(|| Error::internal("a task's output lacks a blob"));
        let block = Block { blob: blob()?, segments: output.segments };
        for (operator, segments) in output.observations {
            self.observations.entry((operator, id.partition)).or_default().push(Block { blob: blob()?, segments });
        }
        self.accumulators.insert((id.stage, id.partition), output.accumulators);
        let files = output.files.into_iter().map(|path| Ok((path, blob()?))).collect::<Result<_>>()?;

        let (mut rows_in, mut cache_hits) = (0, 0);
        for (part, measured) in slice.parts.iter().zip(&output.metrics) {
            let step = &program.steps[part.step];
            let metrics = self.metrics(step.id, id.stage);
            if step.topmost && !matches!(step.op, Operator::Exchange { .. } | Operator::Broadcast) {
                metrics.add(part.partition as usize, measured);
            } else {
                metrics.add_work(measured);
            }
            if !matches!(&part.source, Source::Parts(inputs) if !inputs.is_empty()) {
                rows_in += measured.rows;
            }
            cache_hits += u64::from(matches!(part.source, Source::Cache { .. }));
        }
        let shuffles = !matches!(program.sink, Sink::Result | Sink::Cache(_));
        if shuffles {
            self.metrics(root, id.stage).time += output.sink_time;
        }
        if let Some(place) = self.running.remove(&id) {
            self.tasks_done += 1;
            self.tasks[place] = report::Task {
                end: self.now(),
                rows_in,
                rows_out: output.rows,
                shuffle_read: slice.shuffle_bytes,
                shuffle_written: if shuffles { block.blob.size() } else { 0 },
                cache_hits,
                ..self.tasks[place]
            };
        }
        Ok(Finished { block, rows: output.rows, survey: output.survey, files })
    }

    pub fn shuffle_written(&mut self, exchange: u32, blocks: &[Block], partitions: u32) {
        let metrics = &mut self.operators.entry(exchange).or_default().metrics;
        metrics.partition_rows = vec![0; partitions as usize];
        for segment in blocks.iter().flat_map(|block| &block.segments) {
            metrics.partition_rows[segment.key as usize] += segment.rows;
        }
        metrics.rows = metrics.partition_rows.iter().sum();
        metrics.bytes = blocks.iter().map(|block| block.blob.size()).sum();
    }

    pub fn progress(&self) -> Progress {
        let tasks = self.stages.iter().map(|stage| stage.tasks).sum();
        Progress { tasks_done: self.tasks_done, tasks_running: self.running.len() as u32, tasks, ..Default::default() }
    }

    pub fn into_outcome(mut self, result: Result<Output>) -> Outcome {
        let now = self.now();
        for place in self.running.into_values() {
            (self.tasks[place].end, self.tasks[place].failed) = (now, result.is_err());
        }
        self.stages.sort_by_key(|stage| stage.id);
        Outcome { result, stages: self.stages, tasks: self.tasks, operators: self.operators }
    }
}
