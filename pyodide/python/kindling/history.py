"""What the session has built and run, and at which of the user's lines.

The client's plans are read in place. PySpark's classes are only watched: they behave as before.
"""

import functools
import json
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from kindling.runs import Run
from kindling.sources import Site, Source, Sources

# A loop's first few actions stand for all of them.
ACTIONS_PER_SITE = 5
ACTIONS_KEPT = 300


class Action:
    """The runs of one request, such as a `show()`."""

    def __init__(self, runs_json: str, plan: Any, site: Site, cell: int) -> None:
        self._runs_json = runs_json
        self.plan = plan
        self.site = site
        self.cell = cell

    @functools.cached_property
    def runs(self) -> list[Run]:
        return [run for run in map(Run, json.loads(self._runs_json)) if not run.failed]

    def plans(self, *kinds: str) -> list[Any]:
        """The client's plan nodes that led to this action, the last built first."""
        return [plan for plan in ancestry(self.plan) if (not kinds or kind_of(plan) in kinds) and site_of(plan)]


class History:
    def __init__(self) -> None:
        self.paused = False
        self._plans_by_id: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self.clear()

    def clear(self) -> None:
        self.sources = Sources()
        self.cell = 0
        self.source = Source("", "")
        self.actions: list[Action] = []
        self.repeats: dict[Site, int] = {}
        # Each holds the latest for a site, so that a loop adds only one.
        self.plans: dict[Site, Any] = {}
        self.functions: dict[Site, Any] = {}
        self.persisted: dict[Site, Any] = {}
        self.registered: dict[str, Callable[..., Any]] = {}
        self.unpersisted: set[int] = set()
        # What rules that look at earlier cells have spoken of already.
        self.reported: set[object] = set()
        # By cell, the outcomes of checking rewrites, so that running it again does not repeat them.
        self.trials: dict[str, dict[object, Any]] = {}

    @property
    def is_notebook(self) -> bool:
        return self.source.filename.startswith("<cell")

    def begin_cell(self, filename: str, text: str) -> None:
        """A cell that is run again forgets what it did before."""
        earlier = self.sources.by_name.get(filename)
        if earlier and earlier.text != text:
            self.trials.pop(filename, None)
        self.cell += 1
        self.source = self.sources.by_name[filename] = Source(filename, text)
        self.actions = [action for action in self.actions if action.site[-1].source is not earlier]
        for by_site in (self.repeats, self.plans, self.functions, self.persisted):
            for site in [site for site in by_site if site[-1].source is earlier]:
                del by_site[site]

    def add_runs(self, request: Any, runs_json: str) -> None:
        if site := self.sources.current_site():
            self.repeats[site] = self.repeats.get(site, 0) + 1
            if self.repeats[site] <= ACTIONS_PER_SITE:
                self.actions.append(Action(runs_json, self._plans_by_id.get(_plan_id(request)), site, self.cell))
                del self.actions[:-ACTIONS_KEPT]

    def new_runs(self) -> Iterator[tuple[Action, Run]]:
        """Those of the latest cell."""
        return ((action, run) for action in self.actions if action.cell == self.cell for run in action.runs)

    def new_plans(self, *kinds: str) -> list[Any]:
        plans = (plan for site, plan in self.plans.items() if site[-1].source is self.source)
        return [plan for plan in plans if not kinds or kind_of(plan) in kinds]

    def watch_pyspark(self) -> None:
        from pyspark.sql.connect import client, dataframe, expressions, plan, udf

        def planned(site: Site, node: Any, *_: Any) -> None:
            node._kindling_site = site
            self._plans_by_id[node._plan_id] = node
            self.plans[site] = node

        def registered(_site: Site, _client: Any, function: Any, _type: Any = None, name: str = "", *_: Any) -> None:
            self.registered[name] = function

        self._after(plan.LogicalPlan, "__init__", planned)
        self._after(expressions.Expression, "__init__", lambda site, node: setattr(node, "_kindling_site", site))
        self._after(udf.UserDefinedFunction, "__init__", lambda site, made, *_: self.functions.update({site: made}))
        self._after(client.SparkConnectClient, "register_udf", registered)
        self._after(dataframe.DataFrame, "persist", lambda site, df, *_: self.persisted.update({site: df._plan}))
        self._after(dataframe.DataFrame, "unpersist", lambda _, df, *__: self.unpersisted.add(df._plan._plan_id))

    def _after(self, owner: type, name: str, note: Callable[..., None]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            result = original(*arguments, **keywords)
            if not self.paused and (site := self.sources.current_site()):
                note(site, *arguments)
            return result

        setattr(owner, name, watched)


def kind_of(node: Any) -> str:
    return type(node).__name__


def site_of(node: Any) -> Site:
    """Where the user built a plan node or an expression; empty if it was not in a cell."""
    return getattr(node, "_kindling_site", ())


def frame_of(plan: Any) -> Any:
    from pyspark.sql.connect.dataframe import DataFrame
    from pyspark.sql.connect.session import SparkSession

    return DataFrame(plan, SparkSession.active())


def ancestry(plan: Any) -> list[Any]:
    """A client plan and all that it is built from, each once, the last built first."""
    found, pending = {}, [plan] if plan else []
    while pending:
        node = pending.pop()
        if id(node) not in found:
            found[id(node)] = node
            pending.extend(part for part in _parts(node) if hasattr(type(part), "_fresh_plan_id"))
    return sorted(found.values(), key=lambda node: -node._root_plan_id)


def expressions_of(node: Any) -> Iterator[Any]:
    """The expressions of a client plan node or an expression, at every depth, parents first."""
    from pyspark.sql.connect.column import Column
    from pyspark.sql.connect.expressions import Expression

    pending, seen = list(_parts(node)), set()
    while pending:
        part = pending.pop()
        if isinstance(part, Column):
            pending.append(part._expr)
        elif isinstance(part, Expression) and id(part) not in seen:
            seen.add(id(part))
            yield part
            pending.extend(_parts(part))


def _parts(node: Any) -> Iterator[Any]:
    pending = [value for name, value in vars(node).items() if name not in ("_kindling_site", "_value")]
    while pending:
        value = pending.pop()
        if isinstance(value, list | tuple):
            pending.extend(value)
        else:
            yield value


def _plan_id(request: Any) -> int:
    plan = getattr(request, "plan", None)
    if plan is None:
        return -1
    if plan.HasField("root"):
        return int(plan.root.common.plan_id)
    command = plan.command.WhichOneof("command_type")
    relation = getattr(getattr(plan.command, command or "", None), "input", None)
    return -1 if relation is None else int(relation.common.plan_id)
