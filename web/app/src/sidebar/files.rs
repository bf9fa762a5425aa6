use kindling_notebook::{Shared, text};
use yew::platform::spawn_local;
use yew::prelude::*;

use super::list;
use crate::backend::Signal;
use crate::browser;
use crate::widgets::{FilePicker, Icon, icon_button};
use crate::workspace::{Dialog, Env, Message};

/// Paths and sizes, sorted by path.
type Listing = Vec<(String, u64)>;

#[derive(Properties, PartialEq)]
pub struct FilesProps {
    pub env: Shared<Env>,
}

#[component]
pub fn Files(FilesProps { env }: &FilesProps) -> Html {
    let samples = use_state(Listing::new);
    let redraw = use_force_update();
    use_effect_with(env.clone(), {
        let samples = samples.setter();
        move |env| {
            let runtime = env.backend.runtime.clone();
            spawn_local(async move { samples.set(runtime.samples().await.unwrap_or_default()) });
            redraw.force_update();
            let on_signal =
                move |signal| matches!(signal, Signal::Files).then(|| redraw.force_update()).unwrap_or_default();
            let subscription = env.backend.subscribe(on_signal.into());
            move || drop(subscription)
        }
    });
    let files: Listing =
        env.backend.runtime.files().into_iter().map(|(path, blob)| (path, browser::size(&blob))).collect();
    html! {<>
        <section aria-label="Files">
            <div class="heading">
                <h2>{"Files"}</h2>
                <FilePicker on_pick={env.send.reform(Message::Upload)}>{Icon::Plus}{"Add files"}</FilePicker>
            </div>
            if files.is_empty() {
                <p class="note">{"Drop a CSV, JSON or Parquet file anywhere. It stays in this browser."}</p>
            } else {
                {entries(env, &files, 0, false)}
            }
        </section>
        <section aria-label="Sample data">
            <div class="heading"><h2>{"Sample data"}</h2><small>{"data/"}</small></div>
            {entries(env, &samples, "data/".len(), true)}
        </section>
    </>}
}

/// The files share their first `depth` bytes, which name their folder.
fn entries(env: &Shared<Env>, files: &[(String, u64)], depth: usize, is_sample: bool) -> Html {
    let name = |path: &str| path[depth..].split('/').next().unwrap_or_default().to_owned();
    let groups: Vec<_> = files.chunk_by(|a, b| name(&a.0) == name(&b.0)).collect();
    list(&groups, |group| {
        let (path, size) = &group[0];
        let name = name(path);
        if depth + name.len() < path.len() {
            return html! {
                <FolderEntry key={name.clone()} env={env.clone()} files={group.to_vec()} {depth} name={name.clone()} />
            };
        }
        let open = Message::Open(Some(Dialog::File { path: path.clone(), is_sample }));
        html! {
            <li key={name.clone()}><button class="entry" title={path.clone()} onclick={env.click(open)}>
                {Icon::File}<span>{&name}</span><small>{text::bytes(*size)}</small>
            </button></li>
        }
    })
}

#[derive(Properties, PartialEq)]
struct FolderProps {
    env: Shared<Env>,
    files: Listing,
    depth: usize,
    name: String,
}

#[component]
fn FolderEntry(FolderProps { env, files, depth, name }: &FolderProps) -> Html {
    let is_open = use_state(|| false);
    let toggle = is_open.clone();
    let path = files[0].0[..depth + name.len()].to_owned();
    html! {
        <li>
            <div class="folder">
                <button
                    class="entry" aria-expanded={is_open.to_string()} title={path.clone()}
                    onclick={move |_| toggle.set(!*toggle)}
                >
                    {Icon::Folder}<span>{name}</span><small>{text::bytes(files.iter().map(|(_, size)| size).sum())}</small>
                </button>
                {icon_button(
                    Icon::Table, "Preview the folder", env.click(Message::Open(Some(Dialog::File { path, is_sample: false }))),
                )}
            </div>
            if *is_open { {entries(env, files, depth + name.len() + 1, false)} }
        </li>
    }
}
