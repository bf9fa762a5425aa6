"""Where the driver tells of cells and runs, and asks for advice. On real Spark nothing calls this."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any, Protocol

from kindling.history import History
from kindling.runs import Run


class Host(Protocol):
    def emit(self, kind: str, payload: dict[str, Any]) -> None: ...
    def executors(self) -> int: ...
    def set_executors(self, count: int) -> None: ...
    def namespace(self) -> dict[str, Any]: ...


host: Host | None = None
history = History()
# True while runs are ours and not the user's.
quiet = False
_captures: list[list[Run]] = []


def attach(driver: Host) -> None:
    global host
    host = driver
    history.watch_pyspark()


def reset() -> None:
    history.clear()


def begin_cell(filename: str, source: str) -> None:
    history.begin_cell(filename, source)


def record(request: Any, runs_json: str) -> None:
    """Called on the user's stack, after each request that ran something."""
    if _captures:
        _captures[-1].extend(map(Run, json.loads(runs_json)))
    else:
        history.add_runs(request, runs_json)


def end_cell() -> list[dict[str, Any]]:
    """The findings that this cell gave rise to."""
    from kindling import advice

    with captured():
        return [finding.to_json() for finding in advice.review(history, host.namespace() if host else {})]


def call(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """Answers a request of the page."""
    from kindling.modes import NotComparable, compare_modes

    if name != "compare_modes":
        raise LookupError(f"There is no request called {name}.")
    try:
        return compare_modes(history, arguments["run"], arguments["function"]).to_json()
    except NotComparable as reason:
        return {"error": str(reason)}


@contextlib.contextmanager
def captured() -> Iterator[list[Run]]:
    """Collects the runs made inside, and keeps them from the page and from advice."""
    global quiet
    _captures.append([])
    quiet = history.paused = True
    try:
        yield _captures[-1]
    finally:
        _captures.pop()
        quiet = history.paused = bool(_captures)
