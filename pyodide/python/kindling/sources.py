"""The user's cells, and the places in them that were running when something happened."""

import ast
import itertools
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from types import CodeType, FrameType
from typing import Any, NamedTuple

Function = ast.FunctionDef | ast.Lambda


class Source:
    def __init__(self, filename: str, text: str) -> None:
        self.filename = filename
        self.text = text

    @cached_property
    def tree(self) -> ast.Module:
        try:
            return ast.parse(self.text)
        except SyntaxError:
            # A SQL cell.
            return ast.Module([], [])

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def segment(self, node: ast.AST) -> str:
        return ast.get_source_segment(self.text, node) or ""


class Place(NamedTuple):
    """One instruction of the user's code."""

    source: Source
    code: CodeType
    offset: int

    def __hash__(self) -> int:
        # Hashing a code object reads all of it.
        return hash((id(self.code), self.offset))

    @property
    def line(self) -> int:
        return self._position()[0] or self.code.co_firstlineno

    def call(self) -> ast.Call | None:
        """The call that the instruction makes. In a chain of methods only its end tells which."""
        _, end_line, _, end_column = self._position()
        calls = (node for node in ast.walk(self.source.tree) if isinstance(node, ast.Call))
        return next((call for call in calls if (call.end_lineno, call.end_col_offset) == (end_line, end_column)), None)

    def _position(self) -> tuple[int | None, ...]:
        return next(itertools.islice(self.code.co_positions(), self.offset // 2, None))


# The user's frames, the innermost first. One site is reached twice only by a loop.
Site = tuple[Place, ...]


class Sources:
    def __init__(self) -> None:
        self.by_name: dict[str, Source] = {}

    def current_site(self) -> Site:
        places = []
        frame: FrameType | None = sys._getframe(1)
        while frame:
            if source := self.by_name.get(frame.f_code.co_filename):
                places.append(Place(source, frame.f_code, frame.f_lasti))
            frame = frame.f_back
        return tuple(places)

    def definition(self, function: Callable[..., Any]) -> Function | None:
        """A function's syntax tree, if a cell defines it."""
        code = getattr(function, "__code__", None)
        source = code and self.by_name.get(code.co_filename)
        if not code or not source:
            return None
        found = [node for node in ast.walk(source.tree) if isinstance(node, Function) and _compiles_to(node, code)]
        return found[-1] if found else None


def _compiles_to(node: Function, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        first_line = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
        return node.name == code.co_name and first_line == code.co_firstlineno
    start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    spans = [((line, column), (last, after)) for line, last, column, after in code.co_positions() if after]
    is_inside = all(start <= first and last <= end for first, last in spans)  # type: ignore[operator]
    return code.co_name == "<lambda>" and node.lineno == code.co_firstlineno and is_inside
