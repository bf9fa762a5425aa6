"""The outcomes of `compare` and `sweep`, as text, Markdown, CSV and the page's JSON."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from kindling import insight
from kindling.agreement import Difference
from kindling.measuring import Timing

Table = list[list[Any]]
PART_TITLES = {
    "engine": "engine ms",
    "serialize": "serialising ms",
    "convert_in": "to Python ms",
    "user": "function ms",
    "convert_out": "back ms",
}


class Result:
    kind: ClassVar[str]

    def table(self) -> Table:
        """A row of titles, then the figures."""
        raise NotImplementedError

    def notes(self) -> list[str]:
        raise NotImplementedError

    def to_json(self) -> dict[str, Any]:
        return {"markdown": self.to_markdown(), "csv": self.to_csv(), "text": str(self)}

    def show(self) -> None:
        if insight.host:
            insight.host.emit(self.kind, self.to_json())
        else:
            print(self)

    def to_markdown(self) -> str:
        titles, *rows = [[_escaped(_cell(value)) for value in row] for row in self.table()]
        rule = ["---", *["---:"] * (len(titles) - 1)]
        return "".join(f"| {' | '.join(row)} |\n" for row in (titles, rule, *rows))

    def to_csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([_inert(value) for value in row] for row in self.table())
        return text.getvalue()

    def __str__(self) -> str:
        return "\n".join([aligned(self.table()), *self.notes()])

    def _repr_kindling_(self) -> tuple[str, dict[str, Any]]:
        return self.kind, self.to_json()

    def _ipython_display_(self) -> None:
        """It was shown when it was made."""


@dataclass(repr=False)
class Comparison(Result):
    kind = "comparison"

    title: str
    rows: int
    timings: dict[str, Timing]
    differences: list[Difference]
    # Alternatives that could not be run, with the reasons.
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def agree(self) -> bool:
        return not self.differences

    @property
    def ratios(self) -> dict[str, float]:
        """Each median, divided by the least."""
        fastest = min(timing.median for timing in self.timings.values()) or 1
        return {label: timing.median / fastest for label, timing in self.timings.items()}

    def table(self) -> Table:
        results = self._results()
        is_split = results[0]["parts"] is not None
        table = [["alternative", "median ms", "min ms", "max ms", "ratio"]]
        table[0] += [*PART_TITLES.values(), "peak MB"] if is_split else []
        for result in results:
            row = [result[name] for name in ("label", "median", "min", "max", "ratio")]
            if is_split:
                peak = result["peak_memory"]
                row += [*(result["parts"][part] for part in PART_TITLES), peak and peak / 1e6]
            table.append(row)
        return table

    def notes(self) -> list[str]:
        notes = [f"All agree on {self.rows:,} rows."] if self.agree and len(self.timings) > 1 else []
        for label, columns, rows in self.differences:
            notes += [f'"{label}" differs from "{next(iter(self.timings))}":', aligned([columns, *rows])]
        return notes + [f'"{label}" was left out. {reason}' for label, reason in self.skipped.items()]

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "rows": self.rows,
            "repeats": len(next(iter(self.timings.values())).samples),
            "baseline": next(iter(self.timings)),
            "agree": self.agree,
            "results": self._results(),
            "differences": [difference._asdict() for difference in self.differences],
            "skipped": [{"label": label, "reason": reason} for label, reason in self.skipped.items()],
            **super().to_json(),
        }

    def _results(self) -> list[dict[str, Any]]:
        ratios = self.ratios
        return [
            {
                "label": label,
                "mode": timing.mode,
                **_spread(timing),
                "ratio": ratios[label],
                "parts": timing.parts(),
                "start_up": timing.start_up,
                "peak_memory": timing.peak_memory,
            }
            for label, timing in self.timings.items()
        ]


@dataclass(repr=False)
class Sweep(Result):
    kind = "sweep"

    title: str
    axis: str
    values: list[int]
    comparisons: list[Comparison]

    @property
    def agree(self) -> bool:
        return all(comparison.agree for comparison in self.comparisons)

    def table(self) -> Table:
        titles = [self.axis.replace("_", " "), *(f"{label} ms" for label in self.comparisons[0].timings)]
        return [titles] + [[value, *(timing.median for timing in at.timings.values())] for value, at in self._points()]

    def notes(self) -> list[str]:
        return next(
            (comparison for comparison in self.comparisons if not comparison.agree), self.comparisons[-1]
        ).notes()

    def to_json(self) -> dict[str, Any]:
        series = [
            {"label": label, "points": [{"value": value, **_spread(at.timings[label])} for value, at in self._points()]}
            for label in self.comparisons[0].timings
        ]
        described = {"title": self.title, "axis": self.axis, "values": self.values, "agree": self.agree}
        return {**described, "series": series, **super().to_json()}

    def _points(self) -> list[tuple[int, Comparison]]:
        return list(zip(self.values, self.comparisons, strict=True))


def aligned(table: Sequence[Sequence[Any]]) -> str:
    cells = [[_cell(value) for value in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells)


def _spread(timing: Timing) -> dict[str, float]:
    return {"median": timing.median, "min": min(timing.samples), "max": max(timing.samples)}


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)


def _escaped(text: str) -> str:
    return "".join(f"\\{letter}" if letter in "\\`*_[]<>|&" else letter for letter in " ".join(text.splitlines()))


def _inert(value: Any) -> str:
    """A label must not become a formula in a spreadsheet."""
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else _cell(value)
