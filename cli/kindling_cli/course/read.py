"""Reads a course's folder."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from kindling_cli.course.blocks import Block, first_heading, read_blocks
from kindling_cli.course.model import Cell, Code, Course, Exercise, Lesson, Prose
from kindling_cli.errors import Failure
from kindling_cli.site import MANIFEST
from kindling_cli.text import read_text

SETTINGS = "course.toml"
FORMAT_VERSION = 1
ID = r"[\w-]+"


def read_course(folder: Path) -> Course:
    settings = _read_settings(folder)
    files = {file.relative_to(folder).as_posix(): file for file in _own_files(folder)}
    del files[SETTINGS]
    lesson_names = [name for name in files if re.fullmatch(r"[^/]+\.(md|ipynb)", name, re.IGNORECASE)]
    paths = {name: files.pop(name) for name in sorted(lesson_names, key=_by_number)}
    lessons = [_read_lesson(path) for name, path in paths.items() if name.lower() != "readme.md"]
    if not lessons:
        raise Failure(f"{folder} has no lessons: add a .md or .ipynb file")
    _refuse_repeats((lesson.id for lesson in lessons), f"{folder} has two lessons named")
    course_id = settings.get("id", _slug(folder.resolve().name))
    if not re.fullmatch(ID, course_id):
        raise Failure(f"{folder / SETTINGS}: set id to a name made of letters, digits and dashes")
    return Course(course_id, settings["title"], settings.get("description", ""), lessons, files)


def _read_settings(folder: Path) -> dict[str, str]:
    path = folder / SETTINGS
    if not path.is_file():
        raise Failure(f"{folder} is not a course: it has no {SETTINGS} (`kindling new` makes one)")
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise Failure(f"{path}: {error}") from error
    if settings.pop("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise Failure(f"{path}: this Kindling reads courses of version {FORMAT_VERSION}; upgrade it")
    for name, value in settings.items():
        if name not in ("id", "title", "description"):
            raise Failure(f"{path}: {name} is not one of version, id, title, description")
        if not isinstance(value, str):
            raise Failure(f"{path}: {name} must be text in quotes")
    if "title" not in settings:
        raise Failure(f"{path}: the course needs a title")
    return settings


def _own_files(folder: Path) -> Iterable[Path]:
    """Leaves out what must not be published: hidden files, environments and built sites."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in ("__pycache__", "node_modules"):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not ((path / MANIFEST).exists() or (path / "pyvenv.cfg").exists()):
            yield from _own_files(path)


def _by_number(name: str) -> list[str | int]:
    """Puts lesson 10 after lesson 9."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name.lower()))]


def _slug(name: str) -> str:
    return re.sub(r"[^\w]+", "-", name).strip("-").lower()


def _refuse_repeats(names: Iterable[str], message: str) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise Failure(f"{message} {name}")


def _read_lesson(path: Path) -> Lesson:
    cells: list[Cell] = []
    for block in read_blocks(path):
        _add_block(cells, block)
    exercises = [cell for cell in cells if isinstance(cell, Exercise)]
    _refuse_repeats((exercise.id for exercise in exercises), f"{path} has two exercises named")
    for exercise in exercises:
        for part in ("solution", "check"):
            if getattr(exercise, part) is None:
                raise Failure(f"{exercise.starter.place}: exercise {exercise.id} has no {part}")
    # Students' answers are saved under the id, so renumbering the lessons must not change it.
    lesson_id = _slug(re.sub(r"^\d+[-_. ]+", "", path.stem)) or "lesson"
    headings = (first_heading(cell.source) for cell in cells if isinstance(cell, Prose))
    return Lesson(lesson_id, next(filter(None, headings), path.stem), cells)


def _add_block(cells: list[Cell], block: Block) -> None:
    flags = block.flags
    roles = sorted(flags.keys() & {"setup", "exercise", "solution", "check"})
    if len(roles) > 1:
        raise Failure(f"{block.place}: a block cannot be both {roles[0]} and {roles[1]}")
    code = Code(block.kind, block.source, block.place, "setup" in flags, "raises" in flags, "varies" in flags)
    if block.kind == "hint":
        _open_exercise(cells, block, "hint").hints.append(block.source)
    elif roles == ["exercise"]:
        if not re.fullmatch(ID, flags["exercise"]):
            raise Failure(f"{block.place}: name the exercise with letters, digits and dashes, as in exercise=total")
        cells.append(Exercise(flags["exercise"], code))
    elif roles in (["solution"], ["check"]):
        exercise = _open_exercise(cells, block, roles[0])
        language = "python" if roles == ["check"] else exercise.starter.language
        if getattr(exercise, roles[0]):
            raise Failure(f"{block.place}: exercise {exercise.id} already has a {roles[0]}")
        if block.kind != language:
            raise Failure(f"{block.place}: this {roles[0]} must be written in {language}")
        setattr(exercise, roles[0], code)
    elif block.source.strip():
        cells.append(Prose(block.source.strip("\n")) if block.kind == "markdown" else code)


def _open_exercise(cells: list[Cell], block: Block, part: str) -> Exercise:
    last = next((cell for cell in reversed(cells) if not isinstance(cell, Prose)), None)
    if not isinstance(last, Exercise):
        raise Failure(f"{block.place}: a {part} must follow an exercise")
    return last
