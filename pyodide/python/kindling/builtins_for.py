"""Finds built-ins that give a UDF's results on the user's own rows."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from kindling import agreement, rewrite
from kindling.rewrite.terms import make
from kindling.sources import Sources
from kindling.udf_uses import Use


class Builtin(NamedTuple):
    term: rewrite.Term
    # Over the columns of the use's input.
    column: Column


def verified(use: Use, rows: DataFrame, sources: Sources) -> Builtin | None:
    """The plainest translation that agrees on `rows`, and on NULL in each argument if the function accepts that."""
    candidates = _candidates(use, rows, sources)
    first = next(candidates, None)
    if not first:
        return None
    results = _with_nulls(use, rows).withColumn("expected", use.called(use.in_mode(use.eval_type))).cache()
    try:
        for candidate in (first, *candidates):
            returns = results.schema["expected"].dataType
            with contextlib.suppress(PySparkException):
                if results.where(~agreement.same(F.col("expected"), candidate.column, returns, returns)).isEmpty():
                    return candidate
        return None
    finally:
        results.unpersist()


def _candidates(use: Use, rows: DataFrame, sources: Sources) -> Iterator[Builtin]:
    seen = set()
    for style in rewrite.Style:
        with contextlib.suppress(rewrite.Untranslatable, PySparkException):
            term = use.translated(rows.schema, sources, style)
            column = _evaluated(use, term, rows)
            given, returns = (
                df.dtypes[0][1] for df in (rows.select(column), rows.select(F.lit(None).cast(use.returns)))
            )
            if given != returns:
                # A cast to the declared type replaces one to Python's.
                term = make("cast", term.type, term.args[0] if term.op == "to int" else term, returns)
                column = _evaluated(use, term, rows)
            if str(column) not in seen:
                seen.add(str(column))
                yield Builtin(term, column)


def _evaluated(use: Use, term: rewrite.Term, rows: DataFrame) -> Column:
    """Runs the very text that would be offered."""
    source = rewrite.render(term, rewrite.Dialect.SPARK, [f"_F.col('{name}')" for name in rows.columns], "_F")
    try:
        column: Column = eval(source, {**getattr(use.function, "__globals__", {}), "_F": F})
    except (TypeError, NameError) as error:
        raise rewrite.Untranslatable from error
    return column


def _with_nulls(use: Use, rows: DataFrame) -> DataFrame:
    sample, udf = rows.limit(1), use.called(use.in_mode(use.eval_type))
    for field in rows.schema:
        probe = sample.withColumn(field.name, F.lit(None).cast(field.dataType))
        # A function that fails on NULL has no answer to keep.
        with contextlib.suppress(PySparkException):
            probe.select(udf).collect()
            rows = rows.union(probe)
    return rows
