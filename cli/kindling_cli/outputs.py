"""What a cell shows, as plain text."""

from typing import Any

# One key, which names the kind: Stdout, Stderr, Text, Markdown, Html, Svg, Png, Grid or Json.
Output = dict[str, Any]


def as_text(output: Output) -> str:
    """The output's share of standard output."""
    match output:
        case {"Stdout": text}:
            return str(text)
        case {"Text": text} | {"Markdown": text} | {"Html": text} | {"Json": {"value": {"text": text}}}:
            return f"{text.rstrip()}\n"
        case {"Svg": _} | {"Png": _}:
            return "[picture]\n"
        case {"Grid": grid}:
            return _grid_text(grid)
    return ""


def advice_lines(output: Output) -> list[str]:
    match output:
        case {"Json": {"kind": "advice", "value": findings}}:
            return [f"advice: {f['line']} {f['rule']} {' '.join(f['message'].split())}" for f in findings]
    return []


def _grid_text(grid: dict[str, Any], limit: int = 20) -> str:
    header = [column["name"] for column in grid["columns"]]
    rows = [["NULL" if cell is None else cell for cell in row] for row in grid["first_page"][:limit]]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = "+" + "+".join("-" * width for width in widths) + "+"

    def line(cells: list[str]) -> str:
        return "|" + "|".join(cell.rjust(width) for cell, width in zip(cells, widths, strict=True)) + "|"

    footer = [f"only showing top {len(rows)} rows"] if grid["rows"] > len(rows) else []
    return "\n".join([rule, line(header), rule, *map(line, rows), rule, *footer, ""])
