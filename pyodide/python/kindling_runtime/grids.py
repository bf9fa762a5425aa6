"""Tables that the page pages through and sorts."""

import itertools
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BinaryType, NumericType, StructType

from kindling_runtime import page

#: The most rows of a Spark DataFrame that a grid fetches.
ROW_LIMIT = 1_000
PAGE_LIMIT = 1_000
FIRST_PAGE = 50
CELL_LIMIT = 2_000

Sort = dict[str, Any] | None
Page = list[list[str | None]]


def columns_of(schema: StructType) -> list[dict[str, Any]]:
    return [
        _column(field.name, field.dataType.simpleString(), isinstance(field.dataType, NumericType)) for field in schema
    ]


def _column(name: str, data_type: str, numeric: bool) -> dict[str, Any]:
    return {"name": name, "data_type": data_type, "numeric": numeric}


class SparkRows:
    def __init__(self, frame: DataFrame) -> None:
        schema = frame.schema
        self.columns = columns_of(schema)
        if len({name.lower() for name in schema.names}) < len(schema):
            frame = frame.toDF(*(f"{name}_{position}" for position, name in enumerate(schema.names)))
        self.frame = frame
        self.keys = [F.col("`{}`".format(name.replace("`", "``"))) for name in frame.columns]
        self.texts = [
            F.hex(key) if isinstance(field.dataType, BinaryType) else key.cast("string")
            for key, field in zip(self.keys, schema, strict=True)
        ]
        self.order(None)
        self.truncated = self.table.num_rows > ROW_LIMIT
        self.count = min(self.table.num_rows, ROW_LIMIT)

    def order(self, sort: Sort) -> None:
        frame = self.frame
        if sort:
            key = self.keys[sort["column"]]
            frame = frame.orderBy(key.desc_nulls_last() if sort["descending"] else key.asc_nulls_last())
        self.table = frame.limit(ROW_LIMIT + 1).select(self.texts)._to_table()[0]
        self.sort = sort

    def rows(self, start: int, end: int) -> Page:
        return [
            list(row) for row in zip(*(column[start:end].to_pylist() for column in self.table.columns), strict=True)
        ]


class PandasRows:
    truncated = False

    def __init__(self, frame: pd.DataFrame) -> None:
        is_plain = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
        self.frame = frame.copy() if is_plain else frame.reset_index(allow_duplicates=True)
        self.columns = [_column(str(name), str(kind), kind.kind in "iuf") for name, kind in self.frame.dtypes.items()]
        self.frame.columns = pd.RangeIndex(len(self.columns))
        self.count = len(frame)
        self.order(None)

    def order(self, sort: Sort) -> None:
        self.table = self.frame
        if sort:
            self.table = self.frame.sort_values(sort["column"], ascending=not sort["descending"], kind="stable")
        self.sort = sort

    def rows(self, start: int, end: int) -> Page:
        rows = self.table.iloc[start:end].itertuples(index=False, name=None)
        return [[None if value is None or value is pd.NA else str(value) for value in row] for row in rows]


_grids: dict[int, tuple[str, SparkRows | PandasRows]] = {}
_ids = itertools.count()


def register(cell: str, grid: SparkRows | PandasRows) -> dict[str, Any]:
    _grids[grid_id := next(_ids)] = cell, grid
    first_page = read(grid_id, 0, FIRST_PAGE, None)
    return {
        "id": grid_id,
        "columns": grid.columns,
        "rows": grid.count,
        "truncated": grid.truncated,
        "first_page": first_page,
    }


def read(grid: int, offset: int, limit: int, sort: Sort) -> Page:
    if grid not in _grids:
        raise LookupError("These rows are no longer held. Run the cell again.")
    _, source = _grids[grid]
    if sort != source.sort:
        with page.hidden_runs():
            source.order(sort)
    rows = source.rows(offset, min(offset + min(limit, PAGE_LIMIT), source.count))
    return [[f"{text[:CELL_LIMIT]}…" if text and len(text) > CELL_LIMIT else text for text in row] for row in rows]


def forget(cell: str | None = None) -> None:
    """One cell's grids, or all."""
    for grid_id in [grid_id for grid_id, (owner, _) in _grids.items() if cell in (None, owner)]:
        del _grids[grid_id]
