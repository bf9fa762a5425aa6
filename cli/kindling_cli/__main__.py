"""PySpark in a web page: serve it, run scripts in it, and build courses with it."""

import sys
from argparse import ArgumentParser

from kindling_cli.commands import build, check, inspect, new, run, serve
from kindling_cli.errors import guarded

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


if __name__ == "__main__":
    sys.exit(main())
