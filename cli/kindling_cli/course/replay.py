"""Runs a lesson's cells and gathers what each prints.

The same code runs on Kindling and on Apache Spark, so that any difference is the engine's. Its text is sent to the
browser, so it imports nothing from this package.
"""

import ast
import linecache
import re
from contextlib import redirect_stdout
from io import StringIO
from typing import Any

STATEMENT = re.compile(r"""(?:--[^\n]*|/\*.*?\*/|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|[^;])+""", re.DOTALL)
COMMENTS = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)


def replay(spark: Any, cells: list[tuple[str, str]]) -> list[tuple[str, str | None]]:
    """Takes each cell's language and source, and returns what it printed and the error that it raised."""
    namespace = {"__name__": "__main__", "spark": spark, "display": _display}
    outcomes = []
    for number, (language, source) in enumerate(cells):
        failure = None
        with redirect_stdout(StringIO()) as printed:
            try:
                _display(_sql(spark, source) if language == "sql" else _python(source, f"<{number}>", namespace))
            except Exception as error:
                condition = error.getCondition() if hasattr(error, "getCondition") else None
                failure = f"{type(error).__name__} {condition or ''}".strip()
        outcomes.append((printed.getvalue(), failure))
    return outcomes


def _python(source: str, name: str, namespace: dict[str, Any]) -> object:
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    statements = ast.parse(source, name).body
    last = statements.pop() if statements and isinstance(statements[-1], ast.Expr) else None
    exec(compile(ast.Module(statements, []), name, "exec"), namespace)
    return eval(compile(ast.Expression(last.value), name, "eval"), namespace) if isinstance(last, ast.Expr) else None


def _sql(spark: Any, source: str) -> object:
    results = [spark.sql(text) for text in STATEMENT.findall(source) if COMMENTS.sub("", text).strip()]
    return results[-1] if results else None


def _display(*values: Any) -> None:
    from pyspark.sql import DataFrame

    for value in values:
        if isinstance(value, DataFrame):
            value.show(truncate=False)
        elif value is not None:
            print(repr(value))
