//! The project's chores. Each builds what is missing first, and keeps its chatter on standard error.

mod bench;
mod cache;
mod cargo;
mod checks;
mod fetch;
mod files;
mod python;
mod shell;
mod site;

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Result, bail};

use crate::python::Python;
use crate::shell::Run;
use crate::site::Extent;

const USAGE: &str = "\
Usage: cargo xtask TASK

  serve [--port N]     Build the site and serve it on localhost
  run SCRIPT.py        Run a script in a headless browser; see `run --help`
  inspect FILE         Show how a data file is read
  new|build|check      Start, build or check a course
  cases DIR...         Run each NAME.py and compare its output with NAME.out
  test [PYTEST_ARGS]   Run every test, or the Python and browser tests that the arguments select
  test-spark           Run the tests that start Apache Spark (needs Java)
  differ [--seed N]    Compare answers to generated expressions with Apache Spark's (needs Java)
  compatibility        Regenerate docs/compatibility.md from the function table and test results
  bench [SECTION...]   Measure Kindling beside Spark, DuckDB-WASM and stock Pyodide (needs Java)
  lint [LANGUAGE...]   Run every linter, or those for rust, python or js
  dist [--headless]    Write the deployable site to dist/
  wheel                Build the wheel of the `kindling` command, and print its path
  manual               Build docs/ as a site with live examples
  fetch                Download all that the build needs";

fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let Some((task, arguments)) = arguments.split_first() else {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    };
    if let Err(error) = perform(&task.to_string_lossy(), arguments) {
        eprintln!("xtask: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn perform(task: &str, arguments: &[OsString]) -> Result<()> {
    match (task, arguments) {
        ("new", _) => {
            shell::become_process(kindling(task, arguments)?.args(arguments).current_dir(env::current_dir()?))
        }
        ("serve" | "build", _) => with_site(kindling(task, arguments)?, Extent::Whole, arguments),
        ("run" | "inspect" | "check", _) => with_site(kindling(task, arguments)?, Extent::Headless, arguments),
        ("cases", _) => with_site(Python::for_building()?.module("harness.cases"), Extent::Headless, arguments),
        ("test", _) => checks::test(arguments),
        ("test-spark", _) => checks::test_spark(arguments),
        ("differ", _) => with_site(Python::with_spark()?.module("differ"), Extent::Headless, arguments),
        ("compatibility", []) => checks::compatibility(),
        ("bench", _) => bench::run(arguments),
        ("lint", _) => checks::lint(arguments),
        ("dist", []) => dist(Extent::Whole),
        ("dist", [flag]) if flag == "--headless" => dist(Extent::Headless),
        ("wheel", []) => wheel(),
        ("manual", []) => manual(),
        ("fetch", []) => cargo::fetch_compilers(&fetch::all()?.python),
        ("help" | "--help" | "-h", _) => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("there is no such task\n\n{USAGE}"),
    }
}

fn dist(extent: Extent) -> Result<()> {
    println!("{}", site::build(extent)?.display());
    Ok(())
}

fn wheel() -> Result<()> {
    let site = site::current(Extent::Whole)?;
    let folder = shell::project("build/wheel");
    files::remove_folder(&folder)?;
    let mut hatchling = Python::for_building()?.module("hatchling");
    hatchling.args(["build", "--target", "wheel", "--directory"]).arg(&folder).env("KINDLING_SITE", site).run()?;
    files::list(&folder)?.iter().for_each(|(_, wheel)| println!("{}", wheel.display()));
    Ok(())
}

fn manual() -> Result<()> {
    let site = site::current(Extent::Whole)?;
    Python::for_testing()?.module("mkdocs").args(["build", "--strict"]).env("KINDLING_SITE", site).run()?;
    println!("{}", shell::project("build/manual").display());
    Ok(())
}

fn kindling(subcommand: &str, arguments: &[OsString]) -> Result<Command> {
    let given = |option: &str| arguments.iter().any(|argument| argument.to_string_lossy().starts_with(option));
    // Spark's environment has gRPC too, but takes far longer to fetch.
    let python = match (given("--spark"), given("--remote")) {
        (true, _) => Python::with_spark()?,
        (_, true) => Python::for_testing()?,
        _ => Python::for_building()?,
    };
    let mut command = python.module("kindling_cli");
    command.arg(subcommand);
    Ok(command)
}

/// Hands over to a Python tool, in the user's own working directory.
fn with_site(mut tool: Command, extent: Extent, arguments: &[OsString]) -> Result<()> {
    if !arguments.iter().any(|argument| argument == "--help" || argument == "-h") {
        tool.env("KINDLING_SITE", site::current(extent)?);
    }
    shell::become_process(tool.args(arguments).current_dir(env::current_dir()?))
}
