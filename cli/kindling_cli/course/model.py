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

    def runnable(self) -> list[Code | Exercise]:
        """In the order in which they run: set-up code first."""
        cells = [cell for cell in self.cells if not isinstance(cell, Prose)]
        return sorted(cells, key=lambda cell: not (isinstance(cell, Code) and cell.hidden))


@dataclass
class Course:
    id: str
    title: str
    description: str
    lessons: list[Lesson]
    # By their names in the working directory.
    files: dict[str, Path]
