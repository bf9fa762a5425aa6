"""Drives the playground page as a person would."""

import base64
import json
import zlib
from pathlib import Path
from textwrap import dedent

from playwright.sync_api import expect

PROJECT = Path(__file__).parents[2]


def link_to(*cells, title="Test", files=None):
    """A share link's fragment. A cell is Python's text, or a pair of its kind and its text."""
    files = files or {}
    header = {
        "title": title,
        "executors": None,
        "cells": [("python", cell) if isinstance(cell, str) else cell for cell in cells],
        "files": [(name, len(content)) for name, content in files.items()],
    }
    packed = zlib.compress(json.dumps(header).encode() + b"\n" + b"".join(files.values()))
    return "#link=1." + base64.urlsafe_b64encode(packed).decode().rstrip("=")


def without_runtime(context):
    """Leaves the sandbox empty, so that a test of the page alone does not pay for starting Python."""
    context.route("**/sandbox.html", lambda route: route.fulfill(content_type="text/html", body=""))
    return context


class Playground:
    def __init__(self, page, url=None):
        self.page = page
        self.cells = page.locator(".cell")
        self.panel = page.get_by_role("tabpanel")
        self.dialog = page.get_by_role("dialog")
        if url:
            page.goto(url)
            expect(self.cells.first).to_be_visible()

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def choose(self, menu, item):
        self.button(menu).click()
        self.page.locator(".menu-items").get_by_text(item, exact=True).click()

    def show(self, tab):
        self.page.get_by_role("tab", name=tab).click()
        return self.panel

    def write(self, cell, source):
        cell.get_by_role("textbox").click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(dedent(source).strip("\n"))

    def add(self, source, kind="Python"):
        count = self.cells.count()
        self.button(f"Add {kind} cell").click()
        cell = self.cells.nth(count)
        expect(cell.get_by_role("textbox")).to_be_focused()
        self.page.keyboard.insert_text(dedent(source).strip("\n"))
        return cell

    def start(self, source, kind="Python"):
        cell = self.add(source, kind)
        self.page.keyboard.press("ControlOrMeta+Enter")
        return cell

    def finish(self, cell):
        expect(cell.locator(".footer")).to_contain_text("] ")
        expect(cell).to_have_attribute("aria-busy", "false")
        return cell

    def run(self, source, kind="Python"):
        """Adds a cell and runs it, and fails the test if it raises."""
        cell = self.finish(self.start(source, kind))
        errors = cell.locator(".error").all_text_contents()
        assert not errors, errors
        return cell

    def expect_sources(self, *sources):
        expect(self.page.locator(".cm-content")).to_have_text(list(sources))

    def drop(self, name, content):
        transfer = self.page.evaluate_handle(
            """([name, bytes]) => {
                const transfer = new DataTransfer();
                transfer.items.add(new File([new Uint8Array(bytes)], name));
                return transfer;
            }""",
            [name, list(content)],
        )
        self.page.dispatch_event("main", "dragover", {"dataTransfer": transfer})
        self.page.dispatch_event(".drop-zone", "drop", {"dataTransfer": transfer})

    def download(self, act):
        with self.page.expect_download() as download:
            act()
        return download.value.suggested_filename, download.value.path().read_bytes()

    def expect_accessible(self):
        """In light and in dark."""
        if not self.page.evaluate("'axe' in window"):
            self.page.add_script_tag(path=PROJECT / "node_modules/axe-core/axe.min.js")
        for scheme in ("dark", "light"):
            self.page.emulate_media(color_scheme=scheme)
            violations = self.page.evaluate("axe.run({iframes: false, preload: false, resultTypes: ['violations']})")
            serious = [
                (scheme, violation["id"], node["html"][:200], node["failureSummary"])
                for violation in violations["violations"]
                if violation["impact"] in ("serious", "critical")
                for node in violation["nodes"]
            ]
            assert not serious, serious
