"""The `kindling` command, and the wheel that carries it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from harness.command import kindling, kindling_serve
from harness.lists import E2E
from kindling_cli.browser import find_browser

OUTSIDE_THE_CHECKOUT = {
    name: value for name, value in os.environ.items() if name not in ("KINDLING_SITE", "PYTHONPATH")
}
UDF_SCRIPT = """\
import os, sys
from pyspark.sql import functions as F

names = spark.read.csv(["이름.csv", "more/deep/names.csv"])
shout = F.udf(lambda name: name + os.environ["MARK"])
print(sorted(row[0] for row in names.select(shout("_c0")).collect()))
print("to standard error", file=sys.stderr)
names.select("missing").show()
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The command, installed from its wheel into an environment of its own."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=E2E.parent, check=True
    )
    [wheel] = folder.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python", "install", "--quiet"]
    subprocess.run([*pip, wheel], env=OUTSIDE_THE_CHECKOUT, check=True)
    return folder / "env/bin/kindling"


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_the_installed_command_runs_a_script(installed, tmp_path, browser):
    if not find_browser(browser):
        pytest.skip(f"{browser} is not installed")
    (tmp_path / "inputs/more/deep").mkdir(parents=True)
    (tmp_path / "inputs/more/deep/names.csv").write_text("ada\n")
    (tmp_path / "inputs/이름.csv").write_text("민수\n", encoding="utf-8")
    (tmp_path / "job.py").write_text(UDF_SCRIPT, encoding="utf-8")
    options = ["--browser", browser, "--file", "inputs/이름.csv", "--file", "inputs/more/", "--env", "MARK=!"]
    command = [installed, "run", *options, "job.py"]
    ran = subprocess.run(
        command, cwd=tmp_path, env=OUTSIDE_THE_CHECKOUT, capture_output=True, encoding="utf-8", timeout=600
    )
    assert (ran.returncode, ran.stdout) == (1, "['ada!', '민수!']\n"), ran.stderr
    assert ran.stderr.startswith("to standard error\n")
    assert 'job.py", line 8' in ran.stderr and "UNRESOLVED_COLUMN" in ran.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.py"], "cannot read missing.py"),
        (["run", "--file", "missing", __file__], "there is no file or folder missing"),
        (["run", "--browser", "firefox", __file__], "Firefox was not found"),
        (["check"], "is not a course"),
        (["serve", "."], "is not a built site"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, message):
    ran = kindling(*arguments, cwd=tmp_path, env={**os.environ, "KINDLING_FIREFOX": "no-such-program"})
    assert (ran.returncode, ran.stdout) == (1, "")
    assert message in ran.stderr and len(ran.stderr.splitlines()) == 1


def test_a_script_that_hangs_is_given_up_and_the_next_runs(runner):
    assert runner.run("while True: pass", timeout=1).error.name == "TimeoutError"
    assert runner.run("print(spark.range(3).count())").text == "3\n"


def test_advice_follows_the_output(tmp_path):
    udf = 'F.udf(lambda x: x + 1, "long", useArrow=False)("id")'
    (tmp_path / "job.py").write_text(
        f"from pyspark.sql import functions as F\nspark.range(9).select({udf}).collect()\nprint('end')"
    )
    ran = kindling("run", "--advice", "job.py", cwd=tmp_path)
    first, *advice = ran.stdout.splitlines()
    assert (ran.returncode, first) == (0, "end"), ran.stderr
    assert advice and all(line.startswith("advice: 2 ") for line in advice)


def test_inspect_reads_a_file_as_people_save_it(tmp_path):
    (tmp_path / "it's.csv").write_bytes("\ufeffcity;price\r\n서울;1,5\r\nQuito;2,25\r\n".encode())
    ran = kindling("inspect", "it's.csv", cwd=tmp_path)
    assert ran.stderr.startswith("spark.read"), ran.stderr
    assert "|Quito|2.25 |" in ran.stdout and ran.stdout.endswith("rows: 2\n")


def test_cases_start_afresh_and_each_miss_is_reported(tmp_path):
    leaves_traces = "import os; print(os.path.exists('f'), spark.catalog.tableExists('v')); open('f', 'w').close()\n"
    leaves_traces += "spark.range(1).createTempView('v')"
    cases = {
        "a": (leaves_traces, "False False\n"),
        "b": (leaves_traces, "False False\n"),
        "c": ("print(1)", "2\n"),
        "d": ("1 / 0", ""),
    }
    for name, (source, recorded) in cases.items():
        (tmp_path / f"{name}.py").write_text(source)
        (tmp_path / f"{name}.out").write_text(recorded)
    ran = subprocess.run([sys.executable, "-m", "harness.cases", "."], cwd=tmp_path, capture_output=True, text=True)
    lines = [
        line for line in ran.stdout.splitlines() if line.startswith(("FAIL", "-2", "+1", "Zero")) or "passed" in line
    ]
    assert lines == ["FAIL c.py", "-2", "+1", "FAIL d.py", "ZeroDivisionError: division by zero", "2 passed, 2 failed"]
    assert ran.returncode == 1


def test_check_names_each_kind_of_problem(tmp_path):
    def exercise(name, starter, solution):
        return f"```python exercise={name}\n{starter}\n```\n```python solution\n{solution}\n```\n```python check\nassert x == 2\n```\n"

    (tmp_path / "course.toml").write_text('title = "Broken"')
    (tmp_path / "1-a.md").write_text("```python\nleft = 1\n```\n```python raises\n1\n```\n```python raises\n1 / 0\n```")
    (tmp_path / "2-b.md").write_text(
        "```python\nleft\n```\n" + exercise("easy", "x = 2", "x = 2") + exercise("hard", "x = 0", "x = 1")
    )
    ran = kindling("check", cwd=tmp_path)
    assert [line for line in ran.stdout.splitlines() if line.startswith("FAIL")] == [
        "FAIL 1-a.md:4: this example is marked `raises`, but it ran without an error",
        "FAIL 2-b.md:1: this example failed",
        "FAIL 2-b.md:4: the starter of easy already passes its check",
        "FAIL 2-b.md:16: the solution of hard does not pass its check",
    ]
    assert (ran.returncode, ran.stdout.splitlines()[-1]) == (1, "4 passed, 4 failed")


def test_a_new_course_builds_into_a_site_with_its_outputs(tmp_path, page):
    assert kindling("new", "mine", cwd=tmp_path).returncode == 0
    assert "already exists" in kindling("new", "mine", cwd=tmp_path).stderr
    assert "did not write" in kindling("build", "mine", "--out", "mine", cwd=tmp_path).stderr
    built = kindling("build", "mine", cwd=tmp_path)
    assert built.returncode == 0, built.stdout + built.stderr
    assert [course["id"] for course in json.loads((tmp_path / "site/courses/index.json").read_text())] == ["mine"]
    with kindling_serve(tmp_path / "site") as address:
        page.goto(address + "#course=mine/first-steps")
        expect(page.get_by_text("|Lisbon|fish|  21.5|")).to_be_visible()


@pytest.mark.parametrize("course", sorted(E2E.parent.glob("static/courses/*/")), ids=lambda course: Path(course).name)
def test_the_bundled_course_passes_its_check(course):
    ran = kindling("check", course)
    assert ran.returncode == 0, ran.stdout + ran.stderr
