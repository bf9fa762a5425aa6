use kindling_notebook::course::Exercise;
use kindling_notebook::session::{Action, Edit};
use kindling_notebook::{Cell, Shared, markdown};
use yew::prelude::*;

use crate::widgets::{Code, Icon, Markup};
use crate::workspace::Env;

#[derive(Properties, PartialEq)]
pub struct ExerciseProps {
    pub env: Shared<Env>,
    pub cell: Cell,
    pub exercise: Exercise,
    pub verdict: Option<Result<(), String>>,
}

#[component]
pub fn ExercisePanel(ExerciseProps { env, cell, exercise, verdict }: &ExerciseProps) -> Html {
    let hints = use_state(|| 0);
    let shows_solution = use_state(|| false);
    let (next_hint, toggle) = (hints.clone(), shows_solution.clone());
    html! {
        <div class="exercise-panel">
            <div role="status">
                {match verdict {
                    Some(Ok(())) => html!(<p class="verdict right">{Icon::Check}{"That passes the check."}</p>),
                    Some(Err(message)) => html!(<p class="verdict wrong">{Icon::Close}{message}</p>),
                    None => Html::default(),
                }}
            </div>
            <div class="row">
                if exercise.check.is_some() {
                    <button class="primary" onclick={env.click(Action::Check(cell.id.clone()))}>
                        {Icon::Check}
                        {"Check"}
                    </button>
                }
                if *hints < exercise.hints.len() {
                    <button onclick={move |_| next_hint.set(*next_hint + 1)}>
                        {format!("Hint {} of {}", *hints + 1, exercise.hints.len())}
                    </button>
                }
                if exercise.solution.is_some() {
                    <button aria-expanded={shows_solution.to_string()} onclick={move |_| toggle.set(!*toggle)}>
                        {"Solution"}
                    </button>
                }
            </div>
            for hint in exercise.hints.iter().take(*hints) {
                <div class="hint">
                    {Icon::Advice}
                    <Markup html={markdown::to_html(hint)} pictures={env.pictures.clone()} />
                </div>
            }
            if let Some(source) = exercise.solution.clone().filter(|_| *shows_solution) {
                <Code code={source.clone()} language={exercise.language.language()} />
                <div class="row">
                    <button onclick={env.click(Edit::Source { cell: cell.id.clone(), source })}>
                        {"Put it in the editor"}
                    </button>
                </div>
            }
        </div>
    }
}
