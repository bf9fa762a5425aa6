"""One Python operator's work on one partition, a message at a time."""

import contextlib
import importlib
import os
import traceback
from collections.abc import Callable, Generator, Iterator
from decimal import Decimal

import pyspark
from pyspark.accumulators import SpecialAccumulatorIds, _accumulatorRegistry
from pyspark.taskcontext import TaskContext
from pyspark.util import PythonEvalType as Kind
from pyspark.worker_util import pickleSer

from kindling_worker import analyze, pickled
from kindling_worker.job import Job
from kindling_worker.messages import Message
from kindling_worker.meter import CONVERT_IN, ENGINE, SERIALIZE, START_UP, Meter, PeakMemory

MEASURE_MEMORY = "spark.kindling.udf.measureMemory"
_PLUMBING = (os.path.dirname(pyspark.__file__) + os.sep, os.path.dirname(__file__) + os.sep)


class InputFailed(BaseException):
    """An operator below failed. The engine holds its error, and users' `except Exception` must not hide it."""


class Worker:
    def __init__(self, setup: bytes, pull: Callable[[], bytes]) -> None:
        self._setup = Message.decode(setup)
        self._pull = pull
        self._meter = Meter(None)
        self._messages = self._run()
        self._context = None
        if task := self._setup.header.get("task"):
            # Its constructor would make it current, in a driver too.
            self._context = object.__new__(TaskContext)
            TaskContext.__init__(self._context, **task, cpus=1, cpuAmount=Decimal(1), resources={}, localProperties={})

    def receive(self) -> bytes:
        """Runs until there is output, an error or the end."""
        self._meter.enter(SERIALIZE)
        try:
            with self._as_task():
                header, parts = next(self._messages)
        except (KeyboardInterrupt, InputFailed):
            header, parts = {"kind": "cancelled"}, []
        except BaseException as error:
            header, parts = {"kind": "error", "text": describe(error)}, []
        self._meter.enter(ENGINE)
        # Profiles go with every reply, since a limit may end the worker at any of them.
        profiles = _take_profiles() if self._context else []
        header = {"kind": "data", **header, "usage": self._meter.take_usage()}
        return Message(header, [*profiles, *parts]).encode()

    def close(self) -> None:
        # The task has its result already, so a generator that fails while closing changes nothing.
        with self._as_task(), contextlib.suppress(Exception, InputFailed):
            self._messages.close()

    @contextlib.contextmanager
    def _as_task(self) -> Iterator[None]:
        outer = TaskContext.get()
        TaskContext._setTaskContext(self._context)
        try:
            yield
        finally:
            TaskContext._setTaskContext(outer)

    def _run(self) -> Generator[Message, None, None]:
        if "arguments" in self._setup.header:
            yield analyze.run(self._setup)
            return
        self._meter.enter(START_UP)
        job = Job(self._setup, self._meter)
        with contextlib.ExitStack() as cleanup:
            run = pickled.run
            if job.kind not in (Kind.SQL_BATCHED_UDF, Kind.SQL_TABLE_UDF):
                run = importlib.import_module("kindling_worker.arrow").run
            if job.conf.udf_profiler == "memory":
                cleanup.enter_context(importlib.import_module("kindling_worker.line_memory").profiling())
            elif job.conf.get(MEASURE_MEMORY) == "true":
                self._meter.memory = cleanup.enter_context(contextlib.closing(PeakMemory()))
            self._meter.enter(SERIALIZE)
            yield from run(job, self._inputs())
        yield Message({"kind": "end"})

    def _inputs(self) -> Iterator[Message]:
        while True:
            self._meter.enter(ENGINE)
            data = self._pull()
            self._meter.enter(SERIALIZE)
            message = Message.decode(data)
            if message.header["kind"] == "failed":
                raise InputFailed
            if message.header["kind"] == "end":
                self._meter.enter(CONVERT_IN)
                return
            yield message


def describe(error: BaseException) -> str:
    """The traceback, without PySpark's frames and ours."""
    whole = traceback.TracebackException.from_exception(error, compact=True)
    part: traceback.TracebackException | None = whole
    while part:
        part.stack[:] = [frame for frame in part.stack if not frame.filename.startswith(_PLUMBING)]
        part = part.__cause__ or part.__context__
    return "".join(whole.format()).encode(errors="backslashreplace").decode()


def _take_profiles() -> list[bytes]:
    """What PySpark's profilers gathered, as the client expects it."""
    if older_form := _accumulatorRegistry.get(SpecialAccumulatorIds.SQL_UDF_PROFIER):
        older_form._value = None
    profiles = _accumulatorRegistry.get(SpecialAccumulatorIds.SQL_UDF_PROFIER_V2)
    if not profiles or not profiles._value:
        return []
    gathered, profiles._value = profiles._value, {}
    return [pickleSer.dumps((profiles.aid, gathered))]
