//! The messages between the engine and a worker: a JSON header, then binary parts, each padded to 8 bytes.

use bytes::Bytes;
use kindling_types::{Error, Result};
use serde::Deserialize;
use serde_json::Value as Json;

const ALIGNMENT: usize = 8;

pub fn encode(header: &Json, parts: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let header = header.to_string();
    let chunks = || std::iter::once(header.as_bytes()).chain(parts.iter().map(AsRef::as_ref));
    let mut message = Vec::with_capacity(chunks().map(|chunk| chunk.len() + 2 * ALIGNMENT).sum());
    for chunk in chunks() {
        message.extend_from_slice(&(chunk.len() as u64).to_le_bytes());
        message.extend_from_slice(chunk);
        message.resize(message.len().next_multiple_of(ALIGNMENT), 0);
    }
    message
}

/// A message that is only its kind: `end` or `failed`.
pub fn signal(kind: &str) -> Vec<u8> {
    encode(&serde_json::json!({ "kind": kind }), &[] as &[Bytes])
}

#[derive(Deserialize)]
pub struct Reply {
    pub kind: ReplyKind,
    /// An error's traceback.
    #[serde(default)]
    pub text: String,
    pub usage: Usage,
    /// Any profiles, then the data.
    #[serde(skip)]
    pub parts: Vec<Bytes>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReplyKind {
    Data,
    End,
    Error,
    Cancelled,
}

/// What the worker spent since its last reply, in milliseconds.
#[derive(Deserialize)]
pub struct Usage {
    pub start_up: f64,
    pub convert_in: f64,
    pub user: f64,
    pub convert_out: f64,
    pub calls: u64,
    pub peak_memory: Option<u64>,
}

impl Reply {
    pub fn decode(message: Vec<u8>) -> Result<Reply> {
        let message = Bytes::from(message);
        let (mut chunks, mut rest) = (Vec::new(), &message[..]);
        let cut_short = || Error::internal("a Python worker's message was cut short");
        while let Some((size, after)) = rest.split_first_chunk() {
            let size = u64::from_le_bytes(*size) as usize;
            chunks.push(message.slice_ref(after.get(..size).ok_or_else(cut_short)?));
            rest = after.get(size.next_multiple_of(ALIGNMENT)..).ok_or_else(cut_short)?;
        }
        let (header, parts) = chunks.split_first().ok_or_else(cut_short)?;
        Ok(Reply { parts: parts.to_vec(), ..serde_json::from_slice(header).map_err(Error::internal)? })
    }
}
