"""Serve the playground on this machine."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from threading import Event

from kindling_cli.errors import Failure
from kindling_cli.server import folder_route, serving
from kindling_cli.site import find_site


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("site", type=Path, nargs="?", metavar="SITE", help="a folder that `kindling build` wrote")
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")


def main(arguments: Namespace) -> int:
    site = arguments.site or find_site()
    if not (site / "index.html").is_file():
        raise Failure(f"{site} is not a built site: it has no index.html")
    with serving({"/": folder_route(site)}, arguments.port) as server:
        print(f"Kindling is at http://localhost:{server.server_port}/ (Ctrl+C stops it)", flush=True)
        Event().wait()
    return 0
