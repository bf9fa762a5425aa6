use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use kindling_types::{Blob, Error, FileInfo, FileSystem, Result};

/// Files in memory; a folder has no content.
#[derive(Default)]
pub struct Disk {
    entries: RefCell<BTreeMap<String, Option<Blob>>>,
    pub writes_left: Cell<Option<usize>>,
}

impl Disk {
    pub fn put(&self, path: &str, text: &'static str) {
        self.make_folder(path.rsplit_once('/').unwrap().0).unwrap();
        self.write(path, Arc::new(Bytes::from(text))).unwrap();
    }
}

impl FileSystem for Disk {
    fn working_folder(&self) -> String {
        "/home".into()
    }

    fn info(&self, path: &str) -> Result<Option<FileInfo>> {
        Ok(self.entries.borrow().get(path).map(|content| {
            let size = content.as_ref().map_or(0, |content| content.size());
            FileInfo { path: path.into(), is_folder: content.is_none(), size, modified: 0 }
        }))
    }

    fn list(&self, folder: &str) -> Result<Vec<FileInfo>> {
        let entries = self.entries.borrow();
        let inside = entries.keys().filter(|path| path.rsplit_once('/').unwrap().0 == folder);
        Ok(inside.flat_map(|path| self.info(path).unwrap()).collect())
    }

    fn open(&self, path: &str) -> Result<Blob> {
        Ok(self.entries.borrow()[path].clone().unwrap())
    }

    fn make_folder(&self, path: &str) -> Result<()> {
        let folders = path.match_indices('/').skip(1).map(|(at, _)| &path[..at]).chain([path]);
        self.entries.borrow_mut().extend(folders.map(|folder| (folder.to_owned(), None)));
        Ok(())
    }

    fn write(&self, path: &str, content: Blob) -> Result<()> {
        if self.writes_left.get() == Some(0) {
            return Err(Error::Limit("The disk is full.".into()));
        }
        self.writes_left.set(self.writes_left.get().map(|left| left - 1));
        self.entries.borrow_mut().insert(path.into(), Some(content));
        Ok(())
    }

    fn rename(&self, _: &str, _: &str) -> Result<()> {
        unreachable!("no test renames")
    }

    fn remove(&self, path: &str) -> Result<()> {
        self.entries.borrow_mut().retain(|known, _| known != path && !known.starts_with(&format!("{path}/")));
        Ok(())
    }
}
