//! The sandbox and all that it loads: the engine, Python and the sample data.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use zstd::bulk::Compressor;
use zstd::zstd_safe::CParameter;

use super::Site;
use super::bundle::{Loader, bindings, esbuild};
use crate::cache::Step;
use crate::cargo::Cargo;
use crate::fetch::Fetched;
use crate::files;
use crate::shell::{Run, command, project, setting};

const MANIFEST_VERSION: u32 = 1;
/// Nearly all of a first visit's download. These are packed with Zstandard too, and get `.zst` after their names.
const LARGE_ASSETS: [&str; 5] =
    ["boot/engine.wasm", "boot/files.pack", "boot/libraries.pack", "boot/memory.bin", "boot/pyodide.wasm"];

pub fn add(site: &mut Site, cargo: &Cargo, fetched: &Fetched) -> Result<()> {
    let compiled = |variable, package| match setting(variable) {
        Some(prebuilt) => files::read(&prebuilt),
        None => cargo.build_wasm(package, "release", &fetched.python),
    };
    let engine = bindings("engine", compiled("KINDLING_WORKER_WASM", "kindling-worker")?, Loader::ClassicScript)?;
    let headless = bindings("headless", compiled("KINDLING_HEADLESS_WASM", "kindling-headless")?, Loader::Module)?;
    site.add_file("headless.html", &project("web/headless/headless.html"))?;
    site.add_file("headless.js", &headless.join("headless.js"))?;
    site.add_file("headless_bg.wasm", &headless.join("headless_bg.wasm"))?;

    let frame = esbuild("web/sandbox/src/frame.ts", &["--format=iife"])?;
    site.add("sandbox.html", fs::read_to_string(project("web/sandbox/sandbox.html"))?.replace("/*FRAME*/", &frame));

    let mut assets = Assets { site, listed: Map::new() };
    assets.add("boot/worker.js", esbuild("web/sandbox/src/worker.ts", &["--format=iife"])?.as_bytes())?;
    assets.add("boot/engine.js", &files::read(&engine.join("engine.js"))?)?;
    assets.add("boot/engine.wasm", &files::read(&engine.join("engine_bg.wasm"))?)?;
    assets.add_folder("boot/", &decoder(cargo, fetched)?)?;
    assets.add_folder("", &python(fetched)?)?;
    assets.add_folder("data/", &fetched.data)?;
    let manifest = json!({"version": MANIFEST_VERSION, "assets": assets.listed});
    site.add("runtime/manifest.json", manifest.to_string());
    Ok(())
}

fn decoder(cargo: &Cargo, fetched: &Fetched) -> Result<PathBuf> {
    Step::new("unzstd").sources(&["web/unzstd"])?.run(|folder| {
        Ok(fs::write(folder.join("unzstd.wasm"), cargo.build_wasm("kindling-unzstd", "ui", &fetched.python)?)?)
    })
}

fn zstandard(name: &str, content: &[u8]) -> Result<Vec<u8>> {
    // The default takes a minute and a half for Python's snapshot; a low level suits work on the snapshot itself.
    let level = env::var("KINDLING_ZSTD_LEVEL").map_or(Ok(19_i32), |level| level.parse())?;
    let folder = Step::new(format!("zstandard/{name}")).value(level.to_string()).value(content).run(|folder| {
        let mut compressor = Compressor::new(level)?;
        compressor.set_parameter(CParameter::EnableLongDistanceMatching(true))?;
        compressor.set_parameter(CParameter::WindowLog(27))?;
        Ok(fs::write(folder.join("frame"), compressor.compress(content)?)?)
    })?;
    files::read(&folder.join("frame"))
}

/// Pyodide, its packages and ours, packed for a quick start.
fn python(fetched: &Fetched) -> Result<PathBuf> {
    let Fetched { wheels, packages, .. } = fetched;
    Step::new("python")
        .after(wheels)
        .after(packages)
        .sources(&["pyodide/js", "pyodide/pack", "pyodide/python"])?
        .run(|folder| command("node").arg("pyodide/pack/pack.mjs").args([wheels, packages]).arg(folder).run())
}

/// Assets are compressed here, since a static host may not, and named by hash, so that no two versions mix.
struct Assets<'a> {
    site: &'a mut Site,
    listed: Map<String, Value>,
}

impl Assets<'_> {
    fn add(&mut self, name: &str, content: &[u8]) -> Result<()> {
        if LARGE_ASSETS.contains(&name) {
            return self.add(&format!("{name}.zst"), &zstandard(name, content)?);
        }
        let stem = name.rsplit('/').next().unwrap_or(name);
        let folder = Step::new(format!("gzip/{stem}")).value(content).run_quietly(|folder| {
            let compressed = files::gzip(content)?;
            let entry = json!({
                "file": format!("{stem}.{}.bin", &files::sha256(&compressed)[..12]),
                "integrity": format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(&compressed))),
                "compressed": compressed.len(),
                "size": content.len(),
            });
            fs::write(folder.join("gzip"), compressed)?;
            Ok(fs::write(folder.join("entry.json"), entry.to_string())?)
        })?;
        let entry: Value = serde_json::from_slice(&files::read(&folder.join("entry.json"))?)?;
        let file = entry["file"].as_str().context("an entry names its file")?;
        self.site.immutable.insert(format!("runtime/{file}"), folder.join("gzip"));
        self.listed.insert(name.to_owned(), entry);
        Ok(())
    }

    fn add_folder(&mut self, prefix: &str, folder: &Path) -> Result<()> {
        files::list(folder)?
            .iter()
            .try_for_each(|(name, file)| self.add(&format!("{prefix}{name}"), &files::read(file)?))
    }
}
