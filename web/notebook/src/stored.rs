//! The versioned envelope around everything that the page keeps in the browser.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Notebook;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    pub notebook: Notebook,
    /// In milliseconds since the epoch.
    pub modified: f64,
    /// It came from a link or a file, and its reader has not yet let it run on a remote server.
    pub is_foreign: bool,
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    data: T,
}

#[derive(Deserialize)]
struct Header {
    version: u32,
}

/// Why a stored value cannot be used. It must then be left as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Newer,
    Damaged,
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Unreadable::Newer => "was saved by a newer version of Kindling",
            Unreadable::Damaged => "is damaged",
        })
    }
}

pub fn pack<T: Serialize>(data: &T) -> String {
    serde_json::to_string(&Envelope { version: VERSION, data }).expect("stored types have string keys")
}

pub fn unpack<T: DeserializeOwned>(text: &str) -> Result<T, Unreadable> {
    let header: Header = serde_json::from_str(text).map_err(|_| Unreadable::Damaged)?;
    if header.version > VERSION {
        return Err(Unreadable::Newer);
    }
    serde_json::from_str::<Envelope<T>>(text).map(|envelope| envelope.data).map_err(|_| Unreadable::Damaged)
}
