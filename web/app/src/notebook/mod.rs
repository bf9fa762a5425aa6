//! The notebook's cells.

mod editor;
mod exercise;
mod grid;
mod output;

use editor::Editor;
use exercise::ExercisePanel;
use kindling_notebook::course::Authored;
use kindling_notebook::session::{Action, Activity, CellResult, Edit, Recorded};
use kindling_notebook::{Cell, Kind, Shared, markdown, text};
use kindling_report::Progress;
pub use output::ResultView;
use web_sys::{HtmlElement, HtmlSelectElement};
use yew::prelude::*;

use crate::insight::Tab;
use crate::widgets::{Icon, Markup, icon_button, sometimes};
use crate::workspace::{Env, Focus, Message};

/// A cell that ran more actions lists only its last ones.
const LISTED_RUNS: usize = 6;

#[derive(Properties, PartialEq)]
pub struct CellProps {
    pub env: Shared<Env>,
    pub cell: Cell,
    pub number: usize,
    pub authored: Option<Shared<Authored>>,
    pub is_passed: bool,
    pub activity: Activity,
    pub progress: Option<Progress>,
    pub result: Option<Shared<CellResult>>,
    pub runs: Vec<Shared<Recorded>>,
    pub selected: Option<Shared<Recorded>>,
    /// The JSON that `js/editor.ts` takes.
    pub marks: String,
    pub findings: usize,
    pub focus: Option<Shared<Focus>>,
}

#[component]
pub fn CellView(props: &CellProps) -> Html {
    let CellProps { env, cell, number, authored, activity, result, .. } = props;
    let is_markdown = cell.kind == Kind::Markdown;
    let is_writing = use_state_eq(|| !is_markdown || cell.source.is_empty());
    let shows_editor = !is_markdown || *is_writing && authored.is_none();
    let section = use_node_ref();
    use_effect_with(props.focus.clone(), {
        let section = section.clone();
        move |focus| {
            section.cast::<HtmlElement>().filter(|_| focus.is_some() && !shows_editor).map(|section| section.focus());
        }
    });

    let on_command = Callback::from({
        let (send, id, is_writing) = (env.send.clone(), cell.id.clone(), is_writing.setter());
        move |command: String| {
            if command.starts_with("run") {
                is_writing.set(!is_markdown);
                send.emit(if is_markdown {
                    Message::Focus(Focus { cell: id.clone(), line: None })
                } else {
                    Action::Run(id.clone()).into()
                });
            }
            if command != "run" {
                let by = if command == "previous" { -1 } else { 1 };
                send.emit(Message::Step { from: id.clone(), by, adds: command == "run-and-advance" });
            }
        }
    });
    let write = Callback::from({
        let (send, id, is_writing) = (env.send.clone(), cell.id.clone(), is_writing.setter());
        move |()| {
            is_writing.set(true);
            send.emit(Message::Focus(Focus { cell: id.clone(), line: None }));
        }
    });
    let onkeydown = {
        let (section, on_command, write) = (section.clone(), on_command.clone(), write.clone());
        move |event: KeyboardEvent| {
            match &*event.key() {
                _ if event.target() != section.get().map(Into::into) => return,
                "Enter" if event.shift_key() => on_command.emit("run-and-advance".into()),
                "Enter" => write.emit(()),
                "ArrowUp" => on_command.emit("previous".into()),
                "ArrowDown" => on_command.emit("next".into()),
                _ => return,
            }
            event.prevent_default();
        }
    };

    let label = format!("{} cell {number}", cell.kind.label());
    let exercise = authored.as_ref().and_then(|authored| authored.exercises.get(&cell.id));
    let state = match activity {
        Activity::Idle if result.as_ref().is_some_and(|result| result.error.is_some()) => "failed",
        Activity::Idle => "idle",
        Activity::Queued => "queued",
        Activity::Running => "running",
    };
    let run = match activity {
        _ if is_markdown && shows_editor => {
            icon_button(Icon::Check, "Show the text", on_command.reform(|_| "run".into()))
        }
        _ if is_markdown && authored.is_none() => icon_button(Icon::Edit, "Edit the text", write.reform(|_| ())),
        _ if is_markdown => Html::default(),
        Activity::Idle => icon_button(Icon::Run, "Run cell", env.click(Action::Run(cell.id.clone()))),
        _ => icon_button(Icon::Stop, "Interrupt", env.click(Action::Stop)),
    };
    html! {
        <section
            ref={section} role="group" aria-label={format!("Cell {number}")} tabindex="-1"
            aria-busy={(*activity != Activity::Idle).to_string()}
            class={classes!("cell", if shows_editor { "code-cell" } else { "text-cell" }, state, exercise.map(|_| "exercise"))}
            {onkeydown}
        >
            <div class="gutter">{run}</div>
            <div class="body">
                if exercise.is_some() {
                    <p class="exercise-title">
                        {"Exercise"}
                        if props.is_passed { <span class="passed">{Icon::Check}{"Passed"}</span> }
                    </p>
                }
                if shows_editor {
                    <Editor
                        env={env.clone()} cell={cell.clone()} {label} marks={props.marks.clone()}
                        focus={props.focus.clone()} {on_command}
                    />
                } else {
                    <div ondblclick={write.reform(|_| ())}>
                        <Markup html={markdown::to_html(&cell.source)} pictures={env.pictures.clone()} />
                    </div>
                }
                if let Some(result) = result {
                    <ResultView env={env.clone()} result={result.clone()} />
                }
                {footer(props)}
                if let Some(exercise) = exercise {
                    <ExercisePanel
                        env={env.clone()} cell={cell.clone()} exercise={exercise.clone()}
                        verdict={result.as_ref().and_then(|result| result.verdict.clone())}
                    />
                }
            </div>
            if authored.is_none() { {toolbar(env, cell)} }
        </section>
    }
}

fn toolbar(env: &Env, cell: &Cell) -> Html {
    let id = || cell.id.clone();
    let target = id();
    let onchange = sometimes(&env.send, move |event: Event| {
        let index = usize::try_from(event.target_unchecked_into::<HtmlSelectElement>().selected_index()).ok()?;
        Some(Edit::Kind { cell: target.clone(), kind: *Kind::ALL.get(index)? }.into())
    });
    let add = Message::Add { after: Some(id()), cells: vec![(Kind::Python, String::new())] };
    html! {
        <div class="toolbar">
            <select key={cell.kind.label()} aria-label="Kind of cell" {onchange}>
                for kind in Kind::ALL { <option selected={kind == cell.kind}>{kind.label()}</option> }
            </select>
            {icon_button(Icon::Plus, "Add a cell below", env.click(add))}
            {icon_button(Icon::Up, "Move up", env.click(Edit::Move { cell: id(), by: -1 }))}
            {icon_button(Icon::Down, "Move down", env.click(Edit::Move { cell: id(), by: 1 }))}
            {icon_button(Icon::Delete, "Delete cell", env.click(Edit::Delete(id())))}
        </div>
    }
}

fn footer(
    CellProps { env, cell, authored, activity, progress, result, runs, selected, findings, .. }: &CellProps,
) -> Html {
    let state = match (activity, progress, result) {
        (Activity::Queued, ..) => html!(<span>{"Waiting"}</span>),
        (Activity::Running, Some(Progress { tasks_done, tasks_running, tasks, stages_done, stages, .. }), _) => {
            html! {<>
                <progress aria-label="Tasks done" value={tasks_done.to_string()} max={tasks.to_string()} />
                <span>
                    {format!(
                        "{tasks_done} of {tasks} tasks, {tasks_running} running · {stages_done} of {stages} stages",
                    )}
                </span>
            </>}
        }
        (Activity::Running, None, _) => html!(<span>{"Running"}</span>),
        (Activity::Idle, _, Some(result)) => match (result.execution, result.milliseconds) {
            (Some(execution), Some(time)) => html!(<span>{format!("[{execution}] {}", text::duration(time))}</span>),
            _ => html!(<span>{"From an earlier run"}</span>),
        },
        (Activity::Idle, _, None) => Html::default(),
    };
    let original =
        authored.as_ref().and_then(|authored| authored.notebook.cell(&cell.id)).filter(|original| *original != cell);
    html! {
        <div class="footer">
            {state}
            for recorded in &runs[runs.len().saturating_sub(LISTED_RUNS)..] {
                <button
                    class="chip" aria-pressed={(selected.as_ref() == Some(recorded)).to_string()} title="Show its plan"
                    onclick={env.click(Message::ShowRun(recorded.clone()))}
                >{Icon::Plan}{format!("{} · {}", recorded.run.action, text::duration(recorded.run.duration))}</button>
            }
            if *findings > 0 {
                <button class="chip advice" onclick={env.click(Message::Tab(Tab::Advice))}>
                    {Icon::Advice}{text::counted(*findings as u64, "finding")}
                </button>
            }
            if let Some(original) = original {
                <button
                    class="chip"
                    onclick={env.click(Edit::Source { cell: cell.id.clone(), source: original.source.clone() })}
                >
                    {Icon::Restart}{"Restore the code"}
                </button>
            }
        </div>
    }
}

pub fn add_buttons(env: &Env, can_undo: bool) -> Html {
    html! {
        <div class="add">
            for kind in Kind::ALL {
                <button
                    class="quiet" aria-label={format!("Add {} cell", kind.label())}
                    onclick={env.click(Message::Add { after: None, cells: vec![(kind, String::new())] })}
                >{Icon::Plus}{kind.label()}</button>
            }
            if can_undo {
                <button class="quiet" onclick={env.click(Edit::UndoDelete)}>
                    {Icon::Restart}
                    {"Bring back a deleted cell"}
                </button>
            }
        </div>
    }
}
