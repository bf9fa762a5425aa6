"""Editing, saving, sharing and exporting. None of it needs Python, so the runtime never starts."""

import json
import random

import pytest
from playwright.sync_api import expect

from harness.playground import PROJECT, Playground, link_to, without_runtime

SAMPLES = PROJECT / "web/notebook/tests/notebook/samples"


@pytest.fixture
def context(new_context):
    return without_runtime(new_context(viewport={"width": 1400, "height": 900}, service_workers="block"))


@pytest.fixture
def open_link(context, site_url):
    return lambda *cells, **options: Playground(context.new_page(), site_url + link_to(*cells, **options))


def test_the_page_is_editable_while_the_runtime_loads(page, site_url):
    ui = Playground(page, site_url)
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("heading", name="What does a Python UDF cost?")).to_be_visible()
    expect(ui.add("early = 1")).to_contain_text("early = 1")
    ui.expect_accessible()


def test_cells_are_added_moved_deleted_and_brought_back(open_link):
    ui = open_link("one", "two")
    ui.add("SELECT 3", "SQL")
    ui.button("Move up", ui.cells.nth(2)).click()
    ui.expect_sources("one", "SELECT 3", "two")
    ui.button("Delete cell", ui.cells.first).click()
    ui.expect_sources("SELECT 3", "two")
    ui.button("Undo").click()
    ui.expect_sources("one", "SELECT 3", "two")
    ui.cells.nth(2).get_by_label("Kind of cell").select_option("SQL")
    expect(ui.page.get_by_role("textbox", name="SQL cell 3")).to_have_text("two")


def test_the_keyboard_alone_writes_text_and_code(open_link):
    ui = open_link(("markdown", "# Old"))
    keyboard = ui.page.keyboard
    ui.button("Edit the text").press("Enter")
    expect(ui.page.get_by_role("textbox", name="Markdown cell 1")).to_be_focused()
    keyboard.press("End")
    keyboard.type(" and new")
    keyboard.press("Shift+Enter")
    expect(ui.page.get_by_role("heading", name="Old and new")).to_be_visible()
    expect(ui.page.get_by_role("textbox", name="Python cell 2")).to_be_focused()
    keyboard.press("Escape")
    keyboard.press("Tab")
    expect(ui.cells.nth(1).get_by_label("Kind of cell")).to_be_focused()
    ui.page.get_by_role("tab", name="Plan").press("ArrowRight")
    expect(ui.page.get_by_role("tabpanel", name="Jobs")).to_be_visible()
    ui.button("Examples").press("Enter")
    expect(ui.button("Pickled UDF")).to_be_visible()
    ui.expect_accessible()
    keyboard.press("Escape")
    expect(ui.button("Pickled UDF")).to_be_hidden()


def test_a_korean_input_method_composes_syllables(open_link):
    ui = open_link("# ")
    ui.cells.first.get_by_role("textbox").press("End")
    input_method = ui.page.context.new_cdp_session(ui.page)
    for steps in (["ㅎ", "하", "한"], ["ㄱ", "그", "글"]):
        for text in steps:
            input_method.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})
        input_method.send("Input.insertText", {"text": steps[-1]})
    ui.expect_sources("# 한글")
    ui.page.reload()
    ui.expect_sources("# 한글")


def test_an_example_joins_the_open_notebook(open_link):
    ui = open_link("mine = 1")
    ui.choose("Examples", "Arrow UDF")
    expect(ui.cells).to_contain_text(["mine = 1", "Arrow UDF", "F.arrow_udf"])


def test_work_survives_a_reload_and_a_crash(open_link, context, site_url):
    ui = open_link("a", files={"kept.csv": b"x\n1\n"})
    ui.write(ui.cells.first, "typed = 1")
    ui.page.reload()
    ui.expect_sources("typed = 1")
    ui.write(ui.cells.first, "typed = 2")
    witness = Playground(context.new_page(), site_url)
    witness.expect_sources("typed = 2")
    witness.page.close()
    with ui.page.expect_event("crash"), pytest.raises(Exception, match="crash|ERR_ABORTED"):
        ui.page.goto("chrome://crash")
    after = Playground(context.new_page(), site_url)
    after.expect_sources("typed = 2")
    expect(after.page.get_by_role("button", name="kept.csv")).to_be_visible()


def test_two_tabs_keep_each_others_work(open_link, context):
    first = open_link("a", "b")
    second = Playground(context.new_page(), first.page.url)
    first.write(first.cells.first, "from_first")
    second.expect_sources("from_first", "b")
    second.write(second.cells.last, "from_second")
    second.drop("helpers.py", b"x = 1")
    first.expect_sources("from_first", "from_second")
    expect(first.page.get_by_role("button", name="helpers.py")).to_be_visible()


def test_notebooks_keep_their_own_cells_and_files(open_link):
    ui = open_link("first", title="First", files={"private.csv": b"x"})
    ui.choose("Notebooks", "New notebook")
    expect(ui.page.get_by_label("Notebook name")).to_have_value("Untitled")
    ui.page.get_by_label("Notebook name").fill("Second")
    expect(ui.page.get_by_role("region", name="Files", exact=True)).not_to_contain_text("private.csv")
    ui.choose("Notebooks", "First")
    ui.expect_sources("first")
    expect(ui.page.get_by_role("button", name="private.csv")).to_be_visible()
    ui.page.once("dialog", lambda dialog: dialog.accept())
    ui.choose("Notebooks", "Delete this notebook…")
    expect(ui.page.get_by_label("Notebook name")).to_have_value("Second")
    ui.button("Notebooks").click()
    expect(ui.page.locator(".menu-items a")).to_have_text(["Second"])


@pytest.mark.parametrize("extension", [".ipynb", ".py"])
def test_an_export_imports_again(open_link, extension):
    ui = open_link("x = 1", ("sql", "SELECT 'a;b'"), title="Mine")
    name, content = ui.download(lambda: ui.choose("Notebooks", f"Export as {extension}"))
    assert name == f"Mine{extension}"
    ui.write(ui.cells.first, "changed")
    ui.button("Notebooks").click()
    ui.page.get_by_label("Import .ipynb").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})
    ui.expect_sources("x = 1", "SELECT 'a;b'")
    expect(ui.page.get_by_role("textbox", name="SQL cell 2")).to_be_visible()


def test_a_file_that_is_no_notebook_is_refused(open_link):
    ui = open_link("mine")
    ui.drop("broken.ipynb", b'{"cells": [')
    expect(ui.page.get_by_role("alert")).to_contain_text("broken.ipynb could not be imported: it is not a Jupyter")
    ui.expect_sources("mine")


def test_a_link_opens_a_copy_that_has_not_run(open_link, new_context, site_url):
    sender = open_link("print(1)", title="Shared", files={"small.csv": b"a\n1\n"})
    sender.show("Jobs").get_by_label("Executors").select_option("3")
    sender.button("Share").click()
    link = sender.dialog.get_by_label("Link").input_value()
    sender.expect_accessible()

    reader = Playground(without_runtime(new_context(service_workers="block")).new_page(), site_url)
    reader.add("my_own = 1")
    reader.page.goto(link)
    reader.expect_sources("print(1)")
    expect(reader.page.get_by_text("Nothing has run: read it")).to_be_visible()
    expect(reader.cells.first).to_have_attribute("aria-busy", "false")
    expect(reader.page.get_by_role("button", name="small.csv")).to_be_visible()
    expect(reader.show("Jobs").get_by_label("Executors")).to_have_value("3")
    reader.choose("Notebooks", "Getting started")
    expect(reader.cells.last).to_contain_text("my_own = 1")


def test_a_long_link_says_so_and_offers_a_file(open_link):
    noise = random.Random(1).randbytes
    ui = open_link("x", files={"noise.bin": noise(3_000), "large.bin": bytes(200_000)})
    ui.button("Share").click()
    expect(ui.dialog).to_contain_text("too long for some chat and mail tools")
    expect(ui.dialog).to_contain_text("Left out: large.bin")
    _, content = ui.download(ui.button("Download as a file").click)
    assert set(json.loads(content)["metadata"]["kindling"]["files"]) == {"noise.bin", "large.bin"}
    ui.dialog.get_by_label("Include noise.bin").uncheck()
    expect(ui.dialog).not_to_contain_text("too long")


def test_bad_links_are_named_and_cost_nothing(open_link, site_url):
    ui = open_link("mine")
    good = link_to("print('a link with some length to it')")
    for fragment, problem in [
        (good[:-15], "cut off"),
        (good.replace("1.eJ", "1.AA"), "damaged"),
        (good.replace("link=1", "link=2"), "newer version"),
        (link_to(" " * 2_000_000), "at most 1 MB"),
        ("#notebook=elsewhere", "not in this browser"),
    ]:
        ui.page.goto(site_url + fragment)
        expect(ui.page.get_by_role("alert")).to_contain_text(problem)
        ui.expect_sources("mine")


def test_full_storage_is_reported_until_there_is_room(open_link):
    ui = open_link("a")
    ui.page.evaluate(
        """() => {
            for (let size = 1 << 22, key = 0; size; )
                try { localStorage.setItem(`filler${key++}`, "x".repeat(size)); } catch { size >>= 1; }
        }"""
    )
    ui.write(ui.cells.first, "precious = " + "1" * 100)
    expect(ui.page.get_by_role("alert")).to_contain_text("not saved: the browser's storage is full")
    assert b"precious = 111" in ui.download(ui.button("Download").click)[1]
    ui.page.evaluate("localStorage.removeItem('filler0')")
    ui.choose("Notebooks", "New notebook")
    expect(ui.page.get_by_role("alert")).to_contain_text("Work that you had open before is not saved")
    ui.choose("Notebooks", "Test")
    expect(ui.cells.first).to_contain_text("precious")
    ui.write(ui.cells.first, "precious = 2")
    expect(ui.page.get_by_role("alert")).to_be_hidden()
    ui.page.reload()
    ui.expect_sources("precious = 2")


def test_denied_storage_leaves_a_working_page(context, open_link):
    context.add_init_script(
        """for (const name of ["localStorage", "indexedDB"])
            Object.defineProperty(window, name, { get() { throw new DOMException("Denied", "SecurityError"); } });"""
    )
    ui = open_link("a", title="Unsaved")
    expect(ui.page.get_by_role("alert").first).to_contain_text("the browser denies this site its storage")
    ui.write(ui.cells.first, "still_here")
    ui.choose("Notebooks", "New notebook")
    expect(ui.page.get_by_label("Notebook name")).to_have_value("Untitled")
    ui.choose("Notebooks", "Unsaved")
    ui.drop("helpers.py", b"x = 1")
    expect(ui.page.get_by_text("Files are not saved")).to_be_visible()
    expect(ui.page.get_by_role("button", name="helpers.py")).to_be_visible()
    ui.expect_sources("still_here")


def test_what_version_1_stored_opens_and_a_newer_version_is_left_alone(open_link, site_url):
    ui = open_link("a")
    newer = '{"version":99,"data":{}}'
    ui.page.evaluate(
        """async ([site, notebook, result, newer]) => {
            localStorage.setItem(`kindling ${site} notebook/old`, notebook);
            localStorage.setItem(`kindling ${site} notebook/new`, newer);
            const opening = indexedDB.open("kindling");
            await new Promise((resolve) => (opening.onsuccess = resolve));
            const blobs = opening.result.transaction("blobs", "readwrite").objectStore("blobs");
            blobs.put(new Blob(["city,total"]), `kindling ${site} 1 notebook/old files/sales.csv`);
            blobs.put(new Blob([result]), `kindling ${site} 1 notebook/old results/c1`);
            await new Promise((resolve) => (blobs.transaction.oncomplete = resolve));
        }""",
        [site_url, *((SAMPLES / name).read_text("utf-8") for name in ("notebook-1.json", "result-1.json")), newer],
    )
    ui.page.goto(site_url + "#notebook=old")
    expect(ui.page.get_by_role("heading", name="매출")).to_be_visible()
    expect(ui.cells.nth(1)).to_contain_text("ValueError")
    expect(ui.page.get_by_role("button", name="sales.csv")).to_be_visible()
    ui.page.goto(site_url + "#notebook=new")
    expect(ui.page.get_by_role("alert")).to_contain_text("newer version")
    assert ui.page.evaluate("(site) => localStorage.getItem(`kindling ${site} notebook/new`)", site_url) == newer


def test_a_frame_shows_a_link_in_one_column_and_stores_nothing(page, site_url):
    ui = Playground(page, f"{site_url}embed.html{link_to(('markdown', '# Framed'), 'x = 1')}")
    ui.write(ui.cells.last, "x = 2")
    ui.button("Restore the code").click()
    ui.expect_sources("x = 1")
    expect(ui.button("Share")).to_be_hidden()
    ui.expect_accessible()
    assert page.evaluate("localStorage.length") == 0
