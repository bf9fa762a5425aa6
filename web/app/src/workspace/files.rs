//! Files that come in and go out: uploads, imports and exports.

use kindling_notebook::{Attachment, Bundle, Kind, Notebook, ipynb, script};
use kindling_protocol::Blob;
use web_sys::File;
use yew::platform::spawn_local;

use super::{Format, Message, Notice, Workspace};
use crate::backend::Backend;
use crate::browser;
use crate::page::Destination;
use crate::sidebar::ReadLine;

/// Larger files stay out of an exported notebook.
const MAX_EXPORTED_BYTES: u64 = 5_000_000;
const MAX_IMPORTED_BYTES: f64 = 100e6;

impl Workspace {
    pub(super) fn upload(&mut self, files: Vec<File>) {
        self.is_dragging = false;
        let (notebooks, files): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.name().ends_with(".ipynb"));
        for file in files {
            let (env, name) = (self.env.clone(), file.name());
            let exists = env.backend.runtime.files().iter().any(|(path, _)| *path == name);
            if exists && !browser::confirm(&format!("Replace {name}?")) {
                continue;
            }
            spawn_local(async move {
                let stored = async {
                    // A dropped file is only a handle, which breaks when the file on disk changes.
                    let response = web_sys::Response::new_with_opt_readable_stream(Some(&file.stream()));
                    let copy =
                        browser::resolve(response.and_then(|response| response.blob()).map_err(browser::describe)?);
                    let copy = copy
                        .await
                        .map_err(|cause| format!("{name} could not be read ({cause}). Add files, not folders."))?;
                    env.backend.put_file(&name, Blob(copy.into()))
                };
                match stored.await {
                    Ok(()) if name.ends_with(".py") => {}
                    Ok(()) => env.send.emit(Message::Read(name)),
                    Err(problem) => env.send.emit(Message::Notify(Notice::problem(problem))),
                }
            });
        }
        self.import(notebooks);
    }

    pub(super) fn offer_read(&mut self, path: String) {
        self.dialog = None;
        let waiting = Notice::info(format!("Working out how to read {path}…"));
        self.notify(waiting.clone());
        let (line, send) = (ReadLine::ask(&self.env, &path), self.env.send.clone());
        let can_add = self.session.authored.is_none();
        spawn_local(async move {
            let line = line.await;
            send.emit(Message::Dismiss(waiting));
            match line {
                Ok(ReadLine { setup, code, notes }) => {
                    let name = script::variable_for(&path);
                    send.emit(if can_add {
                        Message::Add {
                            after: None,
                            cells: vec![(Kind::Python, format!("{setup}{name} = {code}\ndisplay({name})"))],
                        }
                    } else {
                        Message::Notify(Notice::info(format!("{setup}{name} = {code}")))
                    });
                    notes
                        .into_iter()
                        .for_each(|note| send.emit(Message::Notify(Notice::info(format!("{path}: {note}")))));
                }
                Err(error) => send.emit(Message::Notify(Notice::problem(format!("{path}: {}", error.message)))),
            }
        });
    }

    pub(super) fn import(&self, files: Vec<File>) {
        for file in files {
            let (send, name) = (self.env.send.clone(), file.name());
            spawn_local(async move {
                send.emit(match read_notebook(file).await {
                    Ok(bundle) => Message::Go(Destination::New { bundle, is_foreign: true }),
                    Err(cause) => Message::Notify(Notice::problem(format!("{name} could not be imported: {cause}."))),
                });
            });
        }
    }

    pub(super) fn export(&self, format: Format) {
        let (env, notebook, results) = (self.env.clone(), self.session.portable(), self.session.results.clone());
        spawn_local(async move {
            let title = if notebook.title.trim().is_empty() { "notebook" } else { notebook.title.trim() }.to_owned();
            let (extension, text) = match format {
                Format::Python => ("py", script::export(&notebook)),
                Format::Ipynb => {
                    let (bundle, left_out) = bundle(&env.backend, notebook, MAX_EXPORTED_BYTES).await;
                    if !left_out.is_empty() {
                        let notice =
                            format!("The notebook holds 5 MB of files at most. Left out: {}.", summary(&left_out));
                        env.send.emit(Message::Notify(Notice::info(notice)));
                    }
                    (
                        "ipynb",
                        ipynb::export(&bundle, |cell| results.get(cell).map_or(&[], |result| &result.outputs.items)),
                    )
                }
            };
            browser::download(&format!("{title}.{extension}"), &browser::blob(text.as_bytes()));
        });
    }
}

async fn read_notebook(file: File) -> Result<Bundle, String> {
    if file.size() > MAX_IMPORTED_BYTES {
        return Err("it is over the limit of 100 MB".into());
    }
    let name = file.name();
    let text = String::from_utf8(browser::bytes(&Blob(file.into())).await?).map_err(|_| "it is not UTF-8 text")?;
    match name.rsplit_once('.') {
        Some((title, "ipynb")) => ipynb::import(title, &text),
        Some((title, "py")) => Ok(Bundle { notebook: script::import(title, &text), files: Vec::new() }),
        _ => Err("it is neither .ipynb nor .py".into()),
    }
}

/// Takes the smallest files and folders that fit in `room` bytes, and names the others. A folder is taken whole or
/// not at all, because half of its parts would read as a table with rows missing.
pub async fn bundle(backend: &Backend, notebook: Notebook, mut room: u64) -> (Bundle, Vec<String>) {
    let all = backend.runtime.files();
    let top = |path: &str| path.split('/').next().unwrap_or_default().to_owned();
    let total = |group: &[(String, Blob)]| group.iter().map(|(_, blob)| browser::size(blob)).sum::<u64>();
    let mut groups: Vec<_> = all.chunk_by(|a, b| top(&a.0) == top(&b.0)).collect();
    groups.sort_by_key(|group| total(group));
    let (mut files, mut left_out) = (Vec::new(), Vec::new());
    for group in groups {
        let read = async |(path, blob): &(String, Blob)| {
            browser::bytes(blob).await.map(|bytes| Attachment { path: path.clone(), bytes })
        };
        if total(group) <= room
            && let Ok(attachments) = futures::future::try_join_all(group.iter().map(read)).await
        {
            room -= total(group);
            files.extend(attachments);
        } else {
            left_out.push(top(&group[0].0));
        }
    }
    (Bundle { notebook, files }, left_out)
}

pub fn summary(names: &[String]) -> String {
    match names.len() {
        ..=5 => names.join(", "),
        count => format!("{} and {} more", names[..5].join(", "), count - 5),
    }
}
