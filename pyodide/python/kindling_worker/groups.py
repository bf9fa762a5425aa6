"""Cuts the engine's batches into groups.

A message holds one batch for each side, and the rows of each of its groups. A group too large for one message is
alone in several, of which all but the last are `open`.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from kindling_worker.meter import CONVERT_IN, Meter

Received = Iterator[tuple[dict[str, Any], list[pa.RecordBatch]]]


def streamed(received: Received, meter: Meter) -> Iterator[Iterator[pa.RecordBatch]]:
    """Each group as an iterator, which reads a large group only as it is consumed."""

    def large_group(first: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        yield first
        for header, (batch,) in received:
            yield batch
            if not header["open"]:
                return

    for header, (batch,) in received:
        if header["open"]:
            yield large_group(batch)
            continue
        for group in cut(batch, header["groups"][0]):
            yield iter([group])
            meter.enter(CONVERT_IN)


def paired(received: Received, meter: Meter) -> Iterator[tuple[list[pa.RecordBatch], list[pa.RecordBatch]]]:
    for header, sides in received:
        for left, right in zip(*map(cut, sides, header["groups"]), strict=True):
            yield [left], [right]
            meter.enter(CONVERT_IN)


def whole(received: Received) -> Iterator[tuple[pa.Table, list[int]]]:
    """Tables of complete groups, with the rows of each."""
    pieces = []
    for header, (batch,) in received:
        pieces.append(batch)
        if not header["open"]:
            table = pa.Table.from_batches(pieces).combine_chunks()
            sizes = header["groups"][0] if len(pieces) == 1 else [table.num_rows]
            pieces = []
            yield table, sizes


def cut(batch: pa.RecordBatch, sizes: Iterable[int]) -> Iterator[pa.RecordBatch]:
    # The `values` of a sliced list are the whole batch's, so such groups are copied.
    copy = any(_holds_list(column.type) for column in batch.columns)
    start = 0
    for size in sizes:
        group = batch.slice(start, size)
        start += size
        if copy:
            group = pa.RecordBatch.from_arrays([pa.concat_arrays([x]) for x in group.columns], schema=group.schema)
        yield group


def _holds_list(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return any(_holds_list(field.type) for field in kind)
    return bool(pa.types.is_nested(kind))
