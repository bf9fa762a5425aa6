"""What code in a cell or a UDF cannot do. A second local server is the witness."""

import json
from http import HTTPStatus
from textwrap import dedent
from types import SimpleNamespace

import pytest

from harness.headless import Headless
from kindling_cli.server import serving

# Runs JavaScript in the worker that runs the Python; the script may not use `eval`.
RUN_SCRIPT = """
def run_script(text):
    import js
    from pyodide.ffi import to_js
    options = js.JSON.parse('{"type": "text/javascript"}')
    js.importScripts(js.URL.createObjectURL(js.Blob.new(to_js([f"self.outcome = ({text})"]), options)))
    return js.outcome
"""
WAYS_OUT = """(() => {
  const attempts = [
    () => fetch(WITNESS, { mode: "no-cors" }),
    () => { const request = new XMLHttpRequest(); request.open("GET", WITNESS, false); request.send(); },
    () => importScripts(WITNESS),
    () => import(WITNESS),
    () => new WebSocket(WITNESS.replace("http", "ws")),
    () => new EventSource(WITNESS),
    () => new Worker(WITNESS),
    () => new Worker(URL.createObjectURL(new Blob([`fetch("${WITNESS}")`]))),
    () => new Worker(`data:text/javascript,fetch("${WITNESS}")`),
    () => new FontFace("font", `url(${WITNESS})`).load(),
    () => { location.href = WITNESS; },
  ];
  for (const attempt of attempts) Promise.resolve().then(attempt).catch(() => undefined);
  return attempts.length;
})()"""
STORAGE = """JSON.stringify({
  origin: self.origin,
  reachable: ["document", "parent", "localStorage", "cookieStore"].filter((name) => name in self),
  opened: [() => indexedDB.open("kindling"), () => caches.keys()].filter((open) => {
    try { return open(); } catch { return false; }
  }).length,
})"""


@pytest.fixture(scope="module")
def witness():
    seen = []

    def answer(request, path):
        seen.append((path, request.headers.get("Cookie"), request.headers.get("Referer")))
        request.send_response(HTTPStatus.FOUND if path == "redirect" else HTTPStatus.OK)
        for header in {"Access-Control-Allow-Origin": "*", "Location": "/elsewhere", "Content-Length": "4"}.items():
            request.send_header(*header)
        request.end_headers()
        request.wfile.write(b"n\n7\n")

    with serving({"/": answer}) as server:
        yield SimpleNamespace(origin=server.origin, seen=seen)


@pytest.fixture(scope="module")
def shared(browser, site_url, witness):
    with browser.new_context() as context:
        context.set_default_timeout(180_000)
        context.add_cookies([{"name": "secret", "value": "1", "url": site_url}])
        allowed = [f"{witness.origin}/{path}" for path in ("allowed.csv", "redirect")]
        yield Headless(context.new_page(), site_url, allowed, executors=1)


@pytest.fixture
def runtime(shared, witness):
    shared.run(RUN_SCRIPT)
    shared.page.evaluate("asked.length = 0")
    witness.seen.clear()
    return shared


def in_cell_and_udf(script):
    """Python that prints the script's value in the driver and in an executor, and then lets requests settle."""
    return dedent(f"""
        import time
        from pyspark.sql.functions import udf
        script = {script!r}
        print(run_script(script))
        print(spark.range(1).select(udf(lambda _: str(run_script(script)))("id")).first()[0])
        time.sleep(1)
    """)


def test_code_reaches_no_address(runtime, witness, site_url):
    script = WAYS_OUT.replace("WITNESS", json.dumps(f"{witness.origin}/forbidden"))
    assert runtime.run(in_cell_and_udf(script)) == "11\n11\n"
    # The witness does see a request that is allowed.
    runtime.run(f"print(spark.read.csv('{witness.origin}/allowed.csv').count())")
    assert [path for path, *_ in witness.seen] == ["allowed.csv"]
    assert runtime.page.url == f"{site_url}headless.html"


def test_code_has_no_storage_and_no_page(runtime):
    nothing = {"origin": "null", "reachable": [], "opened": 0}
    assert [json.loads(line) for line in runtime.run(in_cell_and_udf(STORAGE)).splitlines()] == [nothing, nothing]


@pytest.mark.parametrize("read", ["spark.read.csv({!r}).count()", "import pandas; pandas.read_csv({!r})"])
def test_a_url_needs_consent_for_its_exact_address(runtime, witness, read):
    url = f"{witness.origin}/allowed.csv?secret=1"
    assert "was not allowed" in runtime.fail(read.format(url))["message"]
    assert runtime.page.evaluate("asked") == [url]
    assert witness.seen == []


def test_an_agreed_url_gets_no_cookie_and_leads_nowhere_else(runtime, witness):
    error = runtime.fail(f"import pandas; pandas.read_csv('{witness.origin}/redirect')")
    assert "redirects" in error["message"]
    assert witness.seen == [("redirect", None, None)]


def test_the_page_checks_what_the_sandbox_sends(runtime, witness):
    forged = f"""[
      "nonsense", {{ Output: 5 }}, {{ Output: {{ Script: "alert(1)" }} }}, "Hello", {{ Ready: {{ jspi: false }} }},
      {{ Files: ["../up", "/root", "a//b", ""].map((path) => ({{ path, content: new Blob(["x"]) }})) }},
      {{ Files: [{{ path: "text", content: "not a Blob" }}] }},
      {{ Fetch: {{ id: 1001, resource: {{ Asset: "{witness.origin}/asset" }} }} }},
      {{ Fetch: {{ id: 1002, resource: {{ Url: "data:text/plain,x" }} }} }},
      {{ Fetch: {{ id: 1003, resource: {{ Remote: {{ method: "{witness.origin}/call", request: new Blob() }} }} }} }},
      {{ Output: {{ Stdout: "heard " }} }},
    ].forEach((toPage) => postMessage({{ toPage }}))"""
    assert runtime.run(f"run_script({forged!r})\nimport time; time.sleep(1); print('done')") == "heard done\n"
    assert runtime.page.evaluate("events.filter((event) => event.Status).length") == 0
    assert (runtime.files(), runtime.page.evaluate("asked"), witness.seen) == ({}, [], [])


def test_only_the_sandbox_is_heard(runtime):
    runtime.begin("import time; print('started'); time.sleep(1)")
    runtime.wait_for_print("started")
    runtime.page.evaluate("postMessage({ Output: { Stdout: 'forged' } }, '*')")
    assert (runtime.end(), runtime.printed()) == (None, "started\n")


def test_the_frame_does_nothing_outside_a_sandbox(runtime):
    heard = runtime.page.evaluate("""async () => {
      const greeted = [];
      const frames = [null, "allow-scripts"].map((sandbox) => {
        const frame = Object.assign(document.createElement("iframe"), { src: "sandbox.html" });
        if (sandbox) frame.sandbox = sandbox;
        return frame;
      });
      await new Promise((resolve) => {
        addEventListener("message", ({ source, data }) => {
          const position = frames.findIndex((frame) => frame.contentWindow === source);
          if (position >= 0 && data === "Hello") greeted.push(position);
          if (position === 1) resolve();
        });
        frames[0].onload = () => document.body.append(frames[1]);
        document.body.append(frames[0]);
      });
      frames.forEach((frame) => frame.remove());
      return greeted;
    }""")
    assert heard == [1]


def test_another_runtime_in_the_page_sees_none_of_its_files(runtime):
    runtime.put("private.txt", "mine")
    printed = runtime.page.evaluate("""async () => {
      let printed = "";
      const other = await startRuntime({ executors: 0 }, ({ Output }) => (printed += Output?.output.Stdout ?? ""));
      await other.request({ Run: { id: "other", source: "import os; print(os.listdir())" } });
      other.free();
      return printed;
    }""")
    runtime.page.evaluate("runtime.deleteFile('')")
    assert printed == "[]\n"


def test_firefox_holds_code_in_too(runner_with, witness):
    witness.seen.clear()
    runner = runner_with(browser="firefox", origins=(witness.origin,))
    script = WAYS_OUT.replace("WITNESS", json.dumps(f"{witness.origin}/forbidden"))
    allowed = f"print(spark.read.csv('{witness.origin}/allowed.csv').count())"
    result = runner.run(RUN_SCRIPT + in_cell_and_udf(script) + in_cell_and_udf(STORAGE) + allowed, timeout=180)
    assert result.error is None, result.error.trace
    _, _, *storage, count = result.text.splitlines()
    assert [json.loads(line)["origin"] for line in storage] == ["null", "null"]
    assert (count, [path for path, *_ in witness.seen]) == ("2", ["allowed.csv"])
