"""Cuts a lesson file, Markdown or notebook, into blocks."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from kindling_cli.errors import Failure
from kindling_cli.text import read_text

KINDS = {"python": "python", "py": "python", "pyspark": "python", "sql": "sql", "hint": "hint"}
FLAGS = {"setup", "raises", "varies", "exercise", "solution", "check"}


@dataclass
class Block:
    # markdown, hint, python or sql.
    kind: str
    source: str
    place: str
    flags: dict[str, str]


def read_blocks(path: Path) -> list[Block]:
    text = read_text(path)
    if path.suffix.lower() == ".md":
        return list(_markdown_blocks(text, path))
    try:
        cells = json.loads(text)["cells"]
        return [_notebook_block(cell, f"{path}, cell {number}") for number, cell in enumerate(cells, 1)]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Failure(f"{path} is not a Jupyter notebook of format 4 ({error})") from error


def first_heading(markdown: str) -> str | None:
    tokens = MarkdownIt().parse(markdown)
    for opening, inline in zip(tokens, tokens[1:], strict=False):
        if opening.type == "heading_open":
            return "".join(part.content for part in inline.children or [])
    return None


def _flags(words: list[str]) -> dict[str, str]:
    return {name: value for name, _, value in (word.partition("=") for word in words)}


def _markdown_blocks(text: str, path: Path) -> Iterator[Block]:
    lines, done = text.split("\n"), 0
    for token in MarkdownIt().parse(text):
        if token.type != "fence" or token.map is None or not token.info.strip():
            continue
        language, *words = token.info.split()
        kind, flags, (start, end) = KINDS.get(language.lower()), _flags(words), token.map
        place = f"{path}:{start + 1}"
        if kind is None or "static" in flags or (token.level > 0 and not flags and kind != "hint"):
            continue
        if token.level > 0:
            raise Failure(f"{place}: this block cannot stand inside a list or a quotation")
        if unknown := sorted(flags.keys() - FLAGS):
            raise Failure(f"{place}: {unknown[0]} is not one of static, {', '.join(sorted(FLAGS))}")
        if end - start < 2 or not lines[end - 1].strip().startswith(token.markup):
            raise Failure(f"{place}: this block is never closed with {token.markup}")
        yield Block("markdown", "\n".join(lines[done:start]), f"{path}:{done + 1}", {})
        yield Block(kind, token.content.rstrip("\n"), place, flags)
        done = end
    yield Block("markdown", "\n".join(lines[done:]), f"{path}:{done + 1}", {})


def _notebook_block(cell: dict[str, Any], place: str) -> Block:
    source, tags = "".join(cell["source"]), _flags(cell.get("metadata", {}).get("tags", []))
    if cell["cell_type"] != "code":
        return Block("hint" if "hint" in tags else "markdown", source, place, {})
    kind = "python"
    first_line, _, rest = source.partition("\n")
    if first_line.strip() in ("%%sql", "%sql"):
        kind, source = "sql", rest
    if "static" in tags:
        return Block("markdown", f"````{kind}\n{source}\n````", place, {})
    # Other tools keep their own tags in notebooks, so an unknown one is no mistake.
    return Block(kind, source, place, {name: value for name, value in tags.items() if name in FLAGS})
