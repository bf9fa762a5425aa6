"""The gRPC channel that the PySpark client is given: calls go to the engine, or through the page to a real Spark."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout, suppress
from typing import Any

import grpc
from google.rpc import status_pb2
from pyodide.ffi import to_js
from pyspark.sql.connect import proto

from kindling import insight
from kindling_runtime import page, remote_runs

STATUS_FRAME = 128
FRAME_HEADER = 5


class CallFailed(grpc.RpcError):
    def __init__(self, status: bytes) -> None:
        self.encoded = status
        self.status = status_pb2.Status.FromString(status)
        super().__init__(self.status.message)

    def code(self) -> Any:
        return next(code for code in grpc.StatusCode if code.value[0] == self.status.code)

    def details(self) -> str:
        return str(self.status.message)

    def trailing_metadata(self) -> list[tuple[str, bytes]]:
        return [("grpc-status-details-bin", self.encoded)]


class Channel(grpc.Channel):
    """One for all sessions; each request names its own."""

    def __init__(self, is_remote: bool) -> None:
        self.is_remote = is_remote
        self.is_in_engine = False
        self.deferred: list[Any] = []

    def unary_stream(self, path: str, response_deserializer: Callable[[bytes], Any], **_: Any) -> Callable[..., Any]:
        def call(request: Any, **_: Any) -> Iterator[Any]:
            responses = self.call(path.rpartition("/")[2], request)
            responses.reverse()
            while responses:
                yield response_deserializer(responses.pop())

        return call

    def unary_unary(self, path: str, **options: Any) -> Callable[..., Any]:
        if path.endswith("/ExecutePlan"):
            # Only finalisers call it this way, and the collector may run them where Python cannot wait.
            return lambda request, **_: self.deferred.append(request)
        stream = self.unary_stream(path, **options)
        return lambda request, **_: next(stream(request))

    def stream_unary(self, path: str, **options: Any) -> Callable[..., Any]:
        single = self.unary_unary(path, **options)

        def call(requests: Iterable[Any], **_: Any) -> Any:
            return [single(request) for request in requests][-1]

        return call

    def close(self) -> None:
        pass

    def call(self, method: str, request: Any) -> list[bytes]:
        if self.is_in_engine:
            raise RuntimeError("A Spark session can only be used in the driver, not in a UDF.")
        send = self.call_remote if self.is_remote else self.call_engine
        while self.deferred:
            with suppress(CallFailed):
                send("ExecutePlan", self.deferred.pop())
        return send(method, request)

    def call_engine(self, method: str, request: Any) -> list[bytes]:
        call = self.enter(page.host.submit, method, to_js(request.SerializeToString()))
        try:
            reply = self.finish(call)
        except BaseException:
            page.host.cancel(call)
            raise
        finally:
            report_runs(request)
        if hasattr(reply, "Done"):
            return [response.to_bytes() for response in reply.Done]
        if page.host.stop.wasPressed:
            page.host.stop.take()
            raise KeyboardInterrupt
        raise CallFailed(reply.Failed.to_bytes())

    def finish(self, call: int) -> Any:
        while True:
            reply = self.enter(page.host.poll, call)
            page.raise_if_stopped()
            if reply is None:
                page.suspend(page.host.nextEvent())
            elif hasattr(reply, "Need"):
                page.fetch(reply.Need)
            else:
                return reply

    def enter(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The engine may run UDFs right here. What they print is kept from standard output, as on a cluster."""
        self.is_in_engine = True
        try:
            with redirect_stdout(sys.stderr):
                return function(*arguments)
        finally:
            self.is_in_engine = False

    def call_remote(self, method: str, request: Any) -> list[bytes]:
        if not page.can_wait():
            raise OSError("A remote Spark needs a browser with JSPI, such as a current Chrome or Firefox.")
        if method != "ExecutePlan":
            return self.post(method, request)
        started = time.time()
        try:
            responses = self.post(method, request)
        except KeyboardInterrupt:
            everything = proto.InterruptRequest.InterruptType.INTERRUPT_TYPE_ALL
            session = {"session_id": request.session_id, "user_context": request.user_context}
            self.post("Interrupt", proto.InterruptRequest(interrupt_type=everything, **session))
            raise
        if page.shows_runs and not insight.quiet:
            # The action has succeeded, even if its plan can no longer be explained.
            with suppress(CallFailed):
                if run := remote_runs.describe(self.post, request, responses, started, time.time()):
                    page.host.showRuns(json.dumps(page.current_place()), json.dumps([run]))
        return responses

    def post(self, method: str, request: Any) -> list[bytes]:
        body = memoryview(page.wait(page.host.callRemote(method, to_js(request.SerializeToString()))).to_bytes())
        responses = []
        while body:
            end = FRAME_HEADER + int.from_bytes(body[1:FRAME_HEADER])
            if body[0] == STATUS_FRAME:
                raise CallFailed(bytes(body[FRAME_HEADER:end]))
            responses.append(bytes(body[FRAME_HEADER:end]))
            body = body[end:]
        return responses


def report_runs(request: Any) -> None:
    if (runs := page.host.takeRuns()) is None:
        return
    if page.shows_runs and not insight.quiet:
        page.host.showRuns(json.dumps(page.current_place()))
    insight.record(request, runs)
