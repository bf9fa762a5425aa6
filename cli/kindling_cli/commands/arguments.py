"""Arguments that several subcommands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from urllib.parse import urlsplit

from kindling_cli.browser import PROGRAMS
from kindling_cli.runner import Options

MOST_EXECUTORS = 16


def add_runtime_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--executors", type=_executors, default=2, metavar="N", help="executor workers (default: 2)")
    parser.add_argument("--browser", choices=list(PROGRAMS), help="default: Chromium if it is installed")
    parser.add_argument(
        "--env", type=_variable, action="append", default=[], metavar="NAME=VALUE", help="set it in os.environ"
    )
    parser.add_argument(
        "--allow", type=_origin, action="append", default=[], metavar="ORIGIN", help="let code read this site's URLs"
    )
    parser.add_argument("--no-jspi", action="store_true", help="run as a browser without stack switching does")


def runtime_options(arguments: Namespace) -> Options:
    return Options(arguments.executors, arguments.browser, dict(arguments.env), arguments.allow, not arguments.no_jspi)


def _executors(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= MOST_EXECUTORS:
        raise ArgumentTypeError(f"{text} is not a number from 1 to {MOST_EXECUTORS}")
    return int(text)


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"{text} is not NAME=VALUE")
    return name, value


def _origin(text: str) -> str:
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.netloc or url.path not in ("", "/"):
        raise ArgumentTypeError(f"{text} is not an origin, such as https://example.com")
    return text
