//! What the page keeps in the browser.
//!
//! Text goes to `localStorage`, whose writes are synchronous: each keystroke is saved before a reload or a crash can
//! come. Files and outputs go to IndexedDB.

use std::cell::RefCell;
use std::collections::BTreeMap;

use kindling_notebook::stored::{Unreadable, pack, unpack};
use kindling_protocol::{FileChange, decode, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use web_sys::Storage;

use crate::browser::{describe, resolve, site, window};
use crate::glue;

/// Of the layout of files in IndexedDB.
const BLOBS_VERSION: u32 = 1;

thread_local! {
    /// What the browser refused to store. It lasts as long as the tab.
    static UNSAVED: RefCell<BTreeMap<String, String>> = RefCell::default();
}

/// Sites in different folders of one origin keep their work apart.
pub fn full_key(key: &str) -> String {
    format!("kindling {} {key}", site())
}

fn local() -> Result<Storage, String> {
    window().local_storage().map_err(describe)?.ok_or_else(|| "the browser has no storage".into())
}

pub fn read<T: DeserializeOwned>(key: &str) -> Result<Option<T>, Unreadable> {
    let unsaved = UNSAVED.with_borrow(|unsaved| unsaved.get(key).cloned());
    unsaved.or_else(|| local().ok()?.get_item(&full_key(key)).ok()?).map(|text| unpack(&text)).transpose()
}

pub fn write<T: Serialize>(key: &str, value: &T) -> Result<(), String> {
    write_text(key, pack(value))
}

fn write_text(key: &str, text: String) -> Result<(), String> {
    let result = local().and_then(|storage| storage.set_item(&full_key(key), &text).map_err(describe));
    UNSAVED
        .with_borrow_mut(|unsaved| if result.is_ok() { unsaved.remove(key) } else { unsaved.insert(key.into(), text) });
    result
}

/// Whether this tab holds the only copy of a notebook or of a course's progress, whose keys have a `/`.
pub fn has_unsaved_work() -> bool {
    UNSAVED.with_borrow(|unsaved| unsaved.keys().any(|key| key.contains('/')))
}

pub fn remove(key: &str) {
    UNSAVED.with_borrow_mut(|unsaved| unsaved.remove(key));
    local().map(|storage| storage.remove_item(&full_key(key))).ok();
}

/// The keys that begin with `prefix`, without it.
pub fn keys(prefix: &str) -> Vec<String> {
    let stored = local()
        .into_iter()
        .flat_map(|storage| (0..storage.length().unwrap_or(0)).filter_map(move |index| storage.key(index).ok()?));
    let all = stored.chain(UNSAVED.with_borrow(|unsaved| unsaved.keys().map(|key| full_key(key)).collect::<Vec<_>>()));
    let mut keys: Vec<_> = all.filter_map(|key| Some(key.strip_prefix(&full_key(prefix))?.to_owned())).collect();
    keys.sort();
    keys.dedup();
    keys
}

/// A folder of Blobs in IndexedDB.
#[derive(Clone, PartialEq)]
pub struct Folder(pub String);

impl Folder {
    pub fn files(owner: &str) -> Folder {
        Folder(full_key(&format!("{BLOBS_VERSION} {owner} files/")))
    }

    pub fn results(owner: &str) -> Folder {
        Folder(full_key(&format!("{BLOBS_VERSION} {owner} results/")))
    }

    pub async fn read(&self) -> Result<Vec<FileChange>, String> {
        decode(resolve(glue::read_blobs(&self.0)).await?).map_err(|error| error.to_string())
    }

    /// Starts at once, so that writes land in the order of the calls.
    pub fn write(&self, changes: &[FileChange]) -> impl Future<Output = Result<(), String>> + use<> {
        let written = glue::write_blobs(&self.0, &encode(changes).expect("paths and Blobs encode"));
        async { resolve(written).await.map(drop) }
    }

    pub async fn clear(&self) -> Result<(), String> {
        resolve(glue::delete_blobs(&self.0)).await.map(drop)
    }
}
