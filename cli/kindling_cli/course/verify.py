"""Takes a lesson as a student would, and reports what goes wrong."""

from collections.abc import Iterator
from dataclasses import dataclass

from kindling_cli.course.model import Code, Course, Exercise, Lesson
from kindling_cli.runner import Result, Runner

# Only so that a cell that hangs cannot hang the author's CI.
TIMEOUT_SECONDS = 600


@dataclass
class Verdict:
    code: Code
    result: Result
    problem: str | None


def verify_lesson(runner: Runner, course: Course, lesson: Lesson) -> Iterator[Verdict]:
    """Gives a verdict on each example, starter and solution."""
    runner.reset()
    runner.put(course.files)
    examples = [cell for cell in lesson.cells if isinstance(cell, Code | Exercise)]
    for cell in sorted(examples, key=lambda cell: not (isinstance(cell, Code) and cell.hidden)):
        if isinstance(cell, Code):
            yield _verify_example(runner, cell)
        else:
            yield from _verify_exercise(runner, cell)


def _run(runner: Runner, code: Code) -> Result:
    return runner.run(code.source, code.place, code.language.title(), timeout=TIMEOUT_SECONDS)


def _verify_example(runner: Runner, code: Code) -> Verdict:
    result, problem = _run(runner, code), None
    if code.raises and not result.error:
        problem = "this example is marked `raises`, but it ran without an error"
    elif result.error and (not code.raises or result.error.name in ("RuntimeCrash", "TimeoutError")):
        problem = f"this example failed\n{result.error.trace}"
    return Verdict(code, result, problem)


def _verify_exercise(runner: Runner, exercise: Exercise) -> Iterator[Verdict]:
    assert exercise.solution and exercise.check
    result = _run(runner, exercise.starter)
    failed = result.error or _run(runner, exercise.check).error
    yield Verdict(
        exercise.starter, result, None if failed else f"the starter of {exercise.id} already passes its check"
    )

    result, problem = _run(runner, exercise.solution), None
    if result.error:
        problem = f"the solution of {exercise.id} failed\n{result.error.trace}"
    elif error := _run(runner, exercise.check).error:
        problem = f"the solution of {exercise.id} does not pass its check\n{error.trace}"
    yield Verdict(exercise.solution, result, problem)
