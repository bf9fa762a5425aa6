"""Lets PySpark's memory profiler run where there is no process to ask about.

`memory_profiler` reads a process's size from psutil. Here it reads what Python, numpy and Arrow hold.
"""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from types import ModuleType
from unittest import mock

from kindling_worker.meter import HeldMemory

MEBIBYTE = 2**20


@contextlib.contextmanager
def profiling() -> Iterator[None]:
    sys.modules.setdefault("psutil", ModuleType("psutil"))
    try:
        profiler = importlib.import_module("memory_profiler")
    finally:
        if not hasattr(sys.modules["psutil"], "Process"):
            del sys.modules["psutil"]
    with (
        contextlib.closing(HeldMemory()) as memory,
        mock.patch.object(profiler, "_get_memory", lambda *_, **__: memory.now() / MEBIBYTE),
    ):
        yield
