"""Where the engine starts a worker in Pyodide. Messages arrive as JavaScript arrays."""

from collections.abc import Callable
from typing import Any

from kindling_worker.worker import Worker


def start(setup: Any, pull: Callable[[], Any]) -> Worker:
    return Worker(setup.to_bytes(), lambda: pull().to_bytes())
