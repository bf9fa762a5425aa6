"""Calls a row-at-a-time function on a whole batch, so that the clock is read once for all its rows."""

from collections.abc import Sequence
from typing import Any

from pyspark.util import PythonEvalType as Kind
from pyspark.util import fail_on_stopiteration
from pyspark.worker import wrap_kwargs_support
from pyspark.worker_message import UDFInfo

from kindling_worker.job import Job
from kindling_worker.meter import CONVERT_OUT, USER


class RowFunction:
    def __init__(self, job: Job, call: UDFInfo) -> None:
        # For this kind PySpark gives the bare function; both row modes convert their results afterwards.
        function, args, kwargs, self.return_type = job.function(call, Kind.SQL_ARROW_BATCHED_UDF)
        self._function, self._offsets = wrap_kwargs_support(function, args, kwargs)
        self._meter = job.meter

    @fail_on_stopiteration
    def __call__(self, columns: Sequence[Sequence[Any]], rows: int) -> list[Any]:
        function, arguments = self._function, [columns[offset] for offset in self._offsets]
        self._meter.calls += rows
        self._meter.enter(USER)
        results = list(map(function, *arguments)) if arguments else [function() for _ in range(rows)]
        self._meter.enter(CONVERT_OUT)
        if len(results) < rows:
            # `list` took the function's own exception for the end of the rows.
            raise StopIteration
        return results
