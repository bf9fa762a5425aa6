//! The panels beside the notebook.

mod advice;
mod charts;
mod graph;
mod jobs;
mod plan;
mod sweep;
mod timings;

pub use charts::chart;
use kindling_host::Status;
use kindling_notebook::session::{Action, Insights, Recorded};
use kindling_notebook::{Shared, text};
use web_sys::{HtmlElement, HtmlSelectElement};
use yew::prelude::*;

use crate::widgets::{Icon, empty, sometimes};
use crate::workspace::{Env, Message};

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Plan,
    Jobs,
    Timings,
    Advice,
}

const TABS: [(Tab, Icon, &str); 4] = [
    (Tab::Plan, Icon::Plan, "Plan"),
    (Tab::Jobs, Icon::Jobs, "Jobs"),
    (Tab::Timings, Icon::Timings, "UDF timings"),
    (Tab::Advice, Icon::Advice, "Advice"),
];

#[derive(Properties, PartialEq)]
pub struct InsightProps {
    pub env: Shared<Env>,
    pub tab: Option<Tab>,
    pub insights: Shared<Insights>,
    /// The cells' ids, in order.
    pub cells: Vec<String>,
    pub executors: u32,
    pub status: Status,
    pub is_comparing: bool,
}

#[component]
pub fn Insight(props: &InsightProps) -> Html {
    let InsightProps { env, tab, insights, .. } = props;
    let buttons = use_memo((), |()| TABS.map(|_| NodeRef::default()));
    let current = TABS.iter().position(|(other, ..)| Some(*other) == *tab).unwrap_or(0);
    let onkeydown = sometimes(&env.send, {
        let buttons = buttons.clone();
        move |event: KeyboardEvent| {
            let next = match &*event.key() {
                "ArrowRight" => (current + 1) % TABS.len(),
                "ArrowLeft" => (current + TABS.len() - 1) % TABS.len(),
                _ => return None,
            };
            buttons[next].cast::<HtmlElement>()?.focus().ok();
            Some(Message::Tab(TABS[next].0))
        }
    });
    let tabs = TABS.into_iter().enumerate().map(|(at, (this, icon, label))| {
        html! {
            <button
                role="tab" ref={buttons[at].clone()} aria-selected={(*tab == Some(this)).to_string()}
                tabindex={if at == current { "0" } else { "-1" }} onclick={env.click(Message::Tab(this))}
            >
                {icon}{label}
                if this == Tab::Advice && !insights.findings.is_empty() {
                    {" "}
                    <span class="count">{insights.findings.len()}</span>
                }
            </button>
        }
    });
    let panel = tab.map(|tab| match (tab, &insights.selected) {
        (Tab::Plan, Some(run)) => html! {
            <plan::PlanPanel
                env={env.clone()} picker={picker(props)} run={run.clone()} label={props.describe(run)}
                pinned={insights.pinned.clone().map(|pinned| (props.describe(&pinned), pinned))}
            />
        },
        (Tab::Plan, None) => match &props.status {
            Status::Loading { step, .. } => {
                empty(Icon::Flame, &format!("{step}…"), "You can edit meanwhile. What you run waits its turn.")
            }
            _ => empty(
                Icon::Plan,
                "No action has run yet",
                "Each show, count, collect or write appears here as the plan that ran.",
            ),
        },
        (Tab::Jobs, _) => jobs::panel(props),
        (Tab::Timings, _) => timings::panel(props),
        (Tab::Advice, _) => advice::panel(props),
    });
    html! {
        <aside class="insight" aria-label="What ran">
            <div class="tabs" role="tablist" aria-label="Panels" {onkeydown}>{for tabs}</div>
            if let Some(panel) = panel {
                <div key={TABS[current].2} class="panel" role="tabpanel" aria-label={TABS[current].2} tabindex="0">
                    {panel}
                </div>
            }
        </aside>
    }
}

impl InsightProps {
    /// `cell 2, line 5`
    fn place(&self, cell: &str, line: Option<u32>) -> String {
        let cell = self
            .cells
            .iter()
            .position(|id| id == cell)
            .map_or("a deleted cell".into(), |at| format!("cell {}", at + 1));
        line.map_or(cell.clone(), |line| format!("{cell}, line {line}"))
    }

    fn describe(&self, Recorded { number, cell, line, run, .. }: &Recorded) -> String {
        format!("#{number} {} · {} · {}", run.action, self.place(cell, *line), text::duration(run.duration))
    }
}

/// Chooses the action that Plan and Jobs show.
fn picker(props: &InsightProps) -> Html {
    let insights = props.insights.clone();
    let onchange = sometimes(&props.env.send, move |event: Event| {
        let index = usize::try_from(event.target_unchecked_into::<HtmlSelectElement>().selected_index()).ok()?;
        Some(Action::Select(insights.runs.iter().rev().nth(index)?.clone()).into())
    });
    let Insights { runs, selected, .. } = &*props.insights;
    // Once the reader has chosen, a `select` no longer follows its options' attribute, so the chosen one is made anew.
    let option = |run: &Shared<Recorded>| {
        let selected = selected.as_ref() == Some(run);
        html!(<option key={format!("{}{selected}", run.number)} {selected}>{props.describe(run)}</option>)
    };
    html!(<select class="run-picker" aria-label="Action" {onchange}>{for runs.iter().rev().map(option)}</select>)
}
