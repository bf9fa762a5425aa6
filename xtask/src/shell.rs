//! Where the project is, and how its chores run other programs.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::{env, ffi::OsStr};

use anyhow::{Error, Result, anyhow, ensure};

/// The checkout's top folder. Read when the task runs, since checkouts may share one compiled `xtask`.
pub fn root() -> &'static Path {
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
        let mut folder = setting("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
        folder.pop();
        folder
    });
    &ROOT
}

pub fn project(path: &str) -> PathBuf {
    root().join(path)
}

/// The path in an environment variable, unless it is unset or empty.
pub fn setting(name: &str) -> Option<PathBuf> {
    env::var_os(name).and_then(|value| std::path::absolute(value).ok())
}

/// A command that runs in the checkout's top folder.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    command
}

pub fn system_python() -> Command {
    command(if cfg!(windows) { "python" } else { "python3" })
}

pub fn npm() -> Command {
    command(if cfg!(windows) { "npm.cmd" } else { "npm" })
}

pub trait Run {
    /// Runs a build step, which must succeed. All that it prints goes to standard error.
    fn run(&mut self) -> Result<()>;
    /// Runs a command that must succeed, and returns what it printed.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status =
            self.stdin(Stdio::null()).stdout(io::stderr()).status().map_err(|error| not_started(self, error))?;
        succeeded(self, status)
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output().map_err(|error| not_started(self, error))?;
        succeeded(self, output.status)?;
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// Replaces this process, so that signals reach the command and its exit status is ours. Returns only an error.
pub fn become_process(command: &mut Command) -> Result<()> {
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    };
    Err(not_started(command, error))
}

fn succeeded(command: &Command, status: ExitStatus) -> Result<()> {
    let words = || [command.get_program()].into_iter().chain(command.get_args()).map(OsStr::to_string_lossy);
    ensure!(status.success(), "`{}` failed ({status})", words().collect::<Vec<_>>().join(" "));
    Ok(())
}

pub fn not_started(command: &Command, error: io::Error) -> Error {
    let program = command.get_program().display();
    match error.kind() {
        ErrorKind::NotFound => {
            anyhow!("{program} is not installed: Kindling needs Rust 1.95, Node 20 and Python 3.11, or later")
        }
        _ => anyhow!("{program} did not start: {error}"),
    }
}
