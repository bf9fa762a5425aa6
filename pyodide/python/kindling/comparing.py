"""`compare` and `sweep`."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from kindling import agreement, insight, measuring
from kindling.agreement import Difference
from kindling.results import Comparison, Sweep

Alternative: TypeAlias = Column | DataFrame | Callable[[DataFrame], Column | DataFrame]
BATCH_SIZES = ("spark.sql.execution.arrow.maxRecordsPerBatch", "spark.sql.execution.python.udf.maxRecordsPerBatch")


def compare(
    df: DataFrame, alternatives: Mapping[str, Alternative], *, repeats: int = 5, memory: bool = True, title: str = ""
) -> Comparison:
    """Times ways of computing one result from `df`, checks that they agree with the first, and shows the outcome.

    An alternative is a column, or a function that takes `df` and returns a column or a DataFrame.
    `memory=False` skips the extra pass that measures Python's peak memory.
    """
    comparison = measure(df, alternatives, repeats=repeats, memory=memory, title=title)
    comparison.show()
    return comparison


def sweep(
    df: DataFrame | Callable[[int], DataFrame],
    alternatives: Mapping[str, Alternative],
    *,
    rows: Sequence[int] | None = None,
    batch_sizes: Sequence[int] | None = None,
    executors: Sequence[int] | None = None,
    repeats: int = 3,
    title: str = "",
) -> Sweep:
    """Repeats a comparison for each of some row counts, batch sizes or executor counts, and shows the curves.

    With `rows`, the input is the first rows of `df`, cached; or `df` may be a function from a row count to a DataFrame.
    """
    axes = {"rows": rows, "batch_size": batch_sizes, "executors": executors}
    given = [(axis, list(values)) for axis, values in axes.items() if values is not None]
    if len(given) != 1 or not given[0][1] or not all(isinstance(value, int) and value > 0 for value in given[0][1]):
        raise ValueError("Give one of rows, batch_sizes and executors, as a list of positive integers.")
    axis, values = given[0]
    if not isinstance(df, DataFrame) and axis != "rows":
        raise TypeError("The input may be a function only in a sweep over rows.")
    comparisons = []
    with insight.captured():
        for value in values:
            with _at(df, axis, value) as source:
                comparisons.append(measure(source, alternatives, repeats=repeats, memory=False))
    result = Sweep(title, axis, values, comparisons)
    result.show()
    return result


def measure(
    df: DataFrame, alternatives: Mapping[str, Alternative], *, repeats: int, memory: bool, title: str = ""
) -> Comparison:
    if not isinstance(df, DataFrame):
        raise TypeError(f"The input must be a DataFrame, not {type(df).__name__}.")
    if not isinstance(alternatives, Mapping) or not alternatives:
        raise TypeError('Give the alternatives as a dict, such as {"udf": my_udf("x"), "built-in": F.upper("x")}.')
    if repeats < 1:
        raise ValueError("repeats must be at least 1.")
    with insight.captured():
        results = {str(label): _apply(df, label, alternative) for label, alternative in alternatives.items()}
        frames = {label: _as_frame(df, result) for label, result in results.items()}
        timings = measuring.time_in_turn(frames, repeats)
        for label, timing in timings.items():
            if memory and timing.mode not in (None, "built-in"):
                timing.peak_memory = measuring.peak_memory(frames[label])
        baseline, *others = results.items()
        differences = [difference for other in others if (difference := differ(df, baseline, other))]
        return Comparison(title, df.count(), timings, differences)


def differ(
    df: DataFrame, baseline: tuple[str, Column | DataFrame], other: tuple[str, Column | DataFrame]
) -> Difference | None:
    (first, left), (second, right) = baseline, other
    if isinstance(left, Column) and isinstance(right, Column) and _keep_rows(df, left, right):
        return agreement.between_columns(df, (first, left), (second, right))
    return agreement.between_frames((first, _as_frame(df, left)), (second, _as_frame(df, right)))


def _keep_rows(df: DataFrame, *columns: Column) -> bool:
    """Whether each gives one value for each row, unlike an aggregate or `explode`."""
    from pyspark.errors import AnalysisException

    try:
        return bool(df.select("*", *(F.struct(column) for column in columns)).columns)
    except AnalysisException:
        return False


def _apply(df: DataFrame, label: str, alternative: Alternative) -> Column | DataFrame:
    if hasattr(alternative, "evalType") and not isinstance(alternative, Column | DataFrame):
        raise TypeError(f'"{label}" is a UDF. Call it on its columns, as in my_udf("x").')
    result = (
        alternative if isinstance(alternative, Column | DataFrame) or not callable(alternative) else alternative(df)
    )
    if not isinstance(result, Column | DataFrame):
        raise TypeError(f'"{label}" must give a column or a DataFrame, not {type(result).__name__}.')
    return result


def _as_frame(df: DataFrame, result: Column | DataFrame) -> DataFrame:
    return df.select(result) if isinstance(result, Column) else result


@contextlib.contextmanager
def _at(df: DataFrame | Callable[[int], DataFrame], axis: str, value: int) -> Iterator[DataFrame]:
    """The input at one point of a sweep, with the session set up for it."""
    with contextlib.ExitStack() as restore:
        if not isinstance(df, DataFrame):
            df = df(value)
        elif axis == "rows":
            df = restore.enter_context(first_rows(df, value))
            if (found := df.count()) < value:
                raise ValueError(f"The sweep asks for {value:,} rows, but the input has {found:,}.")
        elif axis == "batch_size":
            for key in BATCH_SIZES:
                restore.enter_context(measuring.setting(df.sparkSession, key, str(value)))
        elif insight.host:
            restore.callback(insight.host.set_executors, insight.host.executors())
            insight.host.set_executors(value)
        else:
            raise ValueError("Only Kindling can change the number of executors while a session runs.")
        yield df


@contextlib.contextmanager
def first_rows(df: DataFrame, count: int) -> Iterator[DataFrame]:
    """Cached, and spread over the executors again, which a limit alone would not be."""
    rows = df.limit(count).repartition(max(2, insight.host.executors() if insight.host else 0)).cache()
    try:
        yield rows
    finally:
        rows.unpersist()
