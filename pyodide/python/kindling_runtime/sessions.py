"""Named sessions: each has its own variables and its own Spark session."""

import builtins
import logging
import sys
from types import ModuleType
from typing import Any

import grpc
from pyspark.sql import SparkSession as PublicSession
from pyspark.sql.connect.client import SparkConnectClient
from pyspark.sql.connect.logging import logger
from pyspark.sql.connect.plan import LogicalPlan
from pyspark.sql.connect.session import SparkSession

from kindling_runtime.channel import Channel
from kindling_runtime.display import display

ADDRESS = "sc://kindling"


class Session:
    def __init__(self) -> None:
        self.module = ModuleType("__main__")
        self.variables = vars(self.module)
        self.spark: SparkSession | None = SparkSession(ADDRESS)
        self.variables.update(spark=self.spark, __builtins__=builtins, __file__="<main>")


_sessions: dict[str, Session] = {}
_current: Session | None = None


def start(is_remote: bool) -> None:
    channel = Channel(is_remote)

    def connect(target: str) -> Channel:
        if not target.startswith(("kindling:", "localhost:")):
            raise ConnectionError(f"A page cannot connect to {target}. Use `kindling serve --remote` for a cluster.")
        return channel

    grpc.connect = connect
    builtins.display = display  # type: ignore[attr-defined]
    # It logs every error with a formatted stack, only to drop it.
    logger.setLevel(logging.CRITICAL)
    # The client looks for it at every operation on a column.
    sys.modules["IPython"] = None  # type: ignore[assignment]
    _accept_usual_builder_lines()
    _exempt_observations_from_depth_limit()


def _exempt_observations_from_depth_limit() -> None:
    """The recursion limit counts a plan's steps, but this walk takes several frames for each union or join."""
    plan: Any = LogicalPlan
    walk = plan.observations.fget

    def observations(self: Any) -> Any:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + 3)
        try:
            return walk(self)
        finally:
            sys.setrecursionlimit(limit)

    plan.observations = property(observations)


def _accept_usual_builder_lines() -> None:
    """A client without a JVM wants an address, refuses a master, and starts threads to reattach."""
    builder: Any = PublicSession.Builder
    client: Any = SparkConnectClient
    make_builder, make_client = builder.__init__, client.__init__

    def builder_with_address(self: Any) -> None:
        make_builder(self)
        self._options["spark.remote"] = ADDRESS

    def remote(self: Any, url: str) -> Any:
        return self.config("spark.remote", ADDRESS if url.startswith("local") else url)

    def client_without_threads(self: Any, *args: Any, **kwargs: Any) -> None:
        make_client(self, *args, **kwargs)
        self.disable_reattachable_execute()

    builder.__init__, builder.remote, client.__init__ = builder_with_address, remote, client_without_threads
    builder._validate_startup_urls = lambda self: None


def enter(name: str) -> Session:
    """Makes it `__main__`, so that cloudpickle sends its functions by value, and the active Spark session."""
    global _current
    if _current:
        _current.spark = SparkSession.getActiveSession()
    if name not in _sessions:
        _sessions[name] = Session()
    _current = _sessions[name]
    sys.modules["__main__"] = _current.module
    SparkSession._default_session = SparkSession._active_session.session = _current.spark
    return _current


def variables() -> dict[str, Any]:
    assert _current is not None
    return _current.variables


def spark() -> SparkSession:
    """The active session, or a new one if the user has stopped it."""
    return SparkSession.builder.remote(ADDRESS).getOrCreate()


def forget(name: str) -> bool:
    """True if no session is left."""
    if name in _sessions:
        session = enter(name)
        if session.spark:
            session.spark.stop()
        session.variables.clear()
        del _sessions[name]
    return not _sessions
