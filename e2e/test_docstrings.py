"""PySpark's own docstrings keep passing."""

from harness.lists import E2E, names_in


def test_listed_docstrings_pass(runner):
    result = runner.run((E2E / "docstrings/run.py").read_text(), "run.py", timeout=1800)
    assert result.error is None, result.error.trace
    passed = {line.removeprefix("PASS ") for line in result.text.splitlines() if line.startswith("PASS ")}
    assert sorted(names_in("docstrings/passing.txt") - passed) == []


def test_only_docstrings_that_pass_on_spark_count():
    assert names_in("docstrings/passing.txt") <= names_in("docstrings/passing_on_spark.txt")
