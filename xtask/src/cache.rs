//! The per-user cache. A step's result is kept under the hash of its inputs, so every checkout can reuse it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::files;
use crate::shell::{project, setting};

/// A result that has a newer sibling is removed once it has gone unused for this long.
const KEEP_UNUSED: Duration = Duration::from_secs(3 * 60 * 60);

pub fn folder() -> Result<PathBuf> {
    setting("KINDLING_CACHE")
        .or_else(|| Some(std::env::home_dir()?.join(".cache/kindling")))
        .context("there is no home folder: set KINDLING_CACHE")
}

pub struct Step {
    name: String,
    inputs: String,
}

impl Step {
    /// Results of one name are versions of one thing, so that a new one may displace the others.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), inputs: String::new() }
    }

    pub fn value(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.inputs += &files::sha256(bytes.as_ref());
        self
    }

    /// Depends on another step's result, whose name already stands for its contents.
    pub fn after(self, result: &Path) -> Self {
        self.value(result.as_os_str().as_encoded_bytes())
    }

    /// Depends on the contents of the project's files and folders.
    pub fn sources(mut self, paths: &[&str]) -> Result<Self> {
        for path in paths {
            for (name, file) in files::list(&project(path))? {
                self = self.value(name).value(files::read(&file)?);
            }
        }
        Ok(self)
    }

    /// Returns the folder that `make` filled for these inputs, now or earlier.
    pub fn run(self, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let name = self.name.clone();
        self.run_quietly(|folder| {
            eprintln!("Preparing {name}");
            make(folder)
        })
    }

    pub fn run_quietly(self, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let results = folder()?.join("steps").join(&self.name);
        let result = results.join(&files::sha256(self.inputs.as_bytes())[..16]);
        let last_used = result.with_extension("used");
        let _lock = files::lock(&result.with_extension("lock"))?;
        if !(last_used.exists() && result.exists()) {
            remove_unused(&results)?;
            fs::remove_file(&last_used).ok();
            files::remove_folder(&result)?;
            fs::create_dir(&result)?;
            make(&result)?;
        }
        fs::write(last_used, self.inputs)?;
        Ok(result)
    }
}

fn remove_unused(results: &Path) -> Result<()> {
    for entry in fs::read_dir(results)? {
        let path = entry?.path();
        let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
        if path.extension().is_some_and(|kind| kind == "used") && age().is_some_and(|age| age > KEEP_UNUSED) {
            fs::remove_file(&path)?;
            files::remove_folder(&path.with_extension(""))?;
        }
    }
    Ok(())
}
