"""Arrow-optimised row functions: Arrow crosses, and the function sees one row of Python values at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql.conversion import ArrowTableToRowsConversion, LocalDataToArrowConversion
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import DataType, StringType
from pyspark.util import PythonEvalType as Kind

from kindling_worker.job import Job
from kindling_worker.rows import RowFunction

_pyspark_to_list = ArrowTableToRowsConversion._to_pylist
_TEXT_OR_NONE = {str, type(None)}


def handles(job: Job) -> bool:
    return job.kind == Kind.SQL_ARROW_BATCHED_UDF and not job.conf.use_legacy_pandas_udf_conversion


def run(job: Job, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    functions = [RowFunction(job, call) for call in job.calls]
    writers = [_writer(job, function.return_type) for function in functions]
    names = [f"_{position}" for position in range(len(functions))]
    for columns, rows in as_values(job, batches):
        arrays = [write(call(columns, rows)) for call, write in zip(functions, writers, strict=True)]
        yield pa.RecordBatch.from_arrays(arrays, names)


def as_values(job: Job, batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[list[list[Any]], int]]:
    """Each batch as columns of Python values, with its row count."""
    readers = [
        ArrowTableToRowsConversion._create_converter(
            field.dataType, none_on_identity=True, binary_as_bytes=job.conf.binary_as_bytes
        )
        for field in job.input_type
    ]
    for batch in batches:
        columns = [
            [convert(value) for value in to_list(column)] if convert else to_list(column)
            for convert, column in zip(readers, batch.columns, strict=True)
        ]
        yield columns, batch.num_rows


def to_list(column: pa.Array) -> list[Any]:
    """The values that `to_pylist` gives, without making an Arrow scalar of each."""
    kind, types = column.type, pa.types
    is_number = types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind)
    if not isinstance(column, pa.Array) or not (is_number or types.is_string(kind) or types.is_binary(kind)):
        return _pyspark_to_list(column)
    if not is_number or not column.null_count:
        return column.to_numpy(zero_copy_only=False).tolist()  # type: ignore[no-any-return]
    values = column.fill_null(pa.scalar(0).cast(kind)).to_numpy(zero_copy_only=False).astype(object)
    values[column.is_null().to_numpy(zero_copy_only=False)] = None
    return values.tolist()  # type: ignore[no-any-return]


def _writer(job: Job, returns: DataType) -> Callable[[list[Any]], pa.Array]:
    arrow_type = to_arrow_type(returns, timezone="UTC")
    convert = LocalDataToArrowConversion._create_converter(
        returns, none_on_identity=True, int_to_decimal_coercion_enabled=job.conf.int_to_decimal_coercion_enabled
    )

    def write(results: list[Any]) -> pa.Array:
        if convert and not (isinstance(returns, StringType) and _TEXT_OR_NONE.issuperset(map(type, results))):
            results = [convert(result) for result in results]
        try:
            return pa.array(results, type=arrow_type)
        except pa.ArrowInvalid:
            return pa.array(results).cast(arrow_type, safe=job.conf.safecheck)

    return write


# Nested values and table functions reach their leaves through this method.
ArrowTableToRowsConversion._to_pylist = staticmethod(to_list)  # type: ignore[method-assign]
