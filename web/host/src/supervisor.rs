//! The sandbox's life: start-up, the queue of requests, Stop, and restarts.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, Shared};
use gloo_timers::callback::{Interval, Timeout};
use kindling_protocol::{Blob, CellError, FileChange, FromSandbox, Request, Resource, Settings, ToSandbox};
use wasm_bindgen_futures::spawn_local;

use crate::assets::Assets;
use crate::fetch::{self, FILE_LIMIT};
use crate::frame::Frame;
use crate::{Consent, Event, Status};

/// How long code may ignore Stop before it loses its variables.
const STOP_GRACE_MS: u32 = 3_000;
const FRAME_TIMEOUT_MS: u32 = 60_000;
const PING_EVERY_MS: u32 = 1_000;
/// A count, not a time, so that a machine that slept loses nothing.
const PINGS_UNANSWERED_LIMIT: u32 = 20;
/// Assets that start-up always needs.
const BOOT_ASSETS: &str = "boot/";
/// The download's part of the progress bar.
const DOWNLOAD_SHARE: f64 = 0.6;

type Reply = Result<serde_json::Value, CellError>;
type Opening = Shared<LocalBoxFuture<'static, Result<Rc<Assets>, String>>>;

struct Pending {
    request: Request,
    reply: oneshot::Sender<Reply>,
}

impl Pending {
    fn cell(&self) -> Option<String> {
        match &self.request {
            Request::Run(cell) => Some(cell.id.clone()),
            Request::Call { cell, .. } => Some(cell.clone()),
            _ => None,
        }
    }
}

/// One start of the sandbox.
struct Life {
    frame: Rc<Frame>,
    greeted: bool,
    ready: bool,
    step: (String, f64),
    percent_shown: Option<u32>,
    running: Option<Pending>,
    deadline: Option<Timeout>,
    pings_unanswered: u32,
    _pinger: Interval,
}

#[derive(Default)]
struct State {
    settings: Settings,
    assets: Option<Opening>,
    life: Option<Life>,
    queue: VecDeque<Pending>,
    files: BTreeMap<String, Blob>,
    agreed_urls: BTreeSet<String>,
}

/// Never calls `on_event` while its state is borrowed, so the page may call back at once.
pub struct Supervisor {
    site: String,
    on_event: Box<dyn Fn(Event)>,
    state: RefCell<State>,
}

impl Supervisor {
    pub fn start(site: &str, settings: Settings, on_event: Box<dyn Fn(Event)>) -> Rc<Self> {
        let state = RefCell::new(State { settings, ..State::default() });
        let supervisor = Rc::new(Supervisor { site: site.to_owned(), on_event, state });
        supervisor.launch();
        supervisor
    }

    pub fn assets(&self) -> Opening {
        let site = self.site.clone();
        let open = || async move { Assets::open(&site).await.map(Rc::new) }.boxed_local().shared();
        self.state.borrow_mut().assets.get_or_insert_with(open).clone()
    }

    pub fn enqueue(self: &Rc<Self>, request: Request) -> oneshot::Receiver<Reply> {
        let (reply, receiver) = oneshot::channel();
        self.state.borrow_mut().queue.push_back(Pending { request, reply });
        if self.state.borrow().life.is_none() {
            self.launch();
        }
        self.advance();
        receiver
    }

    pub fn is_busy(&self) -> bool {
        self.with_life(|life| !life.ready || life.running.is_some()).unwrap_or(true)
    }

    pub fn stop(self: &Rc<Self>) {
        self.state.borrow_mut().queue.clear();
        let message = "The code ignored Stop, so Python was restarted. Variables are gone; files are kept.";
        let deadline =
            self.after(STOP_GRACE_MS, move |this| this.relaunch(CellError::new("KeyboardInterrupt", message)));
        self.with_life(|life| {
            if life.running.is_some() {
                life.frame.send(&ToSandbox::Stop);
                life.deadline.get_or_insert(deadline);
            }
        });
    }

    pub fn restart(self: &Rc<Self>) {
        self.state.borrow_mut().queue.clear();
        self.relaunch(CellError::new("KeyboardInterrupt", "Python was restarted."));
    }

    pub fn set_executors(&self, count: u32) {
        self.state.borrow_mut().settings.executors = count;
        self.send_if_greeted(&ToSandbox::SetExecutors(count));
    }

    pub fn files(&self) -> Vec<(String, Blob)> {
        self.state.borrow().files.clone().into_iter().collect()
    }

    pub fn change_files(&self, changes: Vec<FileChange>) -> Result<(), String> {
        for change in &changes {
            self.check_new_file(change)?;
        }
        self.mirror(&changes);
        self.send_if_greeted(&ToSandbox::Files(changes));
        Ok(())
    }

    fn check_new_file(&self, change: &FileChange) -> Result<(), String> {
        let FileChange { path, content: Some(content) } = change else { return Ok(()) };
        let nests = |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
        if !change.is_inside() {
            Err(format!("{path} is not a path inside the working directory."))
        } else if content.0.size() as u64 > FILE_LIMIT {
            Err(format!("{path} is over the limit of 1 GB for a file."))
        } else if let Some(other) = self.state.borrow().files.keys().find(|old| nests(old, path) || nests(path, old)) {
            Err(format!("{path} clashes with {other}: a file and a folder cannot share a name."))
        } else {
            Ok(())
        }
    }

    fn mirror(&self, changes: &[FileChange]) {
        let files = &mut self.state.borrow_mut().files;
        for FileChange { path, content } in changes {
            match content {
                Some(content) => files.insert(path.clone(), content.clone()),
                None => files.remove(path),
            };
        }
    }

    fn with_life<T>(&self, act: impl FnOnce(&mut Life) -> T) -> Option<T> {
        self.state.borrow_mut().life.as_mut().map(act)
    }

    fn send_if_greeted(&self, message: &ToSandbox) {
        self.with_life(|life| life.greeted.then(|| life.frame.send(message)));
    }

    fn after(self: &Rc<Self>, milliseconds: u32, act: impl FnOnce(Rc<Self>) + 'static) -> Timeout {
        let this = Rc::downgrade(self);
        Timeout::new(milliseconds, move || this.upgrade().map_or((), act))
    }

    fn launch(self: &Rc<Self>) {
        let this = Rc::downgrade(self);
        let on_message = move |message| this.upgrade().map_or((), |this| this.receive(message));
        let frame = match Frame::open(&format!("{}sandbox.html", self.site), on_message) {
            Ok(frame) => Rc::new(frame),
            Err(error) => return self.fail(fetch::describe(error)),
        };
        let this = Rc::downgrade(self);
        let silent = "Kindling's sandbox did not load. Check the connection and run again.";
        self.state.borrow_mut().life = Some(Life {
            frame,
            greeted: false,
            ready: false,
            step: ("Starting Python".into(), 0.0),
            percent_shown: None,
            running: None,
            deadline: Some(self.after(FRAME_TIMEOUT_MS, |this| this.fail(silent.into()))),
            pings_unanswered: 0,
            _pinger: Interval::new(PING_EVERY_MS, move || this.upgrade().map_or((), |this| this.ping())),
        });
        spawn_local(self.assets().map(drop));
    }

    /// A browser that ends the frame's process, for want of memory, tells the page nothing.
    fn ping(self: &Rc<Self>) {
        let is_dead = self.with_life(|life| {
            if life.greeted {
                life.frame.send(&ToSandbox::Ping);
                life.pings_unanswered += 1;
            }
            life.pings_unanswered > PINGS_UNANSWERED_LIMIT
        });
        if is_dead == Some(true) {
            let cause = "The browser ended Python, most likely for want of memory. Work on less data at once.";
            self.receive(FromSandbox::Crashed(cause.into()));
        }
    }

    fn relaunch(self: &Rc<Self>, cause: CellError) {
        let life = self.state.borrow_mut().life.take();
        if let Some(running) = life.and_then(|life| life.running) {
            running.reply.send(Err(cause)).ok();
        }
        self.launch();
        (self.on_event)(Event::Status(Status::Loading { step: "Restarting".into(), done: 0.0 }));
    }

    fn fail(&self, message: String) {
        let mut state = self.state.borrow_mut();
        (state.life, state.assets) = (None, None);
        for pending in state.queue.drain(..) {
            pending.reply.send(Err(CellError::new("StartUpError", &message))).ok();
        }
        drop(state);
        (self.on_event)(Event::Status(Status::Failed(message)));
    }

    fn advance(&self) {
        let mut guard = self.state.borrow_mut();
        let state = &mut *guard;
        let Some(life) = state.life.as_mut().filter(|life| life.ready && life.running.is_none()) else { return };
        let Some(next) = state.queue.pop_front() else { return };
        life.frame.send(&ToSandbox::Request(next.request.clone()));
        let started = next.cell().filter(|_| matches!(next.request, Request::Run(_)));
        life.running = Some(next);
        drop(guard);
        if let Some(cell) = started {
            (self.on_event)(Event::Started { cell });
        }
    }

    fn receive(self: &Rc<Self>, message: FromSandbox) {
        let Some((greeted, ready)) = self.with_life(|life| (life.greeted, life.ready)) else { return };
        // The page, not the sandbox, says which cell an output belongs to.
        let cell = self.with_life(|life| life.running.as_ref().and_then(Pending::cell)).flatten();
        match (message, cell) {
            (FromSandbox::Hello, _) if !greeted => self.greet(),
            (FromSandbox::Pong, _) => drop(self.with_life(|life| life.pings_unanswered = 0)),
            (FromSandbox::Starting { step, done }, _) if !ready => {
                self.with_life(|life| (life.step, life.percent_shown) = ((step, done.clamp(0.0, 1.0)), None));
                self.show_progress();
            }
            (FromSandbox::Ready { jspi }, _) if !ready => {
                self.with_life(|life| life.ready = true);
                (self.on_event)(Event::Status(Status::Ready { jspi }));
                self.advance();
            }
            (FromSandbox::Fetch { id, resource }, _) => self.fetch(id, resource),
            (FromSandbox::Output(output), Some(cell)) => (self.on_event)(Event::Output { cell, output }),
            (FromSandbox::Progress(progress), Some(cell)) => (self.on_event)(Event::Progress { cell, progress }),
            (FromSandbox::Run { place, run }, Some(cell)) => (self.on_event)(Event::Run { cell, place, run }),
            (FromSandbox::Files(mut changes), _) => {
                changes.retain(FileChange::is_inside);
                self.mirror(&changes);
                (self.on_event)(Event::Files(changes));
            }
            (FromSandbox::Reply(reply), _) if ready => {
                self.with_life(|life| {
                    life.deadline = None;
                    life.running.take().map(|running| running.reply.send(reply))
                });
                self.advance();
            }
            (FromSandbox::Crashed(cause), _) if ready => {
                let message = format!("{cause} Python was restarted: variables are gone, and files are kept.");
                self.relaunch(CellError::new("RuntimeCrash", message));
            }
            (FromSandbox::Crashed(cause), _) => self.fail(cause),
            _ => (),
        }
    }

    /// Runs `then` with the work's result, unless the sandbox has ended meanwhile.
    fn in_this_life<T>(
        self: &Rc<Self>,
        work: impl Future<Output = T> + 'static,
        then: impl FnOnce(Rc<Self>, &Frame, T) + 'static,
    ) {
        let this = Rc::downgrade(self);
        let Some(frame) = self.with_life(|life| Rc::downgrade(&life.frame)) else { return };
        spawn_local(async move {
            let result = work.await;
            if let Some((this, frame)) = this.upgrade().zip(frame.upgrade()) {
                then(this, &frame, result);
            }
        });
    }

    fn greet(self: &Rc<Self>) {
        self.in_this_life(self.assets(), |this, frame, assets| match assets {
            Ok(assets) => {
                this.with_life(|life| (life.greeted, life.deadline) = (true, None));
                let settings = this.state.borrow().settings.clone();
                frame.send(&ToSandbox::Start { settings, assets: assets.sizes() });
                let files = this.files().into_iter().map(|(path, content)| FileChange { path, content: Some(content) });
                frame.send(&ToSandbox::Files(files.collect()));
            }
            Err(message) => this.fail(message),
        });
    }

    fn show_progress(&self) {
        let Some(Ok(assets)) = self.assets().peek().cloned() else { return };
        let received = assets.share_received(BOOT_ASSETS);
        let status = self.with_life(|life| {
            let done = DOWNLOAD_SHARE * received + (1.0 - DOWNLOAD_SHARE) * life.step.1;
            let percent = Some((done * 100.0) as u32);
            let step = if received < 1.0 { "Downloading Python and the engine".into() } else { life.step.0.clone() };
            let is_news = !life.ready && std::mem::replace(&mut life.percent_shown, percent) != percent;
            is_news.then_some(Status::Loading { step, done })
        });
        if let Some(status) = status.flatten() {
            (self.on_event)(Event::Status(status));
        }
    }

    fn fetch(self: &Rc<Self>, id: u32, resource: Resource) {
        let work = match resource {
            Resource::Asset(name) => {
                let (assets, this) = (self.assets(), Rc::downgrade(self));
                let on_progress = move || this.upgrade().map_or((), |this| this.show_progress());
                async move { assets.await?.compressed(&name, &on_progress).await }.boxed_local()
            }
            Resource::Url(url) => self.fetch_with_consent(&url),
            Resource::Remote { method, request } => {
                let proxy = self.state.borrow().settings.remote.clone().ok_or("No Spark server is set.");
                async move { fetch::remote_call(&proxy?, &method, &request.0).await.map(Blob) }.boxed_local()
            }
        };
        self.in_this_life(work, move |_, frame, result| frame.send(&ToSandbox::Fetched { id, result }));
    }

    /// Consent covers one exact URL, as the browser will read it: its path and query could carry data out.
    fn fetch_with_consent(self: &Rc<Self>, text: &str) -> LocalBoxFuture<'static, Result<Blob, String>> {
        let is_plain = |url: &web_sys::Url| {
            matches!(&*url.protocol(), "http:" | "https:") && url.username().is_empty() && url.password().is_empty()
        };
        let Some(url) = web_sys::Url::new(text).ok().filter(is_plain).map(|url| url.href()) else {
            let refusal = format!("Kindling reads only http and https URLs without a password, not {text}.");
            return futures::future::err(refusal).boxed_local();
        };
        let (agreed, answer) = oneshot::channel();
        let consent = Consent { url: url.clone(), agreed };
        if self.state.borrow().agreed_urls.contains(&url) {
            consent.allow();
        } else if self.with_life(|life| life.running.as_ref().and_then(Pending::cell)).flatten().is_some() {
            (self.on_event)(Event::Consent(consent));
        }
        let this = Rc::downgrade(self);
        async move {
            answer.await.map_err(|_| format!("Reading {url} was not allowed."))?;
            if let Some(this) = this.upgrade() {
                this.state.borrow_mut().agreed_urls.insert(url.clone());
            }
            fetch::public_url(&url).await.map(Blob)
        }
        .boxed_local()
    }
}
