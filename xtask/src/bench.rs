//! `cargo xtask bench`: fetches the peers, and hands over to `bench/compare`.

use std::ffi::OsString;

use anyhow::Result;

use crate::cache::Step;
use crate::checks::with_browser;
use crate::fetch;
use crate::python::Python;
use crate::shell::{Run, become_process, project, system_python};
use crate::site::{self, Extent};

const TPCH_SCALE: &str = "0.2";

pub fn run(arguments: &[OsString]) -> Result<()> {
    let site = site::current(Extent::Whole)?;
    let fetched = fetch::all()?;
    fetch::node_modules(&project("bench"))?;
    let (pins, generator) = ("xtask/pins/bench.txt", "bench/tpch_data.py");
    let python = Python::with("bench-tools", pins, system_python)?;
    let tpch = Step::new("tpch")
        .value(TPCH_SCALE)
        .sources(&[pins, generator])?
        .run(|folder| python.script(generator).arg(folder.join("tpch")).arg(TPCH_SCALE).run())?;
    become_process(
        with_browser(&python, "compare", &site)?
            .args(arguments)
            .env("KINDLING_SPARK_PYTHON", Python::with_spark()?.executable())
            .env("KINDLING_TPCH", tpch.join("tpch"))
            .env("KINDLING_WHEELS", fetched.wheels)
            .env("KINDLING_PACKAGES", fetched.packages),
    )
}
