"""Examples in other people's pages: by hand, with MkDocs and with Sphinx."""

import subprocess
import sys
from textwrap import dedent

import pytest
from playwright.sync_api import expect

from harness.lists import E2E
from kindling_cli.site import copy_site

PAGE = """\
<!doctype html><meta charset="utf-8"><title>Host</title>
<style>button { color: lime !important } body.night { color: white; background: black }</style>
<script src="kindling/embed.js" defer></script>
<h1>Host</h1>
<pre data-kindling="setup">factor = 7</pre>
<pre data-kindling data-session="a" data-files="numbers.csv">
  numbers = spark.read.csv("numbers.csv", "n int")
  numbers.createOrReplaceTempView("numbers")
  print("product", numbers.first().n * factor)
</pre>
<pre data-kindling-output>stored &lt;img src=x&gt;</pre>
<pre><code class="language-sql" data-kindling data-session="a">SELECT 'twice ' || (n * 2) FROM numbers</code></pre>
<pre class="kindling">print("alone", "numbers" not in globals(), factor)</pre>
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text), encoding="utf-8")


def run_next_example(page, shows):
    page.locator(".kindling-preview").first.get_by_role("button", name="Run").click()
    expect(page.locator(".kindling-example").get_by_text(shows).first).to_be_visible()


def build(*arguments, folder):
    built = subprocess.run([sys.executable, "-m", *arguments], cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr


def test_a_script_tag_makes_blocks_runnable(tmp_path, page, serve):
    write(tmp_path, {"index.html": PAGE, "numbers.csv": "6\n"})
    copy_site(tmp_path / "kindling")
    address, requested = serve(tmp_path), []
    page.on("request", lambda request: requested.append(request.url.removeprefix(address)))
    page.goto(address, wait_until="networkidle")
    heading_style = "getComputedStyle(document.querySelector('h1')).font + getComputedStyle(document.body).margin"
    style_before = page.evaluate(heading_style)

    expect(page.get_by_text("stored <img src=x>")).to_be_visible()
    expect(page.get_by_text("factor = 7")).to_be_hidden()
    expect(page.get_by_role("button", name="Run").first).to_have_css("color", "rgb(255, 255, 255)")
    assert [url for url in requested if url.startswith("kindling/")] == ["kindling/embed.js"]
    assert (tmp_path / "kindling/embed.js").stat().st_size < 100_000

    run_next_example(page, "product 42")
    run_next_example(page, "twice 12")
    run_next_example(page, "alone True 7")
    assert len(page.frames) == 2
    assert page.evaluate(heading_style) == style_before

    example = page.locator(".kindling-example").first
    expect(example).to_have_attribute("data-theme", "light")
    page.evaluate("document.body.className = 'night'")
    expect(example).to_have_attribute("data-theme", "dark")

    page.evaluate("document.addEventListener('keydown', () => { document.title = 'A shortcut was pressed' })")
    example.get_by_role("textbox").fill('print("edited", factor + 1)')
    page.keyboard.press("End")
    assert page.title() == "Host"
    example.get_by_role("button", name="Run").first.click()
    expect(example.get_by_text("edited 8")).to_be_visible()


def test_an_iframe_holds_an_example(tmp_path, page, serve, site_url):
    frame = f'<iframe src="{site_url}embed.html#code=print(6%20*%20spark.range(7).count())" height="420"></iframe>'
    write(tmp_path, {"index.html": frame})
    page.goto(serve(tmp_path))
    example = page.frame_locator("iframe")
    example.get_by_role("button", name="Run").first.click()
    expect(example.get_by_text("42", exact=True)).to_be_visible()


MKDOCS = {
    "mkdocs.yml": """\
        site_name: Test
        theme: {name: mkdocs, highlightjs: false}
        markdown_extensions: [codehilite]
        plugins: [kindling]
        """,
    "docs/index.md": "# Home\n````markdown\n```python kindling\nquoted\n```\n````",
    "docs/guide/numbers.csv": "6\n",
    "docs/guide/page.md": """\
        # Page
        ```python kindling setup
        factor = 7
        ```
        ```python kindling session=a files=numbers.csv
        if 1 < 2:
            print("product", spark.read.csv("numbers.csv", "n int").first().n * factor)
        ```
        ```kindling-output
        stored <b>
        ```
        """,
}
SPHINX = {
    "docs/conf.py": 'extensions = ["kindling_cli.plugins.for_sphinx"]',
    "docs/index.rst": "Home\n====\n\n.. toctree::\n\n   guide/page\n",
    "docs/guide/numbers.csv": "6\n",
    "docs/guide/page.rst": """\
        Page
        ====

        .. kindling::
           :setup:

           factor = 7

        .. kindling:: python
           :session: a
           :files: numbers.csv

           if 1 < 2:
               print("product", spark.read.csv("numbers.csv", "n int").first().n * factor)

        .. kindling-output::

           stored <b>
        """,
}


@pytest.mark.parametrize(
    ("files", "command"),
    [(MKDOCS, ["mkdocs", "build", "--strict"]), (SPHINX, ["sphinx", "-W", "-b", "dirhtml", "docs", "site"])],
    ids=["mkdocs", "sphinx"],
)
def test_a_plugin_builds_a_site_whose_example_runs(tmp_path, page, serve, files, command):
    write(tmp_path, files)
    build(*command, folder=tmp_path)
    assert "embed.js" not in (tmp_path / "site/index.html").read_text()
    page.goto(serve(tmp_path / "site") + "guide/page/")
    expect(page.locator(".kindling-preview").get_by_text("stored <b>")).to_be_visible()
    run_next_example(page, "product 42")


def test_the_manual_is_a_site_whose_examples_print_what_it_says(tmp_path, page, serve):
    build("mkdocs", "build", "--strict", "--site-dir", tmp_path, folder=E2E.parent)
    page.goto(serve(tmp_path) + "embedding/")
    run_next_example(page, page.get_by_label("Stored output").inner_text())
