use kindling_notebook::text::width_runs;
use yew::prelude::*;

use crate::glue;

#[derive(Properties, PartialEq)]
pub struct MarkupProps {
    pub html: String,
    #[prop_or_default]
    pub pictures: Option<String>,
}

/// The only way for strangers' HTML into the page; `js/markup.ts` sanitises it.
#[component]
pub fn Markup(MarkupProps { html, pictures }: &MarkupProps) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), html.clone(), pictures.clone()), |(node, html, pictures)| {
        if let Some(element) = node.cast() {
            glue::render_html(&element, html, pictures.as_deref());
        }
    });
    html!(<div class="prose" ref={node} />)
}

#[derive(Properties, PartialEq)]
pub struct CodeProps {
    pub code: String,
    #[prop_or("python")]
    pub language: &'static str,
    #[prop_or_default]
    pub class: Classes,
}

#[component]
pub fn Code(CodeProps { code, language, class }: &CodeProps) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), code.clone(), *language), |(node, code, language)| {
        if let Some(element) = node.cast() {
            glue::show_code(&element, code, language);
        }
    });
    html!(<pre class={classes!("code", class.clone())} ref={node} />)
}

/// Text whose columns line up, in any script.
pub fn console(text: &str, class: &'static str) -> Html {
    let runs = width_runs(text).into_iter().map(|(run, width)| match width {
        Some(width) => html!(<span class="wide" style={format!("width: {width}ch")}>{run}</span>),
        None => run.into(),
    });
    html!(<pre class={classes!("console", class)} tabindex="0">{for runs}</pre>)
}
