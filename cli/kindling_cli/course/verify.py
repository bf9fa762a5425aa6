"""Takes a course as a student would, and reports what goes wrong."""

from collections.abc import Iterator
from dataclasses import dataclass

from kindling_cli.course.model import Code, Course, Exercise
from kindling_cli.runner import Options, Result, Runner, open_runner

# Only so that a cell that hangs cannot hang the author's CI.
TIMEOUT_SECONDS = 600


@dataclass
class Verdict:
    code: Code
    problem: str | None


def verify_course(course: Course, options: Options) -> Iterator[Verdict]:
    """Gives a verdict on each example, starter and solution, and stores each example's output in it."""
    with open_runner(options) as runner:
        for lesson in course.lessons:
            runner.reset()
            runner.put(course.files)
            for cell in lesson.runnable():
                if isinstance(cell, Code):
                    yield Verdict(cell, _example_problem(runner, cell))
                else:
                    yield from _verify_exercise(runner, cell)


def _run(runner: Runner, code: Code) -> Result:
    return runner.run(code.source, code.place, code.language.title(), timeout=TIMEOUT_SECONDS)


def _example_problem(runner: Runner, code: Code) -> str | None:
    result = _run(runner, code)
    error = result.error
    code.output = result.text + (f"{error.name}: {error.message}\n" if error else "") or None
    if code.raises and not error:
        return "this example is marked `raises`, but it ran without an error"
    if error and (not code.raises or error.name in ("RuntimeCrash", "TimeoutError")):
        return f"this example failed\n{error.trace}"
    return None


def _verify_exercise(runner: Runner, exercise: Exercise) -> Iterator[Verdict]:
    assert exercise.solution and exercise.check
    fails = _run(runner, exercise.starter).error or _run(runner, exercise.check).error
    yield Verdict(exercise.starter, None if fails else f"the starter of {exercise.id} already passes its check")

    problem = None
    if error := _run(runner, exercise.solution).error:
        problem = f"the solution of {exercise.id} failed\n{error.trace}"
    elif error := _run(runner, exercise.check).error:
        problem = f"the solution of {exercise.id} does not pass its check\n{error.trace}"
    yield Verdict(exercise.solution, problem)
