"""The messages between the engine and a worker: a JSON header, then binary parts, each padded to 8 bytes."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

ALIGNMENT = 8


class Message(NamedTuple):
    header: dict[str, Any]
    parts: Sequence[Any] = ()

    @staticmethod
    def decode(data: bytes) -> "Message":
        view = memoryview(data)
        chunks = []
        while view:
            size = int.from_bytes(view[:ALIGNMENT], "little")
            chunks.append(view[ALIGNMENT : ALIGNMENT + size])
            view = view[ALIGNMENT + size + -size % ALIGNMENT :]
        return Message(json.loads(bytes(chunks[0])), chunks[1:])

    def encode(self) -> bytes:
        pieces = []
        for chunk in (json.dumps(self.header).encode(), *self.parts):
            pieces += [len(chunk).to_bytes(ALIGNMENT, "little"), chunk, bytes(-len(chunk) % ALIGNMENT)]
        return b"".join(pieces)
