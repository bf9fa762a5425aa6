//! Tasks and their answers as they cross between workers.

use bytes::Bytes;
use kindling_exec::{Packet, TaskId};
use kindling_types::Result;
use pyodide_bridge::{blob_from_js, blob_to_js};
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

/// A task on its way out, or its answer on the way back.
#[derive(Serialize, Deserialize)]
pub struct Envelope {
    pub id: TaskId,
    content: Result<(Bytes, Vec<Handle>)>,
}

#[derive(Serialize, Deserialize)]
struct Handle(#[serde(with = "serde_wasm_bindgen::preserve")] JsValue);

impl Envelope {
    pub fn new(id: TaskId, packet: Result<Packet>) -> Envelope {
        let content = packet.and_then(|Packet { header, blobs }| {
            Ok((header, blobs.iter().map(|blob| blob_to_js(blob).map(Handle)).collect::<Result<_>>()?))
        });
        Envelope { id, content }
    }

    pub fn open(self) -> Result<Packet> {
        let (header, handles) = self.content?;
        Ok(Packet { header, blobs: handles.into_iter().map(|Handle(handle)| blob_from_js(handle)).collect() })
    }
}
