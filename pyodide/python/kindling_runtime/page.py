"""The driver's line to the page, and to the worker around it."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from pyodide.ffi import JsException, can_run_sync, run_sync

#: The `Driver` of `web/sandbox/src/driver.ts`.
host: Any = None
#: The cell that each file name stands for.
cells: dict[str, str] = {}
#: Needs that code could not wait for; they are met before the next cell.
postponed: set[str] = set()
shows_runs = True


def post(message: object) -> None:
    sys.stdout.flush()
    host.post(json.dumps(message, allow_nan=False))


def show(kind: str, content: object) -> None:
    post({"Output": {kind: content}})


@contextmanager
def hidden_runs() -> Iterator[None]:
    global shows_runs
    before, shows_runs = shows_runs, False
    try:
        yield
    finally:
        shows_runs = before


def place(filename: str, line: int | None) -> dict[str, Any] | None:
    return {"cell": cells[filename], "line": line} if filename in cells and line else None


def current_place() -> dict[str, Any] | None:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename not in cells:
        frame = frame.f_back
    return place(frame.f_code.co_filename, frame.f_lineno) if frame else None


def suspend(promise: Any) -> Any:
    host.stop.isHeld = True
    try:
        return run_sync(promise)
    finally:
        host.stop.isHeld = False


def raise_if_stopped() -> None:
    if host.stop.take():
        raise KeyboardInterrupt


def can_wait() -> bool:
    return bool(host.canWait and can_run_sync())


def wait(work: Any) -> Any:
    """Suspends Python until one of the host's promises settles, which Stop makes it do."""
    try:
        result = suspend(work)
    except JsException as error:
        raise OSError(error.message) from None  # type: ignore[attr-defined]
    raise_if_stopped()
    return result


def fetch(address: str) -> None:
    """Brings in a sample file or a URL."""
    require_waiting(address)
    wait(host.fetch(address))


def require_waiting(need: str) -> None:
    if not can_wait():
        postponed.add(need)
        raise OSError(f"This browser cannot pause Python to fetch {need}. Run the cell again: it is fetched first.")
