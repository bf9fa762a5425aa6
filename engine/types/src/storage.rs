//! What the engine asks of its host for files and shuffle blocks.

use std::any::Any;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use crate::{Error, Result};

/// Immutable bytes that any worker can read a slice of, synchronously.
pub type Blob = Arc<dyn BlobSource>;

pub trait BlobSource: Any + Debug + Send + Sync {
    fn size(&self) -> u64;
    fn read(&self, range: Range<u64>) -> Result<Bytes>;
}

impl BlobSource for Bytes {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        if range.start > range.end || range.end > self.size() {
            return Err(Error::internal(format!("read of {range:?} in a blob of {} bytes", self.len())));
        }
        Ok(self.slice(range.start as usize..range.end as usize))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileInfo {
    /// Absolute, with `/` between its parts; or a URL.
    pub path: String,
    pub is_folder: bool,
    pub size: u64,
    /// Milliseconds since the epoch.
    pub modified: i64,
}

/// The driver's file system, which Python's `open()` sees too. Any call may answer [`Error::Need`].
pub trait FileSystem {
    fn working_folder(&self) -> String;
    fn info(&self, path: &str) -> Result<Option<FileInfo>>;
    fn list(&self, folder: &str) -> Result<Vec<FileInfo>>;
    fn open(&self, path: &str) -> Result<Blob>;
    /// Creates the folder and its parents.
    fn make_folder(&self, path: &str) -> Result<()>;
    fn write(&self, path: &str, content: Blob) -> Result<()>;
    fn rename(&self, from: &str, to: &str) -> Result<()>;
    /// Removes a file, or a folder with all that it holds.
    fn remove(&self, path: &str) -> Result<()>;
}
