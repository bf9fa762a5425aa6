"""Hands the engine's description of an operator to PySpark's worker code."""

import inspect
import json
from collections.abc import Callable, Iterator
from typing import Any

from pyspark import worker
from pyspark.sql.types import StructType
from pyspark.util import PythonEvalType as Kind
from pyspark.worker_message import UDFInfo, UDTFInfo
from pyspark.worker_util import pickleSer

from kindling_worker.messages import Message
from kindling_worker.meter import USER, Meter

TABLE_KINDS = (Kind.SQL_TABLE_UDF, Kind.SQL_ARROW_TABLE_UDF, Kind.SQL_ARROW_UDTF)


class Job:
    def __init__(self, setup: Message, meter: Meter) -> None:
        self.header, self._parts = setup
        self.meter = meter
        self.kind: int = self.header["eval_type"]
        self.conf = worker.RunnerConf(self.header["settings"])
        self.input_type = StructType.fromJson(self.header["input_type"])
        self.calls = [
            UDFInfo([self._parts[part] for part in call["commands"]], call["args"], call["kwargs"], call["id"])
            for call in self.header["calls"]
        ]

    def function(self, call: UDFInfo, kind: int) -> Any:
        """One call's function, chained and profiled, with what PySpark tells of it for that kind."""
        return worker.read_single_udf(pickleSer, call, kind, self.conf, udf_index=0)

    def apply(self, data: Iterator[Any]) -> Iterator[Any]:
        if self.conf.udf_profiler:
            data = self._as_user(data)
        return self.loop()(self.header["task"]["partitionId"], data)

    def loop(self) -> Callable[[int, Iterator[Any]], Iterator[Any]]:
        """PySpark's own loop for this kind of function."""
        loop: Callable[[int, Iterator[Any]], Iterator[Any]]
        eval_conf = worker.EvalConf({"input_type": self.input_type.json()})
        if self.kind in TABLE_KINDS:
            table, call = self.header["table"], self.calls[0]
            eval_conf._conf["table_arg_offsets"] = ",".join(map(str, table["arguments"]))
            analysis = None if table["analysis"] is None else self._parts[table["analysis"]]
            returns = json.dumps(table["returns"])
            info = UDTFInfo(
                call.args, call.kwargs, table["partition_fields"], analysis, call.udfs[0], returns, table["name"]
            )
            loop = worker.read_udtf(self, info, self.kind, self.conf, eval_conf)[0]
        elif self.conf.udf_profiler:
            # Profilers must see the user's function itself, so conversions count as the user's time.
            loop = worker.read_udfs(pickleSer, self.calls, self.kind, self.conf, eval_conf)[0]
        else:
            loop = worker.read_udfs(self, self.calls, self.kind, self.conf, eval_conf)[0]
        return loop

    @property
    def yields_containers(self) -> bool:
        """Whether a table function's rows hold objects that it could change after it has yielded them."""
        return not all(isinstance(field["type"], str) for field in self.header["table"]["returns"]["fields"])

    def loads(self, command: memoryview) -> Any:
        """Stands in for PySpark's serializer, to put the stopwatch around each function that it reads."""
        loaded = pickleSer.loads(command)
        if isinstance(loaded, tuple):
            return self.meter.timed(loaded[0]), loaded[1]
        if not isinstance(loaded, type):
            return loaded
        methods = {name: inspect.getattr_static(loaded, name, None) for name in ("eval", "terminate")}
        timed: dict[str, Callable[..., Any]] = {
            name: self.meter.timed(method) for name, method in methods.items() if inspect.isfunction(method)
        }
        return type(loaded.__name__, (loaded,), timed)

    def _as_user(self, data: Iterator[Any]) -> Iterator[Any]:
        for item in data:
            self.meter.enter(USER)
            yield item
