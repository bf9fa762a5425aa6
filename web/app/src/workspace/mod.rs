//! An open notebook, lesson or embedded example. It owns the page's state; all other views only send it messages.

mod dialogs;
mod files;
mod header;
mod saving;
mod update;
mod view;

use std::rc::Rc;

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use kindling_host::Consent;
use kindling_notebook::course::{Authored, Course, Listing, Progress};
use kindling_notebook::session::{Action, Edit, Recorded, Session};
use kindling_notebook::{Kind, Notebook, Shared};
use kindling_protocol::Table;
use web_sys::File;
use yew::prelude::*;

use crate::backend::{Backend, Signal, Subscription};
use crate::browser;
use crate::insight::Tab;
use crate::library::Results;
use crate::page::Destination;

pub struct Opened {
    pub notebook: Notebook,
    pub authored: Option<Shared<Authored>>,
    pub origin: Origin,
    pub backend: Rc<Backend>,
    pub notice: Option<Notice>,
}

pub enum Origin {
    Saved { id: String },
    Lesson { course: Shared<OpenCourse>, index: usize },
    Example { session: String, runs_at_once: bool },
}

pub struct OpenCourse {
    pub course: Course,
    /// Of its folder in the site.
    pub path: String,
}

impl OpenCourse {
    pub fn fragment(&self, lesson: usize) -> String {
        format!("course={}/{}", browser::escape(&self.course.id), browser::escape(&self.course.lessons[lesson].id))
    }

    pub fn file_url(&self, name: &str) -> String {
        let name: Vec<_> = name.split('/').map(browser::escape).collect();
        format!("{}{}/files/{}", browser::site(), self.path, name.join("/"))
    }
}

#[derive(Clone, PartialEq)]
pub struct Notice {
    pub text: String,
    pub is_problem: bool,
}

impl Notice {
    pub fn info(text: impl Into<String>) -> Notice {
        Notice { text: text.into(), is_problem: false }
    }

    pub fn problem(text: impl Into<String>) -> Notice {
        Notice { text: text.into(), is_problem: true }
    }
}

/// What every view of a workspace needs. It never changes.
pub struct Env {
    pub send: Callback<Message>,
    pub backend: Rc<Backend>,
    /// The runtime's name for this workspace's variables.
    pub session: String,
    /// Where a lesson's pictures are.
    pub pictures: Option<String>,
}

impl Env {
    pub fn click(&self, message: impl Into<Message>) -> Callback<MouseEvent> {
        let message = message.into();
        self.send.reform(move |_| message.clone())
    }
}

#[derive(Clone)]
pub enum Message {
    Act(Action),
    Signal(Signal),
    Redraw,
    /// Adds cells after this one, or at the end.
    Add {
        after: Option<String>,
        cells: Vec<(Kind, String)>,
    },
    Focus(Focus),
    /// Moves the focus from a cell to the next or the one before. With `adds`, past the last there is a new one.
    Step {
        from: String,
        by: isize,
        adds: bool,
    },
    Restart,
    Tab(Tab),
    ShowRun(Shared<Recorded>),
    ToggleSidebar,
    Split(f64),
    Open(Option<Dialog>),
    Answer(bool),
    Notify(Notice),
    Dismiss(Notice),
    DismissUndo,
    Tables(Vec<Table>),
    Restored(Results),
    /// Another tab has saved.
    Stored,
    Dragging(bool),
    Upload(Vec<File>),
    /// Adds a cell that reads this file or folder.
    Read(String),
    Import(Vec<File>),
    Export(Format),
    DeleteNotebook,
    Go(Destination),
}

impl From<Action> for Message {
    fn from(action: Action) -> Self {
        Message::Act(action)
    }
}

impl From<Edit> for Message {
    fn from(edit: Edit) -> Self {
        Message::Act(Action::Edit(edit))
    }
}

#[derive(Clone)]
pub struct Focus {
    pub cell: String,
    pub line: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Format {
    Ipynb,
    Python,
}

#[derive(Clone)]
pub enum Dialog {
    Share,
    File { path: String, is_sample: bool },
}

/// Something that waits for the reader's yes.
enum Question {
    ReadUrl(Consent),
    RunRemotely(Action),
}

#[derive(Properties, PartialEq)]
pub struct WorkspaceProps {
    pub opened: Shared<Opened>,
    pub courses: Shared<Vec<Listing>>,
    pub navigate: Callback<Destination>,
    pub has_update: bool,
}

pub struct Workspace {
    env: Shared<Env>,
    opened: Shared<Opened>,
    session: Session,
    /// The text as last read from or written to storage.
    base: Notebook,
    /// From a link or a file, and not yet allowed to run on a remote server.
    is_foreign: bool,
    progress: Progress,
    save_problem: Option<String>,
    notices: Vec<Notice>,
    offers_undo: bool,
    focus: Option<Shared<Focus>>,
    /// `None` while an embed's panels are closed.
    tab: Option<Tab>,
    /// The sidebar starts open on a wide screen, and closed on a narrow one.
    is_sidebar_toggled: bool,
    /// The panels' share of the width, in percent.
    split: f64,
    dialog: Option<Dialog>,
    question: Option<Question>,
    is_dragging: bool,
    tables: Shared<Vec<Table>>,
    /// When the running job left the runtime's queue.
    started: Rc<std::cell::Cell<Option<f64>>>,
    redraw: Option<Timeout>,
    guard: Option<EventListener>,
    _subscription: Subscription,
    _storage_listener: EventListener,
}

impl Component for Workspace {
    type Message = Message;
    type Properties = WorkspaceProps;

    fn create(context: &Context<Self>) -> Self {
        let (opened, link) = (context.props().opened.clone(), context.link().clone());
        let (session, pictures) = match &opened.origin {
            Origin::Saved { .. } => (String::new(), None),
            Origin::Lesson { course, .. } => (browser::new_id(), Some(course.file_url(""))),
            Origin::Example { session, .. } => (session.clone(), None),
        };
        let env = Env { send: link.callback(|message| message), backend: opened.backend.clone(), session, pictures };
        let mut workspace = Workspace {
            _subscription: env.backend.subscribe(link.callback(Message::Signal)),
            _storage_listener: EventListener::new(&browser::window(), "storage", move |_| {
                link.send_message(Message::Stored)
            }),
            env: Shared::new(env),
            session: Session::new(opened.notebook.clone(), opened.authored.clone()),
            base: opened.notebook.clone(),
            is_foreign: false,
            progress: Progress::default(),
            save_problem: None,
            notices: opened.notice.iter().cloned().collect(),
            offers_undo: false,
            focus: None,
            tab: (!matches!(opened.origin, Origin::Example { .. })).then_some(Tab::Plan),
            is_sidebar_toggled: false,
            split: update::SPLIT,
            dialog: None,
            question: None,
            is_dragging: false,
            tables: Shared::default(),
            started: Rc::default(),
            redraw: None,
            guard: None,
            opened,
        };
        workspace.begin();
        workspace
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        self.handle(context, message)
    }

    fn view(&self, context: &Context<Self>) -> Html {
        self.draw(context.props())
    }

    fn rendered(&mut self, _: &Context<Self>, is_first: bool) {
        // On a phone the window itself scrolls, and would stay where the last lesson ended.
        if is_first && !self.is_embedded() {
            browser::window().scroll_to_with_x_and_y(0.0, 0.0);
        }
    }

    fn destroy(&mut self, _: &Context<Self>) {
        // A course's runtime outlives the lesson.
        if self.session.running().is_some() {
            self.env.backend.stop();
        }
        if let Origin::Lesson { .. } = self.opened.origin {
            drop(self.env.backend.runtime.reset(&self.env.session));
        }
    }
}
