//! What an operator knows of the task that runs it: settings, the memory budget, interruption and metrics.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::{ArrayRef, RecordBatch};
use bytes::Bytes;
use kindling_functions::{Attribute, Evaluator, Expr, TaskContext};
use kindling_report::{Metrics, PythonMetrics};
use kindling_types::{Blob, Error, Result, SqlConf};
use web_time::Instant;

use crate::batches::batch_bytes;
use crate::{Batches, Host, Python, limits};

const INTERRUPT_INTERVAL: Duration = Duration::from_millis(25);

#[derive(Clone)]
pub struct Context {
    pub conf: Arc<SqlConf>,
    /// The operator's own partition, which below a union or a coalesce is not the task's.
    pub partition: u32,
    pub task: Rc<TaskState>,
    pub(crate) metrics: Rc<RefCell<Metrics>>,
}

/// Gives the state of an `Observe`'s aggregates, however many rows have passed it.
pub(crate) type Observation = Box<dyn FnOnce() -> Result<RecordBatch>>;

/// Shared by the operators of one task.
pub struct TaskState {
    pub stage: u32,
    pub partition: u32,
    /// The number of tasks in the stage.
    pub partitions: u32,
    pub attempt: u32,
    pub(crate) host: Host,
    pub accumulators: RefCell<Vec<Bytes>>,
    pub(crate) files: RefCell<Vec<(String, Blob)>>,
    pub(crate) observations: RefCell<Vec<(u32, Observation)>>,
    reserved: Cell<u64>,
    /// Time that some operator has been charged with.
    charged: Cell<Duration>,
    interrupt_checked: Cell<Instant>,
}

impl TaskState {
    pub(crate) fn new(host: &Host, stage: u32, partition: u32, partitions: u32, attempt: u32) -> Rc<TaskState> {
        Rc::new(TaskState {
            stage,
            partition,
            partitions,
            attempt,
            host: host.clone(),
            accumulators: RefCell::default(),
            files: RefCell::default(),
            observations: RefCell::default(),
            reserved: Cell::default(),
            charged: Cell::default(),
            interrupt_checked: Cell::new(Instant::now()),
        })
    }

    fn check_interrupt(&self, now: Instant) -> Result<()> {
        if now.saturating_duration_since(self.interrupt_checked.get()) >= INTERRUPT_INTERVAL {
            if (self.host.interrupted)() {
                return Err(Error::Cancelled);
            }
            self.interrupt_checked.set(now);
        }
        Ok(())
    }
}

impl Context {
    pub(crate) fn new(conf: &Arc<SqlConf>, partition: u32, task: &Rc<TaskState>) -> Context {
        Context { conf: conf.clone(), partition, task: task.clone(), metrics: Rc::default() }
    }

    pub fn python(&self) -> Result<Rc<dyn Python>> {
        self.task.host.python.clone().ok_or_else(|| Error::unsupported("Python functions without a Python worker"))
    }

    pub fn evaluator(&self, expr: &Expr, input: &[Attribute]) -> Result<Evaluator> {
        Evaluator::new(expr, input, &TaskContext { conf: self.conf.clone(), partition: self.partition })
    }

    pub fn evaluators<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>, input: &[Attribute]) -> Result<Evaluators> {
        let places: HashMap<_, _> = input.iter().enumerate().map(|(place, column)| (column.id, place)).collect();
        let bind = |expr: &Expr| match expr.as_column().and_then(|id| places.get(&id)) {
            Some(place) => Ok(Bound::Column(*place)),
            None => self.evaluator(expr, input).map(Bound::Computed),
        };
        exprs.into_iter().map(bind).collect::<Result<_>>().map(Evaluators)
    }

    /// For long loops. Between batches this is done for every operator.
    pub fn check_interrupt(&self) -> Result<()> {
        self.task.check_interrupt(Instant::now())
    }

    /// An empty share of the task's memory budget.
    pub fn reserve(&self) -> Reservation {
        Reservation { task: self.task.clone(), bytes: 0 }
    }

    /// Adds to a named count. One whose name starts with `largest` keeps its greatest amount instead.
    pub fn count(&self, name: &str, amount: u64) {
        self.metrics.borrow_mut().count(name, amount);
    }

    pub fn python_metrics(&self, update: impl FnOnce(&mut PythonMetrics)) {
        update(self.metrics.borrow_mut().python.get_or_insert_default());
    }

    /// Charges this operator with the time of `work`, less that of the inputs that it pulls.
    pub(crate) fn timed<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (start, charged) = (Instant::now(), self.task.charged.get());
        self.task.check_interrupt(start)?;
        let result = work();
        let elapsed = start.elapsed();
        let inputs = self.task.charged.replace(charged + elapsed).saturating_sub(charged);
        self.metrics.borrow_mut().time += elapsed.saturating_sub(inputs).as_secs_f64() * 1000.0;
        result
    }

    /// Measures an operator's output, drops its empty batches, and ends it for good at its first error.
    pub(crate) fn metered(self, batches: Batches) -> Batches {
        let mut open = Some(batches);
        Box::new(std::iter::from_fn(move || {
            loop {
                let batches = open.as_mut()?;
                match self.timed(|| batches.next().transpose()) {
                    Ok(Some(batch)) if batch.num_rows() == 0 => {}
                    Ok(Some(batch)) => {
                        let mut metrics = self.metrics.borrow_mut();
                        metrics.rows += batch.num_rows() as u64;
                        metrics.bytes += batch_bytes(&batch);
                        return Some(Ok(batch));
                    }
                    end => {
                        open = None;
                        return end.transpose();
                    }
                }
            }
        }))
    }
}

/// Bytes that count against the task's budget until this is dropped.
pub struct Reservation {
    task: Rc<TaskState>,
    bytes: u64,
}

impl Reservation {
    pub fn grow(&mut self, bytes: u64) -> Result<()> {
        self.resize(self.bytes + bytes)
    }

    pub fn resize(&mut self, bytes: u64) -> Result<()> {
        self.task.reserved.set(self.task.reserved.get() - self.bytes + bytes);
        self.bytes = bytes;
        limits::TASK_MEMORY.check(self.task.reserved.get())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.task.reserved.set(self.task.reserved.get() - self.bytes);
    }
}

/// Expressions bound to the same input.
pub struct Evaluators(Vec<Bound>);

enum Bound {
    Column(usize),
    Computed(Evaluator),
}

impl Evaluators {
    pub fn evaluate(&self, batch: &RecordBatch) -> Result<Vec<ArrayRef>> {
        let evaluate = |bound: &Bound| match bound {
            Bound::Column(index) => Ok(batch.column(*index).clone()),
            Bound::Computed(evaluator) => evaluator.evaluate(batch),
        };
        self.0.iter().map(evaluate).collect()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
