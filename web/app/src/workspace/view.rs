//! Lays the workspace out: three columns, or one in an embed.

use kindling_host::Status;
use kindling_notebook::session::{Edit, Purpose};
use kindling_notebook::{Cell, Kind};
use serde_json::json;
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use super::{Format, Message, Origin, Workspace, WorkspaceProps};
use crate::insight::Insight;
use crate::notebook::{CellView, add_buttons};
use crate::sidebar::{CourseMenu, Files, Tables, lesson_links};
use crate::widgets::{Icon, icon_button, sometimes};
use crate::{browser, glue};

impl Workspace {
    pub(super) fn draw(&self, props: &WorkspaceProps) -> Html {
        let cells: Html =
            self.session.notebook.cells.iter().enumerate().map(|(at, cell)| self.cell(at, cell)).collect();
        if self.is_embedded() {
            return html! {
                <div class="kindling embedded">
                    <div class="bar">
                        {self.run_buttons(if self.session.notebook.cells.len() > 1 { "Run all" } else { "Run" })}
                        {self.status()}
                        {self.loading_bar()}
                    </div>
                    {self.banners(false)}
                    <div class="cells">{cells}</div>
                    {self.insight()}
                    {self.dialogs()}
                </div>
            };
        }
        let send = &self.env.send;
        let ondragover = sometimes(send, |event: DragEvent| {
            let has_files = event.data_transfer()?.types().includes(&"Files".into(), 0);
            has_files.then(|| event.prevent_default()).map(|()| Message::Dragging(true))
        });
        let ondrop = sometimes(send, |event: DragEvent| {
            let files = browser::files(event.data_transfer()?.files());
            (!files.is_empty()).then(|| event.prevent_default()).map(|()| Message::Upload(files))
        });
        html! {
            <div
                class={classes!("kindling", "page", self.is_sidebar_toggled.then_some("sidebar-toggled"))} {ondragover}
                {ondrop}
            >
                {self.header(props)}
                {self.banners(props.has_update)}
                <div class="columns" style={format!("--split: {}%", self.split)}>
                    <aside class="sidebar" aria-label="Files and tables">
                        if let Origin::Lesson { course, index } = &self.opened.origin {
                            <CourseMenu
                                env={self.env.clone()} course={course.clone()} index={*index}
                                progress={self.progress.clone()}
                            />
                        }
                        <Files env={self.env.clone()} />
                        <Tables tables={self.tables.clone()} />
                        <a class="licences" href="licenses.txt" target="_blank">{"Licences and credits"}</a>
                    </aside>
                    <main class="notebook">
                        {self.title()}
                        <div class="cells">{cells}</div>
                        {match &self.opened.origin {
                            Origin::Lesson { course, index } => lesson_links(course, *index),
                            _ => add_buttons(&self.env, !self.session.deleted.is_empty()),
                        }}
                    </main>
                    {self.splitter()}
                    {self.insight()}
                </div>
                if self.offers_undo && !self.session.deleted.is_empty() {
                    <div class="toast" role="status">
                        {"Cell deleted"}
                        <button onclick={self.env.click(Edit::UndoDelete)}>{"Undo"}</button>
                        {icon_button(Icon::Close, "Dismiss", self.env.click(Message::DismissUndo))}
                    </div>
                }
                if self.is_dragging {
                    <div class="drop-zone" ondragleave={send.reform(|_| Message::Dragging(false))}>
                        {"Drop CSV, TSV, JSON, Parquet or gzip files. They stay in this browser."}
                    </div>
                }
                {self.dialogs()}
            </div>
        }
    }

    fn title(&self) -> Html {
        if let Origin::Lesson { course, index } = &self.opened.origin {
            let course = &course.course;
            return html! {
                <p class="title">{format!("{} · Lesson {} of {}", course.title, index + 1, course.lessons.len())}</p>
            };
        }
        let oninput = self
            .env
            .send
            .reform(|event: InputEvent| Edit::Title(event.target_unchecked_into::<HtmlInputElement>().value()).into());
        html! {
            <div class="title">
                <input
                    aria-label="Notebook name" placeholder="Untitled" value={self.session.notebook.title.clone()}
                    {oninput}
                />
                <span>{if self.save_problem.is_some() { "Not saved" } else { "Saved in this browser" }}</span>
            </div>
        }
    }

    fn cell(&self, position: usize, cell: &Cell) -> Html {
        let session = &self.session;
        let result = session.results.get(&cell.id).filter(|_| cell.kind != Kind::Markdown).cloned();
        let execution = result.as_ref().and_then(|result| result.execution);
        let runs: Vec<_> =
            session.insights.runs.iter().filter(|run| Some(run.execution) == execution).cloned().collect();
        let findings: Vec<_> = session.insights.findings.iter().filter(|finding| finding.cell == cell.id).collect();
        let mark = |line, severity, message| json!({"line": line, "severity": severity, "message": message});
        let errors = session.errors_in(&cell.id).into_iter().map(|(line, message)| mark(line, "error", message));
        let marks = errors.chain(findings.iter().map(|finding| mark(finding.line, "warning", &finding.message)));
        let activity = session.activity(&cell.id);
        html! {
            <CellView
                key={cell.id.clone()}
                env={self.env.clone()}
                cell={cell.clone()}
                number={position + 1}
                authored={session.authored.clone()}
                is_passed={self.progress.passed.contains(&cell.id)}
                progress={session.progress.clone().filter(|_| session.running().is_some_and(|job| job.cell.id == cell.id))}
                selected={session.insights.selected.clone().filter(|run| runs.contains(run))}
                marks={serde_json::Value::from_iter(marks).to_string()}
                findings={findings.len()}
                focus={self.focus.clone().filter(|focus| focus.cell == cell.id)}
                {activity} {result} {runs}
            />
        }
    }

    fn insight(&self) -> Html {
        let backend = &self.env.backend;
        let is_comparing =
            self.session.running().is_some_and(|job| matches!(job.purpose, Purpose::CompareModes { .. }));
        html! {
            <Insight
                env={self.env.clone()}
                tab={self.tab}
                insights={self.session.insights.clone()}
                cells={self.session.notebook.cells.iter().map(|cell| cell.id.clone()).collect::<Vec<_>>()}
                executors={backend.executors.get()}
                status={backend.status.borrow().clone()}
                {is_comparing}
            />
        }
    }

    fn banners(&self, has_update: bool) -> Html {
        let env = &self.env;
        let banner = |is_problem: bool, text: String, action: Html| {
            let (class, role) = if is_problem { ("banner problem", "alert") } else { ("banner", "status") };
            html!(<div {class} {role}><span>{text}</span>{action}</div>)
        };
        let button = |label: &'static str, onclick: Callback<MouseEvent>| html!(<button {onclick}>{label}</button>);
        let mut banners = Vec::new();
        if let Some(remote) = browser::remote() {
            banners.push(banner(
                false,
                format!("Queries and UDFs run on the Spark server {}.", remote.label),
                Html::default(),
            ));
        }
        if let Some(cause) = &self.save_problem {
            let text = format!("Your work is not saved: {cause}. Download it before you close this tab.");
            banners.push(banner(true, text, button("Download", env.click(Message::Export(Format::Ipynb)))));
        } else if crate::storage::has_unsaved_work() {
            let text = "Work that you had open before is not saved. Go back to it before you close this tab.";
            banners.push(banner(true, text.into(), Html::default()));
        }
        if let Status::Failed(problem) = &*env.backend.status.borrow() {
            banners.push(banner(true, problem.clone(), button("Try again", env.click(Message::Restart))));
        }
        if has_update {
            let text = "A new version of this site is ready. Your work stays; variables start afresh.";
            banners.push(banner(false, text.into(), button("Reload", Callback::from(|_| glue::take_update()))));
        }
        banners.extend(self.notices.iter().map(|notice| {
            let dismiss = icon_button(Icon::Close, "Dismiss", env.click(Message::Dismiss(notice.clone())));
            banner(notice.is_problem, notice.text.clone(), dismiss)
        }));
        html!(<div class="banners">{banners}</div>)
    }

    fn splitter(&self) -> Html {
        let (send, split) = (&self.env.send, self.split);
        let onpointerdown = |event: PointerEvent| {
            event.prevent_default();
            event.target_unchecked_into::<Element>().set_pointer_capture(event.pointer_id()).ok();
        };
        let onpointermove = sometimes(send, |event: PointerEvent| {
            let handle = event.target_unchecked_into::<Element>();
            let width = f64::from(handle.parent_element()?.client_width());
            let percent = 100.0 * (1.0 - f64::from(event.client_x()) / width);
            handle.has_pointer_capture(event.pointer_id()).then_some(Message::Split(percent))
        });
        let onkeydown = sometimes(send, move |event: KeyboardEvent| match &*event.key() {
            "ArrowLeft" => Some(Message::Split(split + 4.0)),
            "ArrowRight" => Some(Message::Split(split - 4.0)),
            _ => None,
        });
        html! {
            <div
                class="splitter" role="separator" tabindex="0" aria-label="Width of the panels"
                aria-orientation="vertical"
                aria-valuenow={format!("{split:.0}")} aria-valuemin="20" aria-valuemax="70"
                {onpointerdown} {onpointermove} {onkeydown}
            />
        }
    }
}
