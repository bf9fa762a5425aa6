//! An open notebook as a state machine: [`Session::step`] takes an action and says what the page must do next.

mod editing;
mod insights;
mod running;

use std::collections::{HashMap, VecDeque};

pub use editing::Edit;
pub use insights::{Insights, Recorded};
use kindling_protocol::{CellError, Output, Place};
use kindling_report::{Progress, Run};
pub use running::{Job, Purpose};
use serde::{Deserialize, Serialize};

use crate::course::Authored;
use crate::output::Outputs;
use crate::{Cell, Notebook, Shared};

#[derive(Debug, Default)]
pub struct Session {
    pub notebook: Notebook,
    /// Present in lessons and embedded examples, whose cells the reader cannot add, move or delete.
    pub authored: Option<Shared<Authored>>,
    pub results: HashMap<String, Shared<CellResult>>,
    pub insights: Shared<Insights>,
    /// With their positions, the latest last.
    pub deleted: Vec<(usize, Cell)>,
    pub progress: Option<Progress>,
    queue: VecDeque<Job>,
    running: Option<Job>,
    executions: u32,
    is_set_up: bool,
}

/// The outcome of a cell's latest run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CellResult {
    pub outputs: Outputs,
    pub error: Option<CellError>,
    /// Its turn among the cells that have run. `None` if Python has restarted since.
    #[serde(skip)]
    pub execution: Option<u32>,
    #[serde(skip)]
    pub milliseconds: Option<f64>,
    /// Of an exercise's check.
    #[serde(skip)]
    pub verdict: Option<Result<(), String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Idle,
    Queued,
    Running,
}

#[derive(Clone, Debug)]
pub enum Action {
    Edit(Edit),
    Run(String),
    RunAll,
    /// Runs an exercise's answer and then its check.
    Check(String),
    /// Times the function of this run's Python operator in the other modes.
    CompareModes {
        run: Shared<Recorded>,
        function: String,
    },
    Stop,
    /// Python has started anew, so all variables are gone.
    Restarted,
    Select(Shared<Recorded>),
    Pin(Option<Shared<Recorded>>),
    Output(Output),
    Progress(Progress),
    Ran(Option<Place>, Box<Run>),
    Finished {
        result: Result<(), CellError>,
        milliseconds: f64,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Answer with [`Action::Finished`]. No other job starts until then.
    Start(Job),
    Interrupt,
    Save,
    SaveResult(String),
    Focus {
        cell: String,
        line: Option<u32>,
    },
    Passed(String),
    Warn(String),
}

impl Session {
    pub fn new(notebook: Notebook, authored: Option<Shared<Authored>>) -> Session {
        let stored = authored.iter().flat_map(|authored| &authored.stored_outputs).map(|(id, text)| {
            let mut result = CellResult::default();
            result.outputs.push(Output::Stdout(text.clone()));
            (id.clone(), Shared::new(result))
        });
        Session { results: stored.collect(), notebook, authored, ..Session::default() }
    }

    pub fn step(&mut self, action: Action) -> Vec<Effect> {
        let mut effects = Vec::new();
        match action {
            Action::Edit(edit) => effects = self.edit(edit),
            Action::Run(cell) => self.request(&cell, false),
            Action::Check(cell) => self.request(&cell, true),
            Action::RunAll => self.request_all(),
            Action::CompareModes { run, function } => self.request_comparison(&run, function),
            Action::Stop => {
                self.queue.clear();
                effects.extend(self.running.is_some().then_some(Effect::Interrupt));
            }
            Action::Restarted => self.forget_variables(),
            Action::Select(run) => self.insights.make_mut().selected = Some(run),
            Action::Pin(run) => self.insights.make_mut().pinned = run,
            Action::Output(output) => self.show(output),
            Action::Progress(progress) => self.progress = Some(progress),
            Action::Ran(place, run) => self.record(place, *run),
            Action::Finished { result, milliseconds } => effects = self.finish(result, milliseconds),
        }
        effects.extend(self.start_next().map(Effect::Start));
        effects
    }

    /// The notebook as it is shared or exported.
    pub fn portable(&self) -> Notebook {
        self.authored.as_ref().map_or_else(|| self.notebook.clone(), |authored| authored.standing_alone(&self.notebook))
    }

    pub fn running(&self) -> Option<&Job> {
        self.running.as_ref()
    }

    pub fn activity(&self, cell: &str) -> Activity {
        let is_for_cell = |job: &Job| job.cell.id == cell && !matches!(job.purpose, Purpose::CompareModes { .. });
        match () {
            () if self.running.iter().any(is_for_cell) => Activity::Running,
            () if self.queue.iter().any(is_for_cell) => Activity::Queued,
            () => Activity::Idle,
        }
    }

    /// The errors that point into `cell`, which another cell's run may have raised: their lines and messages.
    pub fn errors_in(&self, cell: &str) -> Vec<(u32, &str)> {
        let errors = self.notebook.cells.iter().filter_map(|cell| self.results.get(&cell.id));
        let errors = errors.filter(|result| result.execution.is_some()).filter_map(|result| result.error.as_ref());
        let placed = errors.filter_map(|error| Some((error.place.as_ref()?, error)));
        let here = placed.filter(|(place, error)| place.cell == cell && error.name != "KeyboardInterrupt");
        here.map(|(place, error)| (place.line, error.message.as_str())).collect()
    }
}
