"""`display`, and the value that a cell ends with."""

import base64
import io
import sys
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from kindling.results import Result
from kindling_runtime import grids, page

TEXT_LIMIT = 100_000
RICH_FORMS = {"_repr_html_": "Html", "_repr_markdown_": "Markdown", "_repr_svg_": "Svg", "_repr_png_": "Png"}

_cell = ""


def begin(cell: str) -> None:
    global _cell
    _cell = cell
    grids.forget(cell)


def display(*values: Any) -> None:
    """Shows DataFrames as grids, figures as pictures, and other values in their richest form."""
    for value in values:
        page.show(*_form(value))


def show_result(value: Any) -> None:
    """A DataFrame at a cell's end stays lazy, as in Jupyter; only `display` runs it."""
    if isinstance(value, Result):
        # It showed itself when it was made.
        return
    if isinstance(value, DataFrame) and value._repr_html_() is None:
        page.show("Text", repr(value))
    elif not type(value).__module__.startswith("matplotlib") or hasattr(value, "savefig"):
        display(value)


def show_figures() -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        display(*map(pyplot.figure, pyplot.get_fignums()))


def _form(value: Any) -> tuple[str, Any]:
    if isinstance(value, DataFrame):
        return "Grid", grids.register(_cell, grids.SparkRows(value))
    if isinstance(value, pa.Table):
        value = value.to_pandas()
    if isinstance(value, pd.DataFrame):
        return "Grid", grids.register(_cell, grids.PandasRows(value))
    if hasattr(type(value), "savefig"):
        return "Png", _picture(value)
    if hasattr(type(value), "_repr_kindling_"):
        kind, content = value._repr_kindling_()
        return "Json", {"kind": kind, "value": content}
    for method, kind in RICH_FORMS.items():
        if hasattr(type(value), method) and (content := getattr(value, method)()) is not None:
            return kind, base64.b64encode(content).decode() if isinstance(content, bytes) else str(content)
    text = repr(value)
    return "Text", text if len(text) <= TEXT_LIMIT else f"{text[:TEXT_LIMIT]}…"


def _picture(figure: Any) -> str:
    picture = io.BytesIO()
    try:
        figure.savefig(picture, format="png", bbox_inches="tight")
    finally:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(figure)
    return base64.b64encode(picture.getvalue()).decode()
