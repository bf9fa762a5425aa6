"""What UDFs do that a recorded case cannot show."""

from textwrap import dedent

import pytest

MEASURE = """
from typing import Iterator
import pandas as pd
from pyspark.sql import functions as F

@F.pandas_udf("long")
def plus_one(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
    for batch in batches:
        yield batch + 1

spark.conf.set("spark.kindling.udf.measureMemory", True)
for rows in (100_000, 1_000_000):
    df = spark.range(0, rows, 1, 1).select(plus_one("id").alias("id"))
    print(df.mapInArrow(lambda batches: batches, "id long").agg(F.max("id")).first()[0])
"""


def test_stacked_iterators_hold_a_few_batches_whatever_the_partition(runner):
    result = runner.run(MEASURE)
    assert result.text == "100000\n1000000\n"
    for run in result.runs:
        metrics = [operator["metrics"]["python"] for operator in run["physical"]["operators"]]
        peaks = [python["peak_memory"] for python in metrics if python]
        assert len(peaks) == 2
        assert 80_000 < max(peaks) < 2_000_000


@pytest.mark.parametrize("maker", ["F.udf(fail, useArrow=False)", "F.udf(fail)", "F.pandas_udf(fail, 'long')"])
def test_an_exception_shows_the_users_line_and_no_plumbing(runner, maker):
    source = f"""\
        from pyspark.sql import functions as F
        def fail(value):
            return {{}}["missing"]
        spark.range(1).select({maker}("id")).collect()
    """
    message = runner.run(dedent(source)).error.trace.partition("Python worker")[2]
    assert 'line 3, in fail\n    return {}["missing"]' in message
    assert message.count("File ") == 1


def test_an_error_below_a_function_is_not_hidden_by_its_handler(runner):
    source = """\
        def forgiving(batches):
            try:
                yield from batches
            except Exception:
                pass
        spark.range(2).selectExpr("1 DIV id AS id").mapInArrow(forgiving, "id long").collect()
    """
    assert runner.run(dedent(source)).error.condition == "DIVIDE_BY_ZERO"


def test_a_function_prints_and_reads_the_users_files_but_not_the_drivers_state(runner):
    source = """
        import sys
        from pyspark.sql import functions as F
        open("helper.py", "w").write("FACTOR = 3")
        open("word.txt", "w").write("three")
        sys.marker = True

        def use(n):
            import helper
            print("called with", n)
            return f"{n * helper.FACTOR} {open('word.txt').read()} {hasattr(sys, 'marker')}"

        print(spark.range(2, 3).select(F.udf(use)("id")).first()[0])
    """
    assert runner.run(dedent(source)).outputs == [{"Stderr": "called with 2\n"}, {"Stdout": "6 three False\n"}]


def test_a_limit_closes_an_endless_function(runner):
    source = """
        import pyarrow as pa

        def endless(batches):
            try:
                while True:
                    yield pa.record_batch({"n": [1, 2]})
            finally:
                print("closed")

        print(len(spark.range(0, 1, 1, 1).mapInArrow(endless, "n long").take(5)))
    """
    assert runner.run(dedent(source)).outputs == [{"Stderr": "closed\n"}, {"Stdout": "5\n"}]
