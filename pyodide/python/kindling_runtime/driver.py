"""The driver's entry points, which its worker calls. Requests and replies are the protocol's, as JSON."""

import gc
import importlib
import json
import os
import sys
from typing import Any

from kindling import insight
from kindling_runtime import cells, display, errors, grids, interpreter, needs, page, refusals, sessions


class InsightHost:
    """What the `kindling` package asks of the page."""

    def emit(self, kind: str, payload: Any) -> None:
        page.show("Json", {"kind": kind, "value": payload})

    def executors(self) -> int:
        return int(page.host.pool.size)

    def set_executors(self, count: int) -> None:
        page.host.setExecutors(count)

    def mute(self, is_muted: bool) -> None:
        page.host.isMuted = is_muted

    def read_line(self, path: str) -> Any:
        while "need" in (answer := json.loads(page.host.readLine(path))):
            page.fetch(answer["need"])
        if "problem" in answer:
            raise ValueError(answer["problem"])
        return answer["line"]

    def namespace(self) -> dict[str, Any]:
        return sessions.variables()


def start(host: Any, settings_json: str) -> None:
    settings = json.loads(settings_json)
    page.host = host
    interpreter.start(settings["environment"], needs.install, _pause)
    needs.start()
    refusals.refuse_rdds()
    sessions.start(is_remote=settings["remote"] is not None)
    insight.attach(InsightHost())


def scan(request_json: str) -> list[str]:
    """The modules and paths to fetch before the request is handled."""
    [(kind, body)] = json.loads(request_json).items()
    if kind not in ("Run", "Prepare"):
        return []
    wanted = needs.foresee(body["source"])
    if kind == "Run":
        wanted += page.postponed
        page.postponed.clear()
    return list(set(wanted))


def handle(request_json: str) -> str:
    [(kind, body)] = json.loads(request_json).items()
    try:
        page.raise_if_stopped()
        return json.dumps({"Ok": _answer(kind, body)}, allow_nan=False)
    except BaseException as error:
        return json.dumps({"Err": errors.describe(error)})
    finally:
        for stream in (sys.stdout, sys.stderr):
            if not getattr(stream, "closed", True):
                stream.flush()


def _answer(kind: str, body: dict[str, Any]) -> Any:
    match kind:
        case "Run":
            # Files and packages may have arrived within the resolution of a folder's timestamp.
            importlib.invalidate_caches()
            cells.run(body)
        case "Page":
            return grids.read(**body)
        case "Complete" | "Help" | "Tables":
            from kindling_runtime import editing

            answers: dict[str, Any] = {"Complete": editing.complete, "Help": editing.explain, "Tables": editing.tables}
            return answers[kind](**body)
        case "Call" if body["name"] == "read_line":
            return insight.read_line(**body["arguments"])
        case "Call":
            sessions.enter(body["session"])
            page.host.printer.begin(cells.PRINT_LIMIT)
            display.begin(f"call {body['cell']}")
            return insight.call(body["name"], body["arguments"])
        case "Reset":
            _reset(body["session"])
    return None


def _reset(session: str) -> None:
    if sessions.forget(session):
        insight.reset()
        grids.forget()
        interpreter.forget_user_modules()
        os.makedirs(interpreter.HOME, exist_ok=True)
        os.chdir(interpreter.HOME)
        page.host.workspace.tidy()
        page.host.sources.clear()
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    gc.collect()


def _pause(seconds: float) -> None:
    if page.can_wait():
        page.wait(page.host.sleep(min(seconds, 3600) * 1000))
    page.raise_if_stopped()
