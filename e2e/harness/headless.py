"""Drives the headless page through Playwright, for tests that act while code runs or that watch the browser."""

from textwrap import dedent

START = """async ([settings, allowed]) => {
  window.events = [];
  window.asked = [];
  const mayRead = (url) => asked.push(url) && allowed.includes(url);
  window.runtime = await startRuntime(settings, (event) => events.push(event), mayRead);
  window.printed = () =>
    events.map(({ Output }) => Output?.output.Stdout ?? Output?.output.Stderr ?? "").join("");
}"""
BEGIN = """([source, session]) => {
  events.length = 0;
  window.reply = runtime.request({ Run: { id: "cell", language: "Python", source, session } });
}"""


class Headless:
    def __init__(self, page, site_url, allowed_urls=(), **settings):
        self.page = page
        page.goto(f"{site_url}headless.html")
        page.wait_for_function("window.startRuntime !== undefined")
        page.evaluate(START, [settings, list(allowed_urls)])

    def begin(self, source, session=""):
        self.page.evaluate(BEGIN, [dedent(source), session])

    def wait_for_print(self, text):
        self.page.wait_for_function("(text) => printed().includes(text)", arg=text, polling=50)

    def end(self):
        """The cell's error, or None."""
        return self.page.evaluate("reply").get("Err")

    def printed(self):
        return self.page.evaluate("printed()")

    def run(self, source, session=""):
        """What the cell prints; it must not fail."""
        self.begin(source, session)
        error = self.end()
        assert error is None, error["trace"]
        return self.printed()

    def fail(self, source):
        self.begin(source)
        error = self.end()
        assert error is not None, self.printed()
        return error

    def files(self):
        read = "Promise.all(runtime.files().map(async ([path, blob]) => [path, await blob.text()]))"
        return dict(self.page.evaluate(read))

    def put(self, path, text):
        self.page.evaluate("([path, text]) => runtime.putFile(path, new Blob([text]))", [path, text])
