//! What each Python operator cost, and comparisons of modes.

use kindling_notebook::session::{Action, Recorded};
use kindling_notebook::timings::{Parts, is_scalar, mode};
use kindling_notebook::{Shared, text};
use kindling_report::PythonMetrics;
use yew::prelude::*;

use super::InsightProps;
use super::charts::{chart, stack};
use crate::widgets::{Icon, empty, facts};
use crate::workspace::Message;

pub fn panel(props: &InsightProps) -> Html {
    let insights = &props.insights;
    let of_run = |recorded: &'_ Shared<Recorded>| {
        let measured =
            recorded.run.physical.operators.iter().filter_map(|operator| operator.metrics.as_ref()?.python.as_ref());
        measured.map(|python| operator(props, recorded, python)).collect::<Vec<_>>()
    };
    let operators: Vec<_> = insights.runs.iter().rev().flat_map(of_run).collect();
    if operators.is_empty() && insights.comparisons.is_empty() {
        let explanation =
            "Run a UDF, or kindling.compare, to see where its time goes: serialising, converting, or your function.";
        return empty(Icon::Timings, "No Python UDF has run yet", explanation);
    }
    html! {
        <div class="sheet">
            if props.is_comparing {
                <p class="callout row" role="status">
                    <progress aria-label="Comparing" />
                    {"Timing each mode on the same rows…"}
                </p>
            }
            for (_, comparison) in insights.comparisons.iter().rev() { <div class="card">{chart(comparison)}</div> }
            if !operators.is_empty() { <h3>{"Python operators, the latest first"}</h3> }
            <>{operators}</>
            <h3>{"How this differs from a cluster"}</h3>
            <p class="note">{"There is no JVM here, and no socket between the engine and Python, so crossing to Python costs less. \
                Python itself is slower in WebAssembly. Trust the order of the modes more than the milliseconds. \
                An operator's times are summed over its tasks, and Python's start-up is not part of them."}</p>
        </div>
    }
}

fn operator(props: &InsightProps, recorded: &Shared<Recorded>, python: &PythonMetrics) -> Html {
    let (env, parts) = (&props.env, Parts::from(python));
    let comparable = python.functions.iter().filter(|_| is_scalar(python.eval_type));
    html! {
        <section class="card" aria-label={format!("{}, {}", python.functions.join(", "), mode(python.eval_type))}>
            <div class="heading">
                <h4>
                    <code>{python.functions.join(", ")}</code>
                    <span class="mark python">{mode(python.eval_type)}</span>
                </h4>
                <strong>{text::duration(parts.total())}</strong>
            </div>
            <div class="split-bar">{stack(&parts, 100.0 / parts.total())}</div>
            <ul class="legend">
                for (at, (label, time)) in Parts::LABELS.into_iter().zip(parts.values()).enumerate().skip(1) {
                    <li style={format!("--series: var(--part-{at})")}>
                        {label}
                        {" "}
                        <strong>{text::duration(time)}</strong>
                    </li>
                }
            </ul>
            {python_facts(python)}
            <div class="row">
                for function in comparable {
                    <button
                        disabled={props.is_comparing}
                        onclick={env.click(Action::CompareModes { run: recorded.clone(), function: function.clone() })}
                    >{if python.functions.len() > 1 { format!("Compare modes: {function}") } else { "Compare modes".into() }}</button>
                }
                <button class="chip" title="Show its plan" onclick={env.click(Message::ShowRun(recorded.clone()))}>
                    {Icon::Plan}{props.describe(recorded)}
                </button>
            </div>
        </section>
    }
}

pub fn python_facts(python: &PythonMetrics) -> Html {
    let mut figures = vec![
        ("Rows", text::count(python.rows)),
        ("Batches", text::count(python.batches)),
        ("Calls", text::count(python.calls)),
        ("To Python", text::bytes(python.bytes_sent)),
        ("From Python", text::bytes(python.bytes_received)),
        ("Start-up", text::duration(python.start_up)),
    ];
    figures.extend(python.peak_memory.map(|bytes| ("Peak memory", text::bytes(bytes))));
    figures.extend((python.nulled > 0).then(|| ("Turned to NULL", text::count(python.nulled))));
    facts(figures)
}
