//! What ran: plans, tasks and timings, as plain data for the page and for Python.

use serde::{Deserialize, Serialize};

/// One action, such as a `show()` or a write. Times are in milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: u64,
    /// Such as `show`, `collect`, `write` or `infer schema`.
    pub action: String,
    /// Since the epoch.
    pub started: f64,
    pub planning: f64,
    pub duration: f64,
    pub rows: u64,
    pub error: Option<String>,
    pub logical: PlanView,
    pub optimized: PlanView,
    pub physical: PlanView,
    pub stages: Vec<Stage>,
    pub tasks: Vec<Task>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanView {
    /// As `explain()` prints it.
    pub text: String,
    /// Parents first, so the root is at 0. An operator's id is its position.
    pub operators: Vec<Operator>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Operator {
    /// Spark's name, such as `HashAggregate` or `Scan parquet`.
    pub name: String,
    /// The rest of its line in `explain()`.
    pub summary: String,
    /// The labelled lines of `explain("formatted")`, such as `PushedFilters` and `ReadSchema`.
    pub details: Vec<(String, String)>,
    pub inputs: Vec<u32>,
    pub columns: Vec<String>,
    /// A scan's columns that were not read.
    pub pruned_columns: Vec<String>,
    /// The `n` of Spark's `*(n)`.
    pub pipeline: Option<u32>,
    /// Equal for operators that give the same rows, in any run.
    pub fingerprint: String,
    pub stage: Option<u32>,
    /// `None` in logical plans, and where the operator never ran.
    pub metrics: Option<Metrics>,
}

/// Summed over tasks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    pub rows: u64,
    pub bytes: u64,
    /// In this operator alone, without its inputs.
    pub time: f64,
    /// Rows out of each partition; for an exchange, into each.
    pub partition_rows: Vec<u64>,
    /// Named counts, such as `files read`, `row groups skipped`, `cache hits` or `largest group`.
    pub counts: Vec<(String, u64)>,
    pub python: Option<PythonMetrics>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PythonMetrics {
    pub functions: Vec<String>,
    /// PySpark's `PythonEvalType`.
    pub eval_type: i32,
    pub rows: u64,
    pub batches: u64,
    pub calls: u64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    /// Results that became NULL because their type was wrong.
    pub nulled: u64,
    /// The same, by function.
    pub nulled_by: Vec<Nulled>,
    /// Starting Python and loading packages; not part of the operator's time.
    pub start_up: f64,
    pub serialize: f64,
    pub convert_in: f64,
    pub user: f64,
    pub convert_out: f64,
    /// Bytes, and only in a run that measured memory.
    pub peak_memory: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Nulled {
    pub function: String,
    /// The Python type of the first such result, and the Spark type that was declared in its place.
    pub returned: String,
    pub declared: String,
    pub values: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub id: u32,
    /// The operator whose output it produces.
    pub root: u32,
    pub tasks: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub stage: u32,
    pub partition: u32,
    pub attempt: u32,
    /// `None` for the driver.
    pub executor: Option<u32>,
    /// Since the run started.
    pub start: f64,
    pub end: f64,
    pub rows_in: u64,
    pub rows_out: u64,
    pub shuffle_read: u64,
    pub shuffle_written: u64,
    pub cache_hits: u64,
    pub failed: bool,
}

/// How far a running action has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub run: u64,
    pub stages_done: u32,
    pub stages: u32,
    pub tasks_done: u32,
    pub tasks_running: u32,
    pub tasks: u32,
}

impl Metrics {
    /// Adds to a named count. One whose name starts with `largest` keeps its greatest amount instead.
    pub fn count(&mut self, name: &str, amount: u64) {
        match self.counts.iter_mut().find(|(counted, _)| counted == name) {
            Some((_, total)) if name.starts_with("largest") => *total = amount.max(*total),
            Some((_, total)) => *total += amount,
            None => self.counts.push((name.to_owned(), amount)),
        }
    }

    /// Adds what the operator did in one partition.
    pub fn add(&mut self, partition: usize, part: &Metrics) {
        self.rows += part.rows;
        self.bytes += part.bytes;
        self.partition_rows.resize(self.partition_rows.len().max(partition + 1), 0);
        self.partition_rows[partition] = part.rows;
        self.add_work(part);
    }

    /// Adds time and counts, but no output.
    pub fn add_work(&mut self, part: &Metrics) {
        self.time += part.time;
        for (name, amount) in &part.counts {
            self.count(name, *amount);
        }
        if let Some(python) = &part.python {
            self.python.get_or_insert_default().add(python);
        }
    }
}

impl PythonMetrics {
    pub fn add_nulled(&mut self, nulled: Nulled) {
        self.nulled += nulled.values;
        match self.nulled_by.iter_mut().find(|known| known.function == nulled.function) {
            Some(known) => known.values += nulled.values,
            None => self.nulled_by.push(nulled),
        }
    }

    fn add(&mut self, part: &PythonMetrics) {
        self.functions.clone_from(&part.functions);
        self.eval_type = part.eval_type;
        self.rows += part.rows;
        self.batches += part.batches;
        self.calls += part.calls;
        self.bytes_sent += part.bytes_sent;
        self.bytes_received += part.bytes_received;
        part.nulled_by.iter().for_each(|nulled| self.add_nulled(nulled.clone()));
        self.start_up += part.start_up;
        self.serialize += part.serialize;
        self.convert_in += part.convert_in;
        self.user += part.user;
        self.convert_out += part.convert_out;
        self.peak_memory = self.peak_memory.max(part.peak_memory);
    }
}
