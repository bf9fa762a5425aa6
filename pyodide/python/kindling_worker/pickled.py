"""Functions whose rows cross as pickles. These need neither pandas nor Arrow."""

import gc
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from pyspark.sql.types import YearMonthIntervalType
from pyspark.util import PythonEvalType as Kind
from pyspark.worker_util import pickleSer

from kindling_worker.job import Job
from kindling_worker.messages import Message
from kindling_worker.meter import CONVERT_IN, SERIALIZE
from kindling_worker.rows import RowFunction

ROWS_PER_MESSAGE = 10_000


def run(job: Job, inputs: Iterator[Message]) -> Iterator[Message]:
    batches = (_read(job, message) for message in inputs)
    for results in (_table_results if job.kind == Kind.SQL_TABLE_UDF else _scalar_results)(job, batches):
        job.meter.enter(SERIALIZE)
        yield Message({}, [pickleSer.dumps(results)])


Batch = tuple[list[Sequence[Any]], int]


def _read(job: Job, message: Message) -> Batch:
    # The collector would walk the rows again and again, only to find that they hold no cycle.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return _as_columns(job, pickleSer.loads(message.parts[0]))
    finally:
        if was_collecting:
            gc.enable()


def _as_columns(job: Job, rows: list[tuple[Any, ...]]) -> Batch:
    job.meter.enter(CONVERT_IN)
    columns: list[Sequence[Any]] = []
    for position, field in enumerate(job.input_type):
        values = map(itemgetter(position), rows)
        # Spark hands over a year-month interval as its count of months.
        if field.needConversion() and not isinstance(field.dataType, YearMonthIntervalType):
            values = map(field.dataType.fromInternal, values)
        columns.append(list(values))
    return columns, len(rows)


def _scalar_results(job: Job, batches: Iterator[Batch]) -> Iterator[list[Any]]:
    """Each row's result; or, of several functions, a tuple of their results."""
    functions = [RowFunction(job, call) for call in job.calls]
    for columns, rows in batches:
        outputs = []
        for function in functions:
            results, returns = function(columns, rows), function.return_type
            outputs.append([returns.toInternal(result) for result in results] if returns.needConversion() else results)
        yield outputs[0] if len(outputs) == 1 else list(zip(*outputs, strict=True))


def _table_results(job: Job, batches: Iterator[Batch]) -> Iterator[list[Any]]:
    """A tuple of rows for each call."""
    rows = (row for columns, count in batches for row in (zip(*columns, strict=True) if columns else [()] * count))
    pending, size, is_changeable = [], 0, job.yields_containers
    for result in job.apply(rows):
        pending.append(pickleSer.loads(pickleSer.dumps(result)) if is_changeable else result)
        size += len(result) or 1
        if size >= ROWS_PER_MESSAGE:
            yield pending
            pending, size = [], 0
    if pending:
        yield pending
