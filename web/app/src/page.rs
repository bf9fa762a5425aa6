//! The whole page: decides from the URL what is open.

use std::rc::Rc;

use gloo_events::EventListener;
use kindling_notebook::course::{Course, Listing};
use kindling_notebook::stored::Saved;
use kindling_notebook::{Bundle, Shared, examples, link};
use yew::prelude::*;

use crate::backend::Backend;
use crate::storage::{self, Folder};
use crate::workspace::{Notice, OpenCourse, Opened, Origin, Workspace};
use crate::{browser, library};

/// The fragment of what was open last.
pub const LAST: &str = "last";
const THEME: &str = "theme";

pub struct Page {
    opened: Option<Shared<Opened>>,
    /// Counts what has been opened, so that each gets a new workspace.
    generation: u32,
    fragment: String,
    courses: Shared<Vec<Listing>>,
    has_update: bool,
    _listeners: [EventListener; 2],
}

#[derive(Clone)]
pub enum Destination {
    /// What the URL names, afresh.
    Url,
    /// A new notebook. One from a link or a file is foreign.
    New { bundle: Bundle, is_foreign: bool },
}

pub enum Message {
    Go(Destination),
    Courses(Vec<Listing>),
    Course { fragment: String, course: Result<OpenCourse, String> },
    Update,
}

impl Component for Page {
    type Message = Message;
    type Properties = ();

    fn create(context: &Context<Self>) -> Self {
        if let Ok(Some(theme)) = storage::read::<String>(THEME) {
            show_theme(&theme);
        }
        let listen = |event: &'static str, message: fn() -> Message| {
            let link = context.link().clone();
            EventListener::new(&browser::window(), event, move |_| link.send_message(message()))
        };
        context.link().send_future(async { Message::Courses(listings().await.unwrap_or_default()) });
        context.link().send_message(Message::Go(Destination::Url));
        Page {
            opened: None,
            generation: 0,
            fragment: String::new(),
            courses: Shared::default(),
            has_update: false,
            _listeners: [
                listen("hashchange", || Message::Go(Destination::Url)),
                listen("kindling-update", || Message::Update),
            ],
        }
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        match message {
            Message::Go(_) if !self.may_leave() => browser::replace_fragment(&self.fragment),
            Message::Go(Destination::Url) => self.route(context, &browser::fragment()),
            Message::Go(Destination::New { bundle, is_foreign }) => self.create(bundle, is_foreign, None),
            Message::Courses(courses) => self.courses = Shared::new(courses),
            Message::Course { fragment, .. } if fragment != browser::fragment() => {}
            Message::Course { fragment, course: Ok(course) } => self.open_lesson(Shared::new(course), None, &fragment),
            Message::Course { course: Err(cause), .. } => {
                self.fall_back(Some(Notice::problem(format!("The course could not be opened: {cause}."))));
            }
            Message::Update => self.has_update = true,
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let Some(opened) = self.opened.clone() else { return html!(<p class="splash">{"Kindling is loading."}</p>) };
        let navigate = context.link().callback(Message::Go);
        html! {
            <Workspace
                key={self.generation} {opened} {navigate} courses={self.courses.clone()} has_update={self.has_update}
            />
        }
    }
}

impl Page {
    fn may_leave(&self) -> bool {
        !self.opened.as_ref().is_some_and(|opened| opened.backend.has_unsaved_files.get())
            || browser::confirm("Some files here could not be saved, and may be lost. Leave anyway?")
    }

    fn route(&mut self, context: &Context<Self>, fragment: &str) {
        match fragment.split_once('=') {
            _ if fragment.is_empty() => match storage::read::<String>(LAST).ok().flatten().or_else(home_course) {
                Some(last) if !last.is_empty() => {
                    storage::remove(LAST);
                    browser::replace_fragment(&last);
                    self.route(context, &last);
                }
                _ => self.fall_back(None),
            },
            Some(("notebook", id)) => match library::load(id) {
                Ok(Some(saved)) => self.open_notebook(id, saved, None),
                Ok(None) => self.fall_back(Some(Notice::problem(
                    "That notebook is not in this browser. To send one to someone, use Share.",
                ))),
                Err(cause) => {
                    self.fall_back(Some(Notice::problem(format!("That notebook {cause}. It is left as it is."))))
                }
            },
            Some(("course", path)) => self.route_to_course(context, fragment, path),
            _ => match link::decode(fragment) {
                Ok(bundle) => {
                    let notice =
                        "This is your own copy of a shared notebook. Nothing has run: read it, then press Run all.";
                    self.create(bundle, true, Some(Notice::info(notice)));
                }
                Err(error) => self.fall_back(Some(Notice::problem(error.to_string()))),
            },
        }
    }

    fn route_to_course(&mut self, context: &Context<Self>, fragment: &str, path: &str) {
        let id = path.split('/').next().and_then(browser::unescape).unwrap_or_default();
        if let Some(opened) = self.opened.clone()
            && let Origin::Lesson { course, .. } = &opened.origin
            && course.course.id == id
        {
            return self.open_lesson(course.clone(), Some(opened.backend.clone()), fragment);
        }
        let fragment = fragment.to_owned();
        context.link().send_future(async move { Message::Course { fragment, course: load_course(&id).await } });
    }

    /// Opens the latest notebook, or on a first visit the opening example.
    fn fall_back(&mut self, notice: Option<Notice>) {
        match library::list().into_iter().next() {
            Some((id, Some(saved))) => self.open_notebook(&id, saved, notice),
            _ => self.create(Bundle { notebook: examples::opening(), files: Vec::new() }, false, notice),
        }
    }

    fn create(&mut self, Bundle { notebook, files }: Bundle, is_foreign: bool, notice: Option<Notice>) {
        let id = browser::new_id();
        // The workspace saves again, and reports a failure.
        library::save(&id, &notebook, is_foreign).ok();
        let backend = Backend::start(Some(Folder::files(&library::notebook_key(&id))), notebook.executors);
        let refusals = files.iter().filter_map(|file| backend.put_file(&file.path, browser::blob(&file.bytes)).err());
        let notice = refusals.collect::<Vec<_>>().pop().map(Notice::problem).or(notice);
        self.open(
            format!("notebook={id}"),
            Opened { notebook, authored: None, origin: Origin::Saved { id }, backend, notice },
        );
    }

    fn open_notebook(&mut self, id: &str, Saved { notebook, .. }: Saved, notice: Option<Notice>) {
        let fragment = format!("notebook={id}");
        let backend = match &self.opened {
            Some(opened) if fragment == self.fragment => opened.backend.clone(),
            _ => Backend::start(Some(Folder::files(&library::notebook_key(id))), notebook.executors),
        };
        self.open(
            fragment,
            Opened { notebook, authored: None, origin: Origin::Saved { id: id.to_owned() }, backend, notice },
        );
    }

    fn open_lesson(&mut self, course: Shared<OpenCourse>, backend: Option<Rc<Backend>>, fragment: &str) {
        let Course { id, lessons, files, .. } = &course.course;
        let progress = library::progress(id).unwrap_or_default();
        let wanted =
            fragment.split_once('/').and_then(|(_, lesson)| browser::unescape(lesson)).or(progress.last_lesson.clone());
        let index = lessons.iter().position(|lesson| Some(&lesson.id) == wanted.as_ref()).unwrap_or(0);
        let backend = backend.unwrap_or_else(|| {
            let backend = Backend::start(Some(Folder::files(&library::course_key(id))), None);
            backend.expect_downloads(files.iter().map(|name| (name.clone(), course.file_url(name))).collect());
            backend
        });
        let authored = lessons[index].authored();
        let notebook = progress.fill_in(&authored);
        let (fragment, origin) = (course.fragment(index), Origin::Lesson { course, index });
        self.open(fragment, Opened { notebook, authored: Some(Shared::new(authored)), origin, backend, notice: None });
    }

    fn open(&mut self, fragment: String, opened: Opened) {
        browser::replace_fragment(&fragment);
        storage::write(LAST, &fragment).ok();
        (self.fragment, self.opened) = (fragment, Some(Shared::new(opened)));
        self.generation += 1;
    }
}

/// A site that was built around one course opens on it.
fn home_course() -> Option<String> {
    let meta = browser::document().query_selector("meta[name=kindling-course]").ok()??;
    Some(format!("course={}", browser::escape(&meta.get_attribute("content")?)))
}

async fn listings() -> Result<Vec<Listing>, String> {
    let index = browser::fetch(&format!("{}courses/index.json", browser::site())).await?;
    serde_json::from_str(&browser::text(&index).await?).map_err(|error| error.to_string())
}

async fn load_course(id: &str) -> Result<OpenCourse, String> {
    let Listing { path, .. } =
        listings().await?.into_iter().find(|listing| listing.id == id).ok_or("this site does not have it")?;
    let json = browser::fetch(&format!("{}{path}/course.json", browser::site())).await?;
    Ok(OpenCourse { course: Course::parse(&browser::text(&json).await?)?, path })
}

pub fn show_theme(theme: &str) {
    browser::document().document_element().map(|root| root.set_attribute("data-theme", theme));
}

pub fn toggle_theme() {
    let chosen = browser::document().document_element().and_then(|root| root.get_attribute("data-theme"));
    let prefers_dark = || {
        browser::window()
            .match_media("(prefers-color-scheme: dark)")
            .ok()
            .flatten()
            .is_some_and(|query| query.matches())
    };
    let theme = if chosen.map_or_else(prefers_dark, |theme| theme == "dark") { "light" } else { "dark" };
    show_theme(theme);
    storage::write(THEME, &theme).ok();
}
