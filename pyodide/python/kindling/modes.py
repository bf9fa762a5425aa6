"""Compares a scalar UDF that has run with itself in the other modes."""

import contextlib
import functools
import math
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from kindling import agreement, builtins_for, comparing, insight, rewrite, udf_uses
from kindling.history import History
from kindling.results import Comparison
from kindling.rewrite import Dialect
from kindling.runs import ARROW, ARROW_OPTIMISED, MODE_NAMES, PANDAS, PICKLED, ROW_MODES
from kindling.udf_uses import Use

MOST_ROWS = 1_000_000
DIALECTS = {PICKLED: Dialect.PYTHON, ARROW_OPTIMISED: Dialect.PYTHON, PANDAS: Dialect.PANDAS, ARROW: Dialect.ARROW}


class NotComparable(Exception):
    pass


def compare_modes(history: History, run_id: int, name: str) -> Comparison:
    use = _use(history, run_id, name)
    try:
        with insight.captured(), comparing.first_rows(use.input(), MOST_ROWS) as rows:
            original = use.called(use.in_mode(use.eval_type))
            columns, skipped = {MODE_NAMES[use.eval_type]: original}, {}
            for mode in (mode for mode in DIALECTS if mode != use.eval_type):
                variants = _variants(use, mode, rows, history)
                if found := next((variant for variant in variants if _agrees(rows, original, variant[1])), None):
                    columns[found[0]] = found[1]
                else:
                    skipped[MODE_NAMES[mode]] = "No form of the function in this mode gave the same results."
            if builtin := builtins_for.verified(use, rows, history.sources):
                columns["built-in"] = builtin.column
            else:
                skipped["built-in"] = "No built-ins were found that give the same results."
            comparison = comparing.measure(rows, columns, repeats=3, memory=True, title=f"{name} in each mode")
    except PySparkException as error:
        raise NotComparable(f"{use.label} could not be run again on its own. {_reason(error)}") from error
    comparison.skipped = skipped
    return comparison


def _use(history: History, run_id: int, name: str) -> Use:
    for action in history.actions:
        for _, python in (found for run in action.runs if run.id == run_id for found in run.python_operators):
            if name in python["functions"] and python["eval_type"] in DIALECTS:
                for use in udf_uses.uses(history, action, name, python["eval_type"]):
                    if not use.expression:
                        raise NotComparable(
                            f"{name} was called from SQL text. Call it on a DataFrame to compare modes."
                        )
                    return use
    raise NotComparable("That run is no longer known. Run its cell again.")


def _variants(use: Use, mode: int, rows: DataFrame, history: History) -> Iterator[tuple[str, Column]]:
    """Forms of the function in a mode, the most fitting first."""
    if mode in ROW_MODES and not use.on_batches:
        yield MODE_NAMES[mode], use.called(use.in_mode(mode))
        return
    for style in rewrite.Style:
        with contextlib.suppress(rewrite.Untranslatable):
            function = _derived(use.translated(rows.schema, history.sources, style), DIALECTS[mode], rows.columns)
            yield MODE_NAMES[mode], use.in_mode(mode, function)(*map(F.col, rows.columns))
    if mode == PANDAS and not use.on_batches:
        yield "pandas, row by row", use.called(use.in_mode(mode, _row_by_row(use.function)))


def _derived(term: rewrite.Term, dialect: Dialect, names: list[str]) -> Callable[..., Any]:
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc

    body = rewrite.render(term, dialect, names)
    if dialect == Dialect.PYTHON:
        body = f"None if {' or '.join(f'{name} is None' for name in names)} else {body}"
    modules = {"np": np, "pd": pd, "pa": pa, "pc": pc, "re": re, "math": math}
    function: Callable[..., Any] = eval(
        f"lambda {', '.join(names)}: {body}", {**modules, "functools": functools, "operator": operator}
    )
    return function


def _row_by_row(function: Callable[..., Any]) -> Callable[..., Any]:
    def on_batch(*columns: Any, **named: Any) -> Any:
        import pandas as pd

        values = [column.astype(object).where(column.notna(), None) for column in (*columns, *named.values())]
        first_named = len(columns)
        rows = zip(*values, strict=True)
        if not named:
            return pd.Series([function(*row) for row in rows])
        return pd.Series(
            [function(*row[:first_named], **dict(zip(named, row[first_named:], strict=True))) for row in rows]
        )

    return on_batch


def _agrees(rows: DataFrame, original: Column, variant: Column) -> bool:
    try:
        return not agreement.between_columns(rows, ("original", original), ("variant", variant))
    except PySparkException:
        return False


def _reason(error: PySparkException) -> str:
    return str(error).strip().splitlines()[0]
