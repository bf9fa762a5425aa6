"""Finds the rows on which two ways of computing a result differ."""

import re
from typing import Any, NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, DoubleType, FloatType, MapType, NumericType

ROWS_SHOWN = 5
# Equal formulas round differently, as x * 9 / 5 and x * 1.8 do.
TOLERANCE = {DoubleType(): 1e-12, FloatType(): 1e-6}


class Difference(NamedTuple):
    label: str
    columns: list[str]
    rows: list[list[str]]


def same(left: Column, right: Column, left_type: DataType, right_type: DataType) -> Column:
    """True or false, never NULL."""
    if isinstance(left_type, NumericType) and isinstance(right_type, NumericType):
        tolerance = max(TOLERANCE.get(left_type, 0), TOLERANCE.get(right_type, 0))
        if not tolerance:
            return left.eqNullSafe(right)
        gap = F.abs(left.cast("double") - right.cast("double"))
        is_close = (gap < float("inf")) & (gap <= tolerance * F.greatest(F.abs(left), F.abs(right)))
        return left.eqNullSafe(right) | F.coalesce(is_close, F.lit(False))
    if left_type.simpleString() != right_type.simpleString():
        return left.isNull() & right.isNull()
    return _comparable(left, left_type).eqNullSafe(_comparable(right, right_type))


def between_columns(df: DataFrame, baseline: tuple[str, Column], other: tuple[str, Column]) -> Difference | None:
    mentioned = set(re.findall(r"\w+", f"{baseline[1]} {other[1]}"))
    inputs = [name for name in dict.fromkeys(df.columns) if name in mentioned and df.columns.count(name) == 1]
    names = [f"_{position}" for position in range(len(inputs) + 2)]
    both = df.select(*inputs, baseline[1], other[1]).toDF(*names)
    left, right = both.schema.fields[-2:]
    differing = both.where(~same(F.col(left.name), F.col(right.name), left.dataType, right.dataType))
    rows = _first_rows(differing)
    return Difference(other[0], [*inputs, baseline[0], other[0]], rows) if rows else None


def between_frames(baseline: tuple[str, DataFrame], other: tuple[str, DataFrame]) -> Difference | None:
    """Rows are compared in any order, and columns by position."""
    shapes = [[_family(field.dataType) for field in df.schema] for _, df in (baseline, other)]
    if shapes[0] != shapes[1]:
        schemas = [[label, df.schema.simpleString()] for label, df in (baseline, other)]
        return Difference(other[0], ["alternative", "schema"], schemas)
    left, right = rounded(baseline[1]), rounded(other[1])
    rows = [[baseline[0], *row] for row in _first_rows(left.exceptAll(right))]
    rows += [[other[0], *row] for row in _first_rows(right.exceptAll(left))]
    return Difference(other[0], ["only in", *baseline[1].columns], rows) if rows else None


def _family(data_type: DataType) -> str:
    return "number" if isinstance(data_type, NumericType) else data_type.simpleString()


def _comparable(column: Column, data_type: DataType) -> Column:
    if isinstance(data_type, MapType):
        return F.array_sort(F.transform(F.map_entries(column), lambda entry: entry.cast("string")))
    return column.cast("string") if re.search("map<|variant", data_type.simpleString()) else column


def rounded(df: DataFrame) -> DataFrame:
    """Sums depend on the order of their terms, so whole results keep nine digits."""
    df = df.toDF(*(f"_{position}" for position in range(len(df.columns))))
    columns = []
    for field in df.schema:
        column = F.col(field.name)
        if field.dataType in TOLERANCE:
            column = F.when(column.isNotNull(), F.format_string("%.8e", column.cast("double")).cast("double"))
        columns.append(_comparable(column, field.dataType).alias(field.name))
    return df.select(columns)


def _first_rows(df: DataFrame) -> list[list[str]]:
    rows = df.limit(ROWS_SHOWN).select([F.col(name).cast("string") for name in df.columns]).collect()
    return [[_cell(value) for value in row] for row in rows]


def _cell(value: Any) -> str:
    return "NULL" if value is None else str(value)
