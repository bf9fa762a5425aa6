"""The rule `udf-has-builtin`, and the edit that it offers."""

import ast
import contextlib
import dataclasses
import inspect
import itertools
from collections.abc import Iterator
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import functions as F

from kindling import builtins_for, comparing, measuring, rewrite, udf_uses
from kindling.advice.finding import Finding, Review
from kindling.history import site_of
from kindling.runs import ARROW, PANDAS, ROW_MODES
from kindling.sources import Place, Source, Sources
from kindling.udf_uses import Use

RULE = "udf-has-builtin"
# The rewrite is checked on at least this many rows of the input, and on as many as the run itself read.
CHECKED_ROWS = 1_000_000
TIMED_ROWS = 100_000
# The calls that one line may stand for, as in a loop over columns.
MOST_CALLS = 10
# The methods that name a column after its expression.
NAMING = ("select", "groupBy", "groupby")


def udf_has_builtin(review: Review) -> Iterator[Finding]:
    calls: dict[Place, dict[int, Use]] = {}
    rows_read: dict[Place, int] = {}
    for action, run in review.history.new_runs():
        for _, python in run.python_operators:
            if python["eval_type"] in (*ROW_MODES, PANDAS, ARROW) and python["rows"]:
                for name in python["functions"]:
                    for use in udf_uses.uses(review.history, action, name, python["eval_type"]):
                        calls.setdefault(use.site[0], {})[id(use.expression or use.function)] = use
                        rows_read[use.site[0]] = max(python["rows"], rows_read.get(use.site[0], 0))
    # Of nested calls on one line, the innermost ends first.
    for place, by_call in sorted(calls.items(), key=lambda found: found[0].offset):
        uses = [use for use in by_call.values() if looks_expressible(use, review.history.sources)]
        with contextlib.suppress(PySparkException, rewrite.Untranslatable):
            if len(uses) == len(by_call) and not uses[0].expression:
                yield _unverified(uses[0], rows_read[place])
            elif len(uses) == len(by_call):
                yield from _remembered(review, place, uses, max(CHECKED_ROWS, rows_read[place]))


def looks_expressible(use: Use, sources: Sources) -> bool:
    """Whether the function can be translated; for a call in SQL text, with arguments of some types."""
    if use.expression:
        with contextlib.suppress(PySparkException, rewrite.Untranslatable):
            return bool(use.arguments() and use.translated(use.input().schema, sources, rewrite.Style.PLAIN))
        return False
    if use.on_batches or not inspect.isfunction(use.function) or not 0 < use.function.__code__.co_argcount <= 3:
        return False
    for types in itertools.product(("int", "str", "timestamp"), repeat=use.function.__code__.co_argcount):
        with contextlib.suppress(rewrite.Untranslatable):
            term = rewrite.translate(
                use.function, [(None, kind) for kind in types], sources, rewrite.Style.PLAIN, False
            )
            return bool(rewrite.render(term, rewrite.Dialect.SPARK, ["x"] * len(types)))
    return False


def _unverified(use: Use, rows: int) -> Finding:
    return Finding(
        RULE,
        use.site[0],
        f"{use.label} does only what built-in functions can do, without Python.",
        [f"It was called on {rows:,} rows."],
        "Write it with SQL's own functions. To be offered a checked rewrite, call it on a DataFrame's columns.",
    )


def _remembered(review: Review, place: Place, uses: list[Use], most_rows: int) -> Iterator[Finding]:
    """The same text, functions and data are checked once."""
    queries = [use.input().select(use.called(use.in_mode(use.eval_type))).semanticHash() for use in uses[:MOST_CALLS]]
    key = (place.line, place.offset, _functions_module(review.namespace), most_rows, *queries)
    trials = review.history.trials.setdefault(place.source.filename, {})
    if key not in trials:
        trials[key] = list(_verified(review, place, uses, most_rows))
    return (dataclasses.replace(finding, place=place) for finding in trials[key])


def _verified(review: Review, place: Place, uses: list[Use], most_rows: int) -> Iterator[Finding]:
    found = []
    for use in uses[:MOST_CALLS]:
        if not (builtin := builtins_for.verified(use, use.input().limit(most_rows), review.history.sources)):
            return
        found.append(builtin)
    use, (functions, import_line) = uses[0], _functions_module(review.namespace)
    checked = use.input().limit(most_rows).count()
    with comparing.first_rows(use.input(), TIMED_ROWS) as rows:
        columns = {"udf": use.called(use.in_mode(use.eval_type)), "built-in": found[0].column}
        timings = measuring.time_in_turn({label: rows.select(column) for label, column in columns.items()}, repeats=3)
    slow, quick = (timing.median for timing in timings.values())

    call = place.call()
    arguments = [_argument_sources(each, place, call, functions) for each in uses[:MOST_CALLS]]
    placeholders = [f"{functions}.col('{name}')" for name in "abcdefghijklmnopqrstuvwxyz"]
    texts = {
        rewrite.render(builtin.term, rewrite.Dialect.SPARK, sources or placeholders, functions)
        for builtin, sources in zip(found, arguments, strict=True)
    }
    finding = Finding(
        RULE,
        place,
        f"Built-in functions give the same results as {use.label.replace('This', 'this')}, without Python.",
        [
            f"They agree on {'the first' if checked == most_rows else 'all'} {checked:,} rows, NULLs included.",
            f"On {min(checked, TIMED_ROWS):,} rows the UDF took {slow:.0f} ms, and the built-ins {quick:.0f} ms.",
        ],
        "Replace the call with built-ins, which the engine runs itself and can optimise.",
        min(texts),
    )
    if call and all(arguments) and len(texts) == 1 and len(uses) <= MOST_CALLS:
        edits = [_edit(place.source, call, _in_context(min(texts), use, place.source, call))]
        if import_line:
            edits.insert(0, _import_edit(place.source, call, import_line))
        finding.rewrite = {"edits": edits, "speed_up": slow / (quick or 1), "rows": checked}
    yield finding


def _functions_module(namespace: dict[str, Any]) -> tuple[str, str | None]:
    """The user's name for `pyspark.sql.functions`; or a free one, with the import that binds it."""
    for name, value in namespace.items():
        if value is F:
            return name, None
    free = next(name for name in ("F", "sf", "spark_functions") if name not in namespace)
    return free, f"from pyspark.sql import functions as {free}\n"


def _argument_sources(use: Use, place: Place, call: ast.Call | None, functions: str) -> list[str] | None:
    """The source of each argument as a column, if the call spells them out."""
    nodes = [*call.args, *(keyword.value for keyword in call.keywords)] if call else []
    columns = [column for _, column in use.arguments()]
    if len(nodes) != len(columns) or any(isinstance(node, ast.Starred) for node in nodes):
        return None
    # Given a name, the UDF made the column itself.
    is_name = [site_of(column._expr) == use.site for column in columns]
    sources = [place.source.segment(node) for node in nodes]
    return [f"{functions}.col({text})" if named else text for text, named in zip(sources, is_name, strict=True)]


def _in_context(text: str, use: Use, source: Source, call: ast.Call) -> str:
    """Keeps the column's name where the user gave none, and brackets what would otherwise bind wrongly."""
    bracketed = text if isinstance(ast.parse(text, mode="eval").body, ast.Call) else f"({text})"
    parent = source.parents[call]
    holder = source.parents[parent] if isinstance(parent, ast.List) else parent
    if isinstance(holder, ast.Call) and isinstance(holder.func, ast.Attribute) and holder.func.attr in NAMING:
        return f"{bracketed}.alias({use.column_name()!r})"
    return text if isinstance(parent, ast.Call | ast.keyword | ast.Assign | ast.Return | ast.Dict) else bracketed


def _edit(source: Source, node: ast.expr, text: str) -> dict[str, Any]:
    lines = source.text.split("\n")

    def column(line: int, offset: int) -> int:
        """The syntax tree counts UTF-8 bytes, and the editor UTF-16 units."""
        return len(lines[line - 1].encode()[:offset].decode().encode("utf-16-le")) // 2

    end_line = node.end_lineno or node.lineno
    return {
        "file": source.filename,
        "start_line": node.lineno,
        "start_column": column(node.lineno, node.col_offset),
        "end_line": end_line,
        "end_column": column(end_line, node.end_col_offset or 0),
        "old": source.segment(node),
        "text": text,
    }


def _import_edit(source: Source, call: ast.Call, text: str) -> dict[str, Any]:
    """Inserts before the cell's first import, or else before the statement that holds the call."""
    statement: Any = list(source.ancestors(call))[-2]
    imports = [node for node in source.tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    others = [node for node in imports if getattr(node, "module", "") != "__future__"]
    line = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ()), *others))
    return _edit(source, ast.Name("", lineno=line, col_offset=0, end_lineno=line, end_col_offset=0), text)
