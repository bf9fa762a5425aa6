"""A static file server on loopback, which sends no header that a plain static host would not."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import unquote, urlsplit

from kindling_cli.errors import Failure

LOOPBACK = "127.0.0.1"

# Answers a request, given the part of its path below the route's prefix.
Route = Callable[["Request", str], None]


class Request(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"
    file: Path

    # The system's own table can be wrong about these, and browsers insist on them.
    extensions_map = {".js": "text/javascript", ".wasm": "application/wasm", ".css": "text/css"}

    def do_GET(self) -> None:
        # A name that is not ours means that another site has pointed its DNS at this machine.
        if self.headers["Host"] not in self.server.hosts:
            return self.send_error(HTTPStatus.FORBIDDEN, "This server answers only to localhost")
        path = unquote(urlsplit(self.path).path)
        prefix = max((prefix for prefix in self.server.routes if path.startswith(prefix)), key=len, default=None)
        if prefix is None:
            return self.send_error(HTTPStatus.NOT_FOUND)
        self.server.routes[prefix](self, path.removeprefix(prefix))

    do_HEAD = do_POST = do_GET

    def body(self) -> bytes:
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def reply(self, content: bytes, content_type: str = "application/json") -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def reply_file(self, file: Path) -> None:
        self.file = file
        if self.command == "POST":
            self.send_error(HTTPStatus.METHOD_NOT_ALLOWED)
        elif self.command == "HEAD":
            super().do_HEAD()
        else:
            super().do_GET()

    def translate_path(self, path: str) -> str:
        return str(self.file)

    def list_directory(self, path: Any) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged: standard error belongs to the user's script."""


def folder_route(folder: Path) -> Route:
    """Serves the files in `folder`, and nothing that a path or a link could reach outside it."""
    root = folder.resolve()

    def answer(request: Request, path: str) -> None:
        if "\0" in path or not (file := (root / path).resolve()).is_relative_to(root):
            return request.send_error(HTTPStatus.NOT_FOUND)
        request.reply_file(file)

    return answer


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, routes: Mapping[str, Route], port: int) -> None:
        super().__init__((LOOPBACK, port), Request)
        self.routes = dict(routes)
        suffix = "" if self.server_port == 80 else f":{self.server_port}"
        self.hosts = {LOOPBACK + suffix, "localhost" + suffix}
        self.origin = f"http://{LOOPBACK}{suffix}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@contextmanager
def serving(routes: Mapping[str, Route], port: int = 0) -> Iterator[Server]:
    """Serves each route under its prefix, in the background. Port 0 is any free port."""
    try:
        server = Server(routes, port)
    except (OSError, OverflowError) as error:
        raise Failure(f"cannot listen on port {port} ({error}): choose another with --port") from error
    with server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
