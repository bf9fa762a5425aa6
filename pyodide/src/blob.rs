//! The engine's blobs as the browser's, and back.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use js_sys::{Array, Uint8Array};
use kindling_types::{Blob, BlobSource, Error, Result};
use wasm_bindgen::prelude::*;
use web_sys::FileReaderSync;

/// Making and reading a `Blob` each cost a round trip to the browser's own process, so below this a copy is quicker.
const COPIED_BELOW: u64 = 256 << 10;

#[derive(Debug)]
struct BrowserBlob {
    handle: web_sys::Blob,
    size: u64,
}

impl BlobSource for BrowserBlob {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let read = || {
            let slice = self.handle.slice_with_f64_and_f64(range.start as f64, range.end as f64)?;
            FileReaderSync::new()?.read_as_array_buffer(&slice)
        };
        let buffer = read().map_err(|error| {
            Error::Limit(format!(
                "The browser could not read back a file or a shuffle block ({}). It may be out of memory or disk, or \
                 a file that you added has changed. Add it again, or work on less data.",
                describe(&error)
            ))
        })?;
        Ok(Uint8Array::new(&buffer).to_vec().into())
    }
}

/// Takes a `Blob` or a `Uint8Array`.
pub fn blob_from_js(value: JsValue) -> Blob {
    match value.dyn_into::<web_sys::Blob>() {
        Ok(handle) => Arc::new(BrowserBlob { size: handle.size() as u64, handle }),
        Err(bytes) => Arc::new(Bytes::from(bytes.unchecked_into::<Uint8Array>().to_vec())),
    }
}

/// Gives a `Blob`, or a `Uint8Array` if it is small.
pub fn blob_to_js(blob: &Blob) -> Result<JsValue> {
    if let Some(BrowserBlob { handle, .. }) = (blob.as_ref() as &dyn Any).downcast_ref() {
        return Ok(handle.into());
    }
    let bytes = Uint8Array::from(&blob.read(0..blob.size())?[..]);
    if blob.size() < COPIED_BELOW {
        return Ok(bytes.into());
    }
    let made = web_sys::Blob::new_with_u8_array_sequence(&Array::of1(&bytes));
    made.map(Into::into).map_err(|error| Error::internal(describe(&error)))
}

pub(crate) fn describe(error: &JsValue) -> String {
    js_sys::Reflect::get(error, &"message".into()).ok().and_then(|text| text.as_string()).unwrap_or_default()
}
