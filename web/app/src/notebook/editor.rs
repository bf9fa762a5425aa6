use std::cell::RefCell;
use std::rc::Rc;

use kindling_notebook::session::Edit;
use kindling_notebook::{Cell, Kind, Shared};
use kindling_protocol::{Cursor, Language};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use yew::prelude::*;

use crate::glue;
use crate::workspace::{Env, Focus};

#[derive(Properties, PartialEq, Clone)]
pub struct EditorProps {
    pub env: Shared<Env>,
    pub cell: Cell,
    pub label: String,
    pub marks: String,
    pub focus: Option<Shared<Focus>>,
    pub on_command: Callback<String>,
}

/// CodeMirror owns its element, so this only passes on what has changed.
pub struct Editor {
    node: NodeRef,
    mounted: Option<Mounted>,
}

struct Mounted {
    editor: glue::Editor,
    shown: Rc<RefCell<EditorProps>>,
    _listeners: [Closure<dyn Fn(String)>; 2],
    _ask: Closure<dyn Fn(String, String) -> js_sys::Promise>,
}

impl Component for Editor {
    type Message = ();
    type Properties = EditorProps;

    fn create(_: &Context<Self>) -> Self {
        Editor { node: NodeRef::default(), mounted: None }
    }

    fn view(&self, _: &Context<Self>) -> Html {
        html!(<div class="editor" ref={self.node.clone()} />)
    }

    fn rendered(&mut self, context: &Context<Self>, is_first: bool) {
        let now = context.props();
        let Some(parent) = self.node.cast() else { return };
        let Mounted { editor, shown, .. } = self.mounted.get_or_insert_with(|| mount(&parent, now));
        let before = shown.replace(now.clone());
        if is_first || now.label != before.label {
            editor.configure(now.cell.kind.language(), &now.label);
        }
        editor.set_source(&now.cell.source);
        if is_first || now.marks != before.marks {
            editor.set_marks(&now.marks);
        }
        if let Some(focus) = now.focus.as_ref().filter(|_| is_first || now.focus != before.focus) {
            editor.focus(focus.line);
        }
    }

    fn destroy(&mut self, _: &Context<Self>) {
        if let Some(mounted) = self.mounted.take() {
            mounted.editor.destroy();
        }
    }
}

fn mount(parent: &web_sys::Element, props: &EditorProps) -> Mounted {
    let shown = Rc::new(RefCell::new(props.clone()));
    let current = || {
        let shown = shown.clone();
        move || shown.borrow().clone()
    };
    let (for_change, for_command, for_ask) = (current(), current(), current());
    let on_change = Closure::new(move |source| {
        let EditorProps { env, cell, .. } = for_change();
        env.send.emit(Edit::Source { cell: cell.id, source }.into());
    });
    let on_command = Closure::new(move |command| for_command().on_command.emit(command));
    let ask = Closure::new(move |question: String, before| {
        let EditorProps { env, cell, .. } = for_ask();
        future_to_promise(async move { Ok(answer(&env, cell.kind, &question, before).await.unwrap_or(JsValue::NULL)) })
    });
    let editor = glue::Editor::new(parent, &props.cell.source, on_change.as_ref(), on_command.as_ref(), ask.as_ref());
    Mounted { editor, shown, _listeners: [on_change, on_command], _ask: ask }
}

/// An answer that had to wait for a running cell would come too late to be wanted.
async fn answer(env: &Env, kind: Kind, question: &str, before: String) -> Option<JsValue> {
    let runtime = &env.backend.runtime;
    if !env.backend.is_idle() {
        return None;
    }
    let language = if kind == Kind::Sql { Language::Sql } else { Language::Python };
    let cursor = Cursor { session: env.session.clone(), language, before };
    match question {
        "complete" => kindling_protocol::encode(&runtime.complete(cursor).await.ok()?).ok(),
        _ => kindling_protocol::encode(&runtime.help(cursor).await.ok()?).ok(),
    }
}
