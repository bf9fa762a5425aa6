//! The playground, the embeds, the courses and the licences.

use std::env;
use std::path::Path;

use anyhow::Result;

use super::Site;
use super::bundle::{Loader, bindings, esbuild};
use crate::cache::Step;
use crate::cargo::Cargo;
use crate::fetch::Fetched;
use crate::files;
use crate::shell::{Run, project};

pub fn add(site: &mut Site, cargo: &Cargo, fetched: &Fetched) -> Result<()> {
    let profile = env::var("KINDLING_UI_PROFILE").unwrap_or_else(|_| "ui".into());
    let app = bindings("app", cargo.build_wasm("kindling-app", &profile, &fetched.python)?, Loader::Module)?;
    site.add("app.wasm.bin", files::gzip(&files::read(&app.join("app_bg.wasm"))?)?);
    site.add("app.js", esbuild("web/app/js/main.ts", &["--format=esm"])?);
    site.add("app.css", esbuild("static/css/app.css", &[])?);
    site.add("embed.js", esbuild("web/embed/embed.ts", &["--format=iife", "--loader:.css=text"])?);
    for page in ["index.html", "embed.html"] {
        site.add_file(page, &project("static").join(page))?;
    }
    // GitHub Pages would otherwise leave out every file whose name starts with an underscore.
    site.add(".nojekyll", "");
    site.add("sw.js", esbuild("web/app/js/service-worker.ts", &["--format=iife"])?);
    add_courses(site, fetched)?;
    add_licences(site, fetched)
}

/// Lists the written site's files for its service worker, as `kindling build` does for a course's site.
pub fn seal(folder: &Path, fetched: &Fetched) -> Result<()> {
    let seal = "import pathlib, sys, kindling_cli.site; kindling_cli.site.seal(pathlib.Path(sys.argv[1]))";
    fetched.python.command().args(["-c", seal]).arg(folder).run()
}

fn add_courses(site: &mut Site, fetched: &Fetched) -> Result<()> {
    let courses = Step::new("courses")
        .sources(&["static/courses", "cli/kindling_cli/course"])?
        .run(|folder| fetched.python.script("xtask/scripts/courses.py").arg("static/courses").arg(folder).run())?;
    site.add_folder("", &courses)
}

fn add_licences(site: &mut Site, Fetched { python, wheels, packages, .. }: &Fetched) -> Result<()> {
    let script = "xtask/scripts/licences.py";
    let licences = Step::new("licences")
        .after(wheels)
        .after(packages)
        .sources(&["Cargo.lock", "package-lock.json", "LICENSE", script, "xtask/scripts/licences_preface.txt"])?
        .run(|folder| python.script(script).args([wheels, packages]).arg(folder.join("licenses.txt")).run())?;
    site.add_folder("", &licences)
}
