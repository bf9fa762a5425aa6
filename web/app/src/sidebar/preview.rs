use kindling_notebook::session::CellResult;
use kindling_notebook::{Shared, text};
use kindling_protocol::{Blob, Cell, CellError, Output};
use serde::Deserialize;
use serde_json::json;
use yew::prelude::*;

use crate::backend::{Happening, Signal, Subscription};
use crate::browser;
use crate::notebook::ResultView;
use crate::widgets::{Code, Modal, console};
use crate::workspace::{Env, Message, Notice};

/// Previews have a session of their own, so that they touch none of the reader's variables or settings.
const SESSION: &str = "preview";
const HEAD_BYTES: i32 = 4_000;

/// How to read a file as people really saved it.
#[derive(Deserialize)]
pub struct ReadLine {
    /// Statements to run first, each with its line end.
    pub setup: String,
    pub code: String,
    /// What was ambiguous.
    pub notes: Vec<String>,
}

impl ReadLine {
    pub fn ask(env: &Env, path: &str) -> impl Future<Output = Result<ReadLine, CellError>> + use<> {
        let reply = env.backend.runtime.call(SESSION, SESSION, "read_line", json!({"path": path}));
        async { serde_json::from_value(reply.await?).map_err(|error| CellError::new("BadReply", error.to_string())) }
    }
}

#[derive(Properties, PartialEq)]
pub struct FileDialogProps {
    pub env: Shared<Env>,
    pub path: String,
    pub is_sample: bool,
}

pub struct FileDialog {
    /// `None` for a folder.
    content: Option<Blob>,
    head: Option<String>,
    line: Option<ReadLine>,
    result: Shared<CellResult>,
    problem: Option<String>,
    id: String,
    _subscription: Subscription,
}

pub enum Step {
    Content(Blob, Option<String>),
    Line(Result<ReadLine, CellError>),
    Output(Output),
    Problem(String),
}

impl Component for FileDialog {
    type Message = Step;
    type Properties = FileDialogProps;

    fn create(context: &Context<Self>) -> Self {
        let FileDialogProps { env, path, is_sample } = context.props();
        let (runtime, file, is_sample) = (env.backend.runtime.clone(), path.clone(), *is_sample);
        context.link().send_future_batch(async move {
            let content = match is_sample {
                true => runtime.sample(&file).await.ok()?,
                false => runtime.files().into_iter().find(|(path, _)| *path == file)?.1,
            };
            let head = Blob(content.0.slice_with_i32_and_i32(0, HEAD_BYTES).ok()?);
            let head = browser::text(&head).await.ok().filter(|text| !text.contains('\0'));
            Some(Step::Content(content, head))
        });
        let line = ReadLine::ask(env, path);
        context.link().send_future(async { Step::Line(line.await) });
        let id = browser::new_id();
        let ours = id.clone();
        let subscription = env.backend.subscribe(context.link().batch_callback(move |signal| match signal {
            Signal::Cell(cell, Happening::Output(output @ Output::Grid(_))) if cell == ours => {
                Some(Step::Output(output))
            }
            _ => None,
        }));
        let result = Shared::new(CellResult { execution: Some(0), ..CellResult::default() });
        FileDialog { content: None, head: None, line: None, result, problem: None, id, _subscription: subscription }
    }

    fn update(&mut self, context: &Context<Self>, step: Step) -> bool {
        match step {
            Step::Content(content, head) => (self.content, self.head) = (Some(content), head),
            Step::Line(Ok(line)) => {
                let source = format!("{}display(({}).limit(200))", line.setup, line.code);
                let cell = Cell { id: self.id.clone(), source, session: SESSION.into(), ..Cell::default() };
                let shown = context.props().env.backend.runtime.run(cell);
                context.link().send_future_batch(async { shown.await.err().map(|error| Step::Problem(error.message)) });
                self.line = Some(line);
            }
            Step::Line(Err(CellError { message, .. })) | Step::Problem(message) => self.problem = Some(message),
            Step::Output(output) => self.result.make_mut().outputs.push(output),
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let FileDialogProps { env, path, is_sample } = context.props();
        let delete = {
            let (env, path) = (env.clone(), path.clone());
            move |_| {
                if browser::confirm(&format!("Delete {path}?")) {
                    let problem = env.backend.delete_file(&path).err();
                    env.send
                        .emit(problem.map_or(Message::Open(None), |problem| Message::Notify(Notice::problem(problem))));
                }
            }
        };
        let download = self.content.clone().map(|content| {
            let name = path.rsplit('/').next().unwrap_or_default().to_owned();
            let label = format!("Download ({})", text::bytes(browser::size(&content)));
            html!(<button onclick={move |_| browser::download(&name, &content)}>{label}</button>)
        });
        html! {
            <Modal title={path.clone()} class="large" on_close={env.send.reform(|()| Message::Open(None))}>
                if let Some(line) = &self.line {
                    <Code code={format!("{}{}", line.setup, line.code)} />
                    for note in &line.notes { <p class="callout">{note}</p> }
                }
                if let Some(problem) = &self.problem {
                    <p class="callout">{problem}</p>
                } else if self.result.outputs.items.is_empty() {
                    <p class="note" role="status">{"Reading its first rows…"}</p>
                }
                <ResultView env={env.clone()} result={self.result.clone()} />
                if let Some(head) = &self.head {
                    <details open={self.problem.is_some()}>
                        <summary>{"Its first lines, as text"}</summary>
                        {console(head, "trace")}
                    </details>
                }
                <div class="actions">
                    if !is_sample { <button onclick={delete}>{"Delete"}</button> }
                    {download}
                    <button class="primary" onclick={env.click(Message::Read(path.clone()))}>
                        {"Read it in a cell"}
                    </button>
                </div>
            </Modal>
        }
    }
}
