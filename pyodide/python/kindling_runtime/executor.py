"""An executor's Python, around the `kindling_worker` package that runs the UDFs."""

import importlib
import json
from collections.abc import Callable

from kindling_runtime import interpreter


def start(settings: str, note_if_missing: Callable[[str], bool], take_stop: Callable[[], bool]) -> None:
    def fetch(module: str) -> bool:
        # The task fails for now, and runs again once the package is there.
        note_if_missing(module)
        return False

    def pause(seconds: float) -> None:
        if take_stop():
            raise KeyboardInterrupt

    interpreter.start(json.loads(settings)["environment"], fetch, pause)


def update(changes: str) -> None:
    paths, sources = json.loads(changes)
    if any(path.endswith(".py") for path in paths):
        interpreter.forget_user_modules()
    for filename, source in sources:
        interpreter.remember_source(filename, source)
    importlib.invalidate_caches()
