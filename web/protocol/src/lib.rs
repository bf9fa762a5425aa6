//! Messages between the page and the sandbox.
//!
//! The page sends [`ToSandbox`] and receives [`FromSandbox`]. The sandbox runs strangers' code, so all that comes from
//! it is untrusted: decoding checks its shape, and the page still sanitises what it renders.

mod cell;
mod editing;
mod files;
mod message;

pub use cell::{Cell, CellError, Column, Grid, GridPage, GridQuery, Language, Output, Place, Sort};
pub use editing::{Completion, Completions, Cursor, Help, Table};
pub use files::{Blob, FileChange, is_inside};
pub use kindling_report as report;
pub use message::{FromSandbox, Request, Resource, Settings, ToSandbox};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_wasm_bindgen::{Error, Serializer};
use wasm_bindgen::JsValue;

/// Gives plain objects, which `postMessage` and `JSON.stringify` both accept.
pub fn encode<T: Serialize + ?Sized>(message: &T) -> Result<JsValue, Error> {
    message.serialize(&Serializer::json_compatible().serialize_bytes_as_arrays(false))
}

pub fn decode<T: DeserializeOwned>(message: JsValue) -> Result<T, Error> {
    serde_wasm_bindgen::from_value(message)
}
