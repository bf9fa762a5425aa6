//! One runtime and its stored working directory, shared by the views that run code in it.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use gloo_events::EventListener;
use kindling_host::{Consent, Event, Runtime, Status};
use kindling_protocol::report::{Progress, Run};
use kindling_protocol::{Blob, CellError, FileChange, Output, Place, Settings, decode, encode};
use wasm_bindgen::JsCast;
use web_sys::{BroadcastChannel, MessageEvent};
use yew::Callback;
use yew::platform::spawn_local;

use crate::browser;
use crate::storage::Folder;

#[derive(Clone)]
pub enum Signal {
    Status,
    /// All variables are gone.
    Restarted,
    Files,
    Problem(String),
    /// The first listener that is running code takes it.
    Consent(Rc<Cell<Option<Consent>>>),
    Cell(String, Happening),
}

#[derive(Clone)]
pub enum Happening {
    Started,
    Output(Output),
    Progress(Progress),
    Ran(Option<Place>, Box<Run>),
}

pub struct Backend {
    pub runtime: Runtime,
    pub status: RefCell<Status>,
    pub executors: Cell<u32>,
    /// Whether a file exists only in this tab.
    pub has_unsaved_files: Cell<bool>,
    /// `None` in embeds, which store nothing.
    store: Option<Store>,
    /// Resolves when the files that code expects are in place.
    arrivals: RefCell<Shared<LocalBoxFuture<'static, ()>>>,
    stops: Cell<u32>,
    jobs: Cell<u32>,
    listeners: RefCell<Vec<Weak<Callback<Signal>>>>,
}

struct Store {
    folder: Folder,
    /// Keeps other tabs' copies of the working directory the same.
    tabs: Option<(BroadcastChannel, EventListener)>,
}

/// Signals come while this lives.
pub type Subscription = Rc<Callback<Signal>>;

impl Backend {
    pub fn start(folder: Option<Folder>, executors: Option<u32>) -> Rc<Backend> {
        let executors = executors.unwrap_or_else(browser::default_executors);
        let settings =
            Settings { executors, remote: browser::remote().map(|remote| remote.proxy), ..Settings::default() };
        let backend = Rc::new_cyclic(|this: &Weak<Backend>| {
            let receiver = this.clone();
            let on_event = move |event| receiver.upgrade().map_or((), |this| this.receive(event));
            Backend {
                runtime: Runtime::start(browser::site(), settings, on_event),
                status: RefCell::new(Status::Loading { step: "Starting".into(), done: 0.0 }),
                executors: Cell::new(executors),
                has_unsaved_files: Cell::new(false),
                store: folder.clone().map(|folder| Store { tabs: join_tabs(&folder, this.clone()), folder }),
                arrivals: RefCell::new(async {}.boxed_local().shared()),
                stops: Cell::new(0),
                jobs: Cell::new(0),
                listeners: RefCell::default(),
            }
        });
        if let Some(folder) = folder {
            backend.expect_files(async move {
                folder.read().await.map_err(|cause| format!("Stored files could not be read: {cause}."))
            });
        }
        backend
    }

    pub fn subscribe(&self, listener: Callback<Signal>) -> Subscription {
        let subscription = Rc::new(listener);
        let mut listeners = self.listeners.borrow_mut();
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Rc::downgrade(&subscription));
        subscription
    }

    /// Code waits for these files. They are not stored, and do not replace files that are there already.
    pub fn expect_files(self: &Rc<Self>, files: impl Future<Output = Result<Vec<FileChange>, String>> + 'static) {
        let (earlier, this) = (self.arrivals.borrow().clone(), Rc::downgrade(self));
        let arrivals = async move {
            let ((), files) = futures::future::join(earlier, files).await;
            let Some(this) = this.upgrade() else { return };
            let present: std::collections::BTreeMap<_, _> = this.runtime.files().into_iter().collect();
            match files {
                Ok(files) => this.apply(files.into_iter().filter(|file| !present.contains_key(&file.path)).collect()),
                Err(problem) => this.emit(Signal::Problem(problem)),
            }
        };
        let arrivals = arrivals.boxed_local().shared();
        spawn_local(arrivals.clone());
        *self.arrivals.borrow_mut() = arrivals;
    }

    pub fn expect_downloads(self: &Rc<Self>, paths_and_urls: Vec<(String, String)>) {
        let download = async |(path, url): (String, String)| match browser::fetch(&url).await {
            Ok(content) => Ok(FileChange { path, content: Some(content) }),
            Err(cause) => Err(format!("{path} could not be downloaded: {cause}. Reload the page to try again.")),
        };
        self.expect_files(futures::future::try_join_all(paths_and_urls.into_iter().map(download)));
    }

    /// Starts `job` once the files are in place, unless Stop comes first.
    pub async fn perform(&self, job: impl Future<Output = Result<(), CellError>>) -> Result<(), CellError> {
        let (stops, arrivals) = (self.stops.get(), self.arrivals.borrow().clone());
        self.jobs.update(|jobs| jobs + 1);
        arrivals.await;
        let result = if self.stops.get() == stops { job.await } else { Err(CellError::new("KeyboardInterrupt", "")) };
        self.jobs.update(|jobs| jobs - 1);
        result
    }

    /// Whether Python is up and no cell runs or waits, so that a question gets a quick answer.
    pub fn is_idle(&self) -> bool {
        self.jobs.get() == 0 && matches!(*self.status.borrow(), Status::Ready { .. })
    }

    pub fn stop(&self) {
        self.stops.set(self.stops.get() + 1);
        self.runtime.stop();
    }

    pub fn set_executors(&self, count: u32) {
        if self.executors.replace(count) != count {
            self.runtime.set_executors(count);
            self.emit(Signal::Status);
        }
    }

    pub fn put_file(self: &Rc<Self>, path: &str, content: Blob) -> Result<(), String> {
        self.runtime.put_file(path, content.clone())?;
        self.keep(&[FileChange { path: path.to_owned(), content: Some(content) }]);
        Ok(())
    }

    /// Takes a folder too.
    pub fn delete_file(self: &Rc<Self>, path: &str) -> Result<(), String> {
        let doomed = self.runtime.files().into_iter().filter(|(file, _)| std::path::Path::new(file).starts_with(path));
        let changes: Vec<_> = doomed.map(|(path, _)| FileChange { path, content: None }).collect();
        self.runtime.delete_file(path)?;
        self.keep(&changes);
        Ok(())
    }

    fn receive(self: &Rc<Self>, event: Event) {
        match event {
            Event::Status(status) => {
                let is_ready = |status: &Status| matches!(status, Status::Ready { .. });
                let has_ended = !is_ready(&status) & is_ready(&self.status.replace(status));
                self.emit(if has_ended { Signal::Restarted } else { Signal::Status });
            }
            Event::Started { cell } => self.emit(Signal::Cell(cell, Happening::Started)),
            Event::Output { cell, output } => self.emit(Signal::Cell(cell, Happening::Output(output))),
            Event::Progress { cell, progress } => self.emit(Signal::Cell(cell, Happening::Progress(progress))),
            Event::Run { cell, place, run } => self.emit(Signal::Cell(cell, Happening::Ran(place, run))),
            Event::Files(changes) => self.keep(&changes),
            Event::Consent(consent) => self.emit(Signal::Consent(Rc::new(Cell::new(Some(consent))))),
        }
    }

    fn keep(self: &Rc<Self>, changes: &[FileChange]) {
        self.emit(Signal::Files);
        let Some(Store { folder, tabs }) = &self.store else { return };
        if let (Some((channel, _)), Ok(message)) = (tabs, encode(changes)) {
            channel.post_message(&message).ok();
        }
        let (written, this) = (folder.write(changes), Rc::downgrade(self));
        spawn_local(async move {
            if let (Err(cause), Some(this)) = (written.await, this.upgrade()) {
                this.has_unsaved_files.set(true);
                let problem =
                    format!("Files are not saved: {cause}. They last until this tab closes, so download them.");
                this.emit(Signal::Problem(problem));
            }
        });
    }

    /// For changes that need no storing.
    fn apply(&self, changes: Vec<FileChange>) {
        for FileChange { path, content } in changes {
            let result = match content {
                Some(content) => self.runtime.put_file(&path, content),
                None => self.runtime.delete_file(&path),
            };
            result.unwrap_or_else(|problem| self.emit(Signal::Problem(problem)));
        }
        self.emit(Signal::Files);
    }

    fn emit(&self, signal: Signal) {
        let listeners: Vec<_> = self.listeners.borrow().iter().filter_map(Weak::upgrade).collect();
        for listener in listeners {
            listener.emit(signal.clone());
        }
    }
}

fn join_tabs(folder: &Folder, backend: Weak<Backend>) -> Option<(BroadcastChannel, EventListener)> {
    let channel = BroadcastChannel::new(&folder.0).ok()?;
    let listener = EventListener::new(&channel, "message", move |event| {
        if let (Some(backend), Ok(changes)) = (backend.upgrade(), decode(event.unchecked_ref::<MessageEvent>().data()))
        {
            backend.apply(changes);
        }
    });
    Some((channel, listener))
}
