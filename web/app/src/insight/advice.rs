use kindling_notebook::advice::{Finding, Rewrite};
use kindling_notebook::session::Edit;
use kindling_notebook::{Shared, text};
use yew::prelude::*;

use super::InsightProps;
use crate::widgets::{Code, Icon, empty};
use crate::workspace::{Focus, Message};

pub fn panel(props: &InsightProps) -> Html {
    let mut findings = props.insights.findings.clone();
    if findings.is_empty() {
        let title = if props.insights.runs.is_empty() { "Nothing has run yet" } else { "Nothing to improve was found" };
        return empty(
            Icon::Advice,
            title,
            "After each run, lines that cost more than they need to are listed here, with a fix.",
        );
    }
    findings.sort_by_key(|finding| {
        (props.cells.iter().position(|id| *id == finding.cell), finding.line, finding.rewrite.is_none())
    });
    html!(<div class="sheet">{for findings.iter().map(|finding| card(props, finding))}</div>)
}

fn card(props: &InsightProps, finding: &Shared<Finding>) -> Html {
    let Finding { rule, cell, line, message, evidence, fix, example, rewrite } = &**finding;
    let focus = Message::Focus(Focus { cell: cell.clone(), line: Some(*line) });
    html! {
        <section class="card finding" aria-label={rule.clone()}>
            <div class="heading">
                <code class="mark changed">{rule}</code>
                <button class="chip" onclick={props.env.click(focus)}>{props.place(cell, Some(*line))}</button>
            </div>
            <h3>{with_code(message)}</h3>
            <ul class="evidence">{for evidence.iter().map(|line| html!(<li>{with_code(line)}</li>))}</ul>
            <p>{with_code(fix)}</p>
            if let Some(Rewrite { edits, speed_up, rows }) = rewrite {
                <div class="rewrite">
                    for edit in edits {
                        if !edit.old.is_empty() { <Code class="removed" code={edit.old.clone()} /> }
                        if !edit.text.is_empty() { <Code class="added" code={edit.text.trim_end().to_owned()} /> }
                    }
                </div>
                <div class="row">
                    <button class="primary" onclick={props.env.click(Edit::Apply(finding.clone()))}>{"Apply"}</button>
                    <span class="passed">
                        {Icon::Check}{format!("Same results on {}, at {} the speed", text::counted(*rows, "row"), text::ratio(*speed_up))}
                    </span>
                </div>
            } else if let Some(example) = example {
                <Code code={example.clone()} />
            }
        </section>
    }
}

/// Findings quote code in backticks. They also hold the reader's names and values, so they are not Markdown.
fn with_code(text: &str) -> Html {
    text.split('`')
        .enumerate()
        .map(|(at, part)| if at % 2 == 1 { html!(<code>{part}</code>) } else { part.into() })
        .collect()
}
