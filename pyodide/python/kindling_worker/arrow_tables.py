"""Arrow-optimised table functions with flat rows.

PySpark builds an Arrow table for every call. Here its checks and its converter take the rows of many calls at once.
"""

import contextlib
import copy
import inspect
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.errors import PySparkRuntimeError
from pyspark.sql.conversion import ArrowBatchTransformer
from pyspark.sql.udtf import SkipRestOfInputTableException
from pyspark.util import PythonEvalType as Kind

from kindling_worker.arrow_rows import as_values
from kindling_worker.groups import cut
from kindling_worker.job import Job
from kindling_worker.meter import CONVERT_OUT

ROWS_PER_CONVERSION = 10_000


def handles(job: Job) -> bool:
    is_legacy = job.conf.use_legacy_pandas_udtf_conversion
    return job.kind == Kind.SQL_ARROW_TABLE_UDF and not is_legacy and not job.yields_containers


def run(job: Job, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """One batch for each call."""
    loop = _parts_of(job.loop())
    to_arrow = _parts_of(loop["evaluate_rows"])["convert_rows_to_arrow"]
    checked = _parts_of(to_arrow)["check_return_value"]
    pending: list[list[Any]] = []

    def call(method: Callable[..., Any], arguments: tuple[Any, ...]) -> int:
        try:
            result = method(*arguments)
        except SkipRestOfInputTableException:
            raise
        except Exception as error:
            details = {"method_name": method.__name__, "error": str(error)}
            raise PySparkRuntimeError(errorClass="UDTF_EXEC_ERROR", messageParameters=details) from error
        rows = list(checked(result, method.__name__))
        pending.append([row if isinstance(row, tuple) else copy.copy(row) for row in rows])
        return len(rows) or 1

    def flush(name: str) -> Iterator[pa.RecordBatch]:
        job.meter.enter(CONVERT_OUT)
        try:
            [whole] = to_arrow(list(itertools.chain.from_iterable(pending)), name)
        except PySparkRuntimeError:
            # The error quotes the rows, so it is raised again for the one call at fault.
            for rows in pending:
                to_arrow(rows, name)
            raise
        yield from cut(ArrowBatchTransformer.wrap_struct(whole), map(len, pending))
        pending.clear()

    try:
        with contextlib.suppress(SkipRestOfInputTableException):
            size = 0
            for columns, count in as_values(job, batches):
                arguments = [columns[offset] for offset in loop["args_kwargs_offsets"]]
                for row in zip(*arguments, strict=True) if arguments else [()] * count:
                    if (size := size + call(loop["eval_method"], row)) >= ROWS_PER_CONVERSION:
                        yield from flush("eval")
                        size = 0
        yield from flush("eval")
        if loop["terminate"]:
            call(loop["terminate"], ())
            yield from flush("terminate")
    finally:
        if loop["cleanup"]:
            loop["cleanup"]()


def _parts_of(function: Callable[..., Any]) -> dict[str, Any]:
    """PySpark keeps the function's instance and its checks only in closures."""
    return dict(inspect.getclosurevars(function).nonlocals)
