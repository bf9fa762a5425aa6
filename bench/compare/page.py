"""What opening the page costs: time, bytes and memory."""

import shutil
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from urllib.parse import quote

import psutil
from playwright.sync_api import Page

from compare.engines import BENCH, ROOT, chromium, provided
from compare.timings import Timing, Timings, print_ratios
from kindling_cli.errors import Failure
from kindling_cli.server import Request, Route, folder_route, serving
from kindling_cli.site import find_site

VISITS = 3
MB = 1e6


class MeteredSite:
    """Serves a folder, and notes the size of each file that was asked for."""

    def __init__(self, folder: Path) -> None:
        self.sizes: dict[str, int] = {}
        self._folder = folder
        self._files = folder_route(folder)

    def answer(self, request: Request, path: str) -> None:
        file = self._folder / (path or "index.html")
        if file.is_file():
            self.sizes[path or "index.html"] = file.stat().st_size
        self._files(request, path)


def first_show(page: Page, site: str) -> None:
    page.goto(f"{site}/embed.html#code={quote('spark.range(41, 43).show()')}")
    page.get_by_role("button", name="Run").first.click()
    page.get_by_text("| 42|").wait_for()


def stock_import(page: Page, site: str) -> None:
    page.goto(site)
    page.get_by_text("imported").wait_for()


def time_visits(folder: Path, visit: Callable[[Page, str], None]) -> tuple[Timings, dict[str, int]]:
    """The median first and repeat visit, each in a browser just started, and what a first visit downloads."""
    site, downloads = MeteredSite(folder), {}
    times: dict[str, list[float]] = {"first visit": [], "repeat visit": []}
    routes: dict[str, Route] = {"/": site.answer}
    with serving(routes) as server:
        for _ in range(VISITS):
            with TemporaryDirectory() as profile:
                for name, samples in times.items():
                    site.sizes.clear()
                    with chromium(Path(profile)) as browser:
                        page, start = browser.new_page(), time.perf_counter()
                        visit(page, server.origin)
                        samples.append(1000 * (time.perf_counter() - start))
                        if name == "first visit":
                            downloads = dict(site.sizes)
    return {name: Timing(statistics.median(samples), []) for name, samples in times.items()}, downloads


def write_stock_site(folder: Path) -> None:
    """Pyodide and its wheels as they are published, and the client with the two stand-ins that it needs to import."""
    site, client = folder / "site", folder / "client"
    shutil.copytree(ROOT / "node_modules/pyodide", site / "pyodide")
    shutil.copytree(provided("WHEELS"), site / "pyodide", dirs_exist_ok=True)
    shutil.copytree(provided("PACKAGES"), client)
    shutil.copytree(ROOT / "pyodide/python/grpc", client / "grpc")
    shutil.make_archive(str(site / "client"), "zip", client)
    shutil.copy(BENCH / "compare/stock.html", site / "index.html")


def start_up() -> None:
    ours, downloads = time_visits(find_site(), first_show)
    with TemporaryDirectory() as scratch:
        write_stock_site(Path(scratch))
        theirs, stock_downloads = time_visits(Path(scratch, "site"), stock_import)
    title = "From opening the page to the first show()"
    print_ratios(title, "Stock Pyodide, only importing", ours, theirs, "2 on a first visit, 3 on a repeat")
    interface = sum(downloads[name] for name in ("embed.html", "app.js", "app.css", "app.wasm.bin"))
    print(
        f"\nSent before the first result, by a host that does not compress: {sum(downloads.values()) / MB:.1f} MB, of"
        f" which the interface is {interface / MB:.2f} MB. Stock Pyodide: {sum(stock_downloads.values()) / MB:.1f} MB."
        " Target: 32 MB, and 1 MB."
    )


def tab_memory() -> int:
    """Of the renderer processes, which hold the page, the sandbox and its workers. Shared pages count once."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        try:
            if "--type=renderer" in " ".join(process.cmdline()):
                used = process.memory_full_info()
                total += getattr(used, "pss", used.uss)
        except psutil.Error:
            continue
    return total


def memory() -> None:
    samples, finished = [], Event()

    def sample() -> None:
        while not finished.wait(0.25):
            samples.append(tab_memory())

    with (
        serving({"/": folder_route(find_site())}) as server,
        TemporaryDirectory() as profile,
        chromium(Path(profile)) as browser,
    ):
        Thread(target=sample, daemon=True).start()
        try:
            run_opening_example(browser.new_page(), server.origin)
        finally:
            finished.set()
    print(f"\n## Memory\n\nThe tab's peak in the opening example: {max(samples) / 1e9:.2f} GB. Target: 1.6 GB.")


def run_opening_example(page: Page, site: str) -> None:
    page.goto(site)
    page.get_by_role("button", name="Run all").click()
    page.locator(".cell").last.get_by_role("table").or_(page.locator(".error")).first.wait_for()
    if errors := page.locator(".error").all_text_contents():
        raise Failure(f"the opening example failed: {errors[0]}")
