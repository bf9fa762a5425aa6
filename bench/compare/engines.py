"""Runs a benchmark script on each engine."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import BrowserContext, sync_playwright

from compare.timings import Timing, Timings, parse_timings
from kindling_cli.browser import CHROMIUM_OFFLINE, find_browser
from kindling_cli.errors import Failure
from kindling_cli.runner import Options, files_under, open_runner
from kindling_cli.server import folder_route, serving
from kindling_cli.spark_server import local_spark

BENCH = Path(__file__).parents[1]
ROOT = BENCH.parent
WITH_SPARK_DEFINED = """
import runpy, sys
from pyspark.sql import SparkSession
runpy.run_path(sys.argv[1], {"spark": SparkSession.builder.getOrCreate()}, "__main__")
"""


def provided(name: str) -> Path:
    """What `cargo xtask bench` has fetched."""
    return Path(os.environ[f"KINDLING_{name}"])


def on_kindling(script: str, executors: int = 2, folder: Path | None = None) -> Timings:
    sizes = {"ROWS": os.environ["ROWS"]} if "ROWS" in os.environ else {}
    with open_runner(Options(executors, "chromium", sizes)) as runner:
        if folder:
            runner.put({name: file for name, file in files_under(folder).items() if file.suffix != ".arrows"})
        result = runner.run((BENCH / script).read_text(), script)
    if result.error:
        raise Failure(f"{script} failed on Kindling:\n{result.error.trace}")
    return parse_timings(result.text)


def on_spark(script: str, warm: bool = True) -> Timings:
    """The server runs only for as long as it is timed. To be `warm`, it runs the whole script once before."""
    python = str(provided("SPARK_PYTHON"))
    with TemporaryDirectory() as folder, local_spark(Path(folder), python) as address:
        environment = {**os.environ, "SPARK_REMOTE": address, "TZ": "UTC"}
        for _ in range(1 + warm):
            command = [python, "-c", WITH_SPARK_DEFINED, str(BENCH / script)]
            run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
            if run.returncode:
                raise Failure(f"{script} failed on Spark:\n{run.stderr}")
    return parse_timings(run.stdout)


@contextmanager
def chromium(profile: Path) -> Iterator[BrowserContext]:
    program = find_browser("chromium")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch_persistent_context(
            profile, executable_path=program, args=[CHROMIUM_OFFLINE]
        ) as context,
    ):
        context.set_default_timeout(300_000)
        yield context


def tpch_on_duckdb() -> Timings:
    package, data = BENCH / "node_modules/@duckdb/duckdb-wasm/dist", provided("TPCH")
    esbuild, entry = ROOT / "node_modules/.bin/esbuild", BENCH / "compare/duckdb.js"
    with TemporaryDirectory() as scratch:
        site = Path(scratch, "site")
        subprocess.run(
            [esbuild, entry, "--bundle", "--format=esm", f"--outdir={site}", "--log-level=warning"], check=True
        )
        (site / "index.html").write_text("<!doctype html>")
        routes = {"/": folder_route(site), "/dist/": folder_route(package), "/data/": folder_route(data)}
        with serving(routes) as server, chromium(Path(scratch, "profile")) as browser:
            page = browser.new_page()
            page.goto(server.origin)
            tables = [file.stem for file in data.glob("*.arrows")]
            results = page.evaluate("async (tables) => (await import('/duckdb.js')).timeQueries(tables)", tables)
    return {str(number): Timing(**result) for number, result in enumerate(results, 1)}
