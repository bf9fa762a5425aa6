"""Check a course: every example runs, every solution passes its check, and every starter fails it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from kindling_cli.commands.arguments import add_runtime_arguments, runtime_options
from kindling_cli.course.compare import compare_with_spark
from kindling_cli.course.read import read_course
from kindling_cli.course.verify import Verdict, verify_course


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("course", type=Path, nargs="?", default=Path(), metavar="COURSE", help="default: this folder")
    parser.add_argument("--spark", action="store_true", help="run it on Apache Spark too, and report what differs")
    add_runtime_arguments(parser)


def main(arguments: Namespace) -> int:
    course, options = read_course(arguments.course), runtime_options(arguments)
    # Spark comes first, so that the user hears at once if it is missing.
    on_spark = compare_with_spark(course, options) if arguments.spark else []
    return 0 if report(chain(on_spark, verify_course(course, options))) else 1


def report(verdicts: Iterable[Verdict]) -> bool:
    """Prints each problem as it is found, and says whether there was none."""
    passed = failed = 0
    for verdict in verdicts:
        if verdict.problem:
            failed += 1
            print(f"FAIL {verdict.code.place}: {verdict.problem.rstrip()}", flush=True)
        else:
            passed += 1
    print(f"{passed} passed, {failed} failed")
    return not failed
