"""PySpark in a web page: serve it, run scripts in it, and build courses with it."""

import io
import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from kindling_cli.commands import build, check, inspect, new, run, serve
from kindling_cli.errors import Failure

COMMANDS = [serve, run, inspect, new, build, check]


def main() -> int:
    parser = ArgumentParser(prog="kindling", description=__doc__)
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        subparser = subcommands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(subparser)
        subparser.set_defaults(command=module.main)
    arguments = parser.parse_args()
    return guarded(arguments.command, arguments)


def guarded(command: Callable[[Namespace], int], arguments: Namespace) -> int:
    """Runs a command so that however it ends, its browser is closed and the user gets one line."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return command(arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (Failure, OSError) as failure:
        print(f"kindling: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
