"""Serve the playground on this machine."""

import secrets
from argparse import ArgumentParser, Namespace
from pathlib import Path
from threading import Event

from kindling_cli.errors import Failure
from kindling_cli.server import Route, folder_route, serving
from kindling_cli.site import find_site


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("site", type=Path, nargs="?", metavar="SITE", help="a folder that `kindling build` wrote")
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
    parser.add_argument("--remote", metavar="sc://HOST:PORT", help="run the page's queries on a Spark Connect server")


def main(arguments: Namespace) -> int:
    site = arguments.site or find_site()
    if not (site / "index.html").is_file():
        raise Failure(f"{site} is not a built site: it has no index.html")
    path = f"/{secrets.token_urlsafe()}/" if arguments.remote else "/"
    routes = _remote_routes(site, arguments.remote, path) if arguments.remote else {path: folder_route(site)}
    with serving(routes, arguments.port) as server:
        print(f"Kindling is at http://localhost:{server.server_port}{path} (Ctrl+C stops it)", flush=True)
        Event().wait()
    return 0


def _remote_routes(site: Path, remote: str, path: str) -> dict[str, Route]:
    try:
        from kindling_cli.remote import Address, remote_routes
    except ModuleNotFoundError as error:
        raise Failure("--remote needs gRPC: pip install grpcio-status") from error
    return remote_routes(site, Address.parse(remote), path)
