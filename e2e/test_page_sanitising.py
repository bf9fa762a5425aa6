"""What strangers wrote runs no script and loads nothing remote. A second local server is the witness."""

import pytest
from playwright.sync_api import expect

from harness.playground import Playground, link_to, without_runtime
from kindling_cli.server import serving
from kindling_cli.site import copy_site


@pytest.fixture
def witness():
    """Its address, and the paths that it has been asked for."""
    seen = []

    def note(request, path):
        seen.append(path)
        request.reply(b"", "text/plain")

    with serving({"/": note}) as server:
        yield server.origin, seen


def markup(origin):
    mark = "window.top.scriptRan = true"
    return f"""<b>bold</b>
        <script>{mark}</script><script src="{origin}/script"></script>
        <img src="{origin}/img" onerror="{mark}"><img src="data:," srcset="{origin}/srcset 1x" onerror="{mark}">
        <link rel="stylesheet" href="{origin}/link"><style>@import "{origin}/import"; body {{ display: none }}</style>
        <p style="color: rgb(0, 90, 0); position: fixed; background: url({origin}/background)">styled</p>
        <table background="{origin}/table"><tr><td>cell</td></tr></table>
        <iframe src="{origin}/frame"></iframe><object data="{origin}/object"></object>
        <video poster="{origin}/poster"></video><input type="image" src="{origin}/input">
        <meta http-equiv="refresh" content="0; url={origin}/refresh"><base href="{origin}/">
        <a href="javascript:{mark}" ping="{origin}/ping">a link</a>
        {drawing(origin)}""".replace("\n        ", "")


def drawing(origin):
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20" onload="window.top.scriptRan = true">'
        f'<image href="{origin}/svg-image" width="9" height="9"/><script href="{origin}/svg-script"/></svg>'
    )


def expect_harmless(page, witness):
    origin, seen = witness
    styled = page.get_by_text("styled", exact=True).first
    expect(styled).to_have_css("color", "rgb(0, 90, 0)")
    expect(styled).to_have_css("position", "static")
    page.get_by_text("a link", exact=True).first.click()
    # A request of our own shows that the witness listens, and comes after any that the markup made.
    page.evaluate("(url) => fetch(url, { mode: 'no-cors' }).then(() => null)", f"{origin}/control")
    assert seen == ["control"]
    assert page.evaluate("window.scriptRan") is None


@pytest.mark.parametrize("entry", ["", "embed.html"])
def test_markdown_titles_and_file_names(new_context, site_url, witness, entry):
    # Without the page's Content Security Policy, so that the sanitiser is tested alone.
    page = without_runtime(new_context(service_workers="block", bypass_csp=True)).new_page()
    origin, _ = witness
    name = "<img src=x onerror=window.scriptRan=true>"
    text = f"{markup(origin)}\n\n![remote]({origin}/markdown) [out]({origin}/out)"
    Playground(page, site_url + entry + link_to(("markdown", text), title=name, files={name: b""}))
    expect(page.get_by_role("link", name="out", exact=True)).to_have_attribute("rel", "noopener noreferrer")
    expect(page.get_by_text("Picture, not loaded").first).to_be_visible()
    expect_harmless(page, witness)


def test_outputs_names_values_and_errors_in_another_sites_page(page, serve, tmp_path, witness):
    origin, _ = witness
    copy_site(tmp_path)
    (tmp_path / "host.html").write_text("<!doctype html><div id=example></div>")
    page.goto(serve(tmp_path) + "host.html")
    code = f"""
import kindling
from pyspark.sql import functions as F
text = {markup(origin)!r}
for form, content in [("html", text), ("markdown", text), ("svg", {drawing(origin)!r})]:
    display(type("Shown", (), {{f"_repr_{{form}}_": lambda self: content}})())
print(text)
kindling.compare(spark.range(1), {{text: F.col("id")}}, title=text, repeats=1)
display(spark.range(1).select(F.lit(text).alias(text)))
raise ValueError(text)
"""
    page.evaluate(
        "async (code) => (await import('./app.js')).mountExample(document.getElementById('example'), { code, run: true })",
        code,
    )
    ui = Playground(page)
    expect(page.get_by_role("alert")).to_contain_text("<script>")
    expect(page.get_by_role("alert")).to_contain_text("ValueError")
    expect(page.locator(".grid td")).to_contain_text("<b>bold</b>")
    ui.show("Plan").locator(".node").last.click()
    expect(page.get_by_role("region", name="Operator")).to_contain_text("<b>bold</b>")
    expect_harmless(page, witness)
