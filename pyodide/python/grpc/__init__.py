"""Stands in for `grpcio`, which needs sockets and threads: only the names that the PySpark client uses."""

import enum
from collections.abc import Callable
from typing import Any

__version__ = "1.76.0"

_STATUS_NAMES = """
    OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS PERMISSION_DENIED
    RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS
    UNAUTHENTICATED
"""
StatusCode = enum.Enum(  # type: ignore[misc]
    "StatusCode", {name: (code, name.lower().replace("_", " ")) for code, name in enumerate(_STATUS_NAMES.split())}
)


class RpcError(Exception):
    pass


class Call:
    pass


class Channel:
    pass


class Status:
    pass


class UnaryStreamClientInterceptor:
    pass


#: Set by the driver. Executors have no channel, as on a cluster.
connect: Callable[[str], Channel] | None = None


def insecure_channel(target: str, **options: Any) -> Channel:
    if connect is None:
        raise RuntimeError("A Spark session can only be used in the driver, not in a UDF.")
    return connect(target)
