"""The engine's report of one action, with its plans as trees."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

PICKLED, ARROW_OPTIMISED, PANDAS, ARROW = 100, 101, 200, 250
ROW_MODES = (PICKLED, ARROW_OPTIMISED)
MODE_NAMES = {
    **dict.fromkeys((PICKLED, 300), "pickled"),
    **dict.fromkeys((ARROW_OPTIMISED, 301), "Arrow-optimised"),
    **dict.fromkeys((PANDAS, 201, 202, 203, 204, 205, 206, 216, 217), "pandas"),
    **dict.fromkeys((ARROW, 207, 209, 210, 215, 251, 252, 253, 254, 302), "Arrow"),
}

_COLUMN_ID = re.compile(r"#(\d+)")


class Operator:
    def __init__(self, data: dict[str, Any]) -> None:
        self.name: str = data["name"]
        self.summary: str = data["summary"]
        self.details: dict[str, str] = dict(data["details"])
        self.columns: list[str] = data["columns"]
        self.fingerprint: str = data["fingerprint"]
        self.ran = data["metrics"] is not None
        metrics = data["metrics"] or {}
        self.rows: int = metrics.get("rows", 0)
        self.bytes: int = metrics.get("bytes", 0)
        self.time: float = metrics.get("time", 0.0)
        self.partition_rows: list[int] = metrics.get("partition_rows", [])
        self.counts: dict[str, int] = dict(metrics.get("counts", []))
        self.python: dict[str, Any] | None = metrics.get("python")
        self.inputs: list[Operator] = []
        self.parent: Operator | None = None

    def walk(self) -> Iterator["Operator"]:
        """This operator and all below it, parents first."""
        pending = [self]
        while pending:
            operator = pending.pop()
            yield operator
            pending.extend(reversed(operator.inputs))

    def ancestors(self) -> Iterator["Operator"]:
        operator = self.parent
        while operator:
            yield operator
            operator = operator.parent

    @property
    def is_shuffle(self) -> bool:
        return self.name == "Exchange"

    @property
    def is_file_scan(self) -> bool:
        return "Location" in self.details

    def filtered_columns(self) -> set[str]:
        """The columns by which a scan skips data. Tests for NULL come with any filter, and do not count."""
        pushed = re.findall(r"(\w+)\(`?([^(),`]+)`?[,)]", self.details.get("PushedFilters", ""))
        pruning = re.sub(r"isnotnull\([^()]*\)", "", self.details.get("PartitionFilters", ""))
        return {name for test, name in pushed if test != "IsNotNull"} | set(re.findall(r"(\w+)#\d", pruning))

    @property
    def rows_in(self) -> int:
        return sum(source.rows for source in self.inputs)


class Run:
    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.id: int = data["id"]
        self.action: str = data["action"]
        self.rows: int = data["rows"]
        self.duration: float = data["duration"]
        self.failed = data["error"] is not None

    @cached_property
    def logical(self) -> list[Operator]:
        return _tree(self.data["logical"])

    @cached_property
    def physical(self) -> list[Operator]:
        return _tree(self.data["physical"])

    @property
    def python_operators(self) -> list[tuple[Operator, dict[str, Any]]]:
        return [(operator, operator.python) for operator in self.physical if operator.python]


def column_ids(text: str) -> set[str]:
    """The columns that a part of a plan mentions."""
    return set(_COLUMN_ID.findall(text))


def without_ids(text: str) -> str:
    return re.sub(r"#\d+L?", "", text)


def size_text(size: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if size < 1000:
            return f"{size:.0f} {unit}" if unit == "bytes" else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"


def _tree(view: dict[str, Any]) -> list[Operator]:
    operators = [Operator(data) for data in view["operators"]]
    for operator, data in zip(operators, view["operators"], strict=True):
        operator.inputs = [operators[position] for position in data["inputs"]]
        for source in operator.inputs:
            source.parent = operator
    return operators
