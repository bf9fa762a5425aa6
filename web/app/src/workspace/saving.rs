//! Keeps the open text and the stored text the same, whatever other tabs do.

use gloo_events::{EventListener, EventListenerOptions};
use kindling_notebook::merge;
use yew::platform::spawn_local;

use super::{Message, Origin, Workspace};
use crate::library::{self, Results};
use crate::page::Destination;
use crate::{browser, storage};

impl Workspace {
    pub(super) fn restore(&mut self) {
        if let Origin::Saved { id } = &self.opened.origin {
            self.is_foreign = matches!(library::load(id), Ok(Some(saved)) if saved.is_foreign);
            let (id, send) = (id.clone(), self.env.send.clone());
            spawn_local(async move { send.emit(Message::Restored(library::load_results(&id).await)) });
        }
        self.save();
    }

    pub(super) fn take_results(&mut self, results: Results) {
        for (cell, result) in results {
            if self.session.notebook.cell(&cell).is_some() {
                self.session.results.entry(cell).or_insert(result);
            } else {
                self.save_result(&cell);
            }
        }
    }

    pub(super) fn save_result(&self, cell: &str) {
        if let Origin::Saved { id } = &self.opened.origin {
            library::save_result(id, cell, self.session.results.get(cell).map(|result| &**result));
        }
    }

    pub(super) fn take_stored(&mut self) {
        match &self.opened.origin {
            Origin::Saved { id } => {
                if let Ok(Some(saved)) = library::load(id) {
                    self.session.notebook = merge(&self.base, &self.session.notebook, &saved.notebook);
                    self.base = saved.notebook;
                }
            }
            Origin::Lesson { course, .. } => {
                if let (Ok(progress), Some(authored)) = (library::progress(&course.course.id), &self.session.authored) {
                    self.base = progress.fill_in(authored);
                    (self.session.notebook, self.progress) = (self.base.clone(), progress);
                }
            }
            Origin::Example { .. } => {}
        }
    }

    pub(super) fn save(&mut self) {
        let opened = self.opened.clone();
        if !self.is_embedded() {
            browser::document().set_title(&format!("{} · Kindling", self.session.notebook.title));
        }
        let Origin::Saved { id } = &opened.origin else { return self.save_progress(None) };
        self.take_stored();
        self.save_problem = match library::load(id) {
            Err(cause) => Some(format!("the copy that is stored {cause}")),
            Ok(_) => {
                self.base = self.session.notebook.clone();
                library::save(id, &self.base, self.is_foreign).err()
            }
        };
        self.guard_unsaved();
    }

    pub(super) fn save_progress(&mut self, passed: Option<String>) {
        let (Origin::Lesson { course, index }, Some(authored)) = (&self.opened.origin, &self.session.authored) else {
            return;
        };
        let saved = library::update_progress(&course.course.id, |progress| {
            progress.record(authored, &self.base, &self.session.notebook);
            progress.passed.extend(passed);
            progress.last_lesson = Some(course.course.lessons[*index].id.clone());
        });
        self.save_problem = saved.err();
        self.take_stored();
        self.guard_unsaved();
    }

    /// Has the browser ask before closing a tab that holds the only copy of something.
    pub(super) fn guard_unsaved(&mut self) {
        let is_at_risk =
            self.save_problem.is_some() || storage::has_unsaved_work() || self.env.backend.has_unsaved_files.get();
        let options = EventListenerOptions::enable_prevent_default();
        self.guard = is_at_risk.then(|| {
            EventListener::new_with_options(&browser::window(), "beforeunload", options, |event| {
                event.prevent_default()
            })
        });
    }

    pub(super) fn delete_notebook(&self) {
        let Origin::Saved { id } = &self.opened.origin else { return };
        if browser::confirm(&format!("Delete “{}” and its files from this browser?", self.session.notebook.title)) {
            let (id, send) = (id.clone(), self.env.send.clone());
            spawn_local(async move {
                library::delete(&id).await;
                storage::remove(crate::page::LAST);
                browser::replace_fragment("");
                send.emit(Message::Go(Destination::Url));
            });
        }
    }
}
