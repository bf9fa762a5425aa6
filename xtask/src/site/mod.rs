//! Assembles the site.

mod bundle;
mod page;
mod runtime;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::cargo::Cargo;
use crate::fetch;
use crate::files;
use crate::shell::{project, setting};

/// Cloudflare Pages takes no larger file.
const LARGEST_FILE: u64 = 25 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// What can be deployed, in `dist`.
    Whole,
    /// The same files without the page, in `build/headless`: all that running a script needs.
    Headless,
}

/// The site that `KINDLING_SITE` names, or else this checkout's, brought up to date.
pub fn current(extent: Extent) -> Result<PathBuf> {
    setting("KINDLING_SITE").map_or_else(|| build(extent), Ok)
}

pub fn build(extent: Extent) -> Result<PathBuf> {
    let cargo = Cargo::acquire()?;
    let fetched = fetch::all()?;
    let mut site = Site::default();
    runtime::add(&mut site, &cargo, &fetched)?;
    let folder = project(if extent == Extent::Whole { "dist" } else { "build/headless" });
    if extent == Extent::Whole {
        page::add(&mut site, &cargo, &fetched)?;
        site.write(&folder)?;
        page::seal(&folder, &fetched)?;
    } else {
        site.write(&folder)?;
    }
    Ok(folder)
}

#[derive(Default)]
struct Site {
    files: BTreeMap<String, Vec<u8>>,
    /// Large files whose names hold their hashes, so that they need not be read.
    immutable: BTreeMap<String, PathBuf>,
}

impl Site {
    fn add(&mut self, name: impl Into<String>, content: impl Into<Vec<u8>>) {
        self.files.insert(name.into(), content.into());
    }

    fn add_file(&mut self, name: &str, file: &Path) -> Result<()> {
        self.add(name, files::read(file)?);
        Ok(())
    }

    fn add_folder(&mut self, prefix: &str, folder: &Path) -> Result<()> {
        files::list(folder)?.iter().try_for_each(|(name, file)| self.add_file(&format!("{prefix}{name}"), file))
    }

    fn write(&self, folder: &Path) -> Result<()> {
        for (name, source) in &self.immutable {
            let size = |file: &Path| file.metadata().map(|file| file.len()).ok();
            if size(&folder.join(name)) != size(source) {
                files::write_if_changed(&folder.join(name), &files::read(source)?)?;
            }
        }
        for (name, content) in &self.files {
            files::write_if_changed(&folder.join(name), content)?;
        }
        for (name, file) in files::list(folder)? {
            if self.files.contains_key(&name) || self.immutable.contains_key(&name) {
                ensure!(
                    file.metadata()?.len() <= LARGEST_FILE,
                    "{name} is over 25 MiB, which some static hosts refuse"
                );
            } else {
                fs::remove_file(file)?;
            }
        }
        Ok(())
    }
}
