"""Rules about reading files."""

import glob
import os
import re
from collections.abc import Iterator
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

import kindling
from kindling.advice.finding import Finding, Review
from kindling.history import frame_of, site_of
from kindling.runs import size_text

LARGE_FILE = 1_000_000
SAMPLE_ROWS = 1_000
SAMPLE_LINES = 50
SEPARATORS = ",;\t|"
_DECIMAL_COMMA = re.compile(r"\d,\d")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


def infer_schema(review: Review) -> Iterator[Finding]:
    for read in _reads(review):
        infers = read._format.lower() == "json" or _options(read).get("inferschema", "").lower() == "true"
        size = sum(map(os.path.getsize, _files(read)))
        if infers and not read._schema and size >= LARGE_FILE and (df := _readable(read)):
            columns = ", ".join(f"{name if name.isidentifier() else f'`{name}`'} {kind}" for name, kind in df.dtypes)
            yield Finding(
                "infer-schema",
                site_of(read)[0],
                f"Spark reads all {size_text(size)} an extra time, only to guess the types.",
                [f"The read has no schema, so {len(df.columns)} columns' types were inferred."],
                "Give the schema. This is the one that was inferred.",
                f".schema({columns!r})",
            )


def misread_file(review: Review) -> Iterator[Finding]:
    for read in _reads(review):
        df, files = _readable(read), _files(read)
        try:
            symptom = _symptom(read, df, files[0]) if df and files else None
        except PySparkException:
            continue
        if not symptom:
            continue
        try:
            suggested = kindling.read_line(files[0] if len(files) == 1 else read._paths[0])
        except Exception as refusal:
            suggested = {"setup": "", "code": "", "notes": [str(refusal)]}
        message, evidence, fix = symptom
        fix = " ".join([fix, *suggested["notes"]])
        example = suggested["setup"] + suggested["code"] or None
        yield Finding("misread-file", site_of(read)[0], message, [evidence], fix, example)


def _symptom(read: Any, df: DataFrame, file: str) -> tuple[str, str, str] | None:
    """What looks wrong, how that shows, and the remedy."""
    if read._format.lower() == "json" and df.columns == ["_corrupt_record"]:
        message = "No line of this file is a JSON record by itself: read it with multiLine=True."
        return message, "The only column is _corrupt_record.", "Spark expects one record on each line by default."
    rows = [["" if value is None else str(value) for value in row] for row in df.limit(SAMPLE_ROWS).collect()]
    garbled = next((text for row in (df.columns, *rows) for text in row if "\ufffd" in text or "\0" in text), None)
    if garbled and not _was_saved_garbled(file):
        message = "This file is not in the encoding that it is read with: set the encoding option."
        return message, f"A value came out as {garbled[:60]!r}.", "Name the file's encoding."
    return _layout_symptom(read, df, rows, file) if read._format.lower() == "csv" and rows else None


def _layout_symptom(read: Any, df: DataFrame, rows: list[list[str]], file: str) -> tuple[str, str, str] | None:
    names, options = df.columns, _options(read)
    given = options.get("sep", options.get("delimiter", ",")).replace("\\t", "\t")
    lines = [row.value for row in df.sparkSession.read.text(file).limit(SAMPLE_LINES).collect()]
    lines = [re.sub(r'"[^"]*"', "x", line) for line in lines if line and line[0] != options.get("comment")]
    separator = _separator(lines[len(lines) // 2 :], given)
    if separator and all(separator in line for line in lines) and separator != given:
        return (
            f"This file's columns are separated by {separator!r}, not {given!r}: read it with sep={separator!r}.",
            f"The first column holds values such as {rows[0][0][:60]!r}.",
            "Name the separator.",
        )
    # A later step may well drop the lines that a read without a header keeps.
    has_header = options.get("header", "").lower() == "true"
    if separator and len(lines) > 2 and _is_title(lines, separator) and (has_header or len(names) == 1):
        message = "The first line of this file is a title, not the table's header."
        return message, f"The columns are {names[:4]}.", "Leave out the lines above the table."
    if not has_header and not read._schema and _is_header(rows):
        message = "This file's header was read as a row of data: read it with header=True."
        return message, f"The columns are {names[:4]}, and the first row is {rows[0][:4]}.", "Say that it has a header."
    return None


def _separator(lines: list[str], given: str) -> str | None:
    """The one that stands equally often in every line. Of several, the commonest; then not a decimal comma."""
    counts = {mark: {line.count(mark) for line in lines} for mark in (given, *SEPARATORS)}
    steady = {mark: max(found) for mark, found in counts.items() if len(found) == 1 and 0 not in found}
    is_decimal = all(len(_DECIMAL_COMMA.findall(line)) == line.count(",") for line in lines)
    if given in steady and not (given == "," and is_decimal and ";" in steady):
        return given
    return max(steady, key=lambda mark: (mark != ",", steady[mark]), default=None)


def _is_title(lines: list[str], separator: str) -> bool:
    """Whether the first line has far fewer cells than a line below it that is all text."""
    cells = [[cell for cell in line.split(separator) if cell.strip()] for line in lines]
    width = lines[-1].count(separator) + 1
    headers = (row for row in cells[1:6] if len(row) == width and not any(map(_NUMBER.fullmatch, row)))
    return len(cells[0]) <= width // 2 and any(headers)


def _is_header(rows: list[list[str]]) -> bool:
    first, *rest = rows
    has_numbers = any(all(_NUMBER.fullmatch(value) for value in column) for column in zip(*rest[:20], strict=True))
    return len(rest) >= 2 and has_numbers and all(value and not _NUMBER.fullmatch(value) for value in first)


def _was_saved_garbled(path: str) -> bool:
    with open(path, "rb") as file:
        return "\ufffd".encode() in file.read(LARGE_FILE)


def _reads(review: Review) -> list[Any]:
    return [read for read in review.history.new_plans("DataSource") if (read._format or "").lower() in ("csv", "json")]


def _readable(read: Any) -> DataFrame | None:
    df: DataFrame = frame_of(read)
    try:
        return df if df.columns else None
    except PySparkException:
        return None


def _options(read: Any) -> dict[str, str]:
    return {key.lower(): str(value) for key, value in (read._options or {}).items()}


def _files(read: Any) -> list[str]:
    paths = [path.removeprefix("file:") for path in read._paths or [_options(read).get("path", "")]]
    found = [match for path in paths for match in glob.glob(path) + glob.glob(f"{path}/**", recursive=True)]
    return sorted({path for path in found if os.path.isfile(path) and not os.path.basename(path).startswith("_")})
