//! Examples embedded in other sites. They store nothing.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use kindling_notebook::course::Authored;
use kindling_notebook::{Bundle, Cell, Kind, Notebook, Shared, link};
use kindling_protocol::FileChange;
use serde::Deserialize;
use web_sys::Element;
use yew::{Callback, Renderer};

use crate::backend::Backend;
use crate::browser;
use crate::workspace::{Opened, Origin, Workspace, WorkspaceProps};

#[derive(Deserialize)]
pub struct Example {
    code: String,
    language: Option<Kind>,
    setup: Option<String>,
    session: Option<String>,
    files: Option<Vec<String>>,
    run: Option<bool>,
}

thread_local! {
    /// All examples of a page share one runtime.
    static BACKEND: Rc<Backend> = Backend::start(None, None);
    /// The address of each file in its working directory, by name.
    static SOURCES: RefCell<BTreeMap<String, String>> = RefCell::default();
}

pub fn mount_inline(root: Element, example: Example) -> Result<(), String> {
    let backend = BACKEND.with(Rc::clone);
    let named = |url: String| {
        let name = url.split(['?', '#']).next().and_then(|path| path.rsplit('/').next()).and_then(browser::unescape);
        (name.unwrap_or_default(), url)
    };
    let files: Vec<_> = example.files.into_iter().flatten().map(named).collect();
    for (name, url) in &files {
        let first = SOURCES.with_borrow_mut(|sources| sources.entry(name.clone()).or_insert(url.clone()).clone());
        if first != *url {
            return Err(format!("This page's examples share one folder, and {first} and {url} would both be {name}"));
        }
    }
    backend.expect_downloads(files);
    let cell = |kind, source| Cell { id: browser::new_id(), kind, source };
    let authored = Authored {
        notebook: Notebook {
            cells: vec![cell(example.language.unwrap_or(Kind::Python), example.code)],
            ..Notebook::default()
        },
        setup: example.setup.into_iter().map(|setup| cell(Kind::Python, setup)).collect(),
        ..Authored::default()
    };
    let session = example.session.filter(|name| !name.is_empty()).unwrap_or_else(browser::new_id);
    mount(root, authored, backend, Origin::Example { session, runs_at_once: example.run == Some(true) });
    Ok(())
}

/// `embed.html`, whose fragment is a share link's or `code=…`.
pub fn mount_framed(root: Element) {
    let theme = browser::window().location().search().unwrap_or_default();
    if let Some(theme) = theme.split(['?', '&']).find_map(|pair| pair.strip_prefix("theme=")) {
        crate::page::show_theme(theme);
    }
    let fragment = browser::fragment();
    let bundle = match fragment.strip_prefix("code=") {
        Some(code) => browser::unescape(code)
            .map(|code| Bundle { notebook: Notebook::new("Example", [(Kind::Python, code)]), files: Vec::new() })
            .ok_or(link::LinkError::Damaged),
        None => link::decode(&fragment),
    };
    let Bundle { notebook, files } = match bundle {
        Ok(bundle) => bundle,
        Err(error) => return root.set_text_content(Some(&error.to_string())),
    };
    let backend = Backend::start(None, notebook.executors);
    let files = files.into_iter().map(|file| FileChange { content: Some(browser::blob(&file.bytes)), path: file.path });
    backend.expect_files(std::future::ready(Ok(files.collect())));
    let origin = Origin::Example { session: String::new(), runs_at_once: false };
    mount(root, Authored { notebook, ..Authored::default() }, backend, origin);
}

fn mount(root: Element, authored: Authored, backend: Rc<Backend>, origin: Origin) {
    let notebook = authored.notebook.clone();
    let opened = Shared::new(Opened { notebook, authored: Some(Shared::new(authored)), origin, backend, notice: None });
    let props = WorkspaceProps { opened, courses: Shared::default(), navigate: Callback::noop(), has_update: false };
    Renderer::<Workspace>::with_root_and_props(root, props).render();
}
