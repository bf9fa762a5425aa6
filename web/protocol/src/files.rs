//! Files as they cross between the page and the sandbox.

use serde::{Deserialize, Serialize};

/// A browser `Blob`, which crosses as a handle, without a copy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blob(#[serde(with = "serde_wasm_bindgen::preserve")] pub web_sys::Blob);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    /// Relative to the working directory, with `/` between its parts.
    pub path: String,
    /// `None` once the file is gone.
    pub content: Option<Blob>,
}

impl FileChange {
    pub fn is_inside(&self) -> bool {
        is_inside(&self.path)
    }
}

/// Whether `path` names something inside the working directory.
pub fn is_inside(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | "..") && !part.contains('\0'))
}
