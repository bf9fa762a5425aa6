//! Parts that know nothing of notebooks.

mod icon;
mod markup;
mod popup;

use gloo_timers::future::TimeoutFuture;
pub use icon::{Icon, icon_button};
pub use markup::{Code, Markup, console};
pub use popup::{Menu, Modal};
use web_sys::{File, HtmlInputElement};
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::browser;

#[derive(Properties, PartialEq)]
pub struct CopyButtonProps {
    pub label: AttrValue,
    pub text: AttrValue,
    #[prop_or_default]
    pub class: Classes,
}

#[component]
pub fn CopyButton(CopyButtonProps { label, text, class }: &CopyButtonProps) -> Html {
    let outcome = use_state(|| None);
    let (text, report) = (text.clone(), outcome.clone());
    let onclick = move |_| {
        let (copied, report) = (browser::copy(text.to_string()), report.clone());
        spawn_local(async move {
            report.set(Some(if copied.await { "Copied" } else { "The browser refused to copy" }));
            TimeoutFuture::new(2_000).await;
            report.set(None);
        });
    };
    html!(<button class={class.clone()} aria-live="polite" {onclick}>{outcome.unwrap_or(label)}</button>)
}

#[derive(Properties, PartialEq)]
pub struct FilePickerProps {
    /// Without it, any number of files of any kind.
    #[prop_or_default]
    pub accept: Option<AttrValue>,
    pub on_pick: Callback<Vec<File>>,
    pub children: Html,
}

#[component]
pub fn FilePicker(FilePickerProps { accept, on_pick, children }: &FilePickerProps) -> Html {
    let onchange = on_pick.reform(|event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let files = browser::files(input.files());
        // So that the same file can be picked again.
        input.set_value("");
        files
    });
    // A menu must stay open until the choice is made.
    let onclick = |event: MouseEvent| event.stop_propagation();
    html! {
        <label class="picker" {onclick}>
            {children.clone()}
            <input type="file" class="unseen" accept={accept.clone()} multiple={accept.is_none()} {onchange} />
        </label>
    }
}

/// A listener that emits only for the events that `choose` makes something of.
pub fn sometimes<E: 'static, T: 'static>(
    callback: &Callback<T>,
    choose: impl Fn(E) -> Option<T> + 'static,
) -> Callback<E> {
    let callback = callback.clone();
    Callback::from(move |event| choose(event).map_or((), |value| callback.emit(value)))
}

/// Labelled figures in a row.
pub fn facts(facts: impl IntoIterator<Item = (impl Into<String>, String)>) -> Html {
    let fact = |label: String, value: String| html!(<div><dt>{label}</dt><dd>{value}</dd></div>);
    html!(<dl class="facts">{for facts.into_iter().map(|(label, value)| fact(label.into(), value))}</dl>)
}

/// What a panel shows before it has anything to.
pub fn empty(icon: Icon, title: &str, explanation: &str) -> Html {
    html!(<div class="empty">{icon}<p><strong>{title}</strong></p><p>{explanation}</p></div>)
}

/// A table of text, which scrolls if it is too wide.
pub fn table(label: &str, header: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> Html {
    html! {
        <div class="table" role="group" aria-label={label.to_owned()} tabindex="0">
            <table>
                <thead><tr>{for header.iter().map(|name| html!(<th>{name.as_ref()}</th>))}</tr></thead>
                <tbody>
                    {for rows.into_iter().map(|row| html!(<tr>{for row.into_iter().map(|text| html!(<td>{text}</td>))}</tr>))}
                </tbody>
            </table>
        </div>
    }
}
