use kindling_protocol::{CellError, Output, Place};
use kindling_report::Run;

use super::{Activity, CellResult, Effect, Recorded, Session};
use crate::{Cell, Kind, Shared};

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// Its id names the cell that shows the outcome. Its source is the code to run, which only for
    /// [`Purpose::Show`] is that cell's own.
    pub cell: Cell,
    pub purpose: Purpose,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Show,
    Setup,
    Check,
    CompareModes { run: u64, function: String },
}

impl Job {
    /// The name that the runtime knows the code by. Hidden code has its own, so that its lines mark no editor.
    pub fn code_id(&self) -> String {
        match self.purpose {
            Purpose::Setup => format!("{}.setup", self.cell.id),
            Purpose::Check => format!("{}.check", self.cell.id),
            Purpose::Show | Purpose::CompareModes { .. } => self.cell.id.clone(),
        }
    }
}

impl Session {
    pub(super) fn request_all(&mut self) {
        for cell in self.notebook.cells.clone() {
            self.enqueue(cell);
        }
    }

    pub(super) fn request(&mut self, id: &str, with_check: bool) {
        let Some(position) = self.notebook.position(id) else { return };
        let authored = self.authored.clone();
        if let Some(authored) = &authored {
            // A lesson's code builds on the examples above it.
            let above = self.notebook.cells[..position].to_vec();
            for cell in above {
                let has_run = self.results.get(&cell.id).is_some_and(|result| {
                    result.execution.is_some() && !result.error.as_ref().is_some_and(is_cut_short)
                });
                if !has_run && !authored.exercises.contains_key(&cell.id) {
                    self.enqueue(cell);
                }
            }
        }
        self.enqueue(self.notebook.cells[position].clone());
        let exercise = authored.as_ref().filter(|_| with_check).and_then(|authored| authored.exercises.get(id));
        if let Some(source) = exercise.and_then(|exercise| exercise.check.clone()) {
            let cell = Cell { id: id.to_owned(), kind: Kind::Python, source };
            self.queue.push_back(Job { cell, purpose: Purpose::Check });
        }
    }

    fn enqueue(&mut self, cell: Cell) {
        if cell.kind == Kind::Markdown || self.activity(&cell.id) == Activity::Queued {
            return;
        }
        let is_setting_up = self.running.iter().chain(&self.queue).any(|job| job.purpose == Purpose::Setup);
        if let Some(authored) = self.authored.as_ref().filter(|_| !self.is_set_up && !is_setting_up) {
            let for_cell =
                |setup: &Cell| Job { cell: Cell { id: cell.id.clone(), ..setup.clone() }, purpose: Purpose::Setup };
            self.queue.extend(authored.setup.iter().map(for_cell));
        }
        self.queue.push_back(Job { cell, purpose: Purpose::Show });
    }

    pub(super) fn request_comparison(&mut self, recorded: &Recorded, function: String) {
        let cell = Cell { id: recorded.cell.clone(), kind: Kind::Python, source: String::new() };
        self.queue.push_back(Job { cell, purpose: Purpose::CompareModes { run: recorded.run.id, function } });
    }

    pub(super) fn start_next(&mut self) -> Option<Job> {
        while self.running.is_none() {
            let mut job = self.queue.pop_front()?;
            if job.purpose == Purpose::Show {
                // The cell may have been edited or deleted while it waited.
                let Some(cell) = self.notebook.cell(&job.cell.id).filter(|cell| cell.kind != Kind::Markdown) else {
                    continue;
                };
                job.cell = cell.clone();
                self.executions += 1;
                let result = CellResult { execution: Some(self.executions), ..CellResult::default() };
                self.results.insert(cell.id.clone(), Shared::new(result));
                self.insights.make_mut().forget_cell(&cell.id);
            }
            self.running = Some(job.clone());
            return Some(job);
        }
        None
    }

    pub(super) fn show(&mut self, output: Output) {
        let Some(Job { cell, purpose }) = &self.running else { return };
        match (&output, purpose) {
            (_, Purpose::Setup | Purpose::Check) => return,
            (Output::Json { kind, value }, _) if kind == "advice" => {
                return self.insights.make_mut().add_findings(value);
            }
            (Output::Json { kind, .. }, _) if kind == "comparison" || kind == "sweep" => {
                self.insights.make_mut().add_comparison(&cell.id, output.clone());
            }
            _ => {}
        }
        if *purpose == Purpose::Show {
            self.results.entry(cell.id.clone()).or_default().make_mut().outputs.push(output);
        }
    }

    pub(super) fn record(&mut self, place: Option<Place>, run: Run) {
        self.progress = None;
        if let Some(Job { cell, purpose: Purpose::Show }) = &self.running {
            let line = place.filter(|place| place.cell == cell.id).map(|place| place.line);
            self.insights.make_mut().add_run(cell.id.clone(), line, self.executions, run);
        }
    }

    pub(super) fn finish(&mut self, outcome: Result<(), CellError>, milliseconds: f64) -> Vec<Effect> {
        self.progress = None;
        let Some(Job { cell, purpose }) = self.running.take() else { return Vec::new() };
        if let Err(error) = &outcome {
            // A lesson may show an error on purpose, and goes on after it.
            let goes_on = self.authored.is_some() && purpose != Purpose::Setup && !is_cut_short(error);
            self.queue.retain(|job| goes_on && job.cell.id != cell.id);
        }
        let result = self.results.entry(cell.id.clone()).or_default().make_mut();
        match (purpose, outcome) {
            (Purpose::Show, outcome) => {
                (result.error, result.milliseconds) = (outcome.err(), Some(milliseconds));
                return vec![Effect::SaveResult(cell.id)];
            }
            (Purpose::Setup, Ok(())) => self.is_set_up = self.queue.iter().all(|job| job.purpose != Purpose::Setup),
            (Purpose::Setup, Err(error)) => *result = CellResult { error: Some(error), ..CellResult::default() },
            (Purpose::Check, Ok(())) => {
                result.verdict = Some(Ok(()));
                return vec![Effect::Passed(cell.id)];
            }
            (_, Err(error)) if error.name == "KeyboardInterrupt" => {}
            (Purpose::Check, Err(CellError { name, message, .. })) => {
                result.verdict =
                    Some(Err(if name == "AssertionError" { message } else { format!("{name}: {message}") }));
            }
            (Purpose::CompareModes { .. }, outcome) => {
                return Vec::from_iter(outcome.err().map(|error| Effect::Warn(error.message)));
            }
        }
        Vec::new()
    }

    pub(super) fn forget_variables(&mut self) {
        self.queue.clear();
        self.is_set_up = false;
        for result in self.results.values_mut() {
            result.make_mut().execution = None;
        }
    }
}

/// The code did not end by itself.
fn is_cut_short(error: &CellError) -> bool {
    matches!(&*error.name, "KeyboardInterrupt" | "RuntimeCrash" | "StartUpError")
}
