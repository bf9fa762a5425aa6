"""A proxy from the page to a Spark Connect server. The server's address and token never leave it."""

import os
import re
import select
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from threading import Event, Thread
from urllib.parse import unquote, urlsplit

import grpc
from google.rpc.status_pb2 import Status
from grpc_status import rpc_status

from kindling_cli.errors import Failure
from kindling_cli.server import Request, Route, folder_route
from kindling_cli.site import with_meta

SERVICE = "/spark.connect.SparkConnectService/"
DEFAULT_PORT = 15002
MESSAGE, STATUS = 0, 128
# These belong in each request's body, which the proxy does not read.
CLIENT_PARAMETERS = {"user_id", "user_agent", "session_id"}


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: bool
    headers: tuple[tuple[str, str], ...] = field(repr=False)

    @staticmethod
    def parse(text: str) -> "Address":
        """Reads Spark's connection string. No message repeats it, since it may hold a token."""
        usage = Failure("--remote takes sc://HOST:PORT, and then any of /;use_ssl=true;token=TOKEN;HEADER=VALUE")
        location, *pairs = text.split(";")
        try:
            url = urlsplit(location)
            port = url.port or DEFAULT_PORT
            parameters = {name: unquote(value) for name, value in (pair.split("=", 1) for pair in pairs if pair)}
        except ValueError:
            raise usage from None
        if url.scheme != "sc" or not url.hostname or url.path not in ("", "/") or url.username or url.query:
            raise usage
        if unsupported := sorted(parameters.keys() & CLIENT_PARAMETERS):
            raise Failure(f"--remote does not support the parameter {unsupported[0]}")
        use_ssl = parameters.pop("use_ssl", "false").lower()
        token = parameters.pop("token", None) or os.environ.get("SPARK_CONNECT_AUTHENTICATE_TOKEN")
        headers = [(name.lower(), value) for name, value in parameters.items()]
        headers += [("authorization", f"Bearer {token}")] if token else []
        legal = all(re.fullmatch(r"[a-z0-9_.-]+", name) and re.fullmatch(r"[ -~]*", value) for name, value in headers)
        if use_ssl not in ("true", "false") or not legal:
            raise usage
        # A token crosses a network only under TLS.
        tls = use_ssl == "true" or bool(token and url.hostname not in ("localhost", "127.0.0.1", "::1"))
        return Address(f"[{url.hostname}]" if ":" in url.hostname else url.hostname, port, tls, tuple(headers))

    @property
    def target(self) -> str:
        return f"{self.host}:{self.port}"


class Proxy:
    """Answers `POST METHOD`, whose body is the request, with frames: a flag byte, a 32-bit length and a message."""

    def __init__(self, address: Address) -> None:
        self._address = address
        options = [("grpc.max_receive_message_length", -1), ("grpc.max_metadata_size", 1 << 20)]
        if address.tls:
            self._channel = grpc.secure_channel(address.target, grpc.ssl_channel_credentials(), options)
        else:
            self._channel = grpc.insecure_channel(address.target, options)

    def answer(self, request: Request, method: str) -> None:
        if request.command != "POST" or request.headers["Origin"] != f"http://{request.headers['Host']}":
            return request.send_error(HTTPStatus.FORBIDDEN, "The proxy answers only its own page")
        if not re.fullmatch("[A-Za-z]+", method):
            return request.send_error(HTTPStatus.NOT_FOUND)
        # On the wire, a call with one answer is a stream of one.
        call = self._channel.unary_stream(SERVICE + method)(request.body(), metadata=self._address.headers)
        ended = Event()
        Thread(target=_cancel_on_hang_up, args=[request, call, ended], daemon=True).start()
        try:
            request.send_response(HTTPStatus.OK)
            request.send_header("Content-Type", "application/octet-stream")
            request.send_header("Transfer-Encoding", "chunked")
            request.send_header("Connection", "close")
            request.end_headers()
            for flag, message in self._answers(call):
                frame = struct.pack(">BI", flag, len(message)) + message
                request.wfile.write(b"%x\r\n%b\r\n" % (len(frame), frame))
            request.wfile.write(b"0\r\n\r\n")
        finally:
            ended.set()
            call.cancel()

    def _answers(self, call: grpc.Call) -> Iterator[tuple[int, bytes]]:
        try:
            for message in call:
                yield MESSAGE, message
        except grpc.RpcError:
            plain = Status(code=call.code().value[0], message=f"sc://{self._address.target}: {call.details()}")
            yield STATUS, (rpc_status.from_call(call) or plain).SerializeToString()


def _cancel_on_hang_up(request: Request, call: grpc.Call, ended: Event) -> None:
    """The page sends nothing after its request, so a readable connection is a closed one."""
    try:
        while not ended.is_set() and not select.select([request.connection], [], [], 0.2)[0]:
            pass
    except (OSError, ValueError):
        pass
    call.cancel()


def remote_routes(site: Path, address: Address, private: str) -> dict[str, Route]:
    """The site and the proxy, both under a path that only the user knows."""
    meta = {"name": "kindling-remote", "content": f"{private}connect/", "data-label": f"sc://{address.target}"}
    page = with_meta((site / "index.html").read_text("utf-8"), meta).encode()
    files = folder_route(site)

    def answer(request: Request, path: str) -> None:
        if path in ("", "index.html"):
            request.reply(page, "text/html; charset=utf-8")
        elif path == "sw.js":
            # A stored copy of the page could name another server than the one that the proxy now reaches.
            request.send_error(HTTPStatus.NOT_FOUND)
        else:
            files(request, path)

    return {private: answer, f"{private}connect/": Proxy(address).answer}
