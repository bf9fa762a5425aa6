"""Puts generated expressions and small queries to Kindling and to Apache Spark, and prints where they disagree."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pyspark.sql import SparkSession

from differ import probe
from differ.compare import AGREEING, compare
from differ.generate import cases
from kindling_cli.errors import Failure, guarded
from kindling_cli.runner import Options, Runner, open_runner
from kindling_cli.spark_server import local_spark

CACHE = Path(__file__).parents[2] / "build/differ/spark-answers.json"
# The compatibility page quotes it.
TALLY = Path(__file__).with_name("tally.txt")
# Small enough that no cell's output is cut short.
GROUPS_PER_CELL = 100


def in_browser(runner: Runner, groups: list[list[probe.Case]]) -> list[probe.Answer]:
    source = Path(probe.__file__).read_text()
    answers = []
    for start in range(0, len(groups), GROUPS_PER_CELL):
        result = runner.run(f"{source}\nprint(json.dumps(run(spark, {groups[start : start + GROUPS_PER_CELL]!r})))")
        if result.error:
            raise Failure(result.error.trace)
        answers += json.loads(result.text)
    return answers


def main(arguments: Namespace) -> int:
    chosen = [case for case in cases(arguments.seed, arguments.each) if arguments.only in case["name"]]
    CACHE.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        address = arguments.remote or stack.enter_context(local_spark(Path(stack.enter_context(TemporaryDirectory()))))
        spark = SparkSession.builder.remote(address).create()
        stack.callback(spark.stop)
        runner = stack.enter_context(open_runner(Options(executors=1)))
        tally = compare(chosen, partial(in_browser, runner), partial(probe.run, spark), CACHE)
    outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in tally.most_common())
    summary = f"{tally.total():,} comparisons with seed {arguments.seed}: {outcomes}"
    print(summary)
    if not arguments.only:
        TALLY.write_text(summary + "\n")
    return 0 if set(tally) <= set(AGREEING) else 1


if __name__ == "__main__":
    parser = ArgumentParser(prog="cargo xtask differ", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", type=int, default=9, metavar="N", help="cases for each line of arguments")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the functions whose names hold this")
    parser.add_argument("--remote", metavar="sc://HOST:PORT", help="a running Spark 4.3, in place of starting one")
    sys.exit(guarded(main, parser.parse_args()))
