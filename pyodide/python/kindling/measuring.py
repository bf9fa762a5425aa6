"""Times DataFrames fairly: each is computed in full, in turn, after a warm-up."""

import contextlib
import statistics
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pyspark.sql import DataFrame, SparkSession

from kindling import insight
from kindling.runs import MODE_NAMES, Run

PYTHON_PARTS = ("serialize", "convert_in", "user", "convert_out")
MEASURE_MEMORY = "spark.kindling.udf.measureMemory"


@dataclass
class Timing:
    """Milliseconds. On real Spark only `samples` is known."""

    samples: list[float] = field(default_factory=list)
    runs: list[list[Run]] = field(default_factory=list)
    start_up: float = 0.0
    peak_memory: int | None = None

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    @property
    def mode(self) -> str | None:
        if not self.runs[0]:
            return None
        kinds = {python["eval_type"] for run in self.runs[0] for _, python in run.python_operators}
        return " and ".join(sorted({MODE_NAMES[kind] for kind in kinds})) or "built-in"

    def parts(self) -> dict[str, float] | None:
        """The median, divided as the repeats were on average. Tasks that overlap share the time that they take."""
        if not self.runs[0]:
            return None
        spent = dict.fromkeys(PYTHON_PARTS, 0.0)
        for run in (run for repeat in self.runs for run in repeat):
            share = _share_of_wall_time(run)
            for _, python in run.python_operators:
                for part in PYTHON_PARTS:
                    spent[part] += python[part] * share
        total = max(sum(self.samples), sum(spent.values())) or 1
        parts = {part: self.median * spent[part] / total for part in PYTHON_PARTS}
        return {"engine": max(0.0, self.median - sum(parts.values())), **parts}


def compute(df: DataFrame) -> list[Run]:
    """Computes every column of every row, and keeps none."""
    with insight.captured() as runs:
        df.write.format("noop").mode("overwrite").save()
    return runs


def time_in_turn(frames: Mapping[str, DataFrame], repeats: int) -> dict[str, Timing]:
    timings = {label: Timing() for label in frames}
    for label, df in frames.items():
        timings[label].start_up = sum(python["start_up"] for run in compute(df) for _, python in run.python_operators)
    labels = list(frames)
    for repeat in range(repeats):
        # Each round starts with another alternative, so that none always follows the same one.
        first = repeat % len(labels)
        for label in labels[first:] + labels[:first]:
            started = time.perf_counter()
            timings[label].runs.append(compute(frames[label]))
            timings[label].samples.append(1000 * (time.perf_counter() - started))
    return timings


def peak_memory(df: DataFrame) -> int | None:
    """The most that one task's Python held. Tracing is slow, so this is a pass of its own."""
    with setting(df.sparkSession, MEASURE_MEMORY, "true"):
        peaks = [python["peak_memory"] for run in compute(df) for _, python in run.python_operators]
    return max(filter(None, peaks), default=None)


@contextlib.contextmanager
def setting(spark: SparkSession, key: str, value: str) -> Iterator[None]:
    before = spark.conf.get(key, None)
    spark.conf.set(key, value)
    try:
        yield
    finally:
        if before is None:
            spark.conf.unset(key)
        else:
            spark.conf.set(key, before)


def _share_of_wall_time(run: Run) -> float:
    spans = sorted((task["start"], task["end"]) for task in run.data["tasks"])
    covered, reached = 0.0, 0.0
    for start, end in spans:
        covered += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return covered / (sum(end - start for start, end in spans) or 1)
