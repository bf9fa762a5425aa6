"""Rules about UDFs and expressions."""

import re
from collections.abc import Iterator
from typing import Any

from pyspark.sql.types import DataType

from kindling import udf_uses
from kindling.advice.builtin import looks_expressible
from kindling.advice.finding import MANY_ROWS, Finding, Review
from kindling.history import expressions_of, kind_of, site_of
from kindling.runs import MODE_NAMES, ROW_MODES, Operator, column_ids, size_text, without_ids

SCALAR_OPERATORS = ("BatchEvalPython", "ArrowEvalPython")
# A filter of built-ins would pass through these on its way to the scan.
TRANSPARENT = ("Project", "Filter", "Exchange", "Coalesce", "Sort", *SCALAR_OPERATORS)
_NULL_TEST = re.compile(r"#\d+L?(?: as \w+\))? = (?:cast\(null as|null\))")


def row_udf(review: Review) -> Iterator[Finding]:
    for action, run in review.history.new_runs():
        for operator, python in run.python_operators:
            if python["eval_type"] not in ROW_MODES or python["rows"] < MANY_ROWS:
                continue
            evidence = [
                f"{operator.name} made {python['calls']:,} calls, in {MODE_NAMES[python['eval_type']]} mode.",
                f"It took {operator.time:.0f} ms, of which {python['user']:.0f} ms were in your code.",
            ]
            for name in python["functions"]:
                for use in udf_uses.uses(review.history, action, name, python["eval_type"]):
                    yield Finding(
                        "row-udf",
                        use.site[0],
                        f"{use.label} is called once for each of {python['rows']:,} rows.",
                        evidence,
                        "Use built-ins if they can do it. If not, a pandas or Arrow UDF takes a whole batch in a call.",
                        '@F.pandas_udf("double")\ndef scaled(x: pd.Series) -> pd.Series:\n    return x * 1.5',
                    )


def udf_in_filter(review: Review) -> Iterator[Finding]:
    for action, run in review.history.new_runs():
        for operator, python in run.python_operators:
            test, scan = _filter_on(operator), _scan_below(operator)
            if not test or not scan:
                continue
            arguments = set(re.findall(r"(\w+)#\d", operator.summary)) & set(scan.columns) - scan.filtered_columns()
            is_partitioned_by = [name for name in sorted(arguments) if name not in _data_columns(scan)]
            is_pushable = is_partitioned_by or arguments and not scan.name.startswith("Scan text")
            uses = [
                use
                for name in python["functions"]
                for use in udf_uses.uses(review.history, action, name, python["eval_type"])
            ]
            in_filters = [use for use in uses if kind_of(use.plan) == "Filter"]
            for use in (in_filters or uses) if is_pushable else ():
                # With other filters in place, a test that only Python can make has cost the scan nothing.
                if (
                    scan.filtered_columns()
                    and not is_partitioned_by
                    and not looks_expressible(use, review.history.sources)
                ):
                    continue
                lost = "skip partitions" if is_partitioned_by else "skip rows"
                yield Finding(
                    "udf-in-filter",
                    use.site[0],
                    f"The filter calls {use.label.replace('This', 'a')}, so the scan cannot {lost} by {', '.join(sorted(arguments))}.",
                    [
                        f"{scan.name} read {scan.rows:,} rows ({size_text(scan.bytes)}); the filter kept {test.rows:,}.",
                        *(
                            f"{name}: {without_ids(scan.details.get(name, '[]'))}"
                            for name in ("PushedFilters", "PartitionFilters")
                        ),
                    ],
                    "Filter with built-ins, which the scan can use. Keep Python for the rows that are left.",
                    f'df.filter(F.col("{min(arguments)}") == …)',
                )


def _filter_on(operator: Operator) -> Operator | None:
    """The filter that tests this operator's results."""
    if operator.name not in SCALAR_OPERATORS:
        return None
    results = column_ids(operator.summary.rpartition("[")[2])
    for above in operator.ancestors():
        if above.name == "Filter" and results & column_ids(above.summary):
            return above
        if above.name not in TRANSPARENT:
            break
    return None


def _scan_below(operator: Operator) -> Operator | None:
    while operator.name in TRANSPARENT:
        operator = operator.inputs[0]
    return operator if operator.is_file_scan else None


def _data_columns(scan: Operator) -> list[str]:
    return re.findall(r"[<,]([^:<,]+):", scan.details["ReadSchema"])


def silent_null(review: Review) -> Iterator[Finding]:
    for action, run in review.history.new_runs():
        for _, python in run.python_operators:
            for nulled in python["nulled_by"]:
                uses = udf_uses.uses(review.history, action, nulled["function"], python["eval_type"])
                # Lambdas share one name, so their types tell them apart.
                fitting = [use for use in uses if len(uses) == 1 or _declares(use, nulled["declared"])] or uses
                label = fitting[0].label if fitting else nulled["function"]
                yield Finding(
                    "silent-null",
                    (udf_uses.definition_site(review.history, fitting[0]) if fitting else action.site)[0],
                    f"{label} returned {nulled['returned']} where {nulled['declared']} is declared, which gives NULL.",
                    [f"{nulled['values']:,} values became NULL in {python['rows']:,} rows."],
                    "Declare the type that the function returns, or convert its result: a pickled UDF converts nothing.",
                )


def _declares(use: udf_uses.Use, declared: str) -> bool:
    returns = use.expression and use.returns
    return isinstance(returns, DataType) and declared in returns.simpleString()


def equals_none(review: Review) -> Iterator[Finding]:
    tests = [part for plan in review.history.new_plans() for part in expressions_of(plan) if _compares_with_null(part)]
    sites = [site_of(test) for test in tests if site_of(test)]
    for action, run in review.history.new_runs():
        in_text = [plan for plan in action.plans() if _has_sql_text(plan)]
        built = any(_compares_with_null(part) for plan in action.plans() for part in expressions_of(plan))
        if in_text and not built and any(_NULL_TEST.search(part.summary) for part in run.logical):
            sites.append(site_of(next((plan for plan in in_text if kind_of(plan) == "Filter"), in_text[0])))
    for site in sites:
        yield Finding(
            "equals-none",
            site[0],
            "A comparison with None is never true or false: it is NULL for every row.",
            [
                "The plan compares a column with NULL. A filter on that keeps no rows, and `when` never takes that branch."
            ],
            "Test with isNull() or isNotNull(); in SQL, IS NULL. To count two NULLs as equal, use eqNullSafe().",
            'df.filter(F.col("name").isNull())',
        )


def _compares_with_null(expression: Any) -> bool:
    if kind_of(expression) != "UnresolvedFunction" or expression._name not in ("==", "!="):
        return False
    return any(kind_of(side) == "LiteralExpression" and side._value is None for side in expression._args)


def _has_sql_text(plan: Any) -> bool:
    return kind_of(plan) == "CachedRelation" or any(kind_of(part) == "SQLExpression" for part in expressions_of(plan))
