"""Every case prints what it printed on Spark."""

import pytest

from harness.cases import find_cases, miss
from harness.lists import E2E, names_in

CASES = {case.relative_to(E2E / "cases").as_posix(): case for case in find_cases([E2E / "cases"])}
FAILING = names_in("cases/failing.txt")
WITH_UDFS = [name for name in CASES if name.startswith(("udf/", "patterns/"))]
RUNS = [(name, 2) for name in CASES if name not in WITH_UDFS] + [(name, n) for n in (1, 3) for name in WITH_UDFS]


@pytest.mark.parametrize(("name", "executors"), RUNS)
def test_case(runner_with, name, executors):
    if name in FAILING:
        pytest.skip("listed in cases/failing.txt")
    if report := miss(runner_with(executors=executors), CASES[name]):
        pytest.fail(report, pytrace=False)


def test_the_list_of_failing_cases_names_only_cases():
    assert FAILING <= CASES.keys()
