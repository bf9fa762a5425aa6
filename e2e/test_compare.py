"""`kindling.compare`, `kindling.sweep`, Compare modes, UDF timings and exercise checks."""

from textwrap import dedent

import pytest

SETUP = """
import kindling
import pyarrow.compute as pc
from kindling import check
from pyspark.sql import functions as F

df = spark.range(0, 3000, 1, 2).select("id", (F.col("id") % 10).cast("double").alias("x"))
"""


def run_cell(runner, source):
    result = runner.run(SETUP + dedent(source), "a", "Python")
    assert result.error is None, result.text + result.error.trace
    return result


def shown(result, kind):
    [value] = [output["Json"]["value"] for output in result.outputs if output.get("Json", {}).get("kind") == kind]
    return value


def python_metrics(run):
    return [found for operator in run["physical"]["operators"] if (found := (operator["metrics"] or {}).get("python"))]


def test_compare_splits_each_time_and_measures_memory(runner):
    result = run_cell(
        runner,
        """
        def wasteful(x):
            return pc.add(pc.multiply(x, 2), pc.sum(pc.multiply(pc.random(500_000), 0)))

        kindling.compare(df, {
            "=built-in": F.col("x") * 2,
            "pickled": F.udf(lambda x: x * 2, "double", useArrow=False)("x"),
            "wasteful": lambda df: F.arrow_udf(wasteful, "double")("x"),
        }, repeats=2)
        """,
    )
    comparison = shown(result, "comparison")
    builtin, pickled, wasteful = comparison["results"]
    assert (comparison["agree"], comparison["rows"], result.runs, len(result.outputs)) == (True, 3000, [], 1)
    assert [entry["mode"] for entry in comparison["results"]] == ["built-in", "pickled", "Arrow"]
    assert sum(wasteful["parts"].values()) == pytest.approx(wasteful["median"])
    assert builtin["parts"]["user"] == 0 < wasteful["parts"]["user"]
    assert builtin["peak_memory"] is None
    assert pickled["peak_memory"] < 4_000_000 < wasteful["peak_memory"]
    assert comparison["csv"].splitlines()[1].startswith("'=built-in,")


def test_compare_shows_the_first_rows_that_differ(runner):
    source = (
        """kindling.compare(df, {"Spark": F.round(df.x / 2), "Python": F.udf(lambda x: round(x / 2), "int")("x")})"""
    )
    [difference] = shown(run_cell(runner, source), "comparison")["differences"]
    assert (difference["columns"], difference["rows"][0]) == (["x", "Spark", "Python"], ["1.0", "1.0", "0"])


def test_compare_takes_whole_queries(runner):
    source = """kindling.compare(df, {"a": lambda d: d.groupBy("x").count(), "b": lambda d: d.where("id > 0").groupBy("x").count()})"""
    [difference] = shown(run_cell(runner, source), "comparison")["differences"]
    assert difference["rows"] == [["a", "0.0", "300"], ["b", "0.0", "299"]]


@pytest.mark.parametrize("axis", ["rows=[10, 100]", "batch_sizes=[10, 100]", "executors=[1, 2]"])
def test_a_sweep_has_a_point_for_each_value_and_restores_the_session(runner, axis):
    result = run_cell(
        runner,
        f"""
        kindling.sweep(df, {{"a": F.abs("x"), "b": F.pandas_udf(lambda x: x.abs(), "double")("x")}}, {axis}, repeats=1)
        print(spark.conf.get("spark.sql.execution.arrow.maxRecordsPerBatch"), kindling.insight.host.executors())
        """,
    )
    sweep = shown(result, "sweep")
    assert [len(series["points"]) for series in sweep["series"]] == [2, 2]
    assert sweep["agree"]
    assert result.text.endswith("10000 2\n")


@pytest.mark.parametrize(
    ("udf", "labels"),
    [
        ("F.udf(lambda x: 'hi' if x > 4 else 'lo')", ["Arrow-optimised", "pickled", "pandas", "Arrow", "built-in"]),
        ("F.pandas_udf(lambda x: x * 2, 'double')", ["pandas", "pickled", "Arrow-optimised", "Arrow", "built-in"]),
        ("F.udf(lambda x: x.hex(), useArrow=False)", ["pickled", "Arrow-optimised", "pandas, row by row"]),
    ],
)
def test_compare_modes_derives_what_it_can(runner, udf, labels):
    [run] = run_cell(runner, f"rows = df.select({udf}('x')).take(1)").runs
    arguments = {"run": run["id"], "function": "<lambda>"}
    call = {"session": "", "cell": "a", "name": "compare_modes", "arguments": arguments}
    comparison = runner.request({"Call": call}).value
    assert [entry["label"] for entry in comparison["results"]] == labels
    assert comparison["agree"]
    assert len(comparison["skipped"]) == 5 - len(labels)


def test_timings_count_rows_batches_and_calls(runner):
    source = """
        spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 1000)
        rows = df.select(F.pandas_udf(lambda x: x.rank(), "double")(F.udf(lambda x: hash(x), "long", useArrow=False)("x"))).collect()
    """
    [run] = run_cell(runner, source).runs
    counted = [(found["eval_type"], found["rows"], found["batches"], found["calls"]) for found in python_metrics(run)]
    assert counted == [(200, 3000, 4, 4), (100, 3000, 2, 3000)]
    assert all(found["bytes_sent"] > 8 * 3000 for found in python_metrics(run))


@pytest.mark.parametrize(("profiler", "expected"), [("perf", "3000 "), ("memory", "    return len([0] * 10) + x")])
def test_pysparks_profilers_show_the_function(runner, profiler, expected):
    source = f"""
        @F.udf("double")
        def padded(x):
            return len([0] * 10) + x

        spark.conf.set("spark.sql.pyspark.udf.profiler", "{profiler}")
        df.select(padded("x")).limit({3000 if profiler == "perf" else 4}).collect()
        spark.profile.show(type="{profiler}")
    """
    text = run_cell(runner, source).text
    assert "Profile of UDF<id=" in text
    assert expected in text


def test_checks_pass_a_right_answer_and_explain_a_wrong_one(runner):
    source = """
        df.write.partitionBy("x").parquet("table")
        table = spark.read.parquet("table")
        slow = table.where(F.udf(lambda x: x == 1, "boolean")("x")).repartition(3).groupBy("x").agg(F.sum("id"))
        quick = table.where("x = 1").groupBy("x").count()
        for test in (
            lambda answer: check.rows(answer, [(1.0, 300)]),
            lambda answer: check.schema(answer, "x double, count long"),
            check.no_python,
            lambda answer: check.shuffles(answer, at_most=1),
            lambda answer: check.partitions_read(answer, at_most=1),
            lambda answer: check.columns_read(answer, only=["x"]),
            lambda answer: check.pushed_filter(answer, "x"),
        ):
            test(quick)
            try:
                test(slow)
            except AssertionError as error:
                print(str(error).splitlines()[0])
    """
    assert run_cell(runner, source).text.splitlines() == [
        "The rows differ. Your result has 1 rows; 1 are expected.",
        "Expected the columns ['x', 'count'], not ['x', 'sum(id)'].",
        "The plan still calls Python: ArrowEvalPython runs <lambda>. Use built-ins.",
        "The plan should shuffle at most 1 times, not 2:",
        "The plan has 10 partitions read; 1 are enough. Can a filter reach the scan?",
        "The scan reads columns that the result does not need: id.",
        "No scan filters on x. Compare the column itself, with built-ins, and not a UDF's result.",
    ]


@pytest.mark.parametrize("column", ["'2'", "2"])
def test_expected_rows_are_not_bent_to_the_answers_types(runner, column):
    source = f"""check.rows(spark.sql("SELECT {column} AS n"), [(2.5,)] if {column} == 2 else [(2,)])"""
    assert "should hold values such as" in runner.run(SETUP + source).error.message
