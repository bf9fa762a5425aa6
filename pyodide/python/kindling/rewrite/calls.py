"""The functions, methods and attributes of Python, pandas and pyarrow that have built-in equals."""

from __future__ import annotations

import ast
import datetime
import re
import string
import sys
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from kindling.rewrite import operators, patterns
from kindling.rewrite.terms import (
    BOOL,
    DATE,
    DAYS,
    FLOAT,
    INT,
    JSON,
    MATCH,
    MOMENTS,
    NUMBERS,
    OTHER,
    TEXT,
    TIMESTAMP,
    Term,
    Untranslatable,
    choice,
    common_type,
    constant,
    make,
)

if TYPE_CHECKING:
    from kindling.rewrite.reader import Reader

Keywords = dict[str, Term]
MATH = "sqrt exp log log2 log10 log1p sin cos tan asin acos atan atan2 tanh hypot radians degrees".split()
DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")
CHARACTER_CLASSES = {"isdigit": r"\d", "isdecimal": r"\d", "isnumeric": r"\d", "isalpha": r"[^\W\d_]", "isspace": r"\s"}
ARROW_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**"}
ARROW_TESTS = {
    **{"equal": "==", "not_equal": "!=", "less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="},
    **{"and_": "and", "or_": "or", "invert": "not", "is_null": "is null", "is_valid": "is not null"},
    **{"starts_with": "startswith", "ends_with": "endswith", "match_substring": "contains"},
}


def imported(statement: ast.Import | ast.ImportFrom) -> Keywords:
    """Only of modules that are loaded already."""
    if isinstance(statement, ast.Import):
        names = {alias.asname or alias.name.partition(".")[0]: alias for alias in statement.names}
        return {name: constant(sys.modules[alias.name if alias.asname else name]) for name, alias in names.items()}
    module = vars(sys.modules[statement.module or ""])
    return {alias.asname or alias.name: constant(module[alias.name]) for alias in statement.names}


def attribute(reader: Reader, value: Term, name: str) -> Term:
    if value.is_constant and hasattr(value.known(types.ModuleType | type), name):
        return constant(getattr(value.value, name))
    if reader.on_batches and name in ("str", "dt"):
        return make("each", value.type, value)
    value = value.args[0] if value.op == "each" else value
    if value.type in MOMENTS and name in (*DATE_PARTS, "dayofweek"):
        return make("weekday" if name == "dayofweek" else name, INT, value)
    if value.type == DAYS and name == "days":
        return make(value.op, INT, *value.args)
    return value.field(name)


def function(reader: Reader, callee: Callable[..., Any], args: list[Term], keywords: Keywords) -> Term:
    owner = getattr(callee, "__objclass__", None) or getattr(callee, "__self__", None)
    home = getattr(callee, "__module__", None) or getattr(owner, "__module__", type(callee).__module__)
    name = getattr(callee, "__name__", "")
    if isinstance(callee, types.MethodDescriptorType):
        return method(reader, args[0], name, args[1:], keywords)
    match home.partition(".")[0]:
        case "re":
            return patterns.call(reader, name, args, keywords)
        case "datetime":
            return _datetime(reader, name, args, keywords)
        case "builtins" if not keywords:
            return _builtin(reader, name, args)
        case "math" | "numpy" if not keywords:
            return _math(reader, name, args)
        case "json" if name == "loads" and not keywords:
            return make("json", JSON, *args, "$")
        case "pyarrow" if reader.on_batches and not keywords:
            return _arrow(reader, name, args)
        case "pandas" if reader.on_batches and name == "Series" and len(args) == 1:
            return args[0]
    raise Untranslatable


def _builtin(reader: Reader, name: str, args: list[Term]) -> Term:
    first = args[0]
    if reader.on_batches and name not in ("abs", "round", "pow"):
        raise Untranslatable
    match name, args:
        case "len", [_]:
            return operators.size(first)
        case "str", [_]:
            return operators.formatted(reader, first)
        case "bool", [_]:
            return operators.truth(first)
        case "int" | "float", [_] if first.type in (TEXT, BOOL, JSON, *NUMBERS):
            if reader.is_lenient:
                return make("try cast", name, first, "long" if name == INT else "double")
            return first if first.type == name else make(f"to {name}", name, first)
        case "isinstance", [_, kinds] if first.type in (TEXT, INT, FLOAT):
            wanted = kinds.value if isinstance(kinds.value, list) else [kinds.known(type)]
            is_kind = {TEXT: str, INT: int, FLOAT: float}[first.type] in wanted
            return make("is not null", BOOL, first) if is_kind else constant(False)
        case "min" | "max", [_] if first.op != "items":
            return make(f"array {name}", first.element, first)
        case "min" | "max", _:
            args = operators.items(first) if len(args) == 1 else args
            return make("least" if name == "min" else "greatest", common_type(*args), *args)
        case "sum", [_] if first.element in NUMBERS:
            return make("sum", first.element, first, "long" if first.element == INT else "double")
        case "sorted", [_]:
            return make("sorted", first.type, first.as_list())
        case "round", [_]:
            return make("to int", INT, _math(reader, name, args))
    return _math(reader, name, args)


def _math(reader: Reader, name: str, args: list[Term]) -> Term:
    if name == "where":
        return choice(*args)
    if not all(arg.type in NUMBERS for arg in args):
        raise Untranslatable
    match name, args:
        case "abs" | "fabs" | "absolute", [value]:
            return make("abs", value.type, value)
        case "round", [value, *digits]:
            return make("round", value.type, value, digits[0].known(int) if digits else 0)
        case "floor" | "ceil", [value]:
            return make(name, INT, value)
        case "pow" | "power", [base, exponent]:
            return operators.arithmetic(reader, "**", base, exponent)
        case "minimum" | "maximum", [_, _]:
            return make("least" if name == "minimum" else "greatest", common_type(*args), *args)
        case "isnan", [value]:
            return make("is nan", BOOL, value)
        case "log", [value, base]:
            return make("/", FLOAT, make("log", FLOAT, value), make("log", FLOAT, base))
        case _ if name in MATH:
            return make(name, FLOAT, *args)
    raise Untranslatable


def _datetime(reader: Reader, name: str, args: list[Term], keywords: Keywords) -> Term:
    match name, args:
        case "timedelta", _ if len(args) + len(keywords) == 1:
            unit, amount = ("days", args[0]) if args else keywords.popitem()
            return Term("timedelta", OTHER, (amount,), value=unit)
        case "strptime", [text, pattern]:
            op = "try strptime" if reader.is_lenient else "strptime"
            return make(op, TIMESTAMP, text, pattern, operators.java_pattern(pattern.known(str)))
        case "fromisoformat", [text]:
            return make("cast", TIMESTAMP, text, "timestamp")
        case "date", [_, _, _] if all(arg.is_constant for arg in args):
            return constant(datetime.date(*(arg.value for arg in args)))
        case "date", [_, _, _]:
            return make("make date", DATE, *args)
    raise Untranslatable


def _arrow(reader: Reader, name: str, args: list[Term]) -> Term:
    name = name.removesuffix("_checked")
    if name in ARROW_OPERATORS:
        return operators.arithmetic(reader, ARROW_OPERATORS[name], *args)
    if name in ARROW_TESTS:
        return make(ARROW_TESTS[name], BOOL, *args)
    if name in DATE_PARTS:
        return attribute(reader, args[0], name)
    match name, args:
        case "if_else", _:
            return choice(*args)
        case "scalar", [value]:
            return value
        case "fill_null" | "coalesce", [_, _]:
            return make("coalesce", common_type(*args), *args)
        case "utf8_upper" | "utf8_lower" | "utf8_title" | "utf8_reverse", [text]:
            return make(name.removeprefix("utf8_"), TEXT, text)
        case "utf8_length", [text]:
            return operators.size(text)
    return _math(reader, "log" if name == "ln" else name, args)


def method(reader: Reader, receiver: Term, name: str, args: list[Term], keywords: Keywords) -> Term:
    if receiver.op == "each":
        return _each(reader, receiver.args[0], name, args, keywords)
    if reader.on_batches and (not receiver.is_constant or name in ("mask", "where")):
        return _series(reader, receiver, name, args, keywords)
    if receiver.is_constant and isinstance(receiver.value, re.Pattern):
        return patterns.call(reader, name, [receiver, *args], keywords)
    if receiver.type == TEXT:
        return _text(reader, receiver, name, args, keywords)
    match name, args:
        case "get", [key, *default] if receiver.is_constant:
            return operators.lookup(receiver.known(dict), key, default[0] if default else constant(None))
        case "get", [key] if receiver.type == JSON:
            return operators.indexed(reader, receiver, key)
        case "group", _ if receiver.type == MATCH and len(args) <= 1:
            return operators.indexed(reader, receiver, args[0] if args else constant(0))
    return _moment(receiver, name, args)


def _moment(moment: Term, name: str, args: list[Term]) -> Term:
    match moment.type in MOMENTS and name, args:
        case "strftime", [pattern]:
            return operators.strftime(moment, pattern.known(str))
        case "isoformat", []:
            return operators.strftime(moment, "%F" if moment.type == DATE else "%FT%T")
        case "weekday", []:
            return make("weekday", INT, moment)
        case "isoweekday", []:
            return make("+", INT, make("weekday", INT, moment), 1)
        case "date", []:
            return make("to date", DATE, moment)
    raise Untranslatable


def _text(reader: Reader, text: Term, name: str, args: list[Term], keywords: Keywords) -> Term:
    if name == "format":
        return _format(reader, text.known(str), args, keywords)
    if keywords:
        raise Untranslatable
    match name, args:
        case "upper" | "lower" | "title" | "casefold", []:
            return make(name.replace("casefold", "lower"), TEXT, text)
        case "capitalize", []:
            first, rest = make("slice", TEXT, text, 0, 1, 1, 1), make("rest", TEXT, text, 1, 2)
            return operators.concat([make("upper", TEXT, first), make("lower", TEXT, rest)])
        case "strip" | "lstrip" | "rstrip", [] if reader.is_exact:
            space = {"strip": r"^\s+|\s+$", "lstrip": r"^\s+", "rstrip": r"\s+$"}[name]
            return patterns.call(reader, "sub", [constant(space), constant(""), text], {})
        case "strip" | "lstrip" | "rstrip", _ if len(args) <= 1:
            return make(f"{name} these" if args else name, TEXT, text, *args)
        case "startswith" | "endswith", [part]:
            parts = [part] if part.type == TEXT else operators.items(part)
            return operators.joined("or", [make(name, BOOL, text, one) for one in parts])
        case "removeprefix" | "removesuffix", [part]:
            found = ("^{}" if name == "removeprefix" else "{}$").format(re.escape(part.known(str)))
            return patterns.call(reader, "sub", [constant(found), constant(""), text], {})
        case "replace", [_, _]:
            return make(name, TEXT, text, *args)
        case "find", [part]:
            return make(name, INT, text, part)
        case "count", [part]:
            return make(name, INT, text, part, re.escape(part.known(str)))
        case "zfill", [width]:
            return make("rjust", TEXT, text, width, "0")
        case "rjust" | "ljust", [width, *fill]:
            return make(name, TEXT, text, width, *(fill or [constant(" ")]))
        case "split", []:
            return make("words", f"list {TEXT}", text)
        case "split", [separator]:
            return make(name, f"list {TEXT}", text, re.escape(separator.known(str)))
        case "join", [parts] if parts.op == "items":
            return operators.concat([piece for part in parts.args for piece in (text, part)][1:])
        case "join", [parts]:
            return make(name, TEXT, parts.as_list(), text.known(str))
        case _, [] if name in CHARACTER_CLASSES:
            return operators.truth(
                patterns.call(reader, "fullmatch", [constant(f"{CHARACTER_CLASSES[name]}+"), text], {})
            )
    raise Untranslatable


def _format(reader: Reader, template: str, args: list[Term], keywords: Keywords) -> Term:
    parts, unnumbered = [], list(args)
    for text, field, spec, conversion in string.Formatter().parse(template):
        parts.append(constant(text))
        if conversion:
            raise Untranslatable
        if field is not None:
            value = unnumbered.pop(0) if not field else args[int(field)] if field.isdigit() else keywords[field]
            parts.append(operators.formatted(reader, value, spec or ""))
    return operators.concat(parts)


def _each(reader: Reader, values: Term, name: str, args: list[Term], keywords: Keywords) -> Term:
    """A method after `.str` or `.dt`."""
    if values.type in MOMENTS:
        return _moment(values, name, args)
    is_regex = keywords.pop("regex", constant(name == "contains")).known(bool)
    match name, args:
        case "len", []:
            return operators.size(values)
        case "contains", [part] if not keywords:
            return make("matches" if is_regex else "contains", BOOL, values, part)
        case "replace", [pattern, replacement] if is_regex:
            return patterns.call(reader, "sub", [pattern, replacement, values], keywords)
        case "slice", [start, stop]:
            return operators.sliced(reader, make("each", TEXT, values), start.known(int), stop.known(int))
    return _text(reader, values, name, args, keywords)


def _series(reader: Reader, series: Term, name: str, args: list[Term], keywords: Keywords) -> Term:
    if keywords:
        raise Untranslatable
    match name, args:
        case "apply" | "map", [callee]:
            reader.on_batches = False
            try:
                return reader.call(callee, [series], {})
            finally:
                reader.on_batches = True
        case "mask", [test, other]:
            return choice(test, other, series)
        case "where", [test, other]:
            return choice(test, series, other)
        case "fillna", [other]:
            return make("coalesce", common_type(series, other), series, other)
        case "isna" | "isnull" | "notna" | "notnull", []:
            return make("is null" if name.startswith("is") else "is not null", BOOL, series)
        case "isin", [values]:
            return make("in", BOOL, series, values)
        case "clip", [low, high]:
            return _math(reader, "minimum", [_math(reader, "maximum", [series, low]), high])
        case "astype", [kind]:
            wanted = re.sub(r"\d+$", "", str(getattr(kind.value, "__name__", kind.value))).lower()
            return make({INT: "to int", FLOAT: "to float", TEXT: "to text"}[wanted], wanted, series)
        case "abs" | "round", _:
            return _math(reader, name, [series, *args])
    raise Untranslatable
