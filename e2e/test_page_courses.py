"""A student's way through a course, online and offline, and through the author's updates."""

import json

import pytest
from playwright.sync_api import expect

from harness.playground import Playground, without_runtime
from kindling_cli.course.read import read_course
from kindling_cli.course.write import write_courses
from kindling_cli.server import folder_route, serving
from kindling_cli.site import copy_site, seal

FIRST = """
# Totals

{introduction}

![A dot](dot.svg)

```python setup
from pyspark.sql import functions as F
```

```python
sales = spark.read.csv("sales.csv", "amount int")
```

```python exercise=total
total = 0
```

```hint
Try `F.sum`.
```

```python solution
total = sales.agg(F.sum("amount")).first()[0]
```

```python check
assert total == 7, f"The total is not {{total}}."
```
"""
SECOND = """
# Doubling

```python
from pyspark.sql import functions as F

twice = F.udf(lambda n: n * 2, "int")
print("sales" in globals(), spark.read.csv("sales.csv", "amount int").agg(F.sum(twice("amount"))).first()[0])
```
"""


@pytest.fixture
def publish(tmp_path):
    """`publish(introduction)` builds the course into one folder, again and again."""

    def build(introduction):
        source, site = tmp_path / "shop", tmp_path / "site"
        source.mkdir(exist_ok=True)
        files = {
            "course.toml": 'title = "Shop"',
            "01-totals.md": FIRST.format(introduction=introduction),
            "02-doubling.md": SECOND,
            "sales.csv": "3\n4\n",
            "dot.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
        }
        for name, text in files.items():
            (source / name).write_text(text)
        copy_site(site)
        write_courses([read_course(source)], site)
        seal(site)
        return site

    return build


def test_a_student_works_through_a_course_offline(publish, page):
    # The server really stops, because Playwright's offline mode does not reach a service worker.
    with serving({"/shop/": folder_route(publish("Add it up."))}) as server:
        ui = Playground(page, f"{server.origin}/shop/#course=shop")
        ui.button("Download for offline use").click()
        expect(page.get_by_text("Works offline")).to_be_visible()
        server.routes.clear()
    page.reload()

    exercise = page.locator(".exercise")
    assert page.get_by_alt_text("A dot").evaluate("(dot) => dot.decode().then(() => dot.naturalWidth)") == 9
    ui.button("Check").click()
    expect(exercise.get_by_role("status")).to_have_text("The total is not 0.")
    ui.button("Hint 1 of 1").click()
    expect(exercise).to_contain_text("Try F.sum.")
    ui.button("Solution").click()
    ui.button("Put it in the editor").click()
    ui.button("Check").click()
    expect(exercise.get_by_role("status")).to_have_text("That passes the check.")
    expect(page.get_by_role("navigation", name="Lessons")).to_contain_text("1 of 1 passed")
    ui.expect_accessible()

    page.get_by_role("link", name="Next Doubling").click()
    expect(page.get_by_role("heading", name="Doubling")).to_be_visible()
    ui.button("Run all").click()
    expect(ui.finish(ui.cells.last).locator(".output")).to_have_text("False 14")
    page.go_back()
    expect(exercise).to_contain_text("Passed")
    expect(exercise.get_by_role("textbox")).to_contain_text("sales.agg")


def test_progress_is_exported_reset_and_imported(publish, serve, new_context):
    page = without_runtime(new_context(service_workers="block")).new_page()
    ui = Playground(page, serve(publish("Add it up.")))
    ui.choose("Course", "Shop")
    answer = page.locator(".exercise").get_by_role("textbox")
    ui.write(page.locator(".exercise"), "total = 3 + 4")
    name, content = ui.download(ui.button("Export progress").click)
    assert json.loads(content)["data"]["answers"] == {"totals.total": "total = 3 + 4"}
    page.once("dialog", lambda dialog: dialog.accept())
    ui.button("Reset progress…").click()
    expect(answer).to_have_text("total = 0")
    page.get_by_label("Import progress").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})
    expect(answer).to_have_text("total = 3 + 4")


def test_a_new_version_waits_whole_and_keeps_answers(publish, serve, page):
    site = publish("The old words.")
    ui = Playground(page, serve(site) + "#course=shop")
    page.wait_for_function("navigator.serviceWorker.controller")
    ui.write(page.locator(".exercise"), "total = 'mine'")

    publish("The new words.")
    (site / "app.css").write_text((site / "app.css").read_text("utf-8") + "h1 { color: rgb(1, 2, 3) }", "utf-8")
    seal(site)
    page.reload()
    heading = page.get_by_role("heading", name="Totals")
    expect(page.get_by_text("The old words.")).to_be_visible()
    expect(heading).not_to_have_css("color", "rgb(1, 2, 3)")

    ui.button("Reload").click()
    expect(page.get_by_text("The new words.")).to_be_visible()
    expect(heading).to_have_css("color", "rgb(1, 2, 3)")
    expect(page.locator(".exercise").get_by_role("textbox")).to_have_text("total = 'mine'")
    assert sum(name.startswith("kindling-site") for name in page.evaluate("caches.keys()")) == 1
