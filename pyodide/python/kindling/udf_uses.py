"""Traces a function that ran back to the user's calls of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from kindling import rewrite
from kindling.history import Action, History, expressions_of, frame_of, kind_of, site_of
from kindling.runs import ROW_MODES
from kindling.sources import Site, Sources


@dataclass
class Use:
    """One call of a scalar function. A call in SQL text has no `expression` and no `plan`."""

    name: str
    function: Callable[..., Any]
    eval_type: int
    site: Site
    expression: Any = None
    plan: Any = None

    @property
    def label(self) -> str:
        return "This lambda" if self.name == "<lambda>" else self.name

    @property
    def returns(self) -> Any:
        return self.expression._function._output_type

    @property
    def on_batches(self) -> bool:
        return self.eval_type not in ROW_MODES

    def arguments(self) -> list[tuple[str | None, Column]]:
        """Each with its keyword, if it has one."""
        from pyspark.sql.connect.column import Column as ConnectColumn

        return [
            (given._key, ConnectColumn(given._value))
            if kind_of(given) == "NamedArgumentExpression"
            else (None, ConnectColumn(given))
            for given in self.expression._arguments
        ]

    def input(self) -> DataFrame:
        """The rows that the function is called on, with one column for each argument: `_0`, `_1`…"""
        columns = [column.alias(f"_{position}") for position, (_, column) in enumerate(self.arguments())]
        return self._rows().select(columns)

    def column_name(self) -> str:
        """What Spark calls the result, where the user does not name it."""
        from pyspark.sql.connect.column import Column as ConnectColumn

        return self._rows().select(ConnectColumn(self.expression)).columns[0]

    def translated(self, schema: StructType, sources: Sources, style: rewrite.Style) -> rewrite.Term:
        """`schema` is that of the input."""
        keywords = [keyword for keyword, _ in self.arguments()]
        types = [rewrite.type_of_column(field.dataType) for field in schema]
        return rewrite.translate(
            self.function, list(zip(keywords, types, strict=True)), sources, style, self.on_batches
        )

    def called(self, udf: Callable[..., Column]) -> Column:
        """A UDF with this one's parameters, called on the input's columns."""
        named = [(keyword, F.col(f"_{position}")) for position, (keyword, _) in enumerate(self.arguments())]
        return udf(*(column for key, column in named if not key), **{key: column for key, column in named if key})

    def in_mode(self, eval_type: int, function: Callable[..., Any] | None = None) -> Callable[..., Column]:
        from pyspark.sql.connect.udf import UserDefinedFunction

        return UserDefinedFunction(function or self.function, self.returns, self.name, eval_type)

    def _rows(self) -> DataFrame:
        return frame_of(self.plan if kind_of(self.plan) == "Join" else self.plan._child)


def uses(history: History, action: Action, name: str, eval_type: int) -> list[Use]:
    """Looks in the action's own plans first; then, as a view hides those, in all the session's."""
    for plans in (action.plans(), reversed(history.plans.values())):
        found = {
            id(call): Use(name, call._function._func, eval_type, site_of(call), call, plan)
            for plan in plans
            for call in expressions_of(plan)
            if kind_of(call) == "CommonInlineUserDefinedFunction"
            and site_of(call)
            and (call._function_name, getattr(call._function, "_eval_type", None)) == (name, eval_type)
        }
        if found:
            return list(found.values())
        if name in history.registered:
            return [Use(name, history.registered[name], eval_type, _sql_site(action, name))]
    return []


def definition_site(history: History, use: Use) -> Site:
    """Where the function was given its return type."""
    made = (site for site, udf in history.functions.items() if udf.func is use.function)
    return next(made, use.site)


def _sql_site(action: Action, name: str) -> Site:
    for plan in action.plans():
        texts = [part._expr for part in expressions_of(plan) if kind_of(part) == "SQLExpression"]
        if kind_of(plan) == "CachedRelation" or any(name in text for text in texts):
            return site_of(plan)
    return action.site
