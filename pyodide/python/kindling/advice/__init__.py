"""Advice: rules that read what a cell built and ran, and point at the line to change."""

from typing import Any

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


def review(history: History, namespace: dict[str, Any]) -> list[Finding]:
    """One finding for each rule and line, in the order of the lines."""
    cell = Review(history, namespace)
    findings: dict[tuple[str, int, str], Finding] = {}
    for rule in RULES:
        for finding in rule(cell):
            findings.setdefault((finding.place.source.filename, finding.place.line, finding.rule), finding)
    return sorted(findings.values(), key=lambda finding: (finding.place.source is history.source, finding.place.line))
