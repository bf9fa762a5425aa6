//! Compiling the project's crates, natively and for wasm.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::cache;
use crate::fetch::conda;
use crate::files;
use crate::python::Python;
use crate::shell::{Run, command, root, setting};

pub const WASM: &str = "wasm32-unknown-unknown";
const ZIG: &str = "zig-0.17.1";
const CONDA_RUST: &str = "1.96.0";

/// Cargo's build folder, held by this checkout for as long as the value lives.
pub struct Cargo {
    target: PathBuf,
    _lock: File,
}

impl Cargo {
    /// The dependencies take long to compile, so checkouts share one build folder unless `CARGO_TARGET_DIR` names another.
    pub fn acquire() -> Result<Self> {
        let target = setting("CARGO_TARGET_DIR").unwrap_or(cache::folder()?.join("target"));
        let lock = files::lock(&target.join("xtask.lock"))?;
        let owner = target.join("last-checkout");
        let checkout = root().as_os_str().as_encoded_bytes();
        if fs::read(&owner).is_ok_and(|last| last != checkout) {
            forget_own_crates(&target)?;
        }
        files::write_if_changed(&owner, checkout)?;
        Ok(Self { target, _lock: lock })
    }

    pub fn native(&self, subcommand: &str) -> Command {
        let mut cargo = command("cargo");
        cargo.arg(subcommand).env("CARGO_TARGET_DIR", &self.target);
        // `cargo run` describes this crate in the environment, and build scripts rerun when such variables change.
        for (name, _) in env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
                cargo.env_remove(name);
            }
        }
        cargo
    }

    pub fn wasm(&self, subcommand: &str, python: &Python) -> Result<Command> {
        let zig = zig(python)?;
        let mut cargo = self.native(subcommand);
        if let Some(toolchain) = wasm_toolchain()? {
            let path = env::var_os("PATH").unwrap_or_default();
            cargo.env("PATH", env::join_paths([toolchain].into_iter().chain(env::split_paths(&path)))?);
        }
        cargo
            .args(["--target", WASM])
            .env("CC_wasm32_unknown_unknown", format!("{} cc", zig.display()))
            .env("AR_wasm32_unknown_unknown", format!("{} ar", zig.display()))
            .env("CFLAGS_wasm32_unknown_unknown", "-target wasm32-freestanding -O2")
            .env("CRATE_CC_NO_DEFAULTS", "1");
        Ok(cargo)
    }

    /// Compiles one crate and returns its wasm.
    pub fn build_wasm(&self, package: &str, profile: &str, python: &Python) -> Result<Vec<u8>> {
        self.wasm("build", python)?.args(["--profile", profile, "--package", package]).run()?;
        let folder = if profile == "dev" { "debug" } else { profile };
        files::read(&self.target.join(WASM).join(folder).join(package.replace('-', "_")).with_extension("wasm"))
    }
}

/// Cargo goes by file times, so it could take another checkout's build of our crates for this one's.
fn forget_own_crates(target: &Path) -> Result<()> {
    let entries: Vec<_> = WalkDir::new(target).max_depth(3).into_iter().collect::<Result<_, _>>()?;
    for fingerprints in entries.iter().filter(|entry| entry.file_name() == ".fingerprint") {
        for unit in fs::read_dir(fingerprints.path())? {
            let unit = unit?;
            if ["kindling-", "pyodide-bridge-"].iter().any(|ours| unit.file_name().to_string_lossy().starts_with(ours))
            {
                files::remove_folder(&unit.path())?;
            }
        }
    }
    Ok(())
}

/// Fetches the compilers that wasm needs.
pub fn fetch_compilers(python: &Python) -> Result<()> {
    zig(python)?;
    wasm_toolchain().map(drop)
}

/// Its path is part of every C build's fingerprint, so it goes by version and not by the hash of its pins.
fn zig(python: &Python) -> Result<PathBuf> {
    let folder = cache::folder()?.join(ZIG);
    let _lock = files::lock(&cache::folder()?.join("zig.lock"))?;
    if !folder.exists() {
        eprintln!("Preparing {ZIG}");
        let unfinished = cache::folder()?.join("zig-unfinished");
        files::remove_folder(&unfinished)?;
        python.unpack("xtask/pins/zig.txt", &unfinished)?;
        fs::rename(unfinished, &folder)?;
    }
    Ok(folder.join("ziglang/zig"))
}

/// Makes sure that some Rust can target wasm. Returns its `bin` folder, unless it is the Rust on the path.
fn wasm_toolchain() -> Result<Option<PathBuf>> {
    let libraries = command("rustc").args(["--print", "target-libdir", "--target", WASM]).read()?;
    if Path::new(libraries.trim()).exists() || command("rustup").args(["target", "add", WASM]).run().is_ok() {
        return Ok(None);
    }
    let rust = conda("wasm-rust", &[format!("rust={CONDA_RUST}"), format!("rust-std-{WASM}={CONDA_RUST}")]);
    let missing = || format!("Rust's {WASM} target is missing, and neither rustup nor micromamba could add it");
    rust.ok().with_context(missing).map(Some)
}
