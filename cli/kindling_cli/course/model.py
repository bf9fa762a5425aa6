"""A course, as read from its folder."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Prose:
    source: str


@dataclass
class Code:
    language: str
    source: str
    # The file and line, for messages.
    place: str
    hidden: bool = False
    raises: bool = False
    varies: bool = False
    output: str | None = None


@dataclass
class Exercise:
    id: str
    starter: Code
    hints: list[str] = field(default_factory=list)
    solution: Code | None = None
    check: Code | None = None


Cell = Prose | Code | Exercise


@dataclass
class Lesson:
    id: str
    title: str
    cells: list[Cell]


@dataclass
class Course:
    id: str
    title: str
    description: str
    lessons: list[Lesson]
    # By their names in the working directory.
    files: dict[str, Path]
