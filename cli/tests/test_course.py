import json
from pathlib import Path

import pytest

from kindling_cli.commands.new import SKELETON
from kindling_cli.course.read import read_course
from kindling_cli.course.write import write_courses
from kindling_cli.errors import Failure

EXERCISE = "```python exercise=a\nx = 1\n```\n```python solution\nx = 2\n```\n```python check\nassert x == 2\n```\n"


@pytest.fixture
def course(tmp_path):
    def write(files):
        for name, content in {"course.toml": 'title = "T"', **files}.items():
            path = tmp_path / "My course" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_course(tmp_path / "My course")

    return write


def built(course, folder: Path):
    write_courses([course], folder)
    [entry] = json.loads((folder / "courses/index.json").read_text())
    return json.loads((folder / entry["path"] / "course.json").read_text())


def test_the_skeleton_shows_every_kind_of_cell(tmp_path):
    [lesson] = built(read_course(SKELETON), tmp_path)["lessons"]
    assert (lesson["id"], lesson["title"]) == ("first-steps", "First steps")
    assert {cell["kind"] for cell in lesson["cells"]} == {"markdown", "python", "sql", "exercise"}
    assert (tmp_path / "courses/skeleton/files/data/sales.csv").is_file()


def test_lessons_go_by_number_and_their_ids_do_not(course):
    read = course({"10-last.md": "# Z", "9-소개.md": "# The `A` *part*", "README.md": "# Not a lesson"})
    assert read.id == "my-course"
    assert [(lesson.id, lesson.title) for lesson in read.lessons] == [("소개", "The A part"), ("last", "Z")]


def test_what_must_not_be_published_is_left_out(course):
    secret = [".env", ".git/config", "site/runtime/manifest.json", "venv/pyvenv.cfg", "README.md"]
    assert list(course({"a.md": "", "data/notes.md": "", **dict.fromkeys(secret, "")}).files) == ["data/notes.md"]


def test_only_plain_top_level_blocks_run(course):
    text = (
        "```python static\n1\n```\n- item\n  ```python\n  2\n  ```\n\n````text\n```python\n3\n```\n````\n~~~py\n4\n~~~"
    )
    [lesson] = course({"a.md": text}).lessons
    assert [code.source for code in lesson.runnable()] == ["4"]
    assert lesson.cells[0].source == text.partition("\n~~~py")[0]


def test_a_lesson_saved_on_windows_reads_the_same(course, tmp_path):
    plain = built(course({"a.md": "# A\n" + EXERCISE}), tmp_path)
    assert built(course({"a.md": "\ufeff# A\r\n" + EXERCISE.replace("\n", "\r\n")}), tmp_path) == plain


def test_a_notebook_gives_the_same_lesson_as_markdown(course, tmp_path):
    def cell(kind, source, *tags):
        return {"cell_type": kind, "source": source.splitlines(keepends=True), "metadata": {"tags": tags}}

    cells = [
        cell("markdown", "# A"),
        cell("code", "%%sql\nSELECT 1", "another-tool"),
        cell("code", "x = 1", "exercise=a"),
        cell("code", "x = 2", "solution"),
        cell("code", "assert x == 2", "check"),
        cell("markdown", "Try *two*.", "hint"),
    ]
    markdown = f"# A\n```sql\nSELECT 1\n```\n{EXERCISE}```hint\nTry *two*.\n```"
    first, second = built(course({"a.md": markdown, "b.ipynb": json.dumps({"cells": cells})}), tmp_path)["lessons"]
    assert first["cells"] == second["cells"]
    assert first["cells"][2]["hints"] == ["Try *two*."]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has no lessons"),
        ({"course.toml": "title ="}, "course.toml: Invalid value"),
        ({"course.toml": "version = 2"}, "upgrade"),
        ({"course.toml": 'tilte = "T"'}, "tilte is not one of"),
        ({"course.toml": 'title = "T"\nid = "../up"', "a.md": ""}, "set id"),
        ({"a.md": "가".encode("cp949")}, "not UTF-8"),
        ({"a.ipynb": "[]"}, "not a Jupyter notebook"),
        ({"1-a.md": "", "2-a.md": ""}, "two lessons named a"),
        ({"a.md": EXERCISE * 2}, "two exercises named a"),
        ({"a.md": "\n```python solutoin\n```"}, "a.md:2: solutoin is not one of"),
        ({"a.md": "```python\n1"}, "never closed"),
        ({"a.md": "> ```python solution\n> 1\n> ```"}, "inside a list or a quotation"),
        ({"a.md": "```hint\nh\n```"}, "must follow an exercise"),
        ({"a.md": "```python exercise\n```"}, "name the exercise"),
        ({"a.md": "```python exercise=a\n```"}, "has no solution"),
        ({"a.md": EXERCISE + "```python check\n```"}, "already has a check"),
        ({"a.md": "```python exercise=a\n```\n```sql solution\n```"}, "must be written in python"),
    ],
)
def test_a_mistake_is_named(course, files, message):
    with pytest.raises(Failure, match=message):
        course(files)
