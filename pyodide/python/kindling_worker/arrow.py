"""Functions whose data crosses as Arrow batches."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark.util import PythonEvalType as Kind

from kindling_worker import arrow_rows, arrow_tables, groups, pandas_groups
from kindling_worker.job import Job
from kindling_worker.messages import Message
from kindling_worker.meter import CONVERT_IN, SERIALIZE

ROWS_PER_MESSAGE = 10_000
# A batch counts as this many rows at least.
LEAST_WEIGHT = 10

Received = tuple[dict[str, Any], list[pa.RecordBatch]]


def run(job: Job, inputs: Iterator[Message]) -> Iterator[Message]:
    received = (_read(job, message) for message in inputs)
    sides = job.header["grouped_sides"]
    if pandas_groups.handles(job):
        results = pandas_groups.run(job, groups.whole(received))
    elif sides:
        results = job.apply((groups.paired if sides == 2 else groups.streamed)(received, job.meter))
    else:
        batches = (parts[0] for _, parts in received)
        faster = next((module for module in (arrow_rows, arrow_tables) if module.handles(job)), None)
        results = faster.run(job, batches) if faster else job.apply(batches)
    # A result for each group or row would cost a crossing each.
    return _write(job, results, gather=bool(sides) or job.kind == Kind.SQL_ARROW_TABLE_UDF)


def _read(job: Job, message: Message) -> Received:
    batches = [pa.ipc.open_stream(pa.py_buffer(part)).read_next_batch() for part in message.parts]
    job.meter.enter(CONVERT_IN)
    return message.header, batches


def _write(job: Job, results: Iterator[pa.RecordBatch], gather: bool) -> Iterator[Message]:
    """Each message is an Arrow stream. A batch is written at once, as the function may reuse its buffers."""
    batch = next(results, None)
    while batch is not None:
        job.meter.enter(SERIALIZE)
        sink, schema, room = pa.BufferOutputStream(), batch.schema, ROWS_PER_MESSAGE if gather else 0
        with pa.ipc.new_stream(sink, schema) as writer:
            while batch is not None and batch.schema == schema:
                job.meter.enter(SERIALIZE)
                writer.write_batch(batch)
                room -= max(batch.num_rows, LEAST_WEIGHT)
                job.meter.enter(CONVERT_IN)
                batch = next(results, None) if room > 0 else None
        job.meter.enter(SERIALIZE)
        yield Message({}, [sink.getvalue()])
        if room <= 0:
            batch = next(results, None)


# pyarrow imports pandas on its first conversion. That is start-up, not the first function's time.
pa.array([0])
