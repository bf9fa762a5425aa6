use kindling_notebook::plan::{Change, diff};
use kindling_notebook::session::{Action, Recorded};
use kindling_notebook::{Shared, text};
use kindling_report::{PlanView, Run};
use yew::prelude::*;

use super::graph::Graph;
use crate::widgets::{Icon, console, empty, icon_button};
use crate::workspace::Env;

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Logical,
    Optimised,
    Physical,
}

impl Phase {
    pub fn of(self, run: &Run) -> &PlanView {
        match self {
            Phase::Logical => &run.logical,
            Phase::Optimised => &run.optimized,
            Phase::Physical => &run.physical,
        }
    }
}

#[derive(Properties, PartialEq)]
pub struct PlanProps {
    pub env: Shared<Env>,
    pub picker: Html,
    pub run: Shared<Recorded>,
    pub label: String,
    pub pinned: Option<(String, Shared<Recorded>)>,
}

#[component]
pub fn PlanPanel(PlanProps { env, picker, run, label, pinned }: &PlanProps) -> Html {
    let phase = use_state(|| Phase::Physical);
    let as_text = use_state(|| false);
    let phases = [(Phase::Logical, "Logical"), (Phase::Optimised, "Optimised"), (Phase::Physical, "Physical")];
    let is_pinned = pinned.as_ref().is_some_and(|(_, pinned)| pinned == run);
    let side = |run: &Shared<Recorded>, marks: Option<Vec<Change>>, is_pinned: bool| match phase.of(&run.run) {
        plan if *as_text || plan.operators.is_empty() && !plan.text.is_empty() => console(&plan.text, "plan-text"),
        plan if plan.operators.is_empty() => empty(Icon::Plan, "No such plan", "This action ran without one."),
        _ => {
            html! {
                <Graph
                    key={format!("{}-{}", run.number, *phase as u8)} run={run.clone()} phase={*phase} {marks}
                    {is_pinned}
                />
            }
        }
    };
    let body = match pinned.as_ref().filter(|_| !is_pinned) {
        None => side(run, None, false),
        Some((pinned_label, pinned)) => {
            let [before, after] = diff(phase.of(&pinned.run), phase.of(&run.run));
            let count = |marks: &[Change], wanted| marks.iter().filter(|mark| **mark == wanted).count();
            let speed = match pinned.run.duration / run.run.duration {
                ratio if !ratio.is_normal() => String::new(),
                ratio if ratio >= 1.0 => format!("{} faster", text::ratio(ratio)),
                ratio => format!("{} slower", text::ratio(1.0 / ratio)),
            };
            html! {<>
                <p class="differences">
                    <span class="mark removed">{format!("{} removed", count(&before, Change::Only))}</span>
                    <span class="mark added">{format!("{} added", count(&after, Change::Only))}</span>
                    <span class="mark changed">{format!("{} changed", count(&after, Change::Changed))}</span>
                    <span>{speed}</span>
                </p>
                <div class="sides">
                    <section aria-label="Pinned run">
                        <h3>
                            {Icon::Pin}
                            <span>{pinned_label}</span>
                            {icon_button(Icon::Close, "Unpin", env.click(Action::Pin(None)))}
                        </h3>
                        {side(pinned, Some(before), true)}
                    </section>
                    <section aria-label="Chosen run">
                        <h3><span>{label}</span></h3>
                        {side(run, Some(after), false)}
                    </section>
                </div>
            </>}
        }
    };
    html! {
        <div class="plan">
            <div class="toolbar">
                {picker.clone()}
                <button aria-pressed={is_pinned.to_string()} title="Keep this run, to compare others with it"
                    onclick={env.click(Action::Pin((!is_pinned).then(|| run.clone())))}>{Icon::Pin}{"Pin"}</button>
            </div>
            <div class="toolbar">
                {choice("Kind of plan", &phase, &phases)}
                {choice("View", &as_text, &[(false, "Graph"), (true, "Text")])}
            </div>
            if is_pinned {
                <p class="callout">{"Pinned. Run or choose another action to see the two side by side."}</p>
            }
            if let Some(error) = &run.run.error {
                <p class="callout">{format!("This action failed: {}", error.lines().next().unwrap_or_default())}</p>
            }
            {body}
        </div>
    }
}

fn choice<T: Copy + PartialEq + 'static>(
    label: &'static str,
    state: &UseStateHandle<T>,
    options: &[(T, &'static str)],
) -> Html {
    let option = |&(value, label): &(T, &'static str)| {
        let setter = state.setter();
        html! {
            <button aria-pressed={(**state == value).to_string()} onclick={move |_| setter.set(value)}>{label}</button>
        }
    };
    html!(<div class="choice" role="group" aria-label={label}>{for options.iter().map(option)}</div>)
}
