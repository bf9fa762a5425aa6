//! The curves of a sweep over rows, batch sizes or executors.

use kindling_notebook::text;
use kindling_notebook::timings::{Point, Series, Sweep};
use yew::prelude::*;

use super::charts::{framed, legend, tick_label};
use crate::widgets::table;

/// The plot's edges in the picture.
const LEFT: f64 = 58.0;
const RIGHT: f64 = 484.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 204.0;

pub fn curves(Sweep { title, axis, values, series, agree, markdown, csv }: &Sweep) -> Html {
    let axis = axis.replace('_', " ");
    let ticks = text::ticks(series.iter().flat_map(|series| &series.points).map(|point| point.max).fold(0.0, f64::max));
    let y = |time: f64| BOTTOM - (BOTTOM - TOP) * time / ticks[ticks.len() - 1];
    // Sweeps usually grow by factors, so their values are spaced evenly.
    let x = |value: f64| {
        let at = values.iter().position(|other| *other == value).unwrap_or(0);
        LEFT + (RIGHT - LEFT) * at as f64 / values.len().saturating_sub(1).max(1) as f64
    };
    let colour = |at: usize| format!("--series-{}", at % 6);
    let curve = |(at, Series { label, points }): (usize, &Series)| {
        let line: String = points.iter().map(|point| format!("{},{} ", x(point.value), y(point.median))).collect();
        let dot = |&Point { value, median, min, max }: &Point| {
            html! {<>
                <path d={format!("M{} {}V{}", x(value), y(min), y(max))} />
                <circle cx={x(value).to_string()} cy={y(median).to_string()} r="3.5">
                    <title>{format!("{label}: {}", text::duration(median))}</title>
                </circle>
            </>}
        };
        html! {
            <g style={format!("--series: var({})", colour(at))}>
                <polyline points={line} />
                {for points.iter().map(dot)}
            </g>
        }
    };
    let caption = |x: f64, y: f64, anchor: &'static str, text: String| {
        let (x, y) = (x.to_string(), y.to_string());
        html!(<text {x} {y} text-anchor={anchor}>{text}</text>)
    };
    let header: Vec<_> = std::iter::once(&axis).chain(series.iter().map(|series| &series.label)).collect();
    let rows = values.iter().map(|value| {
        let times = series.iter().map(|series| series.points.iter().find(|point| point.value == *value));
        let times = times.map(|point| point.map(|point| text::duration(point.median)).unwrap_or_default());
        std::iter::once(text::count(*value as u64)).chain(times).collect()
    });
    let figure = html! {<>
        <svg class="curves" viewBox="0 0 520 244" role="img" aria-label={format!("Time by {axis}")}>
            for tick in &ticks {
                <path class="rule" d={format!("M{LEFT} {}H{RIGHT}", y(*tick))} />
                {caption(LEFT - 8.0, y(*tick) + 4.0, "end", tick_label(*tick))}
            }
            for value in values { {caption(x(*value), BOTTOM + 18.0, "middle", text::count(*value as u64))} }
            {caption((LEFT + RIGHT) / 2.0, BOTTOM + 36.0, "middle", axis.clone())}
            {for series.iter().enumerate().map(curve)}
        </svg>
        {legend(series.iter().enumerate().map(|(at, series)| (colour(at), series.label.as_str())))}
        <details><summary>{"As a table"}</summary>{table("Median times", &header, rows)}</details>
    </>};
    framed(
        if title.is_empty() { "Sweep" } else { title },
        &format!("median time by {axis}"),
        *agree,
        figure,
        markdown,
        csv,
    )
}
