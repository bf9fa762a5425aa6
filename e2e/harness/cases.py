"""Runs every NAME.py under the folders, each in a fresh Spark session, and compares its output with NAME.out."""

import difflib
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from kindling_cli.commands.arguments import add_runtime_arguments, runtime_options
from kindling_cli.errors import Failure, guarded
from kindling_cli.runner import Runner, open_runner
from kindling_cli.text import read_text

# Only so that a case that hangs cannot hold up the others.
TIMEOUT_SECONDS = 600


def find_cases(paths: Iterable[Path]) -> list[Path]:
    cases = []
    for path in paths:
        found = [path] if path.is_file() else sorted(path.rglob("*.py"))
        if not found:
            raise Failure(f"there are no cases in {path}")
        cases += found
    return cases


def miss(runner: Runner, case: Path, timeout: float = TIMEOUT_SECONDS) -> str:
    """Says how the case fails, or nothing if it passes."""
    recorded = case.with_suffix(".out")
    if not recorded.is_file():
        return f"{recorded} is missing\n"
    runner.reset()
    result = runner.run(read_text(case), case.name, timeout=timeout)
    expected = recorded.read_bytes().decode()
    diff = difflib.unified_diff(expected.split("\n"), result.text.split("\n"), str(recorded), "printed", lineterm="")
    return "".join(f"{line}\n" for line in diff) + (result.error.trace if result.error else "")


def main(arguments: Namespace) -> int:
    cases, failed = find_cases(arguments.paths), 0
    with open_runner(runtime_options(arguments)) as runner:
        for case in cases:
            if report := miss(runner, case, arguments.timeout):
                failed += 1
                print(f"FAIL {case}\n{report.rstrip()}", flush=True)
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    parser = ArgumentParser(prog="cargo xtask cases", description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+", metavar="DIR")
    parser.add_argument("--timeout", type=float, default=TIMEOUT_SECONDS, metavar="SECONDS", help="for one case")
    add_runtime_arguments(parser)
    sys.exit(guarded(main, parser.parse_args()))
