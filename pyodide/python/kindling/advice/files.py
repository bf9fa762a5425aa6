"""Rules about reading files."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from kindling.advice.finding import Finding, Review
from kindling.history import frame_of, site_of
from kindling.runs import size_text

LARGE_FILE = 1_000_000
SAMPLE_ROWS = 1_000
SEPARATORS = ",;\t|"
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
        df = _readable(read)
        if df and (symptom := _symptom(read, df)):
            message, evidence, fix, example = symptom
            yield Finding("misread-file", site_of(read)[0], message, [evidence], fix, example)


def _symptom(read: Any, df: DataFrame) -> tuple[str, str, str, str] | None:
    names, options = df.columns, _options(read)
    if read._format.lower() == "json" and names == ["_corrupt_record"]:
        return (
            "No line of this file is a JSON record by itself.",
            "The only column is _corrupt_record.",
            "Spark expects one record on each line. For a file that is one JSON document, ask for multiLine.",
            '.option("multiLine", True)',
        )
    try:
        rows = [["" if value is None else str(value) for value in row] for row in df.limit(SAMPLE_ROWS).collect()]
    except PySparkException:
        return None
    if garbled := next((text for row in (names, *rows) for text in row if "\ufffd" in text or "\0" in text), None):
        if example := _encoding_options(_files(read), options):
            message = "This file is not in the encoding that it is read with."
            return message, f"A value came out as {garbled[:60]!r}.", "Name the file's encoding.", example
    if read._format.lower() != "csv" or not rows:
        return None
    has_header = options.get("header", "").lower() == "true"
    lines = [
        line
        for line in df.sparkSession.read.text(_files(read)[:1] or read._paths).limit(50).toPandas()["value"]
        if line
    ]
    given = options.get("sep", options.get("delimiter", ",")).replace("\\t", "\t")
    if not read._schema and (title := _title(lines, given, options.get("comment"))):
        return (
            "The first line of this file is a title, not the table's header.",
            f"The columns are {names[:4]}, but the table starts at {lines[title][:60]!r}.",
            "Spark cannot skip lines. Write the file again without them, and read that.",
            f"lines = open({read._paths[0]!r}, 'rb').readlines()\nopen('table.csv', 'wb').writelines(lines[{_line_number(read, lines[title])}:])",
        )
    separator = _separator(lines[-20:])
    if (
        separator
        and separator != given
        and all(separator in row[0] for row in rows[:20])
        and len(names) < lines[-1].count(separator) + 1 + len(read._schema or "")
    ):
        if len(names) == 1 or not any(value for row in rows[:20] for value in row[1:]) or separator in names[0]:
            return (
                f"This file's columns are separated by {separator!r}, not {given!r}.",
                f"The first column holds whole lines, such as {rows[0][0][:60]!r}.",
                "Name the separator.",
                f".option('sep', {separator!r})",
            )
    if not has_header and not read._schema and _is_header(rows):
        return (
            "This file's header was read as a row of data.",
            f"The columns are {names[:4]}, and the first row is {rows[0][:4]}.",
            "Say that the file has a header.",
            ".option('header', True)",
        )
    return None


def _separator(lines: list[str]) -> str | None:
    """The one that stands equally often in every line."""
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    steady = [mark for mark in SEPARATORS if len({line.count(mark) for line in bare}) == 1 and mark in bare[0]]
    return max(steady, key=lambda mark: (bare[0].count(mark), mark != ","), default=None)


def _title(lines: list[str], given: str, comment: str | None) -> int:
    """How many lines come before the table: lines of one cell, above lines of several."""
    lines_read = [line for line in lines if not (comment and line.startswith(comment))]
    separator = _separator(lines_read[len(lines_read) // 2 :]) if len(lines_read) >= 3 else None
    if not separator:
        return 0
    cells = [sum(map(bool, line.split(separator))) for line in lines_read]
    usual = Counter(cells).most_common(1)[0][0]
    first_of_table = next(position for position, count in enumerate(cells) if count >= usual)
    is_read_well = given != separator and len({line.count(given) for line in lines_read}) == 1 and given in lines[0]
    has_title = first_of_table and cells[0] == 1 and usual > 1 and not is_read_well
    return lines.index(lines_read[first_of_table]) if has_title else 0


def _line_number(read: Any, line: str) -> int:
    with open(_files(read)[0], encoding="utf-8", errors="replace") as file:
        return next((number for number, text in zip(range(200), file, strict=False) if text.rstrip("\r\n") == line), 1)


def _is_header(rows: list[list[str]]) -> bool:
    first, *rest = rows
    has_numbers = any(all(_NUMBER.fullmatch(value) for value in column) for column in zip(*rest[:20], strict=True))
    return len(rest) >= 2 and has_numbers and all(value and not _NUMBER.fullmatch(value) for value in first)


def _encoding_options(files: list[str], options: dict[str, str]) -> str | None:
    if not files:
        return None
    with open(files[0], "rb") as file:
        start = file.read(1 << 20)
    if start[:2] in (b"\xff\xfe", b"\xfe\xff") or b"\0" in start[:100]:
        return ".option('encoding', 'UTF-16').option('multiLine', True)"
    lines = start.rpartition(b"\n")[0] or start
    if _decodes(lines, "utf-8"):
        return ".option('encoding', 'UTF-8')" if options.get("encoding", "utf-8").lower() != "utf-8" else None
    wide = [letter for letter in lines.decode("cp949", "replace") if not letter.isascii()]
    if _decodes(lines, "euc-kr") and sum("가" <= letter <= "힣" for letter in wide) > len(wide) / 2:
        return "spark.conf.set('spark.sql.legacy.javaCharsets', True)\n….option('encoding', 'MS949')"
    return ".option('encoding', 'ISO-8859-1')"


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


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
