"""The HTML that `embed.js` looks for."""

from collections.abc import Iterable
from html import escape

# Where a documentation site gets its copy of Kindling.
FOLDER = "kindling"


def opening_tag(language: str, session: str | None, files: Iterable[str], *, setup: bool) -> str:
    """Opens the `div` that goes around an example's highlighted code."""
    attributes = {
        "data-kindling": "setup" if setup else language,
        "data-session": session,
        "data-files": " ".join(files),
    }
    listed = " ".join(f'{name}="{escape(value)}"' for name, value in attributes.items() if value)
    return f"<div {listed}{' hidden' if setup else ''}>"


def output_block(text: str) -> str:
    return f"<pre data-kindling-output>{escape(text)}</pre>"
