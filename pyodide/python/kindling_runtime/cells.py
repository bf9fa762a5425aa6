"""Runs a cell."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from pyspark.sql.connect.dataframe import DataFrame

from kindling import insight
from kindling_runtime import display, interpreter, page, sessions

#: In characters. A script's output goes to a terminal, and has no limit.
PRINT_LIMIT = 1_000_000
SQL_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|--[^\n]*|/\*.*?\*/|\w+|\S""", re.DOTALL)
MAGIC = re.compile(r"\s*[%!]")


def run(cell: dict[str, str]) -> None:
    is_script = cell["language"] == "Script"
    filename = cell["id"] if is_script else f"<cell {cell['id']}>"
    variables = sessions.enter(cell["session"]).variables
    page.cells[filename] = cell["id"]
    page.host.printer.begin(float("inf") if is_script else PRINT_LIMIT)
    display.begin(cell["id"])
    source = cell["source"].removeprefix("\ufeff").replace("\r\n", "\n")
    interpreter.remember_source(filename, source)
    page.host.sources.set(filename, source)
    insight.begin_cell(filename, "" if cell["language"] == "Sql" else source)
    try:
        if cell["language"] == "Sql":
            _run_sql(source, filename)
        elif is_script:
            _run_script(source, filename, variables)
        else:
            _run_python(source, filename, variables)
    finally:
        display.show_figures()
    if not is_script or os.environ.get("KINDLING_ADVICE") == "1":
        _advise()
    _release_frames()


def _release_frames() -> None:
    """PySpark caches a few methods' answers for good, and with them every DataFrame that was asked."""
    for method in vars(DataFrame).values():
        if hasattr(method, "cache_clear"):
            method.cache_clear()


def _advise() -> None:
    try:
        findings = insight.end_cell()
    except Exception as error:
        # The cell itself went well, and must not look as if it had failed.
        print(f"Kindling could not review this cell: {error!r}", file=sys.stderr)
        return
    if findings:
        page.show("Json", {"kind": "advice", "value": findings})


def _run_script(source: str, filename: str, variables: dict[str, Any]) -> None:
    variables["__file__"] = filename
    sys.argv = [filename]
    try:
        exec(compile(source, filename, "exec", dont_inherit=True), variables)
    except SystemExit as ending:
        if ending.code:
            raise


def _run_python(source: str, filename: str, variables: dict[str, Any]) -> None:
    try:
        module = ast.parse(source, filename)
    except SyntaxError as error:
        if MAGIC.match(error.text or ""):
            error.add_note("Kindling has no % magics or ! commands. Packages load when you import them.")
        raise
    last = module.body[-1] if module.body else None
    if not isinstance(last, ast.Expr) or source.rstrip().endswith(";"):
        exec(compile(module, filename, "exec", dont_inherit=True), variables)
        return
    module.body.pop()
    exec(compile(module, filename, "exec", dont_inherit=True), variables)
    value = eval(compile(ast.Expression(last.value), filename, "eval", dont_inherit=True), variables)
    if value is not None:
        _at_line(filename, last.lineno, display.show_result, value)


def _run_sql(source: str, filename: str) -> None:
    result = None
    for line, statement in _statements(source):
        result = line, _at_line(filename, line, sessions.spark().sql, statement)
    if result and _at_line(filename, result[0], getattr, result[1], "columns"):
        _at_line(filename, result[0], display.display, result[1])


def _statements(source: str) -> Iterator[tuple[int, str]]:
    """Each with its first line. A `BEGIN` block is one statement."""
    tokens = [token for token in SQL_TOKEN.finditer(source) if not token[0].startswith(("--", "/*"))]
    is_block = bool(tokens) and tokens[0][0].upper() == "BEGIN"
    start = None
    for token in [*tokens, None]:
        if token and (is_block or token[0] != ";"):
            start = token.start() if start is None else start
        elif start is not None:
            yield source.count("\n", 0, start) + 1, source[start : token.start() if token else None]
            start = None


def _at_line(filename: str, line: int, function: Any, *arguments: Any) -> Any:
    """Calls from a frame at the user's line, so that errors and runs are placed there."""
    code = compile("\n" * (line - 1) + "function(*arguments)", filename, "eval")
    return eval(code, {"function": function, "arguments": arguments})
