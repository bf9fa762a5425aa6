//! Everything that the site takes from elsewhere, pinned and checked by hash.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::cache::Step;
use crate::files;
use crate::python::Python;
use crate::shell::{Run, command, npm, project, root};

pub struct Fetched {
    pub python: Python,
    /// The wheels and libraries of Pyodide's release.
    pub wheels: PathBuf,
    /// The PySpark client and the other pure-Python packages, unpacked.
    pub packages: PathBuf,
    /// The sample tables.
    pub data: PathBuf,
}

pub fn all() -> Result<Fetched> {
    node_modules(root())?;
    let python = Python::for_building()?;
    let wheels = pyodide_wheels(&python)?;
    let packages = unpacked(&python, "client-packages", "xtask/pins/browser.txt")?;
    let data = sample_data(&python)?;
    let fetched = Fetched { python, wheels, packages, data };
    connect_descriptors(&fetched)?;
    Ok(fetched)
}

/// Installs conda-forge's packages, and returns their `bin` folder.
pub fn conda(name: &'static str, packages: &[String]) -> Result<PathBuf> {
    let folder = Step::new(name).value(packages.join(" ")).run(|folder| {
        let create = ["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"];
        command("micromamba").args(create).arg(folder.join("env")).args(packages).run()
    })?;
    Ok(folder.join("env/bin"))
}

pub fn node_modules(folder: &Path) -> Result<()> {
    let pins = files::sha256(&files::read(&folder.join("package-lock.json"))?);
    let installed = folder.join("node_modules/.kindling-pins");
    if fs::read_to_string(&installed).is_ok_and(|old| old == pins) {
        return Ok(());
    }
    let major: u32 = command("node").args(["-p", "parseInt(process.versions.node)"]).read()?.trim().parse()?;
    ensure!(major >= 20, "Node is too old: Kindling needs 20 or later");
    eprintln!("Preparing node_modules");
    npm()
        .current_dir(folder)
        .args(["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"])
        .run()?;
    files::write_if_changed(&installed, pins.as_bytes())
}

fn unpacked(python: &Python, name: &'static str, pins: &str) -> Result<PathBuf> {
    Step::new(name).sources(&[pins])?.run(|folder| python.unpack(pins, folder))
}

fn pyodide_wheels(python: &Python) -> Result<PathBuf> {
    let inputs = ["node_modules/pyodide/pyodide-lock.json", "xtask/pins/pyodide.txt", "xtask/pins/pyodide-archive.txt"];
    Step::new("pyodide-wheels")
        .sources(&inputs)?
        .run(|folder| python.script("xtask/scripts/pyodide_wheels.py").args(inputs).arg(folder).run())
}

fn sample_data(python: &Python) -> Result<PathBuf> {
    let script = "xtask/scripts/sample_data.py";
    let package = unpacked(python, "flights-package", "xtask/pins/data.txt")?;
    Step::new("sample-data")
        .after(&package)
        .sources(&[script])?
        .run(|folder| python.script(script).arg(&package).arg(folder).run())
}

/// The engine generates its messages from these, so that they are always those of the pinned client.
fn connect_descriptors(Fetched { python, packages, .. }: &Fetched) -> Result<()> {
    let (script, name) = ("xtask/scripts/connect_descriptors.py", "descriptors.binpb");
    let folder = Step::new("connect-descriptors")
        .after(packages)
        .sources(&[script])?
        .run(|folder| python.script(script).arg(packages).arg(folder.join(name)).run())?;
    files::write_if_changed(&project("engine/connect").join(name), &files::read(&folder.join(name))?)
}
