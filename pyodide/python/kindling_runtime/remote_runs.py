"""Describes an action that ran on a real Spark, in the form of the engine's own reports.

Spark Connect tells of plans and of operators' row counts, but not of stages, tasks or a UDF's time.
"""

import re
from collections.abc import Callable
from itertools import count
from typing import Any

from pyspark.sql.connect import proto

Call = Callable[[str, Any], list[bytes]]
SECTION = re.compile(r"^== (.+) Plan ==\n", re.MULTILINE)
MILLISECONDS = {"timing": 1, "nsTiming": 1e-6}
ids = count()


def describe(call: Call, request: Any, answers: list[bytes], started: float, ended: float) -> dict[str, Any] | None:
    """Times are in seconds since the epoch. Commands other than writes have no plan to show."""
    action, relation = action_of(request.plan)
    if relation is None:
        return None
    responses = [proto.ExecutePlanResponse.FromString(answer) for answer in answers]
    texts = explained(call, request, relation)
    # Of a `show()`, Spark reports only how it sent the finished text.
    measured = [node for response in responses for node in response.metrics.metrics] if action == "collect" else []
    return {
        "id": next(ids),
        "action": action,
        "started": started * 1000,
        "planning": 0,
        "duration": (ended - started) * 1000,
        "rows": sum(response.arrow_batch.row_count for response in responses) if action == "collect" else 0,
        "error": None,
        "logical": {"text": texts.get("Analyzed Logical", ""), "operators": []},
        "optimized": {"text": texts.get("Optimized Logical", ""), "operators": []},
        "physical": {"text": texts.get("Physical", ""), "operators": operators(measured)},
        "stages": [],
        "tasks": [],
    }


def action_of(plan: Any) -> tuple[str, Any]:
    if plan.HasField("root"):
        kind = plan.root.WhichOneof("rel_type")
        return (
            ("show", getattr(plan.root, kind).input)
            if kind in ("show_string", "html_string")
            else ("collect", plan.root)
        )
    kind = plan.command.WhichOneof("command_type")
    return "write", getattr(plan.command, kind).input if kind in ("write_operation", "write_operation_v2") else None


def explained(call: Call, request: Any, relation: Any) -> dict[str, str]:
    question = proto.AnalyzePlanRequest(session_id=request.session_id, user_context=request.user_context)
    question.explain.plan.root.CopyFrom(relation)
    question.explain.explain_mode = proto.AnalyzePlanRequest.Explain.ExplainMode.EXPLAIN_MODE_EXTENDED
    [answer] = call("AnalyzePlan", question)
    parts = SECTION.split(proto.AnalyzePlanResponse.FromString(answer).explain.explain_string)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def operators(nodes: list[Any]) -> list[dict[str, Any]]:
    """Spark lists the executed plan's nodes parents first, each with its parent's id."""
    found: list[dict[str, Any]] = []
    by_id: dict[int, dict[str, Any]] = {}
    for node in nodes:
        if parent := by_id.get(node.parent):
            parent["inputs"].append(len(found))
        elif found:
            continue
        by_id[node.plan_id] = operator(node)
        found.append(by_id[node.plan_id])
    return found


def operator(node: Any) -> dict[str, Any]:
    figures = [figure for figure in node.execution_metrics.values() if figure.value > 0]
    counts = [[figure.name, figure.value] for figure in figures if figure.metric_type == "sum"]
    times = [figure for figure in figures if figure.metric_type in MILLISECONDS]
    details = [[figure.name, f"{figure.value * MILLISECONDS[figure.metric_type]:,.0f} ms"] for figure in times]
    return {
        "name": node.name.strip(),
        "summary": ", ".join(f"{value:,} {name.removeprefix('number of ')}" for name, value in counts),
        "details": details,
        "inputs": [],
        "columns": [],
        "pruned_columns": [],
        "pipeline": None,
        "fingerprint": node.name,
        "stage": None,
        "metrics": None,
    }
