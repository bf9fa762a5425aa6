//! Turns compiled wasm and TypeScript into what a browser loads.

use std::path::PathBuf;

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;

use crate::cache::Step;
use crate::files;
use crate::shell::{Run, command, project, setting};

#[derive(Clone, Copy, PartialEq)]
pub enum Loader {
    Module,
    /// A sandboxed frame cannot start module workers in Chromium.
    ClassicScript,
}

/// Returns a folder with `NAME.js`, `NAME.d.ts` and `NAME_bg.wasm`, and copies the first two to `build/NAME`, where
/// the TypeScript finds them.
pub fn bindings(name: &'static str, wasm: Vec<u8>, loader: Loader) -> Result<PathBuf> {
    let keep_names = setting("KINDLING_WASM_NAMES").is_some();
    let step = Step::new(name).value(&wasm).value([u8::from(keep_names)]).sources(&["xtask/src/site/bundle.rs"])?;
    let folder = step.run(|folder| {
        let mut bindgen = Bindgen::new();
        bindgen.input_bytes(name, wasm).typescript(true).omit_default_module_path(false);
        bindgen.remove_name_section(!keep_names).remove_producers_section(true);
        match loader {
            Loader::Module => bindgen.web(true)?,
            Loader::ClassicScript => bindgen.no_modules(true)?,
        };
        bindgen.generate(folder)
    })?;
    for (file, path) in files::list(&folder)?.iter().filter(|(file, _)| !file.ends_with(".wasm")) {
        files::write_if_changed(&project("build").join(name).join(file), &files::read(path)?)?;
    }
    Ok(folder)
}

/// Bundles and minifies a script or a style sheet.
pub fn esbuild(entry: &str, options: &[&str]) -> Result<String> {
    let esbuild = project("node_modules/.bin").join(if cfg!(windows) { "esbuild.cmd" } else { "esbuild" });
    command(esbuild)
        .args([entry, "--bundle", "--minify", "--target=es2022", "--log-level=warning"])
        .args(options)
        .read()
}
