//! The runtime without a user interface, for the command line and for tests.
//!
//! Arguments, events and replies are the protocol's types as plain objects.

use js_sys::{Function, Promise};
use kindling_host::Event;
use kindling_protocol::{Blob, Request, decode, encode};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Runtime(kindling_host::Runtime);

#[wasm_bindgen]
impl Runtime {
    /// `may_read(url)` says whether code may read a URL.
    #[wasm_bindgen(constructor)]
    pub fn new(site: &str, settings: JsValue, on_event: Function, may_read: Function) -> Result<Runtime, JsValue> {
        let on_event = move |event| match event {
            Event::Consent(consent) => {
                if may_read.call1(&JsValue::NULL, &consent.url.as_str().into()).is_ok_and(|may| may.is_truthy()) {
                    consent.allow();
                }
            }
            event => drop(encode(&event).map(|event| on_event.call1(&JsValue::NULL, &event))),
        };
        Ok(Runtime(kindling_host::Runtime::start(site, decode(settings)?, on_event)))
    }

    /// Resolves to `{Ok: value}` or `{Err: error}`.
    pub fn request(&self, request: JsValue) -> Result<Promise, JsValue> {
        let reply = self.0.request::<serde_json::Value>(decode::<Request>(request)?);
        Ok(wasm_bindgen_futures::future_to_promise(async move { Ok(encode(&reply.await)?) }))
    }

    pub fn stop(&self) {
        self.0.stop();
    }

    pub fn restart(&self) {
        self.0.restart();
    }

    #[wasm_bindgen(js_name = setExecutors)]
    pub fn set_executors(&self, count: u32) {
        self.0.set_executors(count);
    }

    /// Pairs of path and `Blob`.
    pub fn files(&self) -> Result<JsValue, JsValue> {
        Ok(encode(&self.0.files())?)
    }

    #[wasm_bindgen(js_name = putFile)]
    pub fn put_file(&self, path: &str, content: web_sys::Blob) -> Result<(), String> {
        self.0.put_file(path, Blob(content))
    }

    #[wasm_bindgen(js_name = deleteFile)]
    pub fn delete_file(&self, path: &str) -> Result<(), String> {
        self.0.delete_file(path)
    }
}
