"""Puts cases to a session. This file also runs in the browser, so it imports nothing of ours."""

import json
import logging
import re
from typing import Any, TypedDict


class Case(TypedDict):
    kind: str
    name: str
    # An expression, or a query of the table `t`. Its columns are `n`, `c0_`, `c1_` and so on.
    sql: str
    columns: list[list[str]]
    rows: int
    ansi: bool
    zone: str


class Answer(TypedDict, total=False):
    schema: list[str]
    values: list[str]
    error: str
    message: str


def query(cases: list[Case]) -> str:
    """One query for cases of the same kind. Each has its own columns."""
    names = ["n"] + [f"c{index}_{place}" for place, case in enumerate(cases) for index in range(len(case["columns"]))]
    columns = [column for case in cases for column in case["columns"]]
    rows = (", ".join([str(row), *(column[row] for column in columns)]) for row in range(cases[0]["rows"]))
    table = f"VALUES ({'), ('.join(rows)}) AS t({', '.join(names)})"
    texts = [re.sub(r"\b(c\d_)", rf"\g<1>{place}", case["sql"]) for place, case in enumerate(cases)]
    if cases[0]["kind"] == "query":
        return f"WITH t AS (SELECT * FROM {table}) {texts[0]}"
    return f"SELECT {', '.join(texts)} FROM {table}{' ORDER BY n' if cases[0]['kind'] == 'window' else ''}"


def ask(spark: Any, cases: list[Case]) -> list[Answer]:
    frame = spark.sql(query(cases))
    fields = [field.jsonValue() for field in frame.schema.fields]
    schema = [
        re.sub(
            r"\b(c\d_)\d+", r"\1", json.dumps([x["name"], x["type"], x["nullable"]], ensure_ascii=False, sort_keys=True)
        )
        for x in fields
    ]
    names = [f"v{index}" for index in range(len(fields))]
    is_query = cases[0]["kind"] == "query"
    # The braces of a struct keep a value's spaces apart from the padding.
    cells = [f"struct({', '.join(names)})"] if is_query else [f"struct({name})" for name in names]
    shown = frame.toDF(*names).selectExpr(*cells)._show_string(1000, False, True)
    values = re.findall(r"\) +\| \{(.*)\} *$", shown, re.MULTILINE)
    if is_query:
        return [{"schema": schema, "values": sorted(values)}]
    return [{"schema": [schema[place]], "values": values[place :: len(cases)]} for place in range(len(cases))]


def answers(spark: Any, cases: list[Case]) -> list[Answer]:
    """Asks all at once, and if that fails, by halves."""
    try:
        return ask(spark, cases)
    except Exception as error:
        if len(cases) > 1:
            return answers(spark, cases[: len(cases) // 2]) + answers(spark, cases[len(cases) // 2 :])
        condition = getattr(error, "getCondition", lambda: None)()
        return [{"error": condition or "", "message": f"{type(error).__name__}: {str(error)[:200]}"}]


def run(spark: Any, groups: list[list[Case]]) -> list[Answer]:
    """A group's cases share their kind and settings."""
    logging.disable(logging.ERROR)
    # Spark takes longer to describe an error than to find it.
    spark.conf.set("spark.sql.connect.enrichError.enabled", "false")
    spark.conf.set("spark.sql.connect.serverStacktrace.enabled", "false")
    found: list[Answer] = []
    current = None
    for group in groups:
        if current != (group[0]["ansi"], group[0]["zone"]):
            current = (group[0]["ansi"], group[0]["zone"])
            spark.conf.set("spark.sql.ansi.enabled", str(current[0]).lower())
            spark.conf.set("spark.sql.session.timeZone", current[1])
        found += answers(spark, group)
    return found
