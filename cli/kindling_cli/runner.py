"""Runs code in the built site, in a headless browser."""

import json
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import count
from pathlib import Path
from queue import Empty, Queue
from typing import Any

from kindling_cli.browser import Browser, open_page
from kindling_cli.errors import Failure
from kindling_cli.outputs import Output, as_text
from kindling_cli.server import Request, folder_route, serving
from kindling_cli.site import find_site

PAGE = b'<!doctype html><link rel="icon" href="data:,"><script type="module" src="runner.js"></script>'
POLL_SECONDS = 2
# The page asks for work every few seconds, whatever its workers are doing.
SILENCE_SECONDS = 180


@dataclass(frozen=True)
class Options:
    executors: int = 2
    browser: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    # The origins whose URLs code may read.
    origins: Sequence[str] = ()
    jspi: bool = True

    def settings(self) -> dict[str, Any]:
        return {"executors": self.executors, "jspi": self.jspi, "environment": {"TZ": "UTC", **self.environment}}


@dataclass(frozen=True)
class CellError:
    name: str
    message: str
    trace: str
    condition: str | None = None
    line: int | None = None


@dataclass
class Result:
    outputs: list[Output] = field(default_factory=list)
    # The plan, tasks and timings of each action.
    runs: list[dict[str, Any]] = field(default_factory=list)
    error: CellError | None = None
    value: Any = None

    @property
    def text(self) -> str:
        """All that a terminal would show on standard output."""
        return "".join(map(as_text, self.outputs))


class Mailbox:
    """The server's end of runner.js."""

    def __init__(self) -> None:
        self.commands: Queue[dict[str, Any]] = Queue()
        self.messages: Queue[dict[str, Any]] = Queue()
        self.files: dict[str, Path] = {}
        self.last_heard = time.monotonic()

    def answer(self, request: Request, path: str) -> None:
        self.last_heard = time.monotonic()
        if path == "":
            request.reply(PAGE, "text/html")
        elif path == "runner.js":
            request.reply_file(Path(__file__).with_name(path))
        elif path == "next":
            request.reply(json.dumps(self._next_command()).encode())
        elif path == "messages":
            for message in json.loads(request.body()):
                self.messages.put(message)
            request.reply(b"null")
        elif path in self.files:
            request.reply_file(self.files.pop(path))
        else:
            request.send_error(HTTPStatus.NOT_FOUND)

    def _next_command(self) -> dict[str, Any] | None:
        try:
            return self.commands.get(timeout=POLL_SECONDS)
        except Empty:
            return None


class Runner:
    """One runtime, with one working directory and one session."""

    def __init__(self, mailbox: Mailbox, browser: Browser) -> None:
        self._mailbox = mailbox
        self._browser = browser
        self._ids = count()

    def start(self, options: Options) -> None:
        """Replaces the runtime with a new one."""
        self._call("start", settings=options.settings(), origins=list(options.origins))

    def put(self, files: Mapping[str, Path]) -> None:
        """Copies each file into the working directory, under its key."""
        for name, file in files.items():
            source = f"files/{next(self._ids)}"
            self._mailbox.files[source] = file
            self._call("put", path=name, source=source)

    def reset(self) -> None:
        """Gives a fresh session and an empty working directory."""
        if error := self.request({"Reset": {"session": ""}}).error:
            raise Failure(error.message)
        self._call("clear")

    def run(
        self,
        source: str,
        name: str = "script.py",
        language: str = "Script",
        *,
        on_output: Callable[[Output], None] | None = None,
        timeout: float | None = None,
    ) -> Result:
        """Runs a `Script`, or a notebook's `Python` or `Sql` cell. With `on_output`, outputs are not kept."""
        cell = {"id": name, "language": language, "source": source, "session": ""}
        return self.request({"Run": cell}, on_output, timeout)

    def request(
        self, request: dict[str, Any], on_output: Callable[[Output], None] | None = None, timeout: float | None = None
    ) -> Result:
        result = Result()

        def on_event(event: dict[str, Any]) -> None:
            if "Output" in event:
                (on_output or result.outputs.append)(event["Output"]["output"])
            elif "Run" in event and on_output is None:
                result.runs.append(event["Run"]["run"])

        try:
            reply = self._call("request", on_event, timeout, request=request)
        except TimeoutError:
            self._call("restart")
            message = f"it ran for more than {timeout:g} seconds"
            result.error = CellError("TimeoutError", message, f"TimeoutError: {message}\n")
            return result
        if error := reply.get("Err"):
            line = (error.get("place") or {}).get("line")
            result.error = CellError(error["name"], error["message"], error["trace"], error.get("condition"), line)
        result.value = reply.get("Ok")
        return result

    def _call(
        self,
        name: str,
        on_event: Callable[[dict[str, Any]], None] | None = None,
        timeout: float | None = None,
        **arguments: Any,
    ) -> Any:
        command, started = next(self._ids), time.monotonic()
        self._mailbox.commands.put({"id": command, "name": name, **arguments})
        while timeout is None or time.monotonic() - started < timeout:
            message = self._next_message()
            if "event" in message and on_event:
                on_event(message["event"])
            elif message.get("id") == command:
                if "failure" in message:
                    raise Failure(message["failure"])
                return message.get("result")
        raise TimeoutError

    def _next_message(self) -> dict[str, Any]:
        try:
            return self._mailbox.messages.get(timeout=1)
        except Empty:
            self._browser.check_running()
            if time.monotonic() - self._mailbox.last_heard > SILENCE_SECONDS:
                raise Failure("the page stopped answering: the browser may have run out of memory") from None
            return {}


@contextmanager
def open_runner(options: Options) -> Iterator[Runner]:
    # Other pages and other users of this machine can reach the port, but cannot guess the path.
    private = f"/{secrets.token_urlsafe()}/"
    mailbox = Mailbox()
    with (
        serving({"/": folder_route(find_site()), private: mailbox.answer}) as server,
        open_page(server.origin + private, options.browser, online=bool(options.origins)) as browser,
    ):
        runner = Runner(mailbox, browser)
        runner.start(options)
        yield runner


def files_under(path: Path) -> dict[str, Path]:
    """A file, or every file in a folder, by the name that it gets in the working directory."""
    if not path.exists():
        raise Failure(f"there is no file or folder {path}")
    name = Path(path.resolve().name if path.name in ("", "..") else path.name)
    if not path.is_dir():
        return {name.as_posix(): path}
    return {(name / file.relative_to(path)).as_posix(): file for file in sorted(path.rglob("*")) if file.is_file()}
