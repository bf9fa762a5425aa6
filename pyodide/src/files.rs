//! The engine's view of Pyodide's file system.

use kindling_types::{Blob, Error, Exception, FileInfo, FileSystem, Result};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::blob::{blob_from_js, blob_to_js};

#[wasm_bindgen]
extern "C" {
    /// The `FileStore` of `web/sandbox/src/files.ts`.
    pub type FileStore;

    #[wasm_bindgen(method, js_name = workingFolder)]
    fn working_folder(this: &FileStore) -> String;
    #[wasm_bindgen(method, js_name = isOnOffer)]
    fn is_on_offer(this: &FileStore, path: &str) -> bool;
    #[wasm_bindgen(method)]
    fn info(this: &FileStore, path: &str) -> JsValue;
    #[wasm_bindgen(method, catch)]
    fn list(this: &FileStore, folder: &str) -> Result<Vec<String>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn open(this: &FileStore, path: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = makeFolder)]
    fn make_folder(this: &FileStore, path: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn write(this: &FileStore, path: &str, content: JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn rename(this: &FileStore, from: &str, to: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn remove(this: &FileStore, path: &str) -> Result<(), JsValue>;
}

#[derive(Deserialize)]
struct Info {
    is_folder: bool,
    size: u64,
    modified: f64,
}

pub struct PyodideFiles(pub FileStore);

impl PyodideFiles {
    fn require_fetched(&self, path: &str) -> Result<()> {
        if self.0.is_on_offer(path) { Err(Error::Need(path.to_owned())) } else { Ok(()) }
    }
}

impl FileSystem for PyodideFiles {
    fn working_folder(&self) -> String {
        self.0.working_folder()
    }

    fn info(&self, path: &str) -> Result<Option<FileInfo>> {
        self.require_fetched(path)?;
        let info: Option<Info> = serde_wasm_bindgen::from_value(self.0.info(path)).map_err(Error::internal)?;
        Ok(info.map(|Info { is_folder, size, modified }| FileInfo {
            path: path.to_owned(),
            is_folder,
            size,
            modified: modified as i64,
        }))
    }

    fn list(&self, folder: &str) -> Result<Vec<FileInfo>> {
        let names = self.0.list(folder).map_err(failed("list", folder))?;
        let parent = folder.trim_end_matches('/');
        names.iter().filter_map(|name| self.info(&format!("{parent}/{name}")).transpose()).collect()
    }

    fn open(&self, path: &str) -> Result<Blob> {
        self.require_fetched(path)?;
        self.0.open(path).map(blob_from_js).map_err(failed("read", path))
    }

    fn make_folder(&self, path: &str) -> Result<()> {
        self.0.make_folder(writable(path)?).map_err(failed("create", path))
    }

    fn write(&self, path: &str, content: Blob) -> Result<()> {
        self.0.write(writable(path)?, blob_to_js(&content)?).map_err(failed("write", path))
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.0.rename(from, writable(to)?).map_err(failed("replace", to))
    }

    fn remove(&self, path: &str) -> Result<()> {
        self.0.remove(writable(path)?).map_err(failed("remove", path))
    }
}

fn writable(path: &str) -> Result<&str> {
    if path.starts_with('/') { Ok(path) } else { Err(Error::unsupported(format!("writing to a URL ({path})"))) }
}

/// Emscripten's errors hold only a number, in WASI's numbering.
fn failed<'a>(verb: &'a str, path: &'a str) -> impl Fn(JsValue) -> Error + 'a {
    move |error| {
        let cause = match js_sys::Reflect::get(&error, &"errno".into()).ok().and_then(|number| number.as_f64()) {
            Some(2.0) => "permission denied",
            Some(10.0) => "it is in use as the working directory",
            Some(20.0 | 55.0) => "it already exists",
            Some(31.0) => "it is a folder",
            Some(44.0) => "it does not exist",
            Some(54.0) => "a part of the path is a file",
            _ => "the browser may be out of memory",
        };
        Error::spark(Exception::Spark, "", format!("Could not {verb} {path}: {cause}."))
    }
}
