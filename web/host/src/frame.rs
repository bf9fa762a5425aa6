//! The sandboxed iframe.

use gloo_events::EventListener;
use kindling_protocol::{FromSandbox, ToSandbox, decode, encode};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, HtmlIFrameElement, MessageEvent, RequestInit, Url, Window};

use crate::fetch::{describe, resolve, send};

/// Dropping it ends the frame and its workers.
pub struct Frame {
    element: HtmlIFrameElement,
    _listener: EventListener,
}

impl Frame {
    /// Passes on only well-formed messages that come from this very frame.
    pub fn open(url: &str, on_message: impl Fn(FromSandbox) + 'static) -> Result<Frame, JsValue> {
        let window = web_sys::window().ok_or("no window")?;
        let document = window.document().ok_or("no document")?;
        let element: HtmlIFrameElement = document.create_element("iframe")?.unchecked_into();
        element.set_attribute("sandbox", "allow-scripts")?;
        element.set_title("Kindling's sandbox");
        element.set_hidden(true);
        let sender = element.clone();
        let listener = EventListener::new(&window, "message", move |event| {
            let event: &MessageEvent = event.unchecked_ref();
            let Some((source, frame)) = event.source().zip(sender.content_window()) else { return };
            if js_sys::Object::is(&source, &frame)
                && let Ok(message) = decode(event.data())
            {
                on_message(message);
            }
        });
        if is_served_by_service_worker(&window, url) {
            load_from_blob(element.clone(), url.to_owned());
        } else {
            element.set_src(url);
        }
        // Outside the body, which a page's framework may own and clear.
        document.document_element().ok_or("no document")?.append_child(&element)?;
        Ok(Frame { element, _listener: listener })
    }

    pub fn send(&self, message: &ToSandbox) {
        if let (Some(frame), Ok(message)) = (self.element.content_window(), encode(message)) {
            // An opaque origin has no name to address.
            frame.post_message(&message, "*").ok();
        }
    }
}

fn is_served_by_service_worker(window: &Window, url: &str) -> bool {
    let workers = window.navigator().service_worker();
    let script = (!workers.is_undefined()).then(|| workers.controller()).flatten().map(|worker| worker.script_url());
    script.is_some_and(|script| script.rsplit_once('/').is_some_and(|(folder, _)| url.starts_with(folder)))
}

/// A service worker does not serve a sandboxed frame, so offline the page must fetch the frame's document for it.
fn load_from_blob(element: HtmlIFrameElement, url: String) {
    wasm_bindgen_futures::spawn_local(async move {
        let read = async { resolve::<Blob>(send(&url, &RequestInit::new()).await?.blob().map_err(describe)?).await };
        let copy = read.await.ok().and_then(|document| Url::create_object_url_with_blob(&document).ok());
        element.set_src(&copy.unwrap_or(url));
    });
}

impl Drop for Frame {
    fn drop(&mut self) {
        Url::revoke_object_url(&self.element.src()).ok();
        self.element.remove();
    }
}
