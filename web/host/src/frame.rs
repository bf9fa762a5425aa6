//! The sandboxed iframe.

use gloo_events::EventListener;
use kindling_protocol::{FromSandbox, ToSandbox, decode, encode};
use wasm_bindgen::prelude::*;
use web_sys::{HtmlIFrameElement, MessageEvent};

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
        element.set_src(url);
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

impl Drop for Frame {
    fn drop(&mut self) {
        self.element.remove();
    }
}
