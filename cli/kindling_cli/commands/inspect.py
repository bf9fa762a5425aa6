"""Read a data file with the `spark.read` line that the page offers for it, and print its schema and rows."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from kindling_cli.commands.arguments import add_runtime_arguments, runtime_options
from kindling_cli.errors import Failure
from kindling_cli.runner import files_under, open_runner

SHOW = """\
{setup}table = {code}
table.printSchema()
table.show({rows}, truncate=False)
print("rows:", table.count())
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a data file, or a folder that Spark wrote")
    parser.add_argument("--rows", type=int, default=100, metavar="N", help="how many to print (default: 100)")
    add_runtime_arguments(parser)


def main(arguments: Namespace) -> int:
    files = files_under(arguments.file)
    if not files:
        raise Failure(f"{arguments.file} is an empty folder")
    name = next(iter(files)).partition("/")[0]
    with open_runner(runtime_options(arguments)) as runner:
        runner.put(files)
        call = {"session": "", "cell": "", "name": "read_line", "arguments": {"path": name}}
        result = runner.request({"Call": call})
        if not result.error:
            # Standard output holds only the table, so that two files can be compared by it.
            notes = [f"note: {note}" for note in result.value["notes"]]
            print(result.value["setup"] + result.value["code"], *notes, sep="\n", file=sys.stderr, flush=True)
            result = runner.run(SHOW.format(**result.value, rows=arguments.rows))
    if result.error:
        raise Failure(result.error.message)
    print(result.text, end="")
    return 0
