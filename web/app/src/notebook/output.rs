use kindling_notebook::output::as_printed;
use kindling_notebook::session::CellResult;
use kindling_notebook::{Shared, markdown};
use kindling_protocol::{CellError, Output};
use yew::prelude::*;

use super::grid::GridView;
use crate::browser;
use crate::insight::chart;
use crate::widgets::{Markup, console};
use crate::workspace::{Env, Focus, Message};

/// Of an error's message; the trace holds all of it.
const SHORT_MESSAGE: usize = 1_200;

#[derive(Properties, PartialEq)]
pub struct ResultProps {
    pub env: Shared<Env>,
    pub result: Shared<CellResult>,
}

#[component]
pub fn ResultView(ResultProps { env, result }: &ResultProps) -> Html {
    if result.outputs.items.is_empty() && result.error.is_none() {
        return Html::default();
    }
    html! {
        <div class="output">
            if result.outputs.is_cut { <p class="note">{"Earlier output is not kept."}</p> }
            <>{for result.outputs.items.iter().map(|output| html! {
                <OutputView env={env.clone()} output={output.clone()} is_live={result.execution.is_some()} />
            })}</>
            if let Some(error) = &result.error { {failure(env, error)} }
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct OutputProps {
    env: Shared<Env>,
    output: Shared<Output>,
    /// Python has not restarted since.
    is_live: bool,
}

#[component]
fn OutputView(OutputProps { env, output, is_live }: &OutputProps) -> Html {
    // As a picture, an SVG can neither run scripts nor fetch.
    let picture = |src: String| html!(<img class="picture" alt="A picture that the cell drew" {src} />);
    // A reversed column keeps its end in view as text streams in.
    let text = |text: &str, class| html!(<div class="stream">{console(&as_printed(text), class)}</div>);
    match &**output {
        Output::Stdout(printed) | Output::Text(printed) => text(printed, "stdout"),
        Output::Stderr(printed) => text(printed, "stderr"),
        Output::Markdown(source) => html!(<Markup html={markdown::to_html(source)} />),
        Output::Html(html) => html!(<Markup html={html.clone()} />),
        Output::Svg(svg) => picture(format!("data:image/svg+xml,{}", browser::escape(svg))),
        Output::Png(base64) => picture(format!("data:image/png;base64,{base64}")),
        Output::Grid(grid) => {
            html!(<GridView key={grid.id} env={env.clone()} grid={grid.clone()} is_live={*is_live} />)
        }
        Output::Json { .. } => chart(output),
    }
}

fn failure(env: &Env, CellError { name, condition, message, place, trace }: &CellError) -> Html {
    let is_stop = name == "KeyboardInterrupt";
    let message =
        condition.as_ref().and_then(|condition| message.strip_prefix(&format!("[{condition}] "))).unwrap_or(message);
    let short = &message[..message.floor_char_boundary(SHORT_MESSAGE)];
    html! {
        <div class={classes!("error", is_stop.then_some("stopped"))}>
            <div role="alert">
                <p class="row">
                    <strong>{if is_stop { "Stopped" } else { name }}</strong>
                    if let Some(condition) = condition { <code>{condition}</code> }
                    if let Some(place) = place {
                        <button
                            class="chip"
                            onclick={env.click(Message::Focus(Focus { cell: place.cell.clone(), line: Some(place.line) }))}
                        >
                            {format!("line {}", place.line)}
                        </button>
                    }
                </p>
                if !short.is_empty() { <p class="message">{short} if short.len() < message.len() { {"…"} }</p> }
            </div>
            if !is_stop {
                <details><summary>{"Full trace"}</summary>{console(trace, "trace")}</details>
            }
        </div>
    }
}
