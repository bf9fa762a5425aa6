"""Runs a table function's `analyze` method, in the driver."""

import io
import json

from pyspark.serializers import read_int, write_with_length
from pyspark.sql.worker import analyze_udtf
from pyspark.worker_util import pickleSer, utf8_deserializer

from kindling_worker.messages import Message


def run(setup: Message) -> Message:
    reply = io.BytesIO()
    analyze_udtf._main(_request(setup), reply)
    reply.seek(0)
    schema = json.loads(utf8_deserializer.loads(reply))
    pickled = reply.read(read_int(reply))
    result = pickleSer.loads(pickled)
    analysis = {
        "schema": schema,
        "single_partition": bool(result.withSinglePartition),
        "partition_by": [column.name for column in result.partitionBy],
        "order_by": [(column.name, column.ascending, column.overrideNullsFirst) for column in result.orderBy],
        "select": [(column.name, column.alias or None) for column in result.select],
    }
    return Message({}, [json.dumps(analysis).encode(), pickled])


def _request(setup: Message) -> io.BytesIO:
    """The call, as Spark's JVM would write it."""
    request = io.BytesIO()

    def write_optional(value: bytes | None) -> None:
        request.write(bytes([value is not None]))
        if value is not None:
            write_with_length(value, request)

    write_with_length(setup.header["name"].encode(), request)
    write_with_length(setup.parts[0], request)
    request.write(len(setup.header["arguments"]).to_bytes(4, "big"))
    for argument, constant in zip(setup.header["arguments"], setup.parts[1:], strict=True):
        write_with_length(json.dumps(argument["type"]).encode(), request)
        write_optional(constant or None)
        request.write(bytes([argument["is_table"]]))
        write_optional(argument["keyword"] and argument["keyword"].encode())
    request.seek(0)
    return request
