"""The proxy, between a plain HTTP client and a small gRPC server."""

import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from shutil import which
from threading import Event

import grpc
import pytest
from google.rpc.status_pb2 import Status
from grpc_status import rpc_status

from kindling_cli.errors import Failure
from kindling_cli.remote import SERVICE, Address, remote_routes
from kindling_cli.server import serving


class Connect:
    def __init__(self):
        self.waiting, self.cancelled = Event(), Event()

    def Echo(self, request, context):
        yield request
        yield dict(context.invocation_metadata()).get("authorization", "").encode()

    def Fail(self, request, context):
        yield b"first"
        context.abort_with_status(rpc_status.to_status(Status(code=13, message="no such column")))

    def Wait(self, request, context):
        context.add_callback(self.cancelled.set)
        self.waiting.set()
        self.cancelled.wait(60)
        yield b""

    @contextmanager
    def listening(self, credentials=None):
        methods = {name: grpc.unary_stream_rpc_method_handler(getattr(self, name)) for name in ("Echo", "Fail", "Wait")}
        server = grpc.server(ThreadPoolExecutor(), [grpc.method_handlers_generic_handler(SERVICE.strip("/"), methods)])
        any_port = "127.0.0.1:0"
        port = server.add_secure_port(any_port, credentials) if credentials else server.add_insecure_port(any_port)
        server.start()
        try:
            yield f"sc://127.0.0.1:{port}"
        finally:
            server.stop(None)


@pytest.fixture
def connect():
    return Connect()


@pytest.fixture
def proxy(tmp_path, connect):
    (tmp_path / "index.html").write_text("<title>Kindling</title>")
    with connect.listening() as address:
        with serving(remote_routes(tmp_path, Address.parse(f"{address}/;token=s%3Bcret"), "/key/")) as server:
            yield server


def send(proxy, path, body=b"", method="POST", origin=None):
    connection = HTTPConnection(*proxy.server_address)
    connection.request(method, path, body, {"Origin": origin or proxy.origin})
    return connection


def frames(connection):
    body, found = connection.getresponse().read(), []
    while body:
        flag, length = struct.unpack_from(">BI", body)
        found.append((flag, body[5 : 5 + length]))
        body = body[5 + length :]
    return found


def test_the_token_reaches_the_server_and_not_the_page(proxy):
    assert frames(send(proxy, "/key/connect/Echo", b"plan")) == [(0, b"plan"), (0, b"Bearer s;cret")]
    page = send(proxy, "/key/", method="GET").getresponse().read()
    assert b'data-label="sc://127.0.0.1:' in page and b"cret" not in page


def test_an_error_keeps_its_status(proxy):
    first, (flag, status) = frames(send(proxy, "/key/connect/Fail"))
    assert (first, flag, Status.FromString(status).message) == ((0, b"first"), 128, "no such column")


def test_hanging_up_cancels_the_call(proxy, connect):
    connection = send(proxy, "/key/connect/Wait")
    assert connect.waiting.wait(60)
    connection.close()
    assert connect.cancelled.wait(30)


def test_it_answers_only_its_own_page(proxy):
    assert send(proxy, "/key/connect/Echo", origin="null").getresponse().status == 403
    assert send(proxy, "/key/connect/Echo", method="GET").getresponse().status == 403
    assert send(proxy, "/key/connect/../Echo").getresponse().status == 404
    assert send(proxy, "/connect/Echo").getresponse().status == 404
    assert send(proxy, "/", method="GET").getresponse().status == 404


@pytest.mark.skipif(not which("openssl"), reason="needs openssl to make a certificate")
def test_tls_checks_the_certificate(tmp_path, connect, monkeypatch):
    def certificate(name):
        key, public = tmp_path / f"{name}.key", tmp_path / f"{name}.pem"
        subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
        request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", public, *subject]
        subprocess.run(["openssl", *request], check=True, capture_output=True)
        return grpc.ssl_server_credentials([(key.read_bytes(), public.read_bytes())])

    def first_flag(credentials):
        with connect.listening(credentials) as address:
            with serving(remote_routes(tmp_path, Address.parse(f"{address}/;use_ssl=true"), "/key/")) as proxy:
                return frames(send(proxy, "/key/connect/Echo"))[0][0]

    (tmp_path / "index.html").touch()
    monkeypatch.setenv("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", str(tmp_path / "trusted.pem"))
    assert (first_flag(certificate("trusted")), first_flag(certificate("other"))) == (0, 128)


def test_a_token_for_another_machine_implies_tls():
    assert Address.parse("sc://spark.example/;token=t").tls
    assert not Address.parse("sc://[::1]:1/;token=t").tls


@pytest.mark.parametrize(
    "text", ["host:1", "sc://", "sc://h:port", "sc://h/;hush", "sc://h/;use_ssl=hush", "sc://hush@h"]
)
def test_a_bad_address_is_refused_without_being_repeated(text):
    with pytest.raises(Failure, match="takes sc://HOST:PORT") as refusal:
        Address.parse(text)
    assert "hush" not in str(refusal.value)
