"""What rules are given, and what they give."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from kindling.history import History
from kindling.sources import Place

# Below this, no way of writing a job takes long enough to matter.
MANY_ROWS = 5_000


class Review(NamedTuple):
    history: History
    # The session's global variables.
    namespace: dict[str, Any]


@dataclass
class Finding:
    rule: str
    place: Place
    message: str
    evidence: list[str]
    fix: str
    example: str | None = None
    # Edits that were verified, with their speed-up.
    rewrite: dict[str, Any] | None = None

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "place"}
        return {**fields, "file": self.place.source.filename, "line": self.place.line}
