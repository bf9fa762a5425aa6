"""Checks for exercises. Each raises `AssertionError` with a message for the student.

`rows` and `schema` work on any Spark. The others run the DataFrame and read Kindling's report of it.
"""

from collections.abc import Iterable
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql.types import DataType, IntegralType, StringType, StructType

from kindling import agreement, insight, measuring
from kindling.results import aligned
from kindling.runs import MODE_NAMES, Operator, without_ids

__all__ = [
    "columns_read",
    "files_read",
    "has_operator",
    "no_operator",
    "no_python",
    "operators",
    "partitions_read",
    "pushed_filter",
    "python_mode",
    "rows",
    "schema",
    "shuffles",
]


def rows(answer: DataFrame, expected: DataFrame | Iterable[Any], *, ordered: bool = False) -> None:
    """The answer has the expected rows: those of a DataFrame, whose column names must match too, or a list of tuples."""
    with insight.captured():
        _require_frame(answer)
        if not isinstance(expected, DataFrame):
            listed = [tuple(row) for row in expected]
            width = len(listed[0]) if listed else len(answer.columns)
            _require(width == len(answer.columns), f"Expected {width} columns, but your result has {answer.columns}.")
            expected = _frame_of(listed, answer)
        _require(answer.columns == expected.columns, f"Expected the columns {expected.columns}, not {answer.columns}.")
        if difference := agreement.between_frames(("expected", expected), ("yours", answer)):
            counts = f"Your result has {answer.count():,} rows; {expected.count():,} are expected."
            raise AssertionError(f"The rows differ. {counts}\n{aligned([difference.columns, *difference.rows])}")
        if ordered:
            pairs = zip(agreement.rounded(answer).collect(), agreement.rounded(expected).collect(), strict=True)
            for number, (yours, wanted) in enumerate(pairs, 1):
                message = f"The rows are right, but not their order. Row {number} should be {tuple(wanted)}."
                _require(repr(yours) == repr(wanted) or yours == wanted, message)


def schema(answer: DataFrame, expected: StructType | str) -> None:
    """The answer has these column names and types, in this order. Nullability does not count."""
    with insight.captured():
        _require_frame(answer)
        yours, wanted = answer.dtypes, answer.sparkSession.createDataFrame([], expected).dtypes
    names = [name for name, _ in wanted]
    _require(answer.columns == names, f"Expected the columns {names}, not {answer.columns}.")
    for (name, given), (_, needed) in zip(yours, wanted, strict=True):
        _require(given == needed, f"The column {name} should have the type {needed}, not {given}.")


def operators(answer: DataFrame) -> list[Operator]:
    """Runs the answer and gives the operators that did work, parents first, for checks of your own."""
    _require_frame(answer)
    if not insight.host:
        raise NotImplementedError("Checks of plans and metrics need Kindling's engine.")
    return [operator for run in measuring.compute(answer) for operator in run.physical[1:] if operator.ran]


def no_python(answer: DataFrame) -> None:
    for operator in operators(answer):
        if operator.python:
            functions = ", ".join(operator.python["functions"])
            raise AssertionError(f"The plan still calls Python: {operator.name} runs {functions}. Use built-ins.")


def python_mode(answer: DataFrame, *modes: str) -> None:
    """The answer calls Python, and only in these modes: "pickled", "Arrow-optimised", "pandas" or "Arrow"."""
    if not modes or set(modes) - set(MODE_NAMES.values()):
        raise ValueError(f"Give one or more of {sorted(set(MODE_NAMES.values()))}.")
    used = {MODE_NAMES[operator.python["eval_type"]] for operator in operators(answer) if operator.python}
    wanted = " or ".join(modes)
    _require(bool(used), f"The plan calls no Python function. It should call one in {wanted} mode.")
    _require(used <= set(modes), f"Use {wanted} mode. The plan uses {' and '.join(sorted(used))} mode.")


def has_operator(answer: DataFrame, name: str) -> None:
    names = list(dict.fromkeys(operator.name for operator in operators(answer)))
    _require(name in names, f"The plan should have {name}. It has {', '.join(names)}.")


def no_operator(answer: DataFrame, name: str) -> None:
    for operator in operators(answer):
        _require(operator.name != name, f"The plan should not have {name} {without_ids(operator.summary)}.")


def shuffles(answer: DataFrame, *, at_most: int) -> None:
    found = [without_ids(operator.summary) for operator in operators(answer) if operator.is_shuffle]
    listed = "".join(f"\n  Exchange {summary}" for summary in found)
    _require(len(found) <= at_most, f"The plan should shuffle at most {at_most} times, not {len(found)}:{listed}")


def files_read(answer: DataFrame, *, at_most: int) -> None:
    _require_few(answer, "files read", at_most)


def partitions_read(answer: DataFrame, *, at_most: int) -> None:
    """Counts the folders of partitioned tables."""
    _require_few(answer, "partitions read", at_most)


def columns_read(answer: DataFrame, *, only: Iterable[str]) -> None:
    read = {without_ids(column) for scan in _scans(answer) for column in scan.columns}
    extra = sorted(read - set(only))
    _require(not extra, f"The scan reads columns that the result does not need: {', '.join(extra)}.")


def pushed_filter(answer: DataFrame, column: str) -> None:
    """A scan skips data by a test of this column, other than for NULL."""
    message = f"No scan filters on {column}. Compare the column itself, with built-ins, and not a UDF's result."
    _require(any(column in scan.filtered_columns() for scan in _scans(answer)), message)


def _require_few(answer: DataFrame, count: str, at_most: int) -> None:
    found = sum(scan.counts.get(count, 0) for scan in _scans(answer))
    _require(found <= at_most, f"The plan has {found} {count}; {at_most} are enough. Can a filter reach the scan?")


def _scans(answer: DataFrame) -> list[Operator]:
    scans = [operator for operator in operators(answer) if operator.is_file_scan]
    _require(bool(scans), "The plan reads no files. Build the result from the table itself, without a cache.")
    return scans


def _frame_of(listed: list[tuple[Any, ...]], answer: DataFrame) -> DataFrame:
    schema = answer.schema.toNullable()
    for row in listed:
        for value, field in zip(row, schema, strict=True):
            message = (
                f"The column {field.name} should hold values such as {value!r}, not {field.dataType.simpleString()}."
            )
            _require(value is None or _keeps(field.dataType, value), message)
    try:
        return answer.sparkSession.createDataFrame(listed, schema)
    except (TypeError, ValueError, AssertionError) as error:
        raise AssertionError(
            f"Expected rows such as {listed[0]}, which do not fit the types {answer.dtypes}."
        ) from error


def _keeps(data_type: DataType, value: Any) -> bool:
    """PySpark would turn any value into text, and cut a fraction off for an integer."""
    if isinstance(data_type, StringType):
        return isinstance(value, str)
    return not isinstance(data_type, IntegralType) or not isinstance(value, float) or value.is_integer()


def _require_frame(answer: Any) -> None:
    _require(isinstance(answer, DataFrame), f"The answer should be a DataFrame, not {type(answer).__name__}.")


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise AssertionError(message)
