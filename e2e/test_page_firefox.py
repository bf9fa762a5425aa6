"""The playground in Firefox. Playwright cannot drive a stock Firefox, so a page of the same origin presses the buttons."""

import json
from queue import Queue

from conftest import PATIENCE_MS
from harness.playground import link_to
from kindling_cli.browser import open_page
from kindling_cli.server import folder_route, serving
from kindling_cli.site import find_site

CODE = """
flights = spark.read.parquet("data/flights.parquet").where("month = 1")
airlines = spark.read.csv("data/airlines.csv", header=True)
display(flights.join(airlines, "carrier").groupBy("name").count().orderBy("count", ascending=False))
flights.select("nope").show()
"""
VISITOR = b"""<!doctype html>
<iframe src="../site/LINK" width="1400" height="900"></iframe>
<script type="module">
  const all = (selector) => [...frames[0].document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((element) => element.textContent);
  const until = async (holds) => {
    while (!holds()) await new Promise((resolve) => setTimeout(resolve, 250));
  };
  await until(() => all(".cm-content").length);
  all("button").find((button) => button.textContent === "Run all").click();
  await until(() => all(".error").length && all(".cm-lintRange-error").length);
  const seen = {
    errors: texts(".error strong"),
    cells: texts(".grid td"),
    operators: texts(".node strong"),
    marked: texts(".cm-line:has(.cm-lintRange-error)"),
  };
  fetch("../seen/", { method: "POST", body: JSON.stringify(seen) });
</script>"""


def test_a_link_runs_in_firefox():
    reports = Queue()

    def receive(request, _):
        reports.put(json.loads(request.body()))
        request.reply(b"{}")

    routes = {
        "/site/": folder_route(find_site()),
        "/visitor/": lambda request, _: request.reply(VISITOR.replace(b"LINK", link_to(CODE).encode()), "text/html"),
        "/seen/": receive,
    }
    with serving(routes) as server, open_page(f"{server.origin}/visitor/", "firefox", online=False):
        seen = reports.get(timeout=2 * PATIENCE_MS / 1000)
    assert seen["errors"] == ["AnalysisException"]
    assert seen["cells"][:2] == ["United Air Lines Inc.", "4637"]
    assert {"Scan parquet", "BroadcastHashJoin"} <= set(seen["operators"])
    assert seen["marked"] == ['flights.select("nope").show()']
