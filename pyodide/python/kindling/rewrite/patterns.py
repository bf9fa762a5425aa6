"""Python's regular expressions, as Spark's."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from kindling.rewrite.terms import MATCH, TEXT, Term, Untranslatable, constant, make

if TYPE_CHECKING:
    from kindling.rewrite.reader import Reader

INLINE_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s"}


def call(reader: Reader, name: str, args: list[Term], keywords: dict[str, Term]) -> Term:
    """A function of `re`. A compiled pattern's method has the pattern as its first argument."""
    source, *rest = args
    expected = {"compile": 0, "sub": 2}.get(name, 1)
    flags = keywords.pop("flags", rest.pop() if len(rest) > expected and name not in ("sub", "split") else constant(0))
    compiled = re.compile(source.known(str | re.Pattern), flags.known(int))
    if keywords or len(rest) != expected or compiled.flags & re.VERBOSE:
        raise Untranslatable
    if name == "compile":
        return constant(compiled)
    letters = "".join(letter for flag, letter in INLINE_FLAGS.items() if compiled.flags & flag)
    # Java's \w and \d are ASCII unless it is told otherwise.
    letters += "U" if reader.is_exact and not compiled.flags & re.ASCII else ""
    body = re.sub(r"\(\?P<\w+>", "(", compiled.pattern)
    grouped = f"(?:{body})" if "|" in body else body
    body = {"match": f"^{grouped.removeprefix('^')}", "fullmatch": f"^{grouped}$"}.get(name, body)
    pattern, text = f"(?{letters}){body}" if letters else body, rest[-1]
    if text.type != TEXT:
        raise Untranslatable
    match name:
        case "search" | "match" | "fullmatch":
            return make("match", MATCH, text, pattern)
        case "findall" if compiled.groups <= 1:
            return make("extract all", f"list {TEXT}", text, pattern, compiled.groups)
        case "split":
            return make("split", f"list {TEXT}", text, pattern)
        case "sub":
            replacement = rest[0].known(str)
            for_java = re.sub(r"\\(?:g<(\d+)>|(\d))", r"$\1\2", replacement.replace("$", r"\$"))
            return make("substitute", TEXT, text, pattern, replacement, for_java)
    raise Untranslatable
