"""Timings, the check that two engines gave the same answers, and the table of their ratios."""

import json
import math
import statistics
from dataclasses import dataclass
from typing import Any

from kindling_cli.errors import Failure

Row = list[Any]


@dataclass
class Timing:
    ms: float
    answer: list[Row]


Timings = dict[str, Timing]


def parse_timings(printed: str) -> Timings:
    """Reads a script's JSON lines. Whatever is not the time or the answer names the work."""
    timings = {}
    for line in map(json.loads, printed.splitlines()):
        timing = Timing(line.pop("ms"), line.pop("answer"))
        timings[", ".join(map(str, line.values()))] = timing
    return timings


def same_answer(ours: list[Row], theirs: list[Row]) -> bool:
    """Ignores row order. Engines keep different digits of a decimal average, so fractions need only be close."""
    left, right = (sorted([_comparable(value) for value in row] for row in rows) for rows in (ours, theirs))
    return len(left) == len(right) and all(
        len(a) == len(b) and all(map(_close, a, b)) for a, b in zip(left, right, strict=True)
    )


def _comparable(value: object) -> tuple[str, float]:
    try:
        number = float(str(value))
    except ValueError:
        return (f"text {value}", 0)
    return ("", number) if math.isfinite(number) else (f"text {number}", 0)


def _close(ours: tuple[str, float], theirs: tuple[str, float]) -> bool:
    return ours[0] == theirs[0] and math.isclose(ours[1], theirs[1], rel_tol=1e-12, abs_tol=1e-6)


def print_ratios(title: str, peer: str, ours: Timings, theirs: Timings, target: str) -> None:
    if ours.keys() != theirs.keys():
        raise Failure(f"{title}: Kindling and {peer} did not do the same work")
    print(f"\n## {title}\n\n| Work | Kindling, ms | {peer}, ms | Times faster |\n|---|---:|---:|---:|")
    ratios = {name: theirs[name].ms / ours[name].ms for name in ours}
    for name, ratio in ratios.items():
        print(f"| {name} | {ours[name].ms:,.1f} | {theirs[name].ms:,.1f} | {ratio:.2f} |")
    worst, mean = min(ratios, key=ratios.__getitem__), statistics.geometric_mean(ratios.values())
    print(f"\nGeometric mean {mean:.2f}; worst {ratios[worst]:.2f} ({worst}). Target: {target}.", flush=True)
    for name in ours:
        if not same_answer(ours[name].answer, theirs[name].answer):
            raise Failure(
                f"{title}, {name}: Kindling answered {ours[name].answer[:3]}, {peer} {theirs[name].answer[:3]}"
            )
