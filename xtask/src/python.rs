//! Python packages, pinned by hash in `xtask/pins`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cache::Step;
use crate::fetch::conda;
use crate::files;
use crate::shell::{Run, command, project, system_python};

/// On every environment's path, for what installing the wheel would add.
const AS_INSTALLED: &str = "build/installed";
const PYODIDE_PYTHON: &str = "3.12";

/// A virtual environment in the cache.
pub struct Python {
    folder: PathBuf,
}

impl Python {
    /// What building the site and running the `kindling` command need.
    pub fn for_building() -> Result<Self> {
        Self::with("build-tools", "xtask/pins/build.txt", system_python)
    }

    /// The same, with the test tools and linters.
    pub fn for_testing() -> Result<Self> {
        let python = Self::with("test-tools", "xtask/pins/test.txt", system_python)?;
        // MkDocs finds plugins only in packages' metadata, and the checkout's package is not installed.
        python.script("xtask/scripts/package_metadata.py").arg(project(AS_INSTALLED)).run()?;
        Ok(python)
    }

    /// Apache Spark. UDFs are pickled in the browser, so its Python must be of Pyodide's version.
    pub fn with_spark() -> Result<Self> {
        let name = format!("python{PYODIDE_PYTHON}");
        let installed = command(&name).arg("--version").output().is_ok_and(|output| output.status.success());
        let interpreter = if installed {
            name.into()
        } else {
            let environment = conda("spark-python", &[format!("python={PYODIDE_PYTHON}")]);
            environment
                .ok()
                .with_context(|| format!("Apache Spark needs {name}, or micromamba to install it"))?
                .join(name)
        };
        let python = Self::with("spark", "xtask/pins/spark.txt", || command(&interpreter))?;
        // The wheel installs the `kindling` package, which lessons import. The rest of its folder is for browsers only.
        let package = project(AS_INSTALLED).join("kindling");
        files::remove_folder(&package)?;
        for (name, file) in files::list(&project("pyodide/python/kindling"))? {
            files::write_if_changed(&package.join(name), &files::read(&file)?)?;
        }
        Ok(python)
    }

    pub fn with(name: &'static str, pins: &str, base: impl Fn() -> Command) -> Result<Self> {
        let describe = "import sys; print(sys.version_info >= (3, 11), sys.base_prefix, sys.version)";
        let interpreter = base().args(["-c", describe]).read()?;
        ensure!(interpreter.starts_with("True"), "Python is too old: Kindling needs 3.11 or later");
        let folder = Step::new(name).value(interpreter).sources(&[pins])?.run(|folder| {
            base().args(["-m", "venv"]).arg(folder).run()?;
            Self { folder: folder.into() }.pip_install(pins).run()
        })?;
        Ok(Self { folder })
    }

    pub fn executable(&self) -> PathBuf {
        self.folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
    }

    /// The interpreter, able to import the checkout's `kindling_cli` and the harnesses of the tests and benchmarks.
    pub fn command(&self) -> Command {
        let mut python = command(self.executable());
        python
            .env("PYTHONPATH", env::join_paths(["cli", "e2e", "bench", AS_INSTALLED].map(project)).unwrap_or_default());
        python
    }

    pub fn module(&self, name: &str) -> Command {
        let mut python = self.command();
        // -P keeps the user's own files, such as a `json.py`, from being imported.
        python.args(["-P", "-m", name]);
        python
    }

    pub fn script(&self, path: &str) -> Command {
        let mut python = self.command();
        python.arg(project(path));
        python
    }

    /// Puts packages into `folder`, to be read as files and not imported here.
    pub fn unpack(&self, pins: &str, folder: &Path) -> Result<()> {
        self.pip_install(pins).args(["--no-compile", "--target"]).arg(folder).run()
    }

    fn pip_install(&self, pins: &str) -> Command {
        let mut pip = self.module("pip");
        pip.args(["install", "--quiet", "--disable-pip-version-check", "--no-deps", "--require-hashes", "-r", pins]);
        pip
    }
}
