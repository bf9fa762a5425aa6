"""Splits a worker's time into phases, and follows its memory when asked to."""

import contextlib
import functools
import inspect
import sys
import tracemalloc
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

START_UP, SERIALIZE, CONVERT_IN, USER, CONVERT_OUT = PHASES = (
    "start_up",
    "serialize",
    "convert_in",
    "user",
    "convert_out",
)
ENGINE = "engine"


class Meter:
    """A stopwatch that is always in exactly one phase, so that no time is lost or counted twice."""

    def __init__(self, memory: "PeakMemory | None") -> None:
        self.calls = 0
        self.memory = memory
        self._seconds = dict.fromkeys((*PHASES, ENGINE), 0.0)
        self._phase = ENGINE
        self._since = perf_counter()

    def enter(self, phase: str) -> str:
        """Returns the phase that ended."""
        now = perf_counter()
        ended = self._phase
        self._seconds[ended] += now - self._since
        self._phase, self._since = phase, now
        if self.memory:
            self.memory.sample()
        return ended

    def take_usage(self) -> dict[str, Any]:
        """What was spent since the last call, in milliseconds."""
        self.enter(self._phase)
        usage: dict[str, Any] = {phase: 1000 * self._seconds[phase] for phase in PHASES}
        usage.update(calls=self.calls, peak_memory=self.memory and self.memory.peak)
        self._seconds = dict.fromkeys(self._seconds, 0.0)
        self.calls = 0
        return usage

    def timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Charges a function to the user, with what it yields but without the iterators that it reads."""

        @functools.wraps(function, updated=())
        def call(*arguments: Any, **keywords: Any) -> Any:
            self.calls += 1
            inputs = [self._pulled(x, CONVERT_IN, USER) if hasattr(x, "__next__") else x for x in arguments]
            self.enter(USER)
            result = function(*inputs, **keywords)
            self.enter(CONVERT_OUT)
            return self._pulled(result, USER, CONVERT_OUT) if hasattr(result, "__next__") else result

        # PySpark counts parameters without following `__wrapped__`.
        with contextlib.suppress(TypeError, ValueError):
            call.__signature__ = inspect.signature(function, follow_wrapped=False)  # type: ignore[attr-defined]
        return call

    def _pulled(self, items: Iterator[Any], during: str, after: str) -> Iterator[Any]:
        self.enter(during)
        for item in items:
            self.enter(after)
            yield item
            self.enter(during)
        self.enter(after)


class HeldMemory:
    """Counts Python's objects and numpy's buffers with tracemalloc, and Arrow's buffers with a pool of its own."""

    # Arrow's buffers point at their pool without owning it.
    _pools: list[Any] = []

    def __init__(self) -> None:
        self._traces = not tracemalloc.is_tracing()
        if self._traces:
            tracemalloc.start()
        self._arrow = sys.modules.get("pyarrow")
        if self._arrow:
            self._outer_pool = self._arrow.default_memory_pool()
            self._pool = self._arrow.proxy_memory_pool(self._outer_pool)
            self._pools.append(self._pool)
            self._arrow.set_memory_pool(self._pool)

    def now(self) -> int:
        return tracemalloc.get_traced_memory()[0] + self._arrow_bytes()[0]

    def close(self) -> None:
        if self._arrow:
            self._arrow.set_memory_pool(self._outer_pool)
        if self._traces:
            tracemalloc.stop()

    def _arrow_bytes(self) -> tuple[int, int]:
        """Held now, and at most."""
        return (self._pool.bytes_allocated(), self._pool.max_memory()) if self._arrow else (0, 0)


class PeakMemory(HeldMemory):
    """The most that was held in any phase: the sum of that phase's two peaks."""

    peak = 0
    _arrow_before = (0, 0)

    def sample(self) -> None:
        (held_before, most_before), (held, most) = self._arrow_before, self._arrow_bytes()
        arrow = most if most > most_before else max(held, held_before)
        self.peak = max(self.peak, tracemalloc.get_traced_memory()[1] + arrow)
        self._arrow_before = (held, most)
        tracemalloc.reset_peak()
