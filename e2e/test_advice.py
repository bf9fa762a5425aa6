"""Each script in `advice/` is named after a rule, which must fire on the lines marked `# advice` and on no others."""

from pathlib import Path
from textwrap import dedent

import pytest

SCRIPTS = sorted((Path(__file__).parent / "advice").glob("*.py"))
GRADES = """\
    from pyspark.sql.functions import udf

    @udf("string")
    def grade(score):
        if score is None:
            return "?"
        return "A" if score >= 90 else "B"

    df = spark.createDataFrame([(95,), (None,), (10,)], ["점수"])
    print("😀", df.select(grade("점수")).collect())
"""
WELL_WRITTEN = """\
    import zlib
    from pyspark.sql import functions as F

    spark.range(0, 60_000, 1, 4).selectExpr("id", "id % 4 AS part").write.partitionBy("part").parquet("table")
    names = spark.createDataFrame([(0, "a"), (1, None)], "part int, name string")
    checksum = F.pandas_udf(lambda ids: ids.map(lambda n: zlib.adler32(str(n).encode())), "long")
    df = spark.read.parquet("table").where("part < 2").join(F.broadcast(names), "part")
    df = df.withColumns({f"c{n}": F.col("id") + n for n in range(12)}).withColumn("sum", checksum("id")).cache()
    for row in df.groupBy("part").agg(F.max("sum")).collect():
        print(row.part)
    df.where(F.col("name").isNull()).count()
    df.coalesce(1).select("id", "sum").write.csv("out", header=True)
    df.unpersist()
    spark.read.csv("out", header=True, schema="id long, sum long").count()
"""


def findings(result):
    assert result.error is None, result.text + result.error.trace
    assert [output for output in result.outputs if "Stderr" in output] == []
    shown = [output["Json"] for output in result.outputs if "Json" in output]
    return [finding for output in shown if output["kind"] == "advice" for finding in output["value"]]


def cell(runner, name, source):
    return findings(runner.run(dedent(source), name, "Python"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_a_rule_fires_on_the_marked_lines_only(runner_with, script):
    source = script.read_text(encoding="utf-8")
    marked = [number for number, line in enumerate(source.splitlines(), 1) if line.endswith("# advice")]
    found = findings(runner_with(environment={"KINDLING_ADVICE": "1"}).run(source))
    assert [finding["line"] for finding in found if finding["rule"] == script.stem] == marked


def test_the_fixed_forms_together_draw_no_finding_of_any_rule(runner_with):
    assert findings(runner_with(environment={"KINDLING_ADVICE": "1"}).run(dedent(WELL_WRITTEN))) == []


def test_a_rewrite_keeps_the_results_and_their_names(runner):
    source = dedent(GRADES)
    before = runner.run(source, "a", "Python")
    [finding] = findings(before)
    lines = [line.encode("utf-16-le") for line in source.split("\n")]
    for edit in reversed(finding["rewrite"]["edits"]):
        line, start, end = lines[edit["start_line"] - 1], 2 * edit["start_column"], 2 * edit["end_column"]
        assert line[start:end].decode("utf-16-le") == edit["old"]
        lines[edit["start_line"] - 1] = line[:start] + edit["text"].encode("utf-16-le") + line[end:]
    after = runner.run("\n".join(line.decode("utf-16-le") for line in lines), "a", "Python")
    assert (after.text, findings(after)) == (before.text, [])
    assert not any(operator["metrics"]["python"] for operator in after.runs[-1]["physical"]["operators"])


def test_a_rewrite_keeps_what_the_function_does_with_null_even_if_the_data_has_none(runner):
    [finding] = cell(runner, "a", GRADES.replace("(None,), ", "").replace('"?"', "None"))
    assert "isNull" in finding["example"]


def test_rules_follow_a_notebook_from_cell_to_cell(runner):
    assert cell(runner, "a", "kept = spark.range(6000).cache()\nrows = kept.collect()") == []
    [looped] = cell(runner, "b", "total = sum(row.id for row in rows)")
    assert (looped["rule"], looped["file"], looped["line"]) == ("collect-loop", "<cell a>", 2)
    [unused] = cell(runner, "c", "kept.unpersist()")
    assert (unused["rule"], unused["file"], unused["line"]) == ("unused-cache", "<cell a>", 1)
    assert cell(runner, "d", "1 + 1") == []
