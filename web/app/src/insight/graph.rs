//! One plan as a graph that can be panned, zoomed and searched.

use kindling_notebook::plan::{Change, Edge, Layout, Rect, Role, layout, role, scan_filters, skew, without_ids};
use kindling_notebook::session::Recorded;
use kindling_notebook::{Shared, text};
use kindling_report::Operator;
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use super::plan::Phase;
use super::timings::python_facts;
use crate::widgets::{Icon, facts, icon_button};

/// In pixels, as `plan.css` sets them.
const LINE: f64 = 19.0;
const PADDING: f64 = 16.0;
/// Below this, the text is too small to read, so a plan opens no smaller.
const READABLE_ZOOM: f64 = 0.7;
/// A smaller plan needs no search.
const SEARCHABLE: usize = 15;

#[derive(Properties, PartialEq)]
pub struct GraphProps {
    pub run: Shared<Recorded>,
    pub phase: Phase,
    pub marks: Option<Vec<Change>>,
    pub is_pinned: bool,
}

pub struct Graph {
    layout: Layout,
    zoom: f64,
    selected: Option<usize>,
    query: String,
    viewport: NodeRef,
    /// Scroll here, in the layout's units, after the next drawing.
    target: Option<(f64, f64)>,
}

pub enum Step {
    Select(Option<usize>),
    Reveal(usize),
    Zoom(f64),
    FitWidth,
    FitAll,
    Search(String),
    NextMatch,
}

impl Component for Graph {
    type Message = Step;
    type Properties = GraphProps;

    fn create(context: &Context<Self>) -> Self {
        let layout =
            layout(context.props().operators(), |operator| PADDING + LINE * (1 + lines(operator).len()) as f64);
        Graph { layout, zoom: 1.0, selected: None, query: String::new(), viewport: NodeRef::default(), target: None }
    }

    fn update(&mut self, context: &Context<Self>, step: Step) -> bool {
        let Some(viewport) = self.viewport.cast::<Element>() else { return false };
        let (width, height) = (f64::from(viewport.client_width()), f64::from(viewport.client_height()));
        match step {
            Step::Select(id) => self.selected = id,
            Step::Reveal(id) => {
                self.target = self.layout.nodes[id].map(|node| (node.x + node.width / 2.0, node.y + node.height / 2.0));
                (self.selected, self.zoom) = (Some(id), self.zoom.max(READABLE_ZOOM));
            }
            Step::Zoom(factor) => {
                let middle = |scroll: i32, size: f64| (f64::from(scroll) + size / 2.0) / self.zoom;
                self.target = Some((middle(viewport.scroll_left(), width), middle(viewport.scroll_top(), height)));
                self.zoom = (self.zoom * factor).clamp(0.02, 2.0);
            }
            Step::FitWidth => self.zoom = (width / self.layout.width).clamp(READABLE_ZOOM, 1.0),
            Step::FitAll => self.zoom = (width / self.layout.width).min(height / self.layout.height).clamp(0.02, 1.0),
            Step::Search(query) => {
                (self.query, self.selected) = (query.to_lowercase(), None);
                context.link().send_message(Step::NextMatch);
            }
            Step::NextMatch => {
                let operators = context.props().operators();
                let found: Vec<_> = (0..operators.len()).rev().filter(|id| self.matches(&operators[*id])).collect();
                let next =
                    found.iter().find(|id| self.selected.is_some_and(|selected| **id < selected)).or(found.first());
                context.link().send_message_batch(next.map(|id| Step::Reveal(*id)).into_iter().collect());
            }
        }
        true
    }

    fn rendered(&mut self, context: &Context<Self>, is_first: bool) {
        if is_first {
            context.link().send_message(Step::FitWidth);
        }
        if let (Some((x, y)), Some(viewport)) = (self.target.take(), self.viewport.cast::<Element>()) {
            let corner = |middle: f64, size: i32| middle * self.zoom - f64::from(size) / 2.0;
            viewport.scroll_to_with_x_and_y(corner(x, viewport.client_width()), corner(y, viewport.client_height()));
        }
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (link, operators) = (context.link(), context.props().operators());
        let Layout { width, height, nodes, edges, stages } = &self.layout;
        let total: f64 = operators.iter().map(time).sum();
        let slowest = (0..operators.len()).max_by(|a, b| time(&operators[*a]).total_cmp(&time(&operators[*b])));
        let viewport = self.viewport.clone();
        let onpointermove = move |event: PointerEvent| {
            if let Some(viewport) =
                viewport.cast::<Element>().filter(|_| event.buttons() == 1 && event.pointer_type() == "mouse")
            {
                viewport.scroll_by_with_x_and_y(-f64::from(event.movement_x()), -f64::from(event.movement_y()));
            }
        };
        // From the sources down, which is the order to read and to tab through.
        let nodes =
            nodes.iter().enumerate().rev().filter_map(|(id, rect)| Some(self.node(context, id, (*rect)?, total)));
        html! {
            <div class="graph">
                <div class="graph-tools">
                    if operators.len() >= SEARCHABLE {
                        <input
                            type="search" aria-label="Find an operator"
                            placeholder={format!("Find in {} operators", operators.len())}
                            oninput={link.callback(|event: InputEvent| Step::Search(event.target_unchecked_into::<HtmlInputElement>().value()))}
                            onkeydown={link.batch_callback(|event: KeyboardEvent| (event.key() == "Enter").then_some(Step::NextMatch))}
                        />
                    }
                    if let Some(id) = slowest.filter(|_| total > 0.0) {
                        {icon_button(
                            Icon::Timings, "Go to the slowest operator", link.callback(move |_| Step::Reveal(id)),
                        )}
                    }
                    {icon_button(Icon::Minus, "Zoom out", link.callback(|_| Step::Zoom(0.8)))}
                    {icon_button(Icon::Plus, "Zoom in", link.callback(|_| Step::Zoom(1.25)))}
                    {icon_button(Icon::Fit, "Fit the whole plan", link.callback(|_| Step::FitAll))}
                </div>
                <div class="viewport" ref={self.viewport.clone()} {onpointermove}>
                    <div class="canvas" style={format!("width: {width}px; height: {height}px; zoom: {}", self.zoom)}>
                        for (stage, rect) in stages {
                            <div
                                class="stage"
                                style={format!("{}; --series: var(--series-{})", placed(*rect), stage % 6)}
                            >
                                {format!("Stage {stage}")}
                            </div>
                        }
                        <svg width={width.to_string()} height={height.to_string()} aria-hidden="true">
                            {for edges.iter().map(|edge| arrow(edge, &operators[edge.input]))}
                        </svg>
                        <>{for nodes}</>
                    </div>
                </div>
                if let Some(id) = self.selected {
                    {details(&operators[id], link.callback(|_| Step::Select(None)))}
                }
            </div>
        }
    }
}

impl GraphProps {
    fn operators(&self) -> &[Operator] {
        &self.phase.of(&self.run.run).operators
    }
}

impl Graph {
    fn matches(&self, operator: &Operator) -> bool {
        !self.query.is_empty() && format!("{} {}", operator.name, operator.summary).to_lowercase().contains(&self.query)
    }

    fn node(&self, context: &Context<Self>, id: usize, rect: Rect, total: f64) -> Html {
        let GraphProps { marks, is_pinned, .. } = context.props();
        let operator = &context.props().operators()[id];
        let kind = match role(operator) {
            Role::Python => "python",
            Role::Exchange => "exchange",
            Role::Source => "source",
            Role::Other => "other",
        };
        let mark = match marks.as_ref().map(|marks| marks[id]) {
            Some(Change::Only) => Some(if *is_pinned { "removed" } else { "added" }),
            Some(Change::Changed) => Some("changed"),
            Some(Change::Same) | None => None,
        };
        let share = if total > 0.0 { 100.0 * time(operator) / total } else { 0.0 };
        let is_selected = self.selected == Some(id);
        html! {
            <button
                class={classes!("node", kind, mark, self.matches(operator).then_some("found"))}
                style={format!("{}; --share: {share:.1}%", placed(rect))} aria-pressed={is_selected.to_string()}
                onclick={context.link().callback(move |_| Step::Select((!is_selected).then_some(id)))}
            >
                <span class="line">
                    <strong>{&operator.name}</strong>
                    if let Some(mark) = mark {
                        <span class={classes!("mark", mark)}>{mark}</span>
                    } else if share >= 1.0 {
                        <span class={classes!("share", (share >= 40.0).then_some("hot"))}>
                            {format!("{share:.0}%")}
                        </span>
                    }
                </span>
                for (class, text) in lines(operator) { <span class={classes!("line", class)}>{text}</span> }
            </button>
        }
    }
}

fn time(operator: &Operator) -> f64 {
    operator.metrics.as_ref().map_or(0.0, |metrics| metrics.time)
}

fn placed(Rect { x, y, width, height }: Rect) -> String {
    format!("left: {x}px; top: {y}px; width: {width}px; height: {height}px")
}

/// What a node shows under its name, each with its class.
fn lines(operator: &Operator) -> Vec<(&'static str, String)> {
    let mut lines = Vec::new();
    let summary = &operator.summary[..operator.summary.floor_char_boundary(200)];
    if !summary.is_empty() {
        lines.push(("summary", without_ids(summary)));
    }
    lines.extend(scan_filters(operator).into_iter().map(|(label, filters)| ("saving", format!("{label}: {filters}"))));
    if !operator.pruned_columns.is_empty() {
        lines.push(("saving", format!("pruned: {}", text::counted(operator.pruned_columns.len() as u64, "column"))));
    }
    if let Some(metrics) = &operator.metrics {
        if let Some(factor) = skew(&metrics.partition_rows).filter(|_| role(operator) == Role::Exchange) {
            lines.push(("skew", format!("skewed: one partition is {} the rest", text::ratio(factor))));
        }
        let figures = [text::counted(metrics.rows, "row"), text::bytes(metrics.bytes), text::duration(metrics.time)];
        lines.push(("figures", figures.join(" · ")));
    }
    lines
}

/// Thicker for more rows.
fn arrow(Edge { from, turn, to, .. }: &Edge, input: &Operator) -> Html {
    let rows = input.metrics.as_ref().map_or(0, |metrics| metrics.rows);
    let thickness = 1.2 + 0.45 * (rows.max(1) as f64).log10().min(7.0);
    html! {<>
        <path
            class="edge" stroke-width={thickness.to_string()}
            d={format!("M{} {}V{turn}H{}V{}", from.0, from.1, to.0, to.1 - 6.0)}
        />
        <path class="head" d={format!("M{} {}l-5-7h10z", to.0, to.1)} />
    </>}
}

fn details(operator: &Operator, on_close: Callback<MouseEvent>) -> Html {
    let mut lines = operator.details.clone();
    lines.push(("Columns".into(), operator.columns.join(", ")));
    lines.push(("Pruned columns".into(), operator.pruned_columns.join(", ")));
    let figures = operator.metrics.as_ref().map(|metrics| {
        let mut figures = vec![
            ("Rows".to_owned(), text::count(metrics.rows)),
            ("Bytes".to_owned(), text::bytes(metrics.bytes)),
            ("Time in all tasks".to_owned(), text::duration(metrics.time)),
            ("Partitions".to_owned(), text::count(metrics.partition_rows.len() as u64)),
        ];
        figures.extend(metrics.counts.iter().map(|(name, count)| (name.clone(), text::count(*count))));
        html!(<>{facts(figures)}{metrics.python.as_ref().map(python_facts)}</>)
    });
    html! {
        <section class="operator" aria-label="Operator" tabindex="0">
            <div class="heading">
                <h3>{&operator.name}</h3>
                {icon_button(Icon::Close, "Close the details", on_close)}
            </div>
            if !operator.summary.is_empty() { <p><code>{&operator.summary}</code></p> }
            {figures}
            <dl class="lines">
                for (label, value) in lines.into_iter().filter(|(_, value)| !value.is_empty()) {
                    <div><dt>{label}</dt><dd><code>{value}</code></dd></div>
                }
            </dl>
        </section>
    }
}
