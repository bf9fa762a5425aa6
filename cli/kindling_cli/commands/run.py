"""Run a PySpark script in a headless browser, with `spark` defined."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from kindling_cli.commands.arguments import add_runtime_arguments, runtime_options
from kindling_cli.errors import Failure
from kindling_cli.outputs import Output, advice_lines, as_text
from kindling_cli.runner import Options, files_under, open_runner
from kindling_cli.text import read_text


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("script", type=Path, metavar="SCRIPT.py")
    parser.add_argument(
        "--file",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="a file or folder to put in the working directory, under its own name",
    )
    parser.add_argument("--advice", action="store_true", help="print what could be faster, after the output")
    add_runtime_arguments(parser)


def main(arguments: Namespace) -> int:
    if arguments.advice:
        arguments.env.append(("KINDLING_ADVICE", "1"))
    return run_script(read_text(arguments.script), arguments.script.name, arguments.file, runtime_options(arguments))


def run_script(source: str, name: str, paths: Iterable[Path], options: Options) -> int:
    """Prints the script's output as it comes, and returns its exit status."""
    files: dict[str, Path] = {}
    for path in paths:
        for target, file in files_under(path).items():
            if not files.setdefault(target, file).samefile(file):
                raise Failure(f"{files[target]} and {file} would both be {target} in the working directory")
    advice: list[str] = []

    def show(output: Output) -> None:
        advice.extend(advice_lines(output))
        print(as_text(output), end="", flush=True)
        print(output.get("Stderr", ""), end="", file=sys.stderr, flush=True)

    with open_runner(options) as runner:
        runner.put(files)
        error = runner.run(source, name, on_output=show).error
    for line in advice:
        print(line, flush=True)
    if error:
        print(error.trace.rstrip(), file=sys.stderr)
    return 1 if error else 0
