"""Judges our answers by Spark's."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

from differ.probe import Answer, Case, query

Session = Callable[[list[list[Case]]], list[Answer]]

GROUP_SIZE = 16
GROUPS_PER_SAVE = 50
REAL = re.compile(r"(-?\d+\.\d+(?:E-?\d+)?)")
AGREEING = ("same answer", "same error", "both fail differently", "known difference", "refused", "Spark failed")
# The queries that meet a known difference. `docs/compatibility.md` describes each.
KNOWN = [
    r"(percentile_approx|approx_percentile)\(.*DECIMAL",
    r"(sum|negative|abs|CAST)\(.*'9{38}'",
    r"\[NULL\] FROM",
    r"sequence\(.*(106751991|, NULL, )",
    r"^SELECT array\(struct.*\)\.b FROM",
    r"RANGE BETWEEN 1 PRECEDING.*(DECIMAL|\d[DF]\b)",
    r"from_xml.*<a>1.5</a><a>",
    r"""(schema_of_json|variant_get).*"a":1,"a":2""",
    r"regr_s.*1.7E308D",
    r"percentile_cont.*'-0.0'",
]


def verdict(ours: Answer, theirs: Answer) -> str:
    if "Kindling does not support" in ours.get("message", ""):
        return "refused"
    if theirs.get("error") == "INTERNAL_ERROR":
        return "Spark failed"
    if "error" in ours or "error" in theirs:
        if "error" not in ours or "error" not in theirs:
            return "only we fail" if "error" in ours else "only Spark fails"
        # Spark has not yet named all of its conditions.
        is_unnamed = theirs["error"] == "" or theirs["error"].startswith("_LEGACY_ERROR")
        return "same error" if is_unnamed or ours["error"] == theirs["error"] else "both fail differently"
    is_floating = re.search('"(double|float)"', "".join(theirs["schema"])) is not None
    pairs = zip(ours["values"], theirs["values"], strict=False)
    if len(ours["values"]) != len(theirs["values"]) or not all(a == b or is_floating and close(a, b) for a, b in pairs):
        return "other values"
    return "same answer" if ours["schema"] == theirs["schema"] else "other schema"


def close(ours: str, theirs: str) -> bool:
    """Whether two texts differ only in the last digits of their numbers."""
    left, right = REAL.split(ours), REAL.split(theirs)
    numbers = [(float(a), float(b)) for a, b in zip(left[1::2], right[1::2], strict=False)]
    return left[::2] == right[::2] and all(
        math.isclose(a, b, rel_tol=1e-14) and math.copysign(1, a) == math.copysign(1, b) for a, b in numbers
    )


def settings(case: Case) -> tuple[bool, str, str]:
    return case["ansi"], case["zone"], case["kind"]


def grouped(cases: list[tuple[Case, Answer]]) -> Iterator[list[Case]]:
    """Spark is slow, so it gets together the cases that we expect to succeed."""
    for _, alike in groupby(cases, lambda pair: settings(pair[0])):
        batchable = []
        for case, ours in alike:
            if "error" in ours or case["kind"] == "query":
                yield [case]
            else:
                batchable.append(case)
        yield from (batchable[start : start + GROUP_SIZE] for start in range(0, len(batchable), GROUP_SIZE))


def compare(cases: list[Case], kindling: Session, spark: Session, cache: Path) -> Counter[str]:
    """Prints each disagreement. Spark's answers are kept in `cache`."""
    cases = sorted(cases, key=settings)
    pairs = list(zip(cases, kindling([[case] for case in cases]), strict=True))
    known: dict[str, Answer] = json.loads(cache.read_text()) if cache.exists() else {}
    groups = list(grouped([pair for pair in pairs if repr(pair[0]) not in known]))
    for start in range(0, len(groups), GROUPS_PER_SAVE):
        some = groups[start : start + GROUPS_PER_SAVE]
        known.update(zip((repr(case) for group in some for case in group), spark(some), strict=True))
        cache.write_text(json.dumps(known))
    tally: Counter[str] = Counter()
    for case, ours in sorted(pairs, key=lambda pair: pair[0]["name"]):
        theirs = known[repr(case)]
        outcome = verdict(ours, theirs)
        if outcome not in AGREEING and any(re.search(pattern, query([case])) for pattern in KNOWN):
            outcome = "known difference"
        tally[outcome] += 1
        if outcome not in AGREEING or outcome == "both fail differently":
            print(f"{outcome.upper()} (ANSI {case['ansi']}, {case['zone']}) {query([case])}")
            print(f"  ours:  {ours}\n  Spark: {theirs}")
    return tally
