//! Small services of the browser.

use std::sync::OnceLock;

use gloo_timers::callback::Timeout;
use js_sys::{Array, Promise, Uint8Array};
use kindling_protocol::Blob;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Document, File, FileList, HtmlAnchorElement, Response, Url, Window};

static SITE: OnceLock<String> = OnceLock::new();

pub fn set_site(site: String) {
    SITE.get_or_init(|| site);
}

pub fn site() -> &'static str {
    SITE.get().expect("set on mounting")
}

pub fn window() -> Window {
    web_sys::window().expect("the page has a window")
}

pub fn document() -> Document {
    window().document().expect("the page has a document")
}

/// The URL's fragment, without `#`.
pub fn fragment() -> String {
    window().location().hash().unwrap_or_default().trim_start_matches('#').to_owned()
}

/// Changes the URL without a new entry in the history.
pub fn replace_fragment(fragment: &str) {
    let url = format!("#{fragment}");
    window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&url))).ok();
}

pub fn escape(text: &str) -> String {
    js_sys::encode_uri_component(text).into()
}

pub fn unescape(text: &str) -> Option<String> {
    js_sys::decode_uri_component(text).ok().map(String::from)
}

pub fn confirm(question: &str) -> bool {
    window().confirm_with_message(question).unwrap_or(false)
}

pub fn new_id() -> String {
    format!("{:012x}", (js_sys::Math::random() * 2f64.powi(48)) as u64)
}

/// The Spark server that `kindling serve --remote` put in the engine's place.
pub struct Remote {
    pub proxy: String,
    pub label: String,
}

pub fn remote() -> Option<Remote> {
    let meta = document().query_selector("meta[name=kindling-remote]").ok()??;
    Some(Remote { proxy: meta.get_attribute("content")?, label: meta.get_attribute("data-label")? })
}

/// Each executor's Python takes about 400 MB.
pub fn default_executors() -> u32 {
    let navigator = window().navigator();
    let gigabytes = js_sys::Reflect::get(&navigator, &"deviceMemory".into()).ok().and_then(|value| value.as_f64());
    if navigator.hardware_concurrency() < 2.0 || gigabytes.is_some_and(|memory| memory <= 2.0) { 1 } else { 2 }
}

pub fn describe(error: JsValue) -> String {
    let field =
        |name: &str| js_sys::Reflect::get(&error, &name.into()).ok()?.as_string().filter(|text| !text.is_empty());
    match field("name").as_deref() {
        Some("QuotaExceededError") => "the browser's storage is full".into(),
        Some("SecurityError") => "the browser denies this site its storage".into(),
        name => field("message").or(name.map(String::from)).unwrap_or_else(|| "an unknown error".into()),
    }
}

pub async fn resolve(promise: Promise) -> Result<JsValue, String> {
    JsFuture::from(promise).await.map_err(describe)
}

pub async fn fetch(url: &str) -> Result<Blob, String> {
    let response: Response = resolve(window().fetch_with_str(url)).await?.unchecked_into();
    if !response.ok() {
        return Err(format!("the server answered {}", response.status()));
    }
    Ok(Blob(resolve(response.blob().map_err(describe)?).await?.unchecked_into()))
}

pub fn blob(bytes: &[u8]) -> Blob {
    Blob(web_sys::Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes))).expect("bytes make a Blob"))
}

pub fn size(blob: &Blob) -> u64 {
    blob.0.size() as u64
}

pub async fn bytes(blob: &Blob) -> Result<Vec<u8>, String> {
    Ok(Uint8Array::new(&resolve(blob.0.array_buffer()).await?).to_vec())
}

pub async fn text(blob: &Blob) -> Result<String, String> {
    Ok(resolve(blob.0.text()).await?.as_string().unwrap_or_default())
}

pub fn files(list: Option<FileList>) -> Vec<File> {
    list.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.get(index))).collect()
}

pub fn download(name: &str, content: &Blob) {
    // Without the sandbox's own choice of type, the address can never open as a page of this site.
    let plain = content.0.slice_with_f64_and_f64_and_content_type(0.0, content.0.size(), "application/octet-stream");
    let url = plain.and_then(|blob| Url::create_object_url_with_blob(&blob));
    let (Ok(url), Ok(anchor)) = (url, document().create_element("a")) else { return };
    let anchor: HtmlAnchorElement = anchor.unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(name);
    anchor.click();
    Timeout::new(60_000, move || drop(Url::revoke_object_url(&url))).forget();
}

/// The clipboard is missing on plain HTTP.
pub async fn copy(text: String) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && resolve(clipboard.write_text(&text)).await.is_ok()
}
