//! The bar at the top of the page.

use kindling_host::Status;
use kindling_notebook::session::Action;
use kindling_notebook::{Bundle, Notebook, Shared, examples, text};
use yew::prelude::*;

use super::{Dialog, Env, Format, Message, Origin, Workspace, WorkspaceProps};
use crate::insight::Tab;
use crate::page::{Destination, toggle_theme};
use crate::widgets::{FilePicker, Icon, Menu, icon_button};
use crate::{browser, library};

impl Workspace {
    pub(super) fn header(&self, props: &WorkspaceProps) -> Html {
        let env = &self.env;
        let current = match &self.opened.origin {
            Origin::Saved { id } => Some(id.clone()),
            _ => None,
        };
        html! {
            <header class="bar">
                {icon_button(Icon::Sidebar, "Show or hide the sidebar", env.click(Message::ToggleSidebar))}
                <span class="brand">{Icon::Flame}<span>{"Kindling"}</span></span>
                <nav aria-label="Open">
                    <Menu label="Notebooks"><Notebooks env={env.clone()} current={current.clone()} /></Menu>
                    <Menu label="Examples"><Examples env={env.clone()} adds={current.is_some()} /></Menu>
                    if !props.courses.is_empty() {
                        <Menu label="Course">
                            for course in props.courses.iter() {
                                <a href={format!("#course={}", browser::escape(&course.id))}>{&course.title}</a>
                            }
                        </Menu>
                    }
                </nav>
                <div class="controls">
                    {self.run_buttons("Run all")}
                    <button onclick={env.click(Message::Open(Some(Dialog::Share)))} aria-label="Share">
                        {Icon::Link}<span class="optional">{"Share"}</span>
                    </button>
                    {self.status()}
                </div>
                {icon_button(Icon::Theme, "Switch between light and dark", Callback::from(|_| toggle_theme()))}
                {self.loading_bar()}
            </header>
        }
    }

    pub(super) fn run_buttons(&self, label: &'static str) -> Html {
        let env = &self.env;
        html! {<>
            <button class="primary" onclick={env.click(Action::RunAll)}>{Icon::Run}{label}</button>
            <button class={classes!("stop", self.session.running().map(|_| "armed"))} onclick={env.click(Action::Stop)}>
                {Icon::Stop}{"Stop"}
            </button>
            {icon_button(Icon::Restart, "Restart", env.click(Message::Restart))}
        </>}
    }

    pub(super) fn status(&self) -> Html {
        let backend = &self.env.backend;
        let executors = text::counted(backend.executors.get().into(), "executor");
        let (state, label) = match (&*backend.status.borrow(), browser::remote()) {
            (Status::Loading { done, .. }, _) => ("loading", format!("Loading {:.0}%", done * 100.0)),
            (Status::Failed(_), _) => ("failed", "Not started".into()),
            (Status::Ready { .. }, Some(remote)) => ("ready", remote.label),
            (Status::Ready { jspi: false }, _) => ("ready", "Driver only".into()),
            (Status::Ready { jspi: true }, _) => ("ready", executors),
        };
        let is_busy = state == "ready" && self.session.running().is_some();
        html! {
            <button
                class={classes!("status", state, is_busy.then_some("busy"))}
                onclick={self.env.click(Message::Tab(Tab::Jobs))}
            >
                {label}
            </button>
        }
    }

    pub(super) fn loading_bar(&self) -> Html {
        let Status::Loading { step, done } = &*self.env.backend.status.borrow() else { return Html::default() };
        html!(<progress class="loading-bar" aria-label={step.clone()} value={done.to_string()} />)
    }
}

#[derive(Properties, PartialEq)]
struct NotebooksProps {
    env: Shared<Env>,
    current: Option<String>,
}

#[component]
fn Notebooks(NotebooksProps { env, current }: &NotebooksProps) -> Html {
    let new = |notebook| env.click(new_notebook(notebook));
    html! {<>
        <button onclick={new(Notebook::new("Untitled", []))}>{"New notebook"}</button>
        <FilePicker accept=".ipynb,.py" on_pick={env.send.reform(Message::Import)}>
            {"Import .ipynb or .py…"}
        </FilePicker>
        <button onclick={env.click(Message::Export(Format::Ipynb))}>{"Export as .ipynb"}</button>
        <button onclick={env.click(Message::Export(Format::Python))}>{"Export as .py"}</button>
        if current.is_some() {
            <button onclick={env.click(Message::DeleteNotebook)}>{"Delete this notebook…"}</button>
        }
        <p class="group">{"In this browser"}</p>
        for (id, saved) in library::list() {
            <a href={format!("#notebook={id}")} aria-current={(current.as_ref() == Some(&id)).then_some("page")}>
                {match saved {
                    Some(saved) if saved.notebook.title.trim().is_empty() => "Untitled".into(),
                    Some(saved) => saved.notebook.title,
                    None => "(cannot be read)".into(),
                }}
            </a>
        }
    </>}
}

#[derive(Properties, PartialEq)]
struct ExamplesProps {
    env: Shared<Env>,
    /// Whether the open notebook can take more cells.
    adds: bool,
}

#[component]
fn Examples(ExamplesProps { env, adds }: &ExamplesProps) -> Html {
    let choose = |example: examples::Example| {
        let cells: Vec<_> = example.cells.into_iter().map(|cell| (cell.kind, cell.source)).collect();
        let message = if *adds {
            Message::Add { after: None, cells }
        } else {
            new_notebook(Notebook::new(&example.title, cells))
        };
        html!(<button onclick={env.click(message)}>{example.title}</button>)
    };
    html! {<>
        <button onclick={env.click(new_notebook(examples::opening()))}>
            {"The opening example, as a new notebook"}
        </button>
        <div class="columns">
            for (title, group) in examples::groups() {
                <div role="group" aria-label={title}>
                    <p class="group">{title}</p>
                    {for group.into_iter().map(&choose)}
                </div>
            }
        </div>
    </>}
}

fn new_notebook(notebook: Notebook) -> Message {
    Message::Go(Destination::New { bundle: Bundle { notebook, files: Vec::new() }, is_foreign: false })
}
