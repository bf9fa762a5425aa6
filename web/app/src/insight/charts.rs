//! The bars of `kindling.compare`.

use kindling_notebook::text;
use kindling_notebook::timings::{Comparison, Parts, Sweep, Timing};
use kindling_protocol::Output;
use serde::Deserialize;
use yew::prelude::*;

use super::sweep::curves;
use crate::widgets::{CopyButton, Icon, table};

pub fn chart(output: &Output) -> Html {
    let Output::Json { kind, value } = output else { return Html::default() };
    let drawn = match kind.as_str() {
        "comparison" => Comparison::deserialize(value).map(|comparison| bars(&comparison)),
        "sweep" => Sweep::deserialize(value).map(|sweep| curves(&sweep)),
        _ => return Html::default(),
    };
    drawn.unwrap_or_else(|error| html!(<p class="callout">{format!("This {kind} cannot be drawn: {error}")}</p>))
}

fn bars(comparison: &Comparison) -> Html {
    let Comparison { title, rows, repeats, agree, results, differences, skipped, markdown, csv } = comparison;
    let ticks = text::ticks(results.iter().map(|result| result.max.max(result.median)).fold(0.0, f64::max));
    let scale = 100.0 / ticks[ticks.len() - 1];
    let has_memory = results.iter().any(|result| result.peak_memory.is_some());
    let row = |Timing { label, median, min, max, ratio, parts, peak_memory }: &Timing| {
        let spread = format!("{} to {}", text::duration(*min), text::duration(*max));
        html! {<>
            <span class="label" title={label.clone()}>{label}</span>
            <div class="track" role="img" aria-label={format!("{label}: {}, from {spread}", text::duration(*median))}>
                {stack(&parts.unwrap_or(Parts { engine: *median, ..Parts::default() }), scale)}
                <span
                    class="spread" title={spread}
                    style={format!("left: {:.2}%; width: {:.2}%", min * scale, (max - min) * scale)}
                />
            </div>
            <span class="figure">{text::duration(*median)}</span>
            <strong class="figure">{text::ratio(*ratio)}</strong>
            if has_memory {
                <span class="figure memory" title="Peak memory in Python">{peak_memory.map(text::bytes)}</span>
            }
        </>}
    };
    let method = format!("{} · median of {}", text::counted(*rows, "row"), text::counted(*repeats, "run"));
    let figure = html! {<>
        <div
            class={classes!("chart", "bars", has_memory.then_some("with-memory"))}
            style={format!("--steps: {}", ticks.len() - 1)}
        >
            {for results.iter().map(row)}
            {axis(&ticks)}
            if has_memory { <small class="figure memory">{"peak memory"}</small> }
        </div>
        if results.iter().any(|result| result.parts.is_some()) {
            {legend(Parts::LABELS.into_iter().enumerate().map(|(at, label)| (format!("--part-{at}"), label)))}
        }
        for difference in differences {
            <p class="callout">{format!("{} gives other results. The first rows that differ:", difference.label)}</p>
            {table("Rows that differ", &difference.columns, difference.rows.clone())}
        }
        for skipped in skipped { <p class="note">{format!("No {}: {}", skipped.label, skipped.reason)}</p> }
    </>};
    framed(if title.is_empty() { "Time by mode" } else { title }, &method, *agree, figure, markdown, csv)
}

pub fn framed(title: &str, method: &str, agree: bool, figure: Html, markdown: &str, csv: &str) -> Html {
    html! {
        <figure class="comparison" aria-label={title.to_owned()}>
            <figcaption>
                <strong>{title}</strong><span class="note">{method}</span>
                if agree {
                    <span class="passed">{Icon::Check}{"Same results"}</span>
                } else {
                    <span class="mark removed">{"Results differ"}</span>
                }
            </figcaption>
            {figure}
            <div class="row">
                <CopyButton class="chip" label="Copy as Markdown" text={markdown.to_owned()} />
                <CopyButton class="chip" label="Copy as CSV" text={csv.to_owned()} />
            </div>
        </figure>
    }
}

/// `scale` is the percent of the width that a millisecond takes.
pub fn stack(parts: &Parts, scale: f64) -> Html {
    let timed = Parts::LABELS.into_iter().zip(parts.values()).enumerate().filter(|(_, (_, time))| *time > 0.0);
    let segment = |(at, (label, time)): (usize, (&str, f64))| {
        let style = format!("width: {:.2}%; --series: var(--part-{at})", time * scale);
        html!(<span class="segment" title={format!("{label}: {}", text::duration(time))} {style} />)
    };
    timed.map(segment).collect()
}

/// Takes each colour's CSS variable and label.
pub fn legend<'a>(entries: impl Iterator<Item = (String, &'a str)>) -> Html {
    let entry = |(colour, label): (String, &str)| html!(<li style={format!("--series: var({colour})")}>{label}</li>);
    html!(<ul class="legend">{for entries.map(entry)}</ul>)
}

pub fn axis(ticks: &[f64]) -> Html {
    html! {
        <div class="axis" aria-hidden="true">
            {for ticks.iter().map(|tick| html!(<span>{tick_label(*tick)}</span>))}
        </div>
    }
}

pub fn tick_label(milliseconds: f64) -> String {
    if milliseconds == 0.0 { "0".into() } else { text::duration(milliseconds).replace(".0 ", " ") }
}
