//! The playground page. It draws what `kindling-notebook` decides, and runs code only through `kindling-host`.

mod backend;
mod browser;
mod example;
mod glue;
mod insight;
mod library;
mod notebook;
mod page;
mod sidebar;
mod storage;
mod widgets;
mod workspace;

use wasm_bindgen::prelude::*;
use web_sys::Element;

/// `site` is the absolute URL of the site's folder, with a final slash.
#[wasm_bindgen]
pub fn mount_page(root: Element, site: String, is_embedded: bool) {
    browser::set_site(site);
    if is_embedded {
        example::mount_framed(root);
    } else {
        yew::Renderer::<page::Page>::with_root(root).render();
    }
}

/// `example` is the JSON of `Example` in `js/main.ts`.
#[wasm_bindgen]
pub fn mount_example(root: Element, site: String, example: &str) -> Result<(), JsError> {
    browser::set_site(site);
    example::mount_inline(root, serde_json::from_str(example)?).map_err(|problem| JsError::new(&problem))
}
