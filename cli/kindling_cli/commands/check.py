"""Check a course: every example runs, every solution passes its check, and every starter fails it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kindling_cli.commands.arguments import add_runtime_arguments, runtime_options
from kindling_cli.course.model import Course
from kindling_cli.course.read import read_course
from kindling_cli.course.verify import Verdict, verify_lesson
from kindling_cli.runner import Options, open_runner


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("course", type=Path, nargs="?", default=Path(), metavar="COURSE", help="default: this folder")
    add_runtime_arguments(parser)


def main(arguments: Namespace) -> int:
    lessons = verify_course(read_course(arguments.course), runtime_options(arguments))
    verdicts = [verdict for lesson in lessons for verdict in lesson]
    failed = sum(verdict.problem is not None for verdict in verdicts)
    print(f"{len(verdicts) - failed} passed, {failed} failed")
    return 1 if failed else 0


def verify_course(course: Course, options: Options) -> list[list[Verdict]]:
    """The verdicts of each lesson. Problems are printed as they are found."""
    lessons: list[list[Verdict]] = []
    with open_runner(options) as runner:
        for lesson in course.lessons:
            lessons.append([])
            for verdict in verify_lesson(runner, course, lesson):
                lessons[-1].append(verdict)
                report(verdict)
    return lessons


def report(verdict: Verdict) -> None:
    if verdict.problem:
        print(f"FAIL {verdict.code.place}: {verdict.problem.rstrip()}", flush=True)
