"""Completion, signatures and the list of tables. The text is never run: calls are followed by their annotations."""

import ast
import builtins
import inspect
import keyword
import re
import sys
from contextlib import suppress
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from kindling_runtime import grids, page, sessions

OPTION_LIMIT = 2_000
TOKEN = re.compile(
    r'''"""(?s:.*?)"""|\'\'\'(?s:.*?)\'\'\'|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#.*|(?P<open>["'].*\Z)|\w+|\S'''
)
CLASS_MODULES = ("pyspark.sql", "pyspark.sql.streaming", "pyspark.sql.types", "pyspark.sql.tvf", "pandas", "builtins")
SQL_KEYWORDS = """
    ALL AND AS ASC BETWEEN BY CASE CAST CREATE CROSS DESC DESCRIBE DISTINCT DROP ELSE END EXCEPT EXISTS EXPLAIN FROM
    FULL GROUP HAVING IN INNER INSERT INTERSECT INTO IS JOIN LATERAL LEFT LIKE LIMIT NOT NULL ON OR ORDER OUTER OVER
    PARTITION PIVOT REPLACE RIGHT SELECT SHOW TABLE TEMPORARY THEN UNION USING VALUES VIEW WHEN WHERE WITH
"""

Option = dict[str, str]


class Instance:
    """Some value of a class."""

    def __init__(self, kind: type) -> None:
        self.kind = kind


class Code:
    """The text before the cursor, with the names that it can see."""

    def __init__(self, text: str, variables: dict[str, Any]) -> None:
        self.text = text
        self.tokens = [token for token in TOKEN.finditer(text) if not token[0].startswith("#")]
        self.names = {**vars(builtins), **variables}
        for line in text.split("\n")[:-1]:
            with suppress(SyntaxError, ValueError):
                self.learn(ast.parse(line.strip()))

    def learn(self, line: ast.Module) -> None:
        """Knows the names of lines that have not run yet."""
        match line.body:
            case [ast.Import(names=aliases)]:
                for alias in aliases:
                    name = alias.name if alias.asname else alias.name.partition(".")[0]
                    self.names[alias.asname or name] = sys.modules.get(name)
            case [ast.ImportFrom(module=str(name), names=aliases)] if module := sys.modules.get(name):
                for alias in aliases:
                    found = (
                        vars(module) if alias.name == "*" else {alias.asname or alias.name: member(module, alias.name)}
                    )
                    self.names.update(found)
            case [ast.Assign(targets=[ast.Name(id=name)], value=value)] if self.names.get(name) is None:
                self.names[name] = self.value(value)

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(id=name):
                return self.names.get(name)
            case ast.Constant(value=constant):
                return constant
            case ast.Attribute(value=owner, attr=name):
                return member(self.value(owner), name)
            case ast.Call(func=function):
                return result_of(self.value(function))
            case ast.Subscript(value=owner) if is_frame(self.value(owner)):
                return result_of(F.col)
            case ast.BinOp(left=left) | ast.Compare(left=left):
                return self.value(left)
        return None

    def ending_at(self, end: int) -> Any:
        """The value of the chain of names, calls and subscripts that ends with the token before `end`."""
        start, depth = end, 0
        while start > 0:
            start -= 1
            text = self.tokens[start][0]
            depth += (text in ")]}") - (text in "([{")
            before = self.tokens[start - 1][0] if start else ""
            goes_on = text == "." or before in (".", "\\") or text == "\\"
            is_applied = text in "([" and bool(re.fullmatch(r"\w+|[)\]]", before)) and not keyword.iskeyword(before)
            if depth <= 0 and not goes_on and not is_applied:
                break
        try:
            chain = " ".join(token[0] for token in self.tokens[start:end] if token[0] != "\\")
            return self.value(ast.parse(chain, mode="eval").body)
        except (SyntaxError, ValueError):
            return None

    def callee(self) -> Any:
        depth = 0
        for position in reversed(range(len(self.tokens))):
            text = self.tokens[position][0]
            depth += (text in ")]}") - (text in "([{")
            if depth < 0 and text == "(" and (function := self.ending_at(position)) is not None:
                return function
            depth = max(depth, 0)
        return None

    def columns(self) -> list[Option]:
        """Of the DataFrames that the text names, the nearest first."""
        named = dict.fromkeys(token[0] for token in reversed(self.tokens))
        frames = [frame for name in named if isinstance(frame := self.names.get(name), DataFrame)]
        return [option for frame in frames for option in columns_of(frame)]


def is_frame(value: Any) -> bool:
    return isinstance(value, DataFrame) or (isinstance(value, Instance) and value.kind is DataFrame)


def member(owner: Any, name: str) -> Any:
    found = inspect.getattr_static(owner.kind if isinstance(owner, Instance) else owner, name, None)
    if isinstance(found, property):
        return result_of(found.fget)
    if found is None and is_frame(owner):
        return result_of(F.col)
    return found.__func__ if isinstance(found, classmethod | staticmethod) else found


def result_of(function: Any) -> Instance | None:
    annotation = function if isinstance(function, type) else getattr(function, "__annotations__", {}).get("return")
    if isinstance(annotation, type):
        return Instance(annotation)
    name = str(annotation).removeprefix("Parent")
    scopes = [vars(sys.modules[module]) for module in CLASS_MODULES if module in sys.modules]
    for scope in (*scopes, getattr(function, "__globals__", {})):
        kind = scope.get(name.partition(".")[0])
        kind = getattr(kind, name.partition(".")[2], kind)
        if isinstance(kind, type):
            return Instance(kind)
    return None


def option(label: str, kind: str, detail: str = "") -> Option:
    return {"label": label, "kind": kind, "detail": detail}


def option_for(name: str, value: Any, otherwise: str) -> Option:
    if inspect.ismodule(value):
        return option(name, "namespace")
    if isinstance(value, type):
        return option(name, "class")
    if callable(value):
        return option(name, "function")
    kind = value.kind if isinstance(value, Instance) else type(value)
    return option(name, otherwise, "" if value is None else kind.__name__)


def columns_of(frame: DataFrame) -> list[Option]:
    try:
        return [option(name, "column", kind) for name, kind in frame.dtypes]
    except (PySparkException, OSError):
        return []


def complete(session: str, language: str, before: str) -> dict[str, Any]:
    variables = sessions.enter(session).variables
    prefix = re.split(r"\W", before)[-1]
    with page.hidden_runs():
        options = sql_options(session) if language == "Sql" else python_options(Code(before, variables), prefix)
    wanted = [
        option
        for option in options
        if option["label"].lower().startswith(prefix[:1].lower()) and (prefix or not option["label"].startswith("_"))
    ]
    unique = {option["label"]: option for option in reversed(wanted)}
    return {"prefix": prefix, "options": list(reversed(unique.values()))[:OPTION_LIMIT]}


def python_options(code: Code, prefix: str) -> list[Option]:
    if code.tokens and code.tokens[-1]["open"]:
        return code.columns()
    dot = len(code.tokens) - 1 - bool(prefix)
    if dot > 0 and code.tokens[dot][0] == ".":
        if (owner := code.ending_at(dot)) is None:
            return []
        kind = owner.kind if isinstance(owner, Instance) else type(owner) if is_frame(owner) else owner
        members = [option_for(name, member(kind, name), "property") for name in dir(kind)]
        return members + (columns_of(owner) if isinstance(owner, DataFrame) else [])
    names = [option_for(name, value, "variable") for name, value in code.names.items()]
    return names + [option(word, "keyword") for word in keyword.kwlist]


def sql_options(session: str) -> list[Option]:
    known = tables(session)
    return [
        *(option(table["name"], "table") for table in known),
        *(option(column["name"], "column", column["data_type"]) for table in known for column in table["columns"]),
        *(option(word, "keyword") for word in SQL_KEYWORDS.split()),
        *(option(name, "function") for name in F.__all__ if name.islower()),
    ]


def explain(session: str, language: str, before: str) -> dict[str, str] | None:
    code = Code(before, vars(F) if language == "Sql" else sessions.enter(session).variables)
    named = code.ending_at(len(code.tokens)) if re.search(r"\w\Z", before) else None
    subject = named if callable(named) else code.callee()
    if not callable(subject):
        return None
    try:
        signature = inspect.signature(subject)
        shown = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name not in ("self", "cls")]
        parameters = str(inspect.Signature(shown))
    except (TypeError, ValueError):
        parameters = "(…)"
    return {"signature": getattr(subject, "__name__", "") + parameters, "documentation": inspect.getdoc(subject) or ""}


def tables(session: str) -> list[dict[str, Any]]:
    sessions.enter(session)
    spark = sessions.spark()
    found = []
    with page.hidden_runs():
        for table in spark.catalog.listTables():
            columns = []
            # A view may outlive what it reads.
            with suppress(PySparkException):
                columns = grids.columns_of(spark.table("`{}`".format(table.name.replace("`", "``"))).schema)
            found.append({"name": table.name, "is_view": table.tableType in ("VIEW", "TEMPORARY"), "columns": columns})
    return found
