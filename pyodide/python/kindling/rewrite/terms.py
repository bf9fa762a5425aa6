"""A function's result as one expression, in no particular dialect."""

import datetime
import decimal
import json
from dataclasses import dataclass
from typing import Any

from pyspark.sql import types as T

INT, FLOAT, TEXT, BOOL, DATE, TIMESTAMP = "int", "float", "str", "bool", "date", "timestamp"
NONE, OTHER, MATCH, JSON, DAYS = "None", "other", "match", "json", "days"
# Followed by the types of the fields, as JSON.
STRUCT = "struct "
NUMBERS = (INT, FLOAT)
MOMENTS = (DATE, TIMESTAMP)

_PYTHON_TYPES = {
    int: INT,
    float: FLOAT,
    decimal.Decimal: FLOAT,
    str: TEXT,
    bool: BOOL,
    datetime.date: DATE,
    datetime.datetime: TIMESTAMP,
    type(None): NONE,
}
_SPARK_TYPES = {
    T.IntegralType: INT,
    T.FractionalType: FLOAT,
    T.StringType: TEXT,
    T.BooleanType: BOOL,
    T.DateType: DATE,
    T.TimestampType: TIMESTAMP,
    T.TimestampNTZType: TIMESTAMP,
}


class Untranslatable(Exception):
    """The function does something that has no known equal."""


@dataclass(frozen=True, eq=False)
class Term:
    # A key of `FORMS`; `constant`, `argument` or `if`; or a step that only the reader knows.
    op: str
    type: str
    args: tuple["Term", ...] = ()
    # A constant's value, or an argument's position.
    value: Any = None
    # The global variable that holds a constant.
    name: str | None = None

    @property
    def is_constant(self) -> bool:
        return self.op == "constant"

    @property
    def element(self) -> str:
        """The type of a list's items."""
        return self.as_list().type.removeprefix("list ")

    def field(self, name: str) -> "Term":
        if not self.type.startswith(STRUCT):
            raise Untranslatable
        return make("field", json.loads(self.type.removeprefix(STRUCT))[name], self, name)

    def as_list(self) -> "Term":
        if not self.type.startswith("list "):
            raise Untranslatable
        return self

    def known(self, kind: Any) -> Any:
        """The value of what has to be a constant of this class."""
        if not self.is_constant or not isinstance(self.value, kind):
            raise Untranslatable
        return self.value


def constant(value: Any, name: str | None = None) -> Term:
    return Term("constant", _PYTHON_TYPES.get(type(value), OTHER), value=value, name=name)


def make(op: str, type: str, *args: Any) -> Term:
    return Term(op, type, tuple(arg if isinstance(arg, Term) else constant(arg) for arg in args))


def choice(test: Term, then: Term, otherwise: Term) -> Term:
    if test.is_constant:
        return then if test.value else otherwise
    return Term("if", common_type(then, otherwise), (test, then, otherwise))


def common_type(*terms: Term) -> str:
    types = {term.type for term in terms} - {NONE}
    if types == set(NUMBERS):
        return FLOAT
    if len(types) > 1:
        raise Untranslatable
    return types.pop() if types else NONE


def type_of_column(data_type: T.DataType) -> str:
    if isinstance(data_type, T.ArrayType):
        return f"list {type_of_column(data_type.elementType)}"
    if isinstance(data_type, T.StructType):
        return STRUCT + json.dumps({field.name: type_of_column(field.dataType) for field in data_type})
    return next((name for kind, name in _SPARK_TYPES.items() if isinstance(data_type, kind)), OTHER)
