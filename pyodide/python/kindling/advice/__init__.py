"""Advice: rules that read what a cell built and ran, and point at the line to change."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pyspark.errors import PySparkException

from kindling.advice import builtin, caching, files, loops, shuffles, udfs
from kindling.advice.finding import Finding, Review
from kindling.history import History

RULES = (
    builtin.udf_has_builtin,
    udfs.row_udf,
    udfs.udf_in_filter,
    udfs.silent_null,
    loops.collect_loop,
    loops.action_in_loop,
    loops.with_column_loop,
    udfs.equals_none,
    files.infer_schema,
    shuffles.missed_broadcast,
    shuffles.repartition_to_shrink,
    caching.recomputed,
    caching.unused_cache,
    shuffles.skewed_group,
    files.misread_file,
)
RULES_THAT_READ_DATA = (builtin.udf_has_builtin, files.infer_schema, files.misread_file)

Rule = Callable[[Review], Iterator[Finding]]


def review(history: History, namespace: dict[str, Any], rules: Iterable[Rule]) -> list[Finding]:
    findings = []
    for rule in rules:
        # The data that a rule looks at again may be gone, or the session stopped.
        with contextlib.suppress(PySparkException):
            for finding in rule(Review(history, namespace)):
                findings.append(finding)
    return findings


def in_order(history: History, findings: list[Finding]) -> list[Finding]:
    """The first finding for each rule and line, by line; those in earlier cells come first."""
    distinct = {(found.place.source, found.place.line, found.rule): found for found in reversed(findings)}
    return sorted(
        distinct.values(), key=lambda found: (found.place.source is history.source, found.place.line, found.rule)
    )
