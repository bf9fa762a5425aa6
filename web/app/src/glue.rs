//! The TypeScript in `js/`. The paths start at `build/app/`, where wasm-bindgen writes.

use wasm_bindgen::prelude::*;
use web_sys::Element;

#[wasm_bindgen(raw_module = "../../web/app/js/editor.ts")]
extern "C" {
    pub type Editor;
    #[wasm_bindgen(constructor)]
    pub fn new(parent: &Element, source: &str, on_change: &JsValue, on_command: &JsValue, ask: &JsValue) -> Editor;
    #[wasm_bindgen(method)]
    pub fn configure(this: &Editor, language: &str, label: &str);
    #[wasm_bindgen(method, js_name = setSource)]
    pub fn set_source(this: &Editor, source: &str);
    #[wasm_bindgen(method, js_name = setMarks)]
    pub fn set_marks(this: &Editor, json: &str);
    #[wasm_bindgen(method)]
    pub fn focus(this: &Editor, line: Option<u32>);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Editor);
}

#[wasm_bindgen(raw_module = "../../web/app/js/languages.ts")]
extern "C" {
    #[wasm_bindgen(js_name = showCode)]
    pub fn show_code(target: &Element, code: &str, language: &str);
}

#[wasm_bindgen(raw_module = "../../web/app/js/markup.ts")]
extern "C" {
    #[wasm_bindgen(js_name = renderHtml)]
    pub fn render_html(target: &Element, html: &str, pictures: Option<&str>);
}

#[wasm_bindgen(raw_module = "../../web/app/js/blobs.ts")]
extern "C" {
    #[wasm_bindgen(js_name = writeBlobs)]
    pub fn write_blobs(prefix: &str, changes: &JsValue) -> js_sys::Promise;
    #[wasm_bindgen(js_name = readBlobs)]
    pub fn read_blobs(prefix: &str) -> js_sys::Promise;
    #[wasm_bindgen(js_name = deleteBlobs)]
    pub fn delete_blobs(prefix: &str) -> js_sys::Promise;
}

#[wasm_bindgen(raw_module = "../../web/app/js/offline.ts")]
extern "C" {
    #[wasm_bindgen(js_name = takeUpdate)]
    pub fn take_update();
    #[wasm_bindgen(js_name = storeFolder)]
    pub fn store_folder(folder: &str) -> js_sys::Promise;
}
