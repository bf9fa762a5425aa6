//! What each message does.

use gloo_timers::callback::Timeout;
use js_sys::Date;
use kindling_notebook::session::{Action, Edit, Effect, Job, Purpose};
use kindling_notebook::{Cell, Kind, Shared};
use kindling_protocol::{CellError, Language, Output};
use serde_json::json;
use yew::Context;
use yew::platform::spawn_local;

use super::{Env, Focus, Message, Notice, Origin, Question, Workspace};
use crate::backend::{Happening, Signal};
use crate::browser;
use crate::insight::Tab;

/// Output may come faster than it can be drawn.
const REDRAW_MS: u32 = 80;
/// The panels' share of the width, in percent, as it starts and while two plans stand side by side.
pub const SPLIT: f64 = 39.0;
const COMPARING_SPLIT: f64 = 54.0;

impl Workspace {
    pub(super) fn begin(&mut self) {
        let setup = self.session.authored.iter().flat_map(|authored| &authored.setup);
        let code = setup.chain(&self.session.notebook.cells).filter(|cell| cell.kind != Kind::Markdown);
        self.env.backend.runtime.prepare(&code.map(|cell| cell.source.as_str()).collect::<Vec<_>>().join("\n"));
        self.restore();
        if let Origin::Example { runs_at_once: true, .. } = self.opened.origin {
            self.act(Action::RunAll);
        }
    }

    /// Returns whether to draw again.
    pub(super) fn handle(&mut self, context: &Context<Self>, message: Message) -> bool {
        match message {
            Message::Act(action) => self.act(action),
            Message::Signal(signal) => return self.receive(signal),
            Message::Redraw => self.redraw = None,
            Message::Add { after, cells } => self.add(after.as_deref(), cells),
            Message::Focus(focus) => self.focus = Some(Shared::new(focus)),
            Message::Step { from, by, adds } => {
                let notebook = &self.session.notebook;
                match notebook.position(&from).and_then(|at| notebook.cells.get(at.checked_add_signed(by)?)) {
                    Some(cell) => self.focus = Some(Shared::new(Focus { cell: cell.id.clone(), line: None })),
                    None if adds && self.session.authored.is_none() => {
                        self.add(None, vec![(Kind::Python, String::new())])
                    }
                    None => {}
                }
            }
            Message::Restart => {
                self.act(Action::Restarted);
                self.env.backend.runtime.restart();
            }
            Message::Tab(tab) if self.is_embedded() && self.tab == Some(tab) => self.tab = None,
            Message::Tab(tab) => self.tab = Some(tab),
            Message::ShowRun(run) => {
                self.tab = self.tab.filter(|tab| *tab == Tab::Jobs).or(Some(Tab::Plan));
                self.act(Action::Select(run));
            }
            Message::ToggleSidebar => self.is_sidebar_toggled ^= true,
            Message::Split(percent) => self.split = percent.clamp(20.0, 70.0),
            Message::Open(dialog) => self.dialog = dialog,
            Message::Answer(is_yes) => match self.question.take().filter(|_| is_yes) {
                Some(Question::ReadUrl(consent)) => consent.allow(),
                Some(Question::RunRemotely(action)) => {
                    self.is_foreign = false;
                    self.save();
                    self.act(action);
                }
                None => {}
            },
            Message::Notify(notice) => self.notify(notice),
            Message::Dismiss(notice) => self.notices.retain(|other| *other != notice),
            Message::DismissUndo => self.offers_undo = false,
            Message::Tables(tables) => self.tables = Shared::new(tables),
            Message::Restored(results) => self.take_results(results),
            Message::Stored => self.take_stored(),
            Message::Dragging(is_dragging) => {
                return std::mem::replace(&mut self.is_dragging, is_dragging) != is_dragging;
            }
            Message::Upload(files) => self.upload(files),
            Message::Read(path) => self.offer_read(path),
            Message::Import(files) => self.import(files),
            Message::Export(format) => self.export(format),
            Message::DeleteNotebook => self.delete_notebook(),
            Message::Go(destination) => context.props().navigate.emit(destination),
        }
        true
    }

    pub(super) fn is_embedded(&self) -> bool {
        matches!(self.opened.origin, Origin::Example { .. })
    }

    pub(super) fn notify(&mut self, notice: Notice) {
        self.notices.retain(|other| *other != notice);
        self.notices.push(notice);
        self.notices.drain(..self.notices.len().saturating_sub(4));
    }

    fn add(&mut self, after: Option<&str>, cells: Vec<(Kind, String)>) {
        let position = after.and_then(|id| self.session.notebook.position(id)).map_or(usize::MAX, |at| at + 1);
        let cells = cells.into_iter().map(|(kind, source)| Cell { id: browser::new_id(), kind, source });
        self.act(Action::Edit(Edit::Insert { position, cells: cells.collect() }));
    }

    fn act(&mut self, action: Action) {
        match &action {
            Action::Run(_) | Action::RunAll if self.is_foreign && browser::remote().is_some() => {
                self.question = Some(Question::RunRemotely(action));
                return;
            }
            // A file's preview is not the session's job, but Stop ends it too.
            Action::Stop if self.session.running().is_none() && !self.is_embedded() => self.env.backend.stop(),
            Action::Edit(Edit::Delete(_)) => self.offers_undo = true,
            Action::Edit(Edit::Executors(count)) => self.env.backend.set_executors(*count),
            Action::Pin(Some(_)) => self.split = self.split.max(COMPARING_SPLIT),
            Action::Pin(None) if self.split == COMPARING_SPLIT => self.split = SPLIT,
            Action::Edit(_) | Action::Run(_) | Action::RunAll => self.offers_undo = false,
            Action::Finished { .. } => self.question = None,
            _ => {}
        }
        let has_finished = matches!(action, Action::Finished { .. });
        for effect in self.session.step(action) {
            match effect {
                Effect::Start(job) => self.start(job),
                Effect::Interrupt => self.env.backend.stop(),
                Effect::Save => self.save(),
                Effect::SaveResult(cell) => self.save_result(&cell),
                Effect::Focus { cell, line } => self.focus = Some(Shared::new(Focus { cell, line })),
                Effect::Passed(cell) => self.save_progress(Some(cell)),
                Effect::Warn(problem) => self.notify(Notice::problem(problem)),
            }
        }
        if has_finished && self.session.running().is_none() && !self.is_embedded() {
            self.list_tables();
        }
    }

    fn start(&self, job: Job) {
        let (env, started) = (self.env.clone(), self.started.clone());
        started.set(None);
        spawn_local(async move {
            let result = env.backend.perform(perform(&env, job)).await;
            let milliseconds = started.get().map_or(0.0, |start| Date::now() - start);
            env.send.emit(Action::Finished { result, milliseconds }.into());
        });
    }

    fn list_tables(&self) {
        let env = self.env.clone();
        if env.backend.is_idle() {
            let (tables, send) = (env.backend.runtime.tables(&env.session), env.send.clone());
            spawn_local(async move { tables.await.map_or((), |tables| send.emit(Message::Tables(tables))) });
        }
    }

    fn receive(&mut self, signal: Signal) -> bool {
        match signal {
            Signal::Status | Signal::Files => {}
            Signal::Restarted => {
                self.tables = Shared::default();
                self.act(Action::Restarted);
            }
            Signal::Problem(problem) => {
                self.notify(Notice::problem(problem));
                self.guard_unsaved();
            }
            Signal::Consent(consent) => {
                if let Some(consent) = self.session.running().and(self.started.get()).and_then(|_| consent.take()) {
                    self.question = Some(Question::ReadUrl(consent));
                }
            }
            Signal::Cell(id, _) if self.session.running().is_none_or(|job| job.code_id() != id) => return false,
            Signal::Cell(_, Happening::Started) => self.started.set(Some(Date::now())),
            Signal::Cell(_, Happening::Output(output)) => self.act(Action::Output(output)),
            Signal::Cell(_, Happening::Progress(progress)) => self.act(Action::Progress(progress)),
            Signal::Cell(_, Happening::Ran(place, run)) => self.act(Action::Ran(place, run)),
        }
        let send = self.env.send.clone();
        self.redraw.get_or_insert_with(|| Timeout::new(REDRAW_MS, move || send.emit(Message::Redraw)));
        false
    }
}

async fn perform(env: &Env, job: Job) -> Result<(), CellError> {
    let (runtime, id) = (&env.backend.runtime, job.code_id());
    let Purpose::CompareModes { run, function } = job.purpose else {
        let language = if job.cell.kind == Kind::Sql { Language::Sql } else { Language::Python };
        return runtime
            .run(kindling_protocol::Cell { id, language, source: job.cell.source, session: env.session.clone() })
            .await;
    };
    let value = runtime.call(&env.session, &id, "compare_modes", json!({"run": run, "function": function})).await?;
    if let Some(problem) = value["error"].as_str() {
        return Err(CellError::new("CompareError", problem));
    }
    env.send.emit(Action::Output(Output::Json { kind: "comparison".into(), value }).into());
    Ok(())
}
