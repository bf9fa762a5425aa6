//! Where and when each task of an action ran, and how its rows were spread.

use std::collections::BTreeMap;

use kindling_host::Status;
use kindling_notebook::plan::skew;
use kindling_notebook::session::Edit;
use kindling_notebook::{MAX_EXECUTORS, text};
use kindling_report::{Run, Stage, Task};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::charts::axis;
use super::{InsightProps, picker};
use crate::widgets::{Icon, empty, facts};

/// More marks than these would freeze the page, and be thinner than a pixel.
const DRAWN_TASKS: usize = 1_000;
const DRAWN_PARTITIONS: usize = 100;
const DRAWN_STAGES: usize = 50;

pub fn panel(props: &InsightProps) -> Html {
    let onchange = props.env.send.reform(|event: Event| {
        Edit::Executors(event.target_unchecked_into::<HtmlSelectElement>().selected_index().unsigned_abs() + 1).into()
    });
    let run = props.insights.selected.as_ref().map(|recorded| &recorded.run);
    html! {<>
        <div class="toolbar">
            if run.is_some() { {picker(props)} }
            <label>{"Executors"}
                <select {onchange}>
                    for count in 1..=MAX_EXECUTORS { <option selected={count == props.executors}>{count}</option> }
                </select>
            </label>
        </div>
        if props.status == (Status::Ready { jspi: false }) {
            <p class="callout">
                {"This browser cannot suspend WebAssembly (JSPI), so the driver runs every task itself. Results \
                    are the same."}
            </p>
        }
        {run.map_or_else(|| empty(Icon::Jobs, "No job has run yet", "Each action's tasks appear here, by worker and by partition."), job)}
    </>}
}

fn job(run: &Run) -> Html {
    let sum = |value: fn(&Task) -> u64| run.tasks.iter().map(value).fold(0, u64::saturating_add);
    html! {
        <div class="sheet">
            {facts([
                ("Total", text::duration(run.duration)),
                ("Planning", text::duration(run.planning)),
                ("Stages", text::count(run.stages.len() as u64)),
                ("Tasks", text::count(run.tasks.len() as u64)),
                ("Shuffled", text::bytes(sum(|task| task.shuffle_written))),
                ("Cache hits", text::count(sum(|task| task.cache_hits))),
            ])}
            if !run.tasks.is_empty() {
                <h3>{"Tasks by worker"}</h3>
                {timeline(run)}
                <h3>{"Rows in each partition"}</h3>
                <div class="stages">
                    {for run.stages.iter().take(DRAWN_STAGES).map(|stage| self::stage(run, stage))}
                </div>
                if run.stages.len() > DRAWN_STAGES {
                    <p class="note">{format!("These are the first {DRAWN_STAGES} stages.")}</p>
                }
            }
        </div>
    }
}

fn series(stage: u32) -> String {
    format!("--series: var(--series-{})", stage % 6)
}

fn timeline(run: &Run) -> Html {
    let ticks = text::ticks(run.tasks.iter().map(|task| task.end).fold(0.0, f64::max));
    let scale = 100.0 / ticks[ticks.len() - 1];
    let mut longest: Vec<_> = run.tasks.iter().collect();
    longest.sort_by(|a, b| (b.end - b.start).total_cmp(&(a.end - a.start)));
    let mut lanes = BTreeMap::<_, Vec<_>>::new();
    for task in longest.into_iter().take(DRAWN_TASKS) {
        lanes.entry(task.executor).or_default().push(task);
    }
    let bar = |task: &Task| {
        let label = format!(
            "Stage {}, partition {}: {}, {} in, {} out{}",
            task.stage,
            task.partition,
            text::duration(task.end - task.start),
            text::counted(task.rows_in, "row"),
            text::count(task.rows_out),
            if task.failed { ", failed" } else { "" },
        );
        let width = (task.end - task.start) * scale;
        let style = format!("left: {:.2}%; width: {width:.2}%; {}", task.start * scale, series(task.stage));
        html! {
            <span
                class={classes!("task", task.failed.then_some("failed"))} role="img" aria-label={label.clone()}
                title={label} {style}
            >
                if width > 8.0 { {format!("{}.{}", task.stage, task.partition)} }
            </span>
        }
    };
    html! {<>
        <div class="chart timeline" style={format!("--steps: {}", ticks.len() - 1)}>
            for (executor, tasks) in lanes {
                <span class="label">
                    {executor.map_or("Driver".into(), |number| format!("Executor {}", u64::from(number) + 1))}
                </span>
                <div class="track">{for tasks.into_iter().map(bar)}</div>
            }
            {axis(&ticks)}
        </div>
        if run.tasks.len() > DRAWN_TASKS { <p class="note">{"These are the 1,000 longest tasks."}</p> }
    </>}
}

fn stage(run: &Run, stage: &Stage) -> Html {
    let root = run.physical.operators.get(stage.root as usize);
    let tasks: Vec<_> = run.tasks.iter().filter(|task| task.stage == stage.id && !task.failed).collect();
    let sum = |value: fn(&Task) -> u64| tasks.iter().map(|task| value(task)).fold(0, u64::saturating_add);
    let mut figures = vec![text::counted(tasks.len() as u64, "task")];
    for (bytes, label) in [(sum(|task| task.shuffle_read), "read"), (sum(|task| task.shuffle_written), "written")] {
        figures.extend((bytes > 0).then(|| format!("shuffle {label} {}", text::bytes(bytes))));
    }
    figures.extend(
        Some(sum(|task| task.cache_hits)).filter(|hits| *hits > 0).map(|hits| text::counted(hits, "cache hit")),
    );
    let by_partition: BTreeMap<_, _> = tasks.iter().map(|task| (task.partition, task.rows_in)).collect();
    let written = root.filter(|root| root.name == "Exchange").and_then(|root| root.metrics.as_ref());
    html! {
        <section class="stage-card" aria-label={format!("Stage {}", stage.id)} style={series(stage.id)}>
            <h4>{format!("Stage {}", stage.id)}<small>{root.map(|root| format!("ends in {}", root.name))}</small></h4>
            <p class="note">{figures.join(" · ")}</p>
            <div class="histograms">
                {histogram("Read", &by_partition.into_values().collect::<Vec<_>>())}
                {written.map(|metrics| histogram("Sent on", &metrics.partition_rows))}
            </div>
        </section>
    }
}

fn histogram(title: &str, rows: &[u64]) -> Html {
    let (Some(&least), Some(&most)) = (rows.iter().min(), rows.iter().max()) else { return Html::default() };
    let factor = skew(rows);
    let step = rows.len().div_ceil(DRAWN_PARTITIONS);
    let bars = rows.chunks(step).enumerate().map(|(at, chunk)| {
        let (within, &rows) = chunk.iter().enumerate().max_by_key(|(_, rows)| **rows).unwrap_or((0, &0));
        let title = format!("Partition {}: {}", at * step + within, text::counted(rows, "row"));
        let style = format!("height: {:.1}%", 100.0 * rows as f64 / most.max(1) as f64);
        html!(<span class={(factor.is_some() && rows == most).then_some("skewed")} {title} {style} />)
    });
    let range = if least == most {
        text::counted(most, "row")
    } else {
        format!("{} to {} rows", text::count(least), text::count(most))
    };
    html! {
        <figure>
            <div class="histogram">{for bars}</div>
            <figcaption>
                {format!("{title}: {range}")}
                if let Some(factor) = factor {
                    {" "}
                    <span class="mark removed">{format!("skewed {}", text::ratio(factor))}</span>
                }
            </figcaption>
        </figure>
    }
}
