"""Python's operators, by the types of their operands."""

from __future__ import annotations

import ast
import datetime
import functools
import re
from typing import TYPE_CHECKING

from kindling.rewrite.terms import (
    BOOL,
    DATE,
    DAYS,
    FLOAT,
    INT,
    JSON,
    MATCH,
    MOMENTS,
    NONE,
    NUMBERS,
    OTHER,
    STRUCT,
    TEXT,
    Term,
    Untranslatable,
    choice,
    common_type,
    constant,
    make,
)

if TYPE_CHECKING:
    from kindling.rewrite.reader import Reader

ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"}
COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
LARGEST_LOOKUP = 30


def truth(term: Term) -> Term:
    """What `bool()` gives."""
    if term.is_constant:
        return constant(bool(term.value))
    if term.type == BOOL:
        return term
    if term.type == MATCH:
        return make("matches", BOOL, *term.args)
    present = make("is not null", BOOL, term)
    if term.type in MOMENTS:
        return present
    if term.type in (TEXT, *NUMBERS):
        return make("and", BOOL, present, make("!=", BOOL, term, "" if term.type == TEXT else 0))
    return make("and", BOOL, present, make(">", BOOL, size(term), 0))


def size(term: Term) -> Term:
    if term.is_constant:
        return constant(len(term.value))
    return make("length", INT, term) if term.type == TEXT else make("size", INT, term.as_list())


def negation(reader: Reader, test: Term) -> Term:
    if test.is_constant:
        return constant(not test.value)
    opposite = {"is null": "is not null", "is not null": "is null"}.get(test.op)
    return make(opposite, BOOL, *test.args) if opposite else make("not", BOOL, _settled(reader, test))


def _settled(reader: Reader, test: Term) -> Term:
    """False where SQL's answer is unknown."""
    return make("coalesce", BOOL, test, False) if reader.is_exact and test.op != "same" else test


def joined(op: str, tests: list[Term]) -> Term:
    decisive = op == "or"
    if any(test.is_constant and bool(test.value) == decisive for test in tests):
        return constant(decisive)
    open_tests = [test for test in tests if not test.is_constant] or [constant(not decisive)]
    return functools.reduce(lambda left, right: make(op, BOOL, left, right), open_tests)


def boolean(reader: Reader, is_and: bool, values: list[Term]) -> Term:
    if all(value.type == BOOL for value in values):
        return joined("and" if is_and else "or", values)
    first, rest = values[0], values[1] if len(values) == 2 else boolean(reader, is_and, values[1:])
    if is_and and first.type != rest.type:
        return joined("and", [truth(first), truth(rest)])
    if not is_and and rest.is_constant and rest.value in ("", 0):
        return make("coalesce", common_type(first, rest), first, rest)
    return choice(truth(first), rest, first) if is_and else choice(truth(first), first, rest)


def unary(operator: ast.unaryop, operand: Term) -> Term:
    if isinstance(operator, ast.Invert) and operand.type == BOOL:
        return make("not", BOOL, operand)
    if isinstance(operator, ast.USub) and operand.type in NUMBERS:
        return constant(-operand.value) if operand.is_constant else make("negate", operand.type, operand)
    raise Untranslatable


def binary(reader: Reader, operator: ast.operator, left: Term, right: Term) -> Term:
    if left.type == right.type == BOOL and isinstance(operator, ast.BitAnd | ast.BitOr):
        return make("and" if isinstance(operator, ast.BitAnd) else "or", BOOL, left, right)
    return arithmetic(reader, ARITHMETIC[type(operator)], left, right)


def arithmetic(reader: Reader, symbol: str, left: Term, right: Term) -> Term:
    if left.type in NUMBERS and right.type in NUMBERS:
        if symbol == "/":
            return make("try /" if reader.is_lenient else "/", FLOAT, left, right)
        if symbol == "**" and left.type == right.type == INT:
            return make("to int", INT, make("**", FLOAT, left, right))
        return make(symbol, common_type(left, right), left, right)
    if (symbol, left.type, right.type) == ("+", TEXT, TEXT):
        return concat([left, right])
    if symbol == "*" and {left.type, right.type} == {TEXT, INT}:
        return make("repeat", TEXT, *((left, right) if left.type == TEXT else (right, left)))
    if symbol == "%" and left.type == TEXT:
        pieces = re.split(r"%([\d.]*[sdf])", left.known(str))
        values = iter(items(right) if right.op == "items" else [right])
        parts = [
            formatted(reader, next(values), x.rstrip("s")) if at % 2 else constant(x) for at, x in enumerate(pieces)
        ]
        return concat(parts)
    if (symbol, left.type, right.type) == ("-", DATE, DATE):
        return make("days between", DAYS, left, right)
    if symbol in "+-" and left.type in MOMENTS:
        right = right if right.op == "timedelta" else _duration(right)
        amount = right.args[0] if symbol == "+" else unary(ast.USub(), right.args[0])
        if left.type != DATE:
            return make("shift", left.type, left, right.value.upper().rstrip("S"), amount)
        if right.value == "days":
            return make("add days", DATE, left, amount)
    raise Untranslatable


def compare(reader: Reader, how: ast.cmpop, left: Term, right: Term) -> Term:
    opposites = {ast.IsNot: ast.Is, ast.NotIn: ast.In}
    if type(how) in opposites or (isinstance(how, ast.NotEq) and (reader.is_exact or right.type == NONE)):
        return negation(reader, compare(reader, opposites.get(type(how), ast.Eq)(), left, right))
    if isinstance(how, ast.In):
        return _contained(reader, left, right)
    if right.type == NONE and isinstance(how, ast.Is | ast.Eq):
        if left.is_constant:
            return constant(left.value is None)
        return negation(reader, truth(left)) if left.type == MATCH else make("is null", BOOL, left)
    if common_type(left, right) in (OTHER, MATCH):
        raise Untranslatable
    if (isinstance(how, ast.Eq) and reader.is_exact) or (isinstance(how, ast.Is) and right.type == BOOL):
        return make("same", BOOL, left, right)
    return make(COMPARISONS[type(how)], BOOL, left, right)


def _contained(reader: Reader, item: Term, container: Term) -> Term:
    if container.type == TEXT:
        return make("contains", BOOL, container, item)
    if container.is_constant:
        values = container.known(list | tuple | set | frozenset | dict)
        return _settled(
            reader, make("in", BOOL, item, constant(list(values)) if isinstance(values, dict) else container)
        )
    return make("has item", BOOL, container.as_list(), item)


def collection(terms: list[Term]) -> Term:
    if all(term.is_constant for term in terms):
        return constant([term.value for term in terms])
    types = {term.type for term in terms}
    return Term("items", f"list {types.pop()}" if len(types) == 1 else OTHER, tuple(terms))


def items(term: Term) -> list[Term]:
    """Of a list that is written out, or is a constant."""
    return list(term.args) if term.op == "items" else [constant(item) for item in term.known(list | tuple)]


def concat(parts: list[Term]) -> Term:
    flat = [piece for part in parts for piece in (part.args if part.op == "concat" else [part])]
    flat = [piece for piece in flat if not (piece.is_constant and piece.value == "")]
    if all(piece.is_constant for piece in flat):
        return constant("".join(piece.value for piece in flat))
    return flat[0] if len(flat) == 1 else make("concat", TEXT, *flat)


def formatted(reader: Reader, value: Term, spec: str = "") -> Term:
    """What `format()` gives."""
    if value.is_constant and value.type != OTHER:
        return constant(format(value.value, spec))
    if spec and value.type in MOMENTS:
        return strftime(value, spec)
    if spec:
        parts = re.fullmatch(r"([+,]?0?\d*(?:\.\d+)?)([df]?)", spec)
        if not parts or value.type not in NUMBERS:
            raise Untranslatable
        number = make("to float", FLOAT, value) if parts[2] == "f" and value.type == INT else value
        return make("format", TEXT, f"%{parts[1]}{parts[2] or 'd'}", number)
    if value.type not in (TEXT, BOOL, *NUMBERS, *MOMENTS):
        raise Untranslatable
    text = value if value.type == TEXT else make("to text", TEXT, value)
    text = make("title", TEXT, text) if value.type == BOOL else text
    return make("coalesce", TEXT, text, "None") if reader.is_exact else text


def sliced(reader: Reader, value: Term, start: int | None, stop: int | None, step: int | None = None) -> Term:
    value = _of_rows(reader, value)
    if (start, stop, step) == (None, None, -1):
        return make("reverse", value.type, value)
    if value.type != TEXT or step is not None:
        raise Untranslatable
    start = start or 0
    position = start + 1 if start >= 0 else start
    if stop is None:
        return make("rest", TEXT, value, start, position)
    length = make("-", INT, size(value), start - stop) if stop < 0 <= start else constant(stop - start)
    return make("slice", TEXT, value, start, stop, position, length)


def indexed(reader: Reader, value: Term, index: Term) -> Term:
    if value.op == "items" or (value.is_constant and index.is_constant):
        return value.args[index.known(int)] if value.args else constant(value.known(list | tuple | dict)[index.value])
    if value.is_constant:
        table = value.known(list | tuple | dict)
        return lookup(table if isinstance(table, dict) else dict(enumerate(table)), index, constant(None))
    if value.type.startswith(STRUCT):
        return value.field(index.known(str))
    value = _of_rows(reader, value)
    if value.type == MATCH:
        return make("extract", TEXT, *value.args, index.known(int))
    if value.type == JSON:
        step = f"[{index.value}]" if index.type == INT else f".{index.known(str)}"
        return make("json", JSON, value.args[0], value.args[1].value + step)
    position = index.known(int)
    if value.type == TEXT:
        return sliced(reader, value, position, position + 1 or None)
    return make("item" if position >= 0 else "item from end", value.element, value, position)


def lookup(table: dict[object, object], key: Term, default: Term) -> Term:
    if len(table) > LARGEST_LOOKUP:
        raise Untranslatable
    for known, value in reversed(table.items()):
        default = choice(make("==", BOOL, key, known), constant(value), default)
    return default


def _of_rows(reader: Reader, value: Term) -> Term:
    """Brackets after a Series pick rows; only after its `.str` do they look into each value."""
    if reader.on_batches and value.op != "each":
        raise Untranslatable
    return value.args[0] if value.op == "each" else value


_JAVA_FIELDS = dict(
    zip(
        "YymdHIMSfjbBaApFT",
        "yyyy|yy|MM|dd|HH|hh|mm|ss|SSSSSS|DDD|MMM|MMMM|EEE|EEEE|a|yyyy-MM-dd|HH:mm:ss".split("|"),
        strict=True,
    )
)


def java_pattern(pattern: str) -> str:
    return re.sub(r"%(.)|[A-Za-z]+", lambda found: _JAVA_FIELDS[found[1]] if found[1] else f"'{found[0]}'", pattern)


def strftime(moment: Term, pattern: str) -> Term:
    return make("strftime", TEXT, moment, pattern, java_pattern(pattern))


def _duration(value: Term) -> Term:
    """A constant `timedelta`, in the form that arithmetic takes."""
    span = value.known(datetime.timedelta)
    unit, amount = ("seconds", int(span.total_seconds())) if span.seconds else ("days", span.days)
    return Term("timedelta", OTHER, (constant(amount),), value=unit)
