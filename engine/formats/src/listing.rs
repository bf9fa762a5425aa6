//! Finding the files that paths and globs name.

use std::fmt::Write;

use globset::{GlobBuilder, GlobMatcher};
use kindling_types::{Error, Exception, FileInfo, FileSystem, Result};

/// Resolves `.`, `..` and `file:`. Other URLs stay as they are.
pub fn absolute_path(files: &dyn FileSystem, path: &str) -> String {
    if is_url(path) {
        return path.to_owned();
    }
    let path = path.strip_prefix("file:").unwrap_or(path);
    let base = if path.starts_with('/') { String::new() } else { files.working_folder() };
    let mut parts = Vec::new();
    for part in base.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    format!("/{}", parts.join("/"))
}

/// The path as `input_file_name` and `inputFiles` give it.
pub fn file_uri(path: &str) -> String {
    if is_url(path) {
        return path.to_owned();
    }
    path.chars().fold(String::from("file://"), |mut uri, c| {
        if c.is_ascii_control() || " \"#%<>?[\\]^`{|}".contains(c) {
            _ = write!(uri, "%{:02X}", u32::from(c));
        } else {
            uri.push(c);
        }
        uri
    })
}

fn is_url(path: &str) -> bool {
    path.split_once("://")
        .is_some_and(|(scheme, _)| scheme != "file" && scheme.chars().all(|c| c.is_ascii_alphanumeric()))
}

pub fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The files and folders that an absolute path or glob names. There is at least one.
pub fn expand(files: &dyn FileSystem, path: &str) -> Result<Vec<FileInfo>> {
    let found = match path.find(['*', '?', '[', '{', '\\']).filter(|_| !is_url(path)) {
        None => files.info(path)?.into_iter().collect(),
        Some(first) => {
            let base = folder_of(&path[..first]);
            let mut found: Vec<_> = files.info(if base.is_empty() { "/" } else { base })?.into_iter().collect();
            let pattern = &path[base.len() + 1..];
            let (whole, mut matches) = (glob(pattern)?, Vec::new());
            // Braces may hold slashes, so the depth of a match is not fixed.
            let parts: Option<Vec<_>> = pattern.split('/').map(|part| glob(part).ok()).collect();
            for depth in 0..pattern.split('/').count() {
                let folders = std::mem::take(&mut found).into_iter().filter(|info| info.is_folder);
                for folder in folders {
                    found.extend(list(files, &folder.path)?);
                }
                found.retain(|info| parts.as_ref().is_none_or(|parts| parts[depth].is_match(name_of(&info.path))));
                matches.extend(found.iter().filter(|info| whole.is_match(&info.path[base.len() + 1..])).cloned());
            }
            matches
        }
    };
    if found.is_empty() {
        let scheme = if is_url(path) { "" } else { "file:" };
        return Err(Error::analysis("PATH_NOT_FOUND", format!("Path does not exist: {scheme}{path}.")));
    }
    Ok(found)
}

/// Every file at or below `root` that is not hidden.
pub fn leaves(files: &dyn FileSystem, root: &FileInfo) -> Result<Vec<FileInfo>> {
    if !root.is_folder {
        return Ok(if is_hidden(root) && !is_url(&root.path) { vec![] } else { vec![root.clone()] });
    }
    let mut found = Vec::new();
    for entry in list(files, &root.path)?.iter().filter(|entry| !is_hidden(entry)) {
        found.extend(leaves(files, entry)?);
    }
    Ok(found)
}

pub fn glob(pattern: &str) -> Result<GlobMatcher> {
    let built = GlobBuilder::new(&pattern.replace("**", "*"))
        .literal_separator(true)
        .backslash_escape(true)
        .empty_alternates(true)
        .build();
    built
        .map(|glob| glob.compile_matcher())
        .map_err(|error| Error::spark(Exception::IllegalArgument, "", format!("Illegal file pattern: {error}")))
}

fn list(files: &dyn FileSystem, folder: &str) -> Result<Vec<FileInfo>> {
    let mut entries = files.list(folder)?;
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(entries)
}

fn is_hidden(info: &FileInfo) -> bool {
    let name = name_of(&info.path);
    (name.starts_with('_') && !name.contains('=')) || name.starts_with('.') || name.ends_with("._COPYING_")
}
