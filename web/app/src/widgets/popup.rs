use wasm_bindgen::JsCast;
use web_sys::{HtmlDialogElement, HtmlElement, Node};
use yew::prelude::*;

use super::{Icon, icon_button, sometimes};

#[derive(Properties, PartialEq)]
pub struct MenuProps {
    pub label: &'static str,
    pub children: Html,
}

/// A button that discloses a list of buttons and links.
#[component]
pub fn Menu(MenuProps { label, children }: &MenuProps) -> Html {
    let is_open = use_state_eq(|| false);
    let (root, button) = (use_node_ref(), use_node_ref());
    let toggle = is_open.clone();
    let close = is_open.setter();
    let close = Callback::from(move |()| close.set(false));
    let onkeydown = sometimes(&close, {
        let button = button.clone();
        move |event: KeyboardEvent| {
            (event.key() == "Escape").then(|| drop(button.cast::<HtmlElement>().map(|button| button.focus())))
        }
    });
    let onfocusout = sometimes(&close, {
        let root = root.clone();
        move |event: FocusEvent| (!root.get()?.contains(event.related_target()?.dyn_ref::<Node>())).then_some(())
    });
    html! {
        <div class="menu" ref={root} {onkeydown} {onfocusout}>
            <button
                class="quiet" ref={button} aria-expanded={is_open.to_string()} onclick={move |_| toggle.set(!*toggle)}
            >
                {*label}{Icon::Chevron}
            </button>
            if *is_open {
                <div class="menu-backdrop" onclick={close.reform(|_| ())} />
                <div class="menu-items" onclick={close.reform(|_| ())} onchange={close.reform(|_| ())}>{children}</div>
            }
        </div>
    }
}

#[derive(Properties, PartialEq)]
pub struct ModalProps {
    pub title: AttrValue,
    pub on_close: Callback<()>,
    #[prop_or_default]
    pub class: Classes,
    pub children: Html,
}

#[component]
pub fn Modal(ModalProps { title, on_close, class, children }: &ModalProps) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| {
        node.cast::<HtmlDialogElement>().map(|dialog| dialog.show_modal());
    });
    // Closing it the browser's way gives the focus back to where it was.
    let dialog = node.clone();
    let close = Callback::from(move |_| dialog.cast::<HtmlDialogElement>().map_or((), |dialog| dialog.close()));
    html! {
        <dialog ref={node} class={class.clone()} aria-label={title.clone()} onclose={on_close.reform(|_| ())}>
            <div class="heading"><h2>{title}</h2>{icon_button(Icon::Close, "Close", close)}</div>
            {children.clone()}
        </dialog>
    }
}
