//! `cargo xtask test` and `cargo xtask lint`.

use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::cargo::Cargo;
use crate::fetch;
use crate::python::Python;
use crate::shell::{Run, command, not_started, npm, project};
use crate::site::{self, Extent};

/// Crates of the page that run natively too.
const PORTABLE_CRATES: [&str; 2] = ["--package", "kindling-notebook"];
const WASM_CRATES: [&[&str]; 2] = [
    &["--package", "kindling-worker", "--package", "kindling-unzstd", "--package", "pyodide-bridge"],
    &[
        "--package",
        "kindling-app",
        "--package",
        "kindling-headless",
        "--package",
        "kindling-host",
        "--package",
        "kindling-protocol",
    ],
];

/// Always chosen together, since any other choice has other features, and compiles the dependencies again.
fn engine_crates() -> Result<Vec<String>> {
    let folders = fs::read_dir(project("engine"))?;
    folders.map(|folder| Ok(format!("--package=kindling-{}", folder?.file_name().display()))).collect()
}

/// With arguments, runs only the Python and browser tests that pytest selects by them.
pub fn test(arguments: &[OsString]) -> Result<()> {
    let site = site::current(Extent::Whole)?;
    let mut tally = Tally::default();
    if arguments.is_empty() {
        fetch::all()?;
        let cargo = Cargo::acquire()?;
        tally.run(cargo.native("test").args(["--quiet", "--no-fail-fast"]).args(engine_crates()?))?;
        tally.run(cargo.native("test").args(["--quiet", "--no-fail-fast"]).args(PORTABLE_CRATES))?;
    }
    tally.run(with_browser(&Python::for_testing()?, "pytest", &site)?.args(arguments))?;
    tally.finish()
}

pub fn compatibility() -> Result<()> {
    fetch::all()?;
    let cargo = Cargo::acquire()?;
    cargo
        .native("test")
        .args(["--quiet", "--test", "functions"])
        .args(engine_crates()?)
        .args(["--", "--ignored", "write_the_page"])
        .run()
}

/// The tests that start Apache Spark, and so need Java.
pub fn test_spark(arguments: &[OsString]) -> Result<()> {
    let mut pytest = with_browser(&Python::for_testing()?, "pytest", &site::current(Extent::Whole)?)?;
    pytest.args(["-m", "spark"]).args(arguments).env("KINDLING_SPARK_PYTHON", Python::with_spark()?.executable());
    let mut tally = Tally::default();
    tally.run(&mut pytest)?;
    tally.finish()
}

/// A Python module that can drive the site in Chromium, which is installed if there is none.
pub fn with_browser(python: &Python, module: &str, site: &Path) -> Result<Command> {
    let chromium = python.module("harness.browsers").read()?;
    let mut command = python.module(module);
    command.env("KINDLING_SITE", site).env("KINDLING_CHROMIUM", chromium.trim());
    Ok(command)
}

/// Adds up the closing lines of cargo's and pytest's runs.
#[derive(Default)]
struct Tally {
    passed: u32,
    failed: u32,
    failed_runs: u32,
}

impl Tally {
    fn run(&mut self, tests: &mut Command) -> Result<()> {
        let mut child = tests.stdout(Stdio::piped()).spawn().map_err(|error| not_started(tests, error))?;
        for line in BufReader::new(child.stdout.take().context("stdout is piped")?).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            println!("{line}");
            if line.starts_with("test result:") || line.trim_start_matches(['=', ' ']).starts_with(char::is_numeric) {
                self.count(&line);
            }
        }
        self.failed_runs += u32::from(!child.wait()?.success());
        Ok(())
    }

    fn count(&mut self, line: &str) {
        let words: Vec<_> = line.split([' ', ',', ';']).collect();
        for pair in words.windows(2) {
            match (pair[0].parse::<u32>(), pair[1]) {
                (Ok(count), "passed") => self.passed += count,
                (Ok(count), "failed" | "error" | "errors") => self.failed += count,
                _ => {}
            }
        }
    }

    /// A run that failed with no test to blame, such as one that did not compile, counts as one failure.
    fn finish(self) -> Result<()> {
        let failed = self.failed.max(self.failed_runs);
        println!("{} passed, {failed} failed", self.passed);
        ensure!(failed == 0, "tests failed");
        Ok(())
    }
}

/// Runs every linter, or those of the named languages: `rust`, `python`, `js`.
pub fn lint(languages: &[OsString]) -> Result<()> {
    let unknown = languages.iter().find(|name| !["rust", "python", "js"].iter().any(|known| name == known));
    ensure!(unknown.is_none(), "the languages are rust, python and js");
    let wanted = |language: &str| languages.is_empty() || languages.iter().any(|name| name == language);
    let mut linters = Vec::new();
    let mut add = |mut linter: Command, arguments: &[&str]| {
        linter.args(arguments);
        linters.push(linter);
    };
    if wanted("python") {
        let python = Python::for_testing()?;
        add(python.module("ruff"), &["check", "--quiet"]);
        add(python.module("ruff"), &["format", "--check", "--quiet"]);
        add(python.module("mypy"), &[]);
        // Apart from the rest, because the browser's Python has a `grpc` of its own.
        let mut in_browser = python.module("mypy");
        in_browser.env("MYPYPATH", project("pyodide/python"));
        add(in_browser, &["--cache-dir=.mypy_cache/browser", "pyodide/python", "pyodide/pack"]);
    }
    if wanted("js") {
        // The TypeScript imports the bindings that building the site generates.
        site::current(Extent::Whole)?;
        add(npm(), &["exec", "--no", "--", "eslint"]);
        add(npm(), &["exec", "--no", "--", "tsc"]);
    }
    let cargo = wanted("rust").then(Cargo::acquire).transpose()?;
    if let Some(cargo) = &cargo {
        let python = fetch::all()?.python;
        let strictly = ["--quiet", "--all-targets", "--keep-going", "--no-deps", "--", "--deny=warnings"];
        add(command("cargo"), &["fmt", "--all", "--check"]);
        let engine = engine_crates()?;
        let engine: Vec<_> = engine.iter().map(String::as_str).collect();
        for crates in [&engine[..], &["--package", "xtask", PORTABLE_CRATES[0], PORTABLE_CRATES[1]]] {
            add(cargo.native("clippy"), &[crates, &strictly].concat());
        }
        for crates in WASM_CRATES {
            add(cargo.wasm("clippy", &python)?, &[crates, &strictly].concat());
        }
    }
    let failures: Vec<_> = linters.iter_mut().filter_map(|linter| linter.run().err()).map(|e| e.to_string()).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}
