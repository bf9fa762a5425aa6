//! The reader's notebooks and course progress, as stored.

use std::collections::HashMap;

use kindling_notebook::course::Progress;
use kindling_notebook::session::CellResult;
use kindling_notebook::stored::{Saved, Unreadable, pack, unpack};
use kindling_notebook::{Notebook, Shared};
use kindling_protocol::FileChange;

use crate::browser;
use crate::storage::{self, Folder};

const NOTEBOOK: &str = "notebook/";

pub type Results = HashMap<String, Shared<CellResult>>;

pub fn notebook_key(id: &str) -> String {
    format!("{NOTEBOOK}{id}")
}

pub fn course_key(id: &str) -> String {
    format!("course/{id}")
}

pub fn load(id: &str) -> Result<Option<Saved>, Unreadable> {
    storage::read(&notebook_key(id))
}

pub fn save(id: &str, notebook: &Notebook, is_foreign: bool) -> Result<(), String> {
    storage::write(&notebook_key(id), &Saved { notebook: notebook.clone(), modified: js_sys::Date::now(), is_foreign })
}

/// The latest first; those that cannot be read come last.
pub fn list() -> Vec<(String, Option<Saved>)> {
    let mut all: Vec<_> = storage::keys(NOTEBOOK).into_iter().map(|id| (load(&id).ok().flatten(), id)).collect();
    all.sort_by_key(|(saved, _)| std::cmp::Reverse(saved.as_ref().map(|saved| saved.modified as u64)));
    all.into_iter().map(|(saved, id)| (id, saved)).collect()
}

pub async fn delete(id: &str) {
    let key = notebook_key(id);
    storage::remove(&key);
    // Where IndexedDB is denied, nothing was stored in it.
    Folder::files(&key).clear().await.ok();
    Folder::results(&key).clear().await.ok();
}

pub fn progress(course: &str) -> Result<Progress, Unreadable> {
    Ok(storage::read(&course_key(course))?.unwrap_or(Progress { course: course.to_owned(), ..Progress::default() }))
}

/// Reads afresh first, since another tab may have written.
pub fn update_progress(course: &str, change: impl FnOnce(&mut Progress)) -> Result<Progress, String> {
    let mut progress = progress(course).map_err(|cause| format!("the progress that is stored {cause}"))?;
    change(&mut progress);
    storage::write(&course_key(course), &progress).map(|()| progress)
}

pub async fn load_results(id: &str) -> Results {
    let mut results = Results::new();
    for FileChange { path, content } in Folder::results(&notebook_key(id)).read().await.unwrap_or_default() {
        if let Some(content) = content
            && let Ok(Ok(result)) = browser::text(&content).await.map(|text| unpack(&text))
        {
            results.insert(path, result);
        }
    }
    results
}

/// Outputs can be made again, so a failure to keep them is not reported.
pub fn save_result(id: &str, cell: &str, result: Option<&CellResult>) {
    let content = result.map(|result| browser::blob(pack(result).as_bytes()));
    let written = Folder::results(&notebook_key(id)).write(&[FileChange { path: cell.to_owned(), content }]);
    yew::platform::spawn_local(async { drop(written.await) });
}
