"""PySpark in the sandbox: sessions, cells, files, packages and limits."""

from textwrap import dedent

import pytest

FLIGHTS = """
from pyspark.sql import functions as F
flights = spark.read.parquet("data/flights.parquet")
airlines = spark.read.csv("data/airlines.csv", header=True)
late = F.udf(lambda minutes: int((minutes or 0) > 15), "long", useArrow=False)
rows = flights.repartition(3).join(airlines, "carrier").groupBy("name").agg(F.count("*"), F.sum(late("dep_delay")))
print([tuple(row) for row in rows.orderBy("name").collect()])

import pandas as pd
table = pd.read_parquet("data/flights.parquet").merge(pd.read_csv("data/airlines.csv"), on="carrier")
print([(name, len(group), int((group.dep_delay > 15).sum())) for name, group in table.groupby("name")])
"""


def cell(runner, source, language="Python", name="cell"):
    return runner.run(dedent(source).lstrip("\n"), name, language, timeout=180)


def ask(runner, kind, before, language="Python"):
    return runner.request({kind: {"session": "", "language": language, "before": before}}).value


@pytest.mark.parametrize(
    ("options", "places"),
    [
        ({"executors": 1}, {0}),
        ({"executors": 4}, {0, 1, 2, 3}),
        ({"jspi": False}, set()),
        ({"browser": "firefox"}, {0, 1}),
        ({}, {0, 1}),
    ],
    ids=["1 executor", "4 executors", "no JSPI", "Firefox", "2 executors"],
)
def test_a_job_agrees_with_pandas_wherever_it_runs(runner_with, options, places):
    result = cell(runner_with(**options), FLIGHTS, "Script")
    assert result.error is None, result.error.trace
    ours, from_pandas = result.text.splitlines()
    assert ours == from_pandas
    assert "('Hawaiian Airlines Inc.', 342, " in ours
    used = {task["executor"] for run in result.runs for task in run["tasks"]} - {None}
    assert used <= places
    assert len(used) >= min(len(places), 2)


def test_tasks_overlap_in_different_workers(runner):
    # Both tasks wait for the same moment, which comes later with each try, until both started before it.
    source = """
        import time
        from pyspark.sql import functions as F
        def meet(moment):
            began = time.time()
            time.sleep(max(0, moment - began))
            return began < moment
        for lead in (1, 4, 16, 64):
            rows = spark.range(0, 2, 1, 2).select(F.udf(meet, "boolean")(F.lit(time.time() + lead))).collect()
            if all(row[0] for row in rows):
                break
    """
    first, second = cell(runner, source, "Script").runs[-1]["tasks"]
    assert {first["executor"], second["executor"]} == {0, 1}
    assert max(first["start"], second["start"]) < min(first["end"], second["end"])


def test_the_usual_builder_lines_give_the_session(run):
    source = """
        from pyspark.sql import SparkSession
        same = SparkSession.builder.master("local[*]").appName("lesson").config("spark.sql.shuffle.partitions", 7)
        print(same.getOrCreate() is spark, spark.conf.get("spark.sql.shuffle.partitions"))
        print(SparkSession.builder.remote("local[2]").getOrCreate() is spark)
        spark.stop()
        fresh = SparkSession.builder.getOrCreate()
        print(fresh.range(3).count(), fresh.conf.get("spark.sql.shuffle.partitions"))
    """
    assert run(source) == "True 7\nTrue\n3 4\n"


def test_named_sessions_share_only_files(runner):
    def run_in(session, source):
        return runner.request({"Run": {"id": "c", "language": "Script", "source": source, "session": session}})

    run_in("a", "x = 1; spark.range(2).createTempView('t'); open('shared.txt', 'w').write('hi')")
    probe = "print('x' in globals(), spark.catalog.tableExists('t'), open('shared.txt').read())"
    assert run_in("b", probe).text == "False False hi\n"
    assert run_in("a", probe).text == "True True hi\n"
    for session in "ab":
        runner.request({"Reset": {"session": session}})
    assert run_in("a", probe).text == "False False hi\n"
    runner.request({"Reset": {"session": "a"}})


@pytest.mark.parametrize(
    ("source", "name", "condition", "line", "message"),
    [
        ("x = 1\n1 / 0", "ZeroDivisionError", None, 2, "division by zero"),
        ("x = 1\nx = = 2", "SyntaxError", None, 2, "invalid syntax"),
        ("x = 1\n%pip install y", "SyntaxError", None, 2, "no % magics"),
        ("\n\nspark.range(1).select('di').show()", "AnalysisException", "UNRESOLVED_COLUMN.WITH_SUGGESTION", 3, "`di`"),
        ("spark.sparkContext", "PySparkAttributeError", "JVM_ATTRIBUTE_NOT_SUPPORTED", 1, "does not support RDDs"),
        ("spark.range(1).rdd", "PySparkAttributeError", "JVM_ATTRIBUTE_NOT_SUPPORTED", 1, "does not support RDDs"),
        ("from pyspark import SparkContext\nSparkContext()", "NotImplementedError", None, 2, "does not support RDDs"),
        ("import pyspark.ml.feature", "ImportError", None, 1, "does not support MLlib"),
        ("import pyspark.pandas as ps\nps.range(3)", "NotImplementedError", None, 2, "pandas-on-Spark"),
        ("raise SystemExit(3)", "SystemExit", None, 1, "3"),
    ],
)
def test_an_error_names_its_line_and_the_session_lives(runner, source, name, condition, line, message):
    cell(runner, "kept = 5")
    error = runner.run(source, "cell", "Python").error
    assert (error.name, error.condition, error.line) == (name, condition, line)
    assert message in error.message
    assert "kindling_runtime" not in error.trace
    assert cell(runner, "print(spark.range(kept).count())").text == "5\n"


def test_an_error_in_a_udf_is_placed_in_the_udf(runner):
    source = """
        from pyspark.sql.functions import udf
        @udf("long")
        def broken(n):
            return {}[n]
        spark.range(1).select(broken("id")).show()
    """
    error = cell(runner, source).error
    assert (error.name, error.line, error.message) == ("PythonException", 4, "KeyError: 0")


def test_a_sql_cell_runs_each_statement_and_shows_the_last(runner):
    source = "CREATE TEMP VIEW v AS SELECT ';' a, NULL b, 1.50 c; -- a ; in a comment\n\nSELECT * FROM v;"
    [output] = cell(runner, source, "Sql").outputs
    assert output["Grid"]["first_page"] == [[";", None, "1.50"]]
    assert cell(runner, "SELECT 1;\n\nSELECT nothing", "Sql").error.line == 3
    [view] = runner.request({"Tables": {"session": ""}}).value
    assert (view["name"], view["is_view"], [column["name"] for column in view["columns"]]) == ("v", True, list("abc"))


def test_a_grid_sorts_all_rows_by_value(runner):
    grid = cell(runner, "display(spark.range(5000).selectExpr('id', 'id'))").outputs[0]["Grid"]
    assert (grid["rows"], grid["truncated"], [column["name"] for column in grid["columns"]]) == (1000, True, ["id"] * 2)
    query = {"grid": grid["id"], "offset": 1, "limit": 2, "sort": {"column": 1, "descending": True}}
    assert runner.request({"Page": query}).value == [["4998"] * 2, ["4997"] * 2]


@pytest.mark.parametrize(
    ("before", "prefix", "label"),
    [
        ("fli", "fli", "flights"),
        ("flights.dep_", "dep_", "dep_delay"),
        ("flights.select('dep", "dep", "dep_delay"),
        ("(flights\n  .where('1 = 1')\n  .groupBy('x')\n  .pi", "pi", "pivot"),
        ("from pyspark.sql import functions as G\nG.col('a').ali", "ali", "alias"),
        ("unrun = spark.read.csv(explode())\nunrun.withCol", "withCol", "withColumn"),
    ],
)
def test_completion_runs_nothing(runner, before, prefix, label):
    cell(runner, "flights = spark.range(1).toDF('dep_delay')\ncalls = []\nexplode = lambda: calls.append(1)")
    completions = ask(runner, "Complete", before)
    assert completions["prefix"] == prefix
    assert label in [option["label"] for option in completions["options"]]
    assert cell(runner, "print(calls)").text == "[]\n"


def test_help_describes_the_enclosing_call(runner):
    found = ask(runner, "Help", "spark.range(1).withColumn(str(1), ")
    assert found["signature"] == "withColumn(colName, col)"
    assert "adding a column" in found["documentation"]


def test_executors_follow_changes_to_the_users_modules(run):
    source = """
        from pyspark.sql.functions import udf
        def answer(_):
            import helper
            return helper.VALUE
        for value in (1, 2):
            open("helper.py", "w").write(f"VALUE = {value}")
            print({row[0] for row in spark.range(0, 4, 1, 4).select(udf(answer, "long")("id")).collect()})
    """
    assert run(source) == "{1}\n{2}\n"


def test_packages_load_on_first_import_in_the_driver_and_in_udfs(run):
    source = """
        from pyspark.sql.functions import udf
        def version(_):
            return __import__("sql" + "ite3").connect(":memory:").execute("select 6 * 7").fetchone()[0]
        print(spark.range(1).select(udf(version, "long")("id")).first()[0], version(0))
    """
    assert run(source) == "42 42\n"


def test_samples_appear_only_when_named(run):
    source = """
        import os
        print(os.listdir())
        name = "air" + "lines"
        print(open(f"data/{name}.csv").readline().strip(), spark.read.parquet(f"data/{name}.parquet").count())
    """
    assert run(source) == "[]\ncarrier,name 16\n"


def test_copies_of_the_snapshot_draw_different_random_numbers(run):
    source = """
        import random, numpy
        from pyspark.sql.functions import udf
        draw = lambda _: f"{random.random()} {numpy.random.rand()}"
        drawn = [row[0] for row in spark.range(0, 2, 1, 2).select(udf(draw)("id")).collect()] + [draw(0)]
        print(len(set(" ".join(drawn).split())))
    """
    assert run(source) == "6\n"


def test_the_quick_messages_agree_with_protobufs_own(run):
    source = """
        import datetime, decimal
        from google.protobuf.message_factory import GetMessageClass
        from pyspark.sql import Window, functions as F
        values = [None, True, -1, 2**40, -0.5, "한", b"x", decimal.Decimal("1.5"), datetime.date(1, 1, 1)]
        frame = spark.read.options(a="1", b="").schema("x map<string, array<int>>").csv(["p", "q"])
        frame = frame.select(*map(F.lit, values), F.sum("x").over(Window.rowsBetween(-1, 0))).limit(0).dropna()
        ours = frame._plan.to_proto(spark.client)
        stock = GetMessageClass(ours.DESCRIPTOR).FromString(ours.SerializeToString())
        for plan in (stock, type(ours).FromString(stock.SerializeToString())):
            limit = plan.root.drop_na.input.limit
            literals = [expression.literal for expression in limit.input.project.expressions[:-1]]
            print([literal.WhichOneof("literal_type") for literal in literals])
            print(literals[2].integer, literals[3].long, literals[4].double, literals[5].string, literals[8].date)
            source = limit.input.project.input.read.data_source
            print(limit.limit, sorted(source.options.items()), list(source.paths), source.HasField("schema"))
    """
    expected = (
        "['null', 'boolean', 'integer', 'long', 'double', 'string', 'binary', 'decimal', 'date']\n"
        "-1 1099511627776 -0.5 한 -719162\n"
        "0 [('a', '1'), ('b', '')] ['p', 'q'] True\n"
    )
    assert run(source) == expected * 2


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("frame.withColumn('id', F.col('id') + 1)", "3 3003"),
        ("frame.where(F.col('id') != -1 - n)", "3 3"),
        ("frame.union(spark.range(1))", "1003 3"),
    ],
)
def test_a_plan_1000_deep_runs(run, step, expected):
    source = f"""
        from pyspark.sql import functions as F
        frame = spark.range(3)
        for n in range(1000):
            frame = {step}
        print(*frame.agg(F.count("*"), F.sum("id")).first())
    """
    assert run(source) == f"{expected}\n"


def test_an_expression_990_deep_runs(run):
    source = """
        from pyspark.sql import functions as F
        print(spark.range(3).agg(F.sum(sum([F.col("id")] * 990)).alias("total")).first().total)
    """
    assert run(source) == "2970\n"


def test_a_plan_past_the_limit_is_refused_and_the_session_lives(runner):
    error = cell(runner, "frame = spark.range(3)\nfor n in range(5_000): frame = frame.limit(9)\nframe.show()").error
    assert "limit" in error.message
    assert cell(runner, "print(n)").text == "4999\n"
