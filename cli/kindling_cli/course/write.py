"""Writes courses in the form that the page loads."""

import json
import shutil
from pathlib import Path
from typing import Any

from kindling_cli.course.model import Cell, Code, Course, Exercise, Prose

BUILT_VERSION = 1


def write_courses(courses: list[Course], site: Path) -> None:
    """Replaces the site's courses."""
    shutil.rmtree(site / "courses", ignore_errors=True)
    index = []
    for course in courses:
        summary = {"id": course.id, "title": course.title, "description": course.description}
        folder = site / "courses" / course.id
        lessons = [
            {"id": lesson.id, "title": lesson.title, "cells": [_cell(cell) for cell in lesson.cells]}
            for lesson in course.lessons
        ]
        _write(
            folder / "course.json", {"version": BUILT_VERSION, **summary, "files": [*course.files], "lessons": lessons}
        )
        for name, file in course.files.items():
            (folder / "files" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / "files" / name)
        index.append({**summary, "path": f"courses/{course.id}"})
    _write(site / "courses/index.json", index)


def _write(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")


def _cell(cell: Cell) -> dict[str, Any]:
    match cell:
        case Prose():
            return {"kind": "markdown", "source": cell.source}
        case Code():
            return {"kind": cell.language, "source": cell.source, "hidden": cell.hidden, "output": cell.output}
        case Exercise():
            return {
                "kind": "exercise",
                "id": cell.id,
                "language": cell.starter.language,
                "starter": cell.starter.source,
                "hints": cell.hints,
                "solution": cell.solution and cell.solution.source,
                "check": cell.check and cell.check.source,
            }
