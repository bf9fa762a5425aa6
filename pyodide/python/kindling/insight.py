"""Where the driver tells of cells and runs, and asks for advice. On real Spark nothing calls this."""

import contextlib
import functools
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import Any, Protocol

from kindling.history import History
from kindling.runs import Run


class Host(Protocol):
    def emit(self, kind: str, payload: dict[str, Any]) -> None: ...
    def executors(self) -> int: ...
    def set_executors(self, count: int) -> None: ...
    def mute(self, is_muted: bool) -> None: ...
    def read_line(self, path: str) -> dict[str, Any]: ...
    def namespace(self) -> dict[str, Any]: ...


host: Host | None = None
history = History()
# True while runs are ours and not the user's.
quiet = False
_captures: list[list[Run]] = []
_early_findings: list[Any] = []


def attach(driver: Host) -> None:
    from pyspark.sql.connect.session import SparkSession

    global host
    host = driver
    history.watch_pyspark()
    _review_before(SparkSession, "stop")
    _review_before(tempfile.TemporaryDirectory, "cleanup")
    _review_before(shutil, "rmtree")


def reset() -> None:
    history.clear()


def begin_cell(filename: str, source: str) -> None:
    history.begin_cell(filename, source)
    _early_findings.clear()


def record(request: Any, runs_json: str) -> None:
    """Called on the user's stack, after each request that ran something."""
    if _captures:
        _captures[-1].extend(map(Run, json.loads(runs_json)))
    else:
        history.add_runs(request, runs_json)


def end_cell() -> list[dict[str, Any]]:
    """The findings that this cell gave rise to."""
    from kindling import advice

    return [finding.to_json() for finding in advice.in_order(history, _early_findings + _review(advice.RULES))]


def _review(rules: Any) -> list[Any]:
    from kindling import advice

    with captured():
        return advice.review(history, host.namespace() if host else {}, rules)


def _review_before(owner: Any, name: str) -> None:
    """Some rules read the user's data again, so they run before a cell ends its session or removes its files."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def reviewed(*arguments: Any, **keywords: Any) -> Any:
        is_wanted = history.is_notebook or os.environ.get("KINDLING_ADVICE") == "1"
        if is_wanted and not quiet and history.actions and history.sources.current_site():
            from kindling import advice

            _early_findings.extend(_review(advice.RULES_THAT_READ_DATA))
        return original(*arguments, **keywords)

    setattr(owner, name, reviewed)


def read_line(path: str) -> dict[str, Any]:
    """How to read a file as it was saved: `setup` statements, one expression of `code`, and `notes` of doubts."""
    if host is None:
        raise RuntimeError("read_line works only inside Kindling.")
    return host.read_line(path)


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
    _captures.append([])
    _set_quiet(True)
    try:
        yield _captures[-1]
    finally:
        _captures.pop()
        _set_quiet(bool(_captures))


def _set_quiet(is_quiet: bool) -> None:
    global quiet
    quiet = history.paused = is_quiet
    if host:
        host.mute(is_quiet)
