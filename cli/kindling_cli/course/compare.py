"""Finds where a course prints one thing on Kindling and another on Apache Spark."""

import difflib
import inspect
import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kindling_cli.course import replay
from kindling_cli.course.model import Code, Course, Exercise, Lesson
from kindling_cli.course.verify import Verdict
from kindling_cli.errors import Failure
from kindling_cli.runner import Options, Runner, open_runner
from kindling_cli.site import unpack_samples
from kindling_cli.spark_server import local_spark

Outcome = tuple[str, str | None]
# Counters and addresses, which differ between two runs on one engine too.
ACCIDENTS = re.compile(r"(?<=#)\d+|(?<=plan_id=)\d+|(?<= at 0x)[0-9a-f]+")


def compare_with_spark(course: Course, options: Options) -> Iterator[Verdict]:
    """Gives a verdict on each example and solution."""
    files = {name: file.resolve() for name, file in course.files.items()}
    os.environ.update(TZ="UTC", MPLBACKEND="agg", **options.environment)
    if hasattr(time, "tzset"):
        time.tzset()
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        # Kindling plans a query once, so its plans are those of Spark without adaptive execution.
        local_spark(Path(folder), settings={"spark.sql.adaptive.enabled": "false"}) as address,
        open_runner(options) as runner,
    ):
        os.environ["SPARK_REMOTE"] = address
        for lesson in course.lessons:
            codes = _codes(lesson)
            cells = [(code.language, code.source) for code in codes]
            here, there = _on_kindling(runner, files, cells), _on_spark(Path(folder), files, cells)
            for code, ours, theirs in zip(codes, here, there, strict=True):
                yield Verdict(code, _difference(code, ours, theirs))


def _codes(lesson: Lesson) -> list[Code]:
    cells = [cell.solution if isinstance(cell, Exercise) else cell for cell in lesson.runnable()]
    return [code for code in cells if code]


def _on_kindling(runner: Runner, files: dict[str, Path], cells: list[tuple[str, str]]) -> list[Outcome]:
    runner.reset()
    runner.put(files)
    runner.request({"Prepare": {"source": "\n".join(source for _, source in cells)}})
    result = runner.run(
        f"{inspect.getsource(replay)}\nimport json\nprint('\\n' + json.dumps(replay(spark, {cells!r})))"
    )
    if result.error:
        raise Failure(result.error.trace)
    return [(text, error) for text, error in json.loads(result.text.splitlines()[-1])]


def _on_spark(folder: Path, files: dict[str, Path], cells: list[tuple[str, str]]) -> list[Outcome]:
    from pyspark.sql import SparkSession

    for entry in folder.iterdir():
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    unpack_samples(folder)
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / name)
    with chdir(folder):
        outcomes = replay.replay(SparkSession.builder.getOrCreate(), cells)
    _end_session(SparkSession.builder.getOrCreate())
    return outcomes


def _end_session(spark: Any) -> None:
    """Tables and cached data outlive a session on Spark, but each lesson starts with none."""
    spark.catalog.clearCache()
    spark.catalog.setCurrentDatabase("default")
    for database in spark.catalog.listDatabases():
        if database.name != "default":
            spark.sql("DROP DATABASE IDENTIFIER(?) CASCADE", [database.name])
    for table in spark.catalog.listTables():
        if not table.isTemporary:
            spark.sql(f"DROP {'VIEW' if table.tableType == 'VIEW' else 'TABLE'} IDENTIFIER(?)", [table.name])
    spark.stop()


def _difference(code: Code, ours: Outcome, theirs: Outcome) -> str | None:
    def lines(outcome: Outcome) -> list[str]:
        text, error = outcome
        return ([] if code.varies else ACCIDENTS.sub("", text).splitlines()) + ([f"raises {error}"] if error else [])

    diff = "\n".join(difflib.unified_diff(lines(theirs), lines(ours), "Apache Spark", "Kindling", lineterm=""))
    return f"the output differs on Spark\n{diff}" if diff else None
