"""What the driver and the executors both do to a Python that has just been restored from the snapshot."""

import importlib
import linecache
import os
import random
import sys
import time
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

import numpy as np

from kindling_runtime.refusals import Refusals

HOME = os.environ["HOME"]
USER_FOLDERS = (f"{HOME}/", "/tmp/")


class PackageFinder:
    """The last finder asked. `fetch` says whether it has just installed the package of a module."""

    def __init__(self, fetch: Callable[[str], bool]) -> None:
        self.fetch = fetch

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if path is not None or not self.fetch(name):
            return None
        importlib.invalidate_caches()
        return PathFinder.find_spec(name)


def start(environment: dict[str, str], fetch: Callable[[str], bool], pause: Callable[[float], None]) -> None:
    """`pause` waits up to that many seconds, and raises `KeyboardInterrupt` on Stop."""

    def sleep(seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            pause(left)

    # Pickled by name, so that a UDF gets its executor's own.
    sleep.__module__, sleep.__qualname__ = "time", "sleep"
    time.sleep = sleep  # type: ignore[assignment]
    os.environ.update(environment)
    sys.path.insert(0, HOME)
    sys.meta_path.insert(0, Refusals())
    sys.meta_path.append(PackageFinder(fetch))
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    # The client builds a plan with a frame for each step. This admits a plan 1,000 deep, and refuses one that would
    # overflow the engine's stack.
    sys.setrecursionlimit(1_150)
    # Every copy of the snapshot starts with the same state.
    random.seed()
    np.random.seed()
    importlib.invalidate_caches()


def remember_source(filename: str, source: str) -> None:
    """Lets tracebacks and `inspect` quote code that is in no file."""
    linecache.cache[filename] = (len(source), None, [f"{line}\n" for line in source.split("\n")], filename)


def forget_user_modules() -> None:
    for name, module in list(sys.modules.items()):
        if isinstance(module, ModuleType) and str(vars(module).get("__file__")).startswith(USER_FOLDERS):
            del sys.modules[name]
