"""Fixtures for tests of the built site. `cargo xtask test [PYTEST_ARGS]` builds it and runs them."""

from contextlib import ExitStack
from pathlib import Path
from textwrap import dedent

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.browsers import launch_chromium
from harness.runners import SharedRunner
from kindling_cli.server import folder_route, serving
from kindling_cli.site import find_site

# Generous, since nothing here measures time: a wait ends as soon as what it waits for is there.
PATIENCE_MS = 180_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def site_url():
    """The site's address, with a final slash: under a sub-path of a plain static server."""
    with serving({"/some/path/": folder_route(find_site())}) as server:
        yield f"{server.origin}/some/path/"


@pytest.fixture
def serve():
    """`serve(folder)` starts another static server, and returns the folder's address under a sub-path."""
    with ExitStack() as servers:

        def start(folder: Path) -> str:
            return servers.enter_context(serving({"/docs/": folder_route(folder)})).origin + "/docs/"

        yield start


@pytest.fixture(scope="session")
def browser():
    """Chromium, which can look up no host but this machine."""
    with sync_playwright() as playwright, launch_chromium(playwright) as chromium:
        yield chromium


@pytest.fixture
def new_context(browser):
    """`new_context(**options)` opens a Playwright context with empty storage."""
    with ExitStack() as contexts:

        def open_context(**options):
            # Without a GPU, an animation takes a good part of a core.
            context = contexts.enter_context(browser.new_context(reduced_motion="reduce", **options))
            context.set_default_timeout(PATIENCE_MS)
            return context

        yield open_context


@pytest.fixture
def context(new_context):
    return new_context(viewport={"width": 1400, "height": 900})


@pytest.fixture
def page(context):
    return context.new_page()


@pytest.fixture(scope="session")
def shared_runner():
    with SharedRunner() as shared:
        yield shared


@pytest.fixture
def runner_with(shared_runner):
    """`runner_with(executors=3, jspi=False, browser="firefox", environment={…})` gives a `runner` with those options."""
    return shared_runner.fresh


@pytest.fixture
def runner(runner_with):
    """A fresh session and working directory, in a runtime that stays up between tests, and so costs no start-up.

    `runner.run(source)` returns `.text`, `.outputs`, `.runs` and `.error`: see `kindling_cli.runner`.
    """
    return runner_with()


@pytest.fixture
def run(runner):
    """`run(source)` returns what a script prints, and fails the test if it raises."""

    def printed(source: str) -> str:
        result = runner.run(dedent(source), timeout=PATIENCE_MS / 1000)
        assert result.error is None, result.text + result.error.trace
        return result.text

    return printed
