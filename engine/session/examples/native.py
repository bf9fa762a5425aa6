"""Runs PySpark scripts on CPython against the natively built engine: the quickest loop for engine work.

    native.py SERVER SCRIPT.py        print what the script prints
    native.py SERVER --cases PATH...  compare each case with its .out file

SERVER is the built `stdio` example. There are no executors: Python functions run in this interpreter.
"""

import argparse
import difflib
import logging
import os
import runpy
import subprocess
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stdout
from importlib import import_module
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import grpc
from google.rpc.status_pb2 import Status
from pyspark.sql.connect.client import DefaultChannelBuilder
from pyspark.sql.connect.session import SparkSession

sys.path.append(str(Path(__file__).parents[3] / "pyodide/python"))
insight = import_module("kindling.insight")


class CallFailed(grpc.RpcError):  # type: ignore[misc]
    def __init__(self, status: bytes) -> None:
        self.status = status

    def code(self) -> grpc.StatusCode:
        return grpc.StatusCode.INTERNAL

    def details(self) -> str:
        return str(Status.FromString(self.status).message)

    def trailing_metadata(self) -> list[tuple[str, bytes]]:
        return [("grpc-status-details-bin", self.status)]


class Channel:
    """Stands where a gRPC channel would. A server that panics is replaced."""

    def __init__(self, server: Path) -> None:
        self.server = server
        self.workers: dict[bytes, Any] = {}
        self.start()

    def start(self) -> None:
        self.process: Any = subprocess.Popen([self.server], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, method: str, request: bytes, message: object) -> list[bytes]:
        self.send(b"cd", os.getcwdb(), method.rpartition("/")[2].encode(), request)
        *frames, runs = iter(self.receive, b"")
        if runs != b"![]":
            insight.record(message, runs[1:].decode())
        if frames[0].startswith(b"-"):
            raise CallFailed(frames[0][1:])
        return [frame[1:] for frame in frames]

    def send(self, *frames: bytes) -> None:
        for frame in frames:
            self.process.stdin.write(len(frame).to_bytes(4, "little") + frame)
        self.process.stdin.flush()

    def receive(self) -> bytes:
        """The next frame that is not a request for Python, which is served at once."""
        while length := self.process.stdout.read(4):
            frame: bytes = self.process.stdout.read(int.from_bytes(length, "little"))
            mark, number = frame[:1], frame[1:5]
            if mark == b"s":
                self.workers[number] = import_module("kindling_worker").Worker(frame[5:], self.pull)
            elif mark == b"c":
                self.workers.pop(number).close()
            elif mark != b"r":
                return frame
            self.send(b"=" + (self.workers[number].receive() if mark == b"r" else b""))
        self.start()
        raise RuntimeError("the engine panicked")

    def pull(self) -> bytes:
        self.send(b"?")
        return self.receive()[1:]

    def unary_stream(
        self, method: str, request_serializer: Any, response_deserializer: Any, **_: object
    ) -> Callable[..., Iterator[Any]]:
        return lambda request, **_: map(response_deserializer, self.call(method, request_serializer(request), request))

    def unary_unary(self, method: str, **codecs: Any) -> Callable[..., Any]:
        return lambda request, **_: next(self.unary_stream(method, **codecs)(request))

    stream_unary = unary_unary

    def close(self) -> None:
        """The server outlives its sessions."""


class Builder(DefaultChannelBuilder):  # type: ignore[misc]
    def __init__(self, channel: Channel) -> None:
        super().__init__("sc://localhost")
        self.channel = channel

    def toChannel(self) -> Channel:  # noqa: N802
        return self.channel


def run(script: Path, channel: Channel) -> None:
    with TemporaryDirectory() as folder, chdir(folder):
        spark = SparkSession(Builder(channel))
        spark.client.disable_reattachable_execute()
        SparkSession._set_default_and_active_session(spark)
        try:
            runpy.run_path(str(script), {"spark": spark}, "__main__")
        finally:
            spark.stop()


def passes(case: Path, channel: Channel) -> bool:
    with redirect_stdout(StringIO()) as printed:
        try:
            run(case, channel)
        except Exception as error:
            print(*traceback.format_exception_only(error))
    expected = case.with_suffix(".out").read_text(encoding="utf-8")
    if printed.getvalue() != expected:
        print("FAIL", case)
        print(*difflib.unified_diff(expected.splitlines(), printed.getvalue().splitlines(), n=0, lineterm=""), sep="\n")
    return printed.getvalue() == expected


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", type=Path)
    parser.add_argument("--cases", action="store_true")
    parser.add_argument("paths", nargs="+", type=lambda path: Path(path).resolve())
    arguments = parser.parse_args()
    os.environ.update(TZ="UTC", SPARK_CONNECT_MODE_ENABLED="1")
    time.tzset()
    logging.disable()
    warnings.simplefilter("ignore")
    channel = Channel(arguments.server.resolve())
    if not arguments.cases:
        run(arguments.paths[0], channel)
        return 0
    cases = [case for path in arguments.paths for case in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]
    results = [passes(case, channel) for case in cases]
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
