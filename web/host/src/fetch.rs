//! The three things that the page fetches: its own assets, URLs that the user agreed to, and calls to a proxy.

use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, ReadableStreamDefaultReader, ReadableStreamReadResult, ReferrerPolicy, RequestCredentials, RequestInit,
    RequestRedirect, Response, ResponseType,
};

pub const FILE_LIMIT: u64 = 1 << 30;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = fetch)]
    fn global_fetch(url: &str, options: &RequestInit) -> js_sys::Promise;
}

pub fn describe(error: JsValue) -> String {
    match error.dyn_into::<js_sys::Error>() {
        Ok(error) => error.message().into(),
        Err(other) => other.as_string().unwrap_or_else(|| format!("{other:?}")),
    }
}

pub async fn resolve<T: JsCast>(promise: js_sys::Promise) -> Result<T, String> {
    JsFuture::from(promise).await.map(JsCast::unchecked_into).map_err(describe)
}

pub async fn send(url: &str, options: &RequestInit) -> Result<Response, String> {
    successful(resolve(global_fetch(url, options)).await?)
}

fn successful(response: Response) -> Result<Response, String> {
    if response.ok() { Ok(response) } else { Err(format!("the server answered {}", response.status())) }
}

/// Reports the bytes read so far.
pub async fn body(response: &Response, on_progress: &dyn Fn(u64)) -> Result<Blob, String> {
    let chunks = Array::new();
    if let Some(stream) = response.body() {
        let reader = ReadableStreamDefaultReader::new(&stream).map_err(describe)?;
        let mut size = 0;
        loop {
            let read: ReadableStreamReadResult = resolve(reader.read()).await?;
            let Ok(chunk) = read.get_value().dyn_into::<Uint8Array>() else { break };
            size += u64::from(chunk.length());
            if size > FILE_LIMIT {
                drop(reader.cancel());
                return Err("it is over the limit of 1 GB for a file".into());
            }
            chunks.push(&chunk);
            on_progress(size);
        }
    }
    Blob::new_with_u8_array_sequence(&chunks).map_err(describe)
}

/// Sends no cookies, so that code learns nothing that a stranger could not fetch too.
pub async fn public_url(url: &str) -> Result<Blob, String> {
    let options = RequestInit::new();
    options.set_credentials(RequestCredentials::Omit);
    options.set_referrer_policy(ReferrerPolicy::NoReferrer);
    // The user agreed to this address, and the browser would not say where a redirect leads.
    options.set_redirect(RequestRedirect::Manual);
    let read = async {
        let response: Response = resolve(global_fetch(url, &options)).await.map_err(|_| {
            "its server cannot be reached, or does not let other sites read it (CORS). Download the file and add it"
        })?;
        if response.type_() == ResponseType::Opaqueredirect {
            return Err(
                "it redirects to another address. Open it in a tab, and use the address that it leads to".into()
            );
        }
        body(&successful(response)?, &|_| ()).await
    };
    read.await.map_err(|cause: String| format!("Could not read {url}: {cause}."))
}

pub async fn remote_call(proxy: &str, method: &str, request: &Blob) -> Result<Blob, String> {
    if !method.chars().all(|letter| letter.is_ascii_alphabetic()) {
        return Err(format!("{method} is not a method of Spark Connect."));
    }
    let options = RequestInit::new();
    options.set_method("POST");
    options.set_body(request);
    let call = async { body(&send(&format!("{proxy}{method}"), &options).await?, &|_| ()).await };
    call.await.map_err(|cause| format!("Could not reach Spark through the proxy: {cause}."))
}
