"""`applyInPandas` and pandas aggregates.

PySpark converts each group on its own, which costs far more than a small group's work. Here its converters take many
groups at once, wherever that gives the same values and dtypes.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql.conversion import ArrowBatchTransformer, PandasToArrowConversion
from pyspark.sql.types import StructField, StructType
from pyspark.util import PythonEvalType as Kind
from pyspark.worker import verify_pandas_result

from kindling_worker.job import Job
from kindling_worker.meter import CONVERT_IN, CONVERT_OUT, USER

Tables = Iterator[tuple[pa.Table, list[int]]]
ROWS_PER_CONVERSION = 10_000


def handles(job: Job) -> bool:
    return job.kind in (Kind.SQL_GROUPED_MAP_PANDAS_UDF, Kind.SQL_GROUPED_AGG_PANDAS_UDF)


def run(job: Job, tables: Tables) -> Iterator[pa.RecordBatch]:
    return (_map if job.kind == Kind.SQL_GROUPED_MAP_PANDAS_UDF else _aggregate)(job, tables)


def _map(job: Job, tables: Tables) -> Iterator[pa.RecordBatch]:
    function, offsets, returns, parameters = job.function(job.calls[0], job.kind)
    keys, values = offsets[2 : 2 + offsets[1]], offsets[2 + offsets[1] :]
    schema = StructType([StructField("_0", returns)])
    pending: list[pd.DataFrame] = []
    pending_rows, pending_form = 0, None

    def flush() -> Iterator[pa.RecordBatch]:
        if pending:
            job.meter.enter(CONVERT_OUT)
            results = pd.concat(pending, ignore_index=True) if len(pending) > 1 else pending[0]
            pending.clear()
            yield _to_arrow(job, [results], schema)

    for table, sizes in tables:
        for columns, frame, start, end in _frames(job, table, sizes, values):
            key = () if parameters == 1 else (tuple(columns[offset].iloc[start] for offset in keys),)
            group = _rows(frame, start, end) if len(sizes) > 1 else frame
            job.meter.calls += 1
            job.meter.enter(USER)
            result = function(*key, group)
            job.meter.enter(CONVERT_OUT)
            verify_pandas_result(result, returns, job.conf.assign_cols_by_name, truncate_return_schema=False)
            form = (result.columns.tolist(), result._mgr.get_dtypes().tolist())
            if form != pending_form or pending_rows >= ROWS_PER_CONVERSION:
                yield from flush()
                pending_rows, pending_form = 0, form
            pending_rows += len(result)
            # The function may keep its result, and change it for the next group.
            pending.append(result.copy() if len(sizes) > 1 else result)
            job.meter.enter(CONVERT_IN)
        yield from flush()


def _aggregate(job: Job, tables: Tables) -> Iterator[pa.RecordBatch]:
    functions = [job.function(call, job.kind) for call in job.calls]
    schema = StructType([StructField(f"_{position}", found[3]) for position, found in enumerate(functions)])
    for table, sizes in tables:
        rows = []
        for columns, _, start, end in _frames(job, table, sizes, []):
            group = [_rows(column, start, end) for column in columns] if len(sizes) > 1 else columns
            job.meter.calls += len(functions)
            job.meter.enter(USER)
            rows.append(
                [
                    function(*[group[offset] for offset in args], **{name: group[at] for name, at in kwargs.items()})
                    for function, args, kwargs, _ in functions
                ]
            )
            job.meter.enter(CONVERT_IN)
        job.meter.enter(CONVERT_OUT)
        for _, alike in itertools.groupby(rows, _scalar_types):
            yield _to_arrow(job, [pd.Series(results) for results in map(list, zip(*alike, strict=True))], schema)


def _scalar_types(results: list[Any]) -> object:
    """Equal for rows from which pandas infers the same dtypes, together or apart."""
    types = [type(result) for result in results]
    plain = all(kind in (float, int, str, bool) or issubclass(kind, np.number | np.bool_) for kind in types)
    return types if plain else object()


def _frames(
    job: Job, table: pa.Table, sizes: list[int], values: list[int]
) -> Iterator[tuple[list[pd.Series], pd.DataFrame, int, int]]:
    """For each group: converted columns that hold it, a frame of the `values` among them, and its place in both."""
    bounds = np.array([0, *itertools.accumulate(sizes)], dtype=np.intp)
    conversions: dict[bytes, tuple[list[pd.Series], pd.DataFrame]] = {}
    marks = _null_marks(table, bounds)
    if marks is None:
        for start, size in zip(bounds.tolist(), sizes, strict=False):
            yield *_to_pandas(job, table.slice(start, size), values), 0, size
        return
    patterns = [mark.tobytes() for mark in marks]
    starts = dict.fromkeys(patterns, 0)
    for pattern in starts:
        members = np.repeat(np.array([other == pattern for other in patterns]), np.diff(bounds))
        conversions[pattern] = _to_pandas(job, table.filter(members) if len(starts) > 1 else table, values)
    for pattern, size in zip(patterns, sizes, strict=True):
        start = starts[pattern]
        starts[pattern] += size
        yield *conversions[pattern], start, start + size


def _null_marks(table: pa.Table, bounds: np.ndarray) -> np.ndarray | None:
    """Whether each group has nulls in each column whose dtype depends on that; `None` if the types are nested."""
    if any(pa.types.is_nested(field.type) for field in table.schema):
        return None
    marks = [np.zeros(len(bounds) - 1, dtype=bool)]
    for column in table.columns:
        if column.null_count and (pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
            marks.append(np.logical_or.reduceat(column.is_null().to_numpy(), bounds[:-1]))
    return np.stack(marks, axis=1)


def _rows(data: Any, start: int, end: int) -> Any:
    """Rows of a frame or series, as a copy that is numbered from zero."""
    rows = data._slice(slice(start, end)).copy()
    rows.index = pd.RangeIndex(end - start)
    return rows


def _to_pandas(job: Job, table: pa.Table, values: list[int]) -> tuple[list[pd.Series], pd.DataFrame]:
    columns = ArrowBatchTransformer.to_pandas(
        table, timezone=job.conf.timezone, prefer_int_ext_dtype=job.conf.prefer_int_ext_dtype
    )
    return columns, pd.concat([columns[offset] for offset in values], axis=1) if values else None


def _to_arrow(job: Job, results: list[Any], schema: StructType) -> pa.RecordBatch:
    return PandasToArrowConversion.convert(
        results,
        schema,
        timezone=job.conf.timezone,
        safecheck=job.conf.safecheck,
        arrow_cast=True,
        assign_cols_by_name=job.conf.assign_cols_by_name,
        int_to_decimal_coercion_enabled=job.conf.int_to_decimal_coercion_enabled,
    )
