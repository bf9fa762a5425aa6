"""Turns an exception into the page's `CellError`."""

import re
import traceback
from typing import Any

from pyspark.errors import PySparkException, PythonException

from kindling_runtime import page

OUR_FOLDER = __file__.rpartition("/")[0]
FRAME_LINE = re.compile(r'^ *File "(.+)", line (\d+)', re.MULTILINE)
#: The unindented lines after a traceback's last frame.
LAST_EXCEPTION = re.compile(r'.*^ +File "[^\n]*\n(?: +[^\n]*\n)*(.+)', re.MULTILINE | re.DOTALL)


def describe(error: BaseException) -> dict[str, Any]:
    summary = traceback.TracebackException.from_exception(error)
    summary.stack[:] = [frame for frame in summary.stack if not frame.filename.startswith(OUR_FOLDER)]
    if isinstance(error, SyntaxError) and error.filename in page.cells:
        summary.stack[:] = [frame for frame in summary.stack if frame.filename in page.cells]
    lines = [(frame.filename, frame.lineno) for frame in summary.stack]
    condition = error.getCondition() if isinstance(error, PySparkException) else None
    message = _text(error).strip().removeprefix(f"[{condition}] ")
    if isinstance(error, SyntaxError):
        lines.append((error.filename or "", error.lineno))
        message = error.msg
    elif isinstance(error, KeyboardInterrupt):
        message = "Stopped."
    elif isinstance(error, MemoryError):
        message = "Python ran out of memory. Collect fewer rows or columns, or aggregate in Spark first."
    elif isinstance(error, RecursionError) and sum("/sql/connect/" in filename for filename, _ in lines) > 500:
        message = "This plan or expression passes Kindling's limit of 1,000 steps deep. Cut it with localCheckpoint()."
    elif isinstance(error, PythonException):
        lines += [(filename, int(line)) for filename, line in FRAME_LINE.findall(message)]
        if raised := LAST_EXCEPTION.match(message):
            message = raised[1]
    places = [place for filename, line in lines if (place := page.place(filename, line))]
    return {
        "name": type(error).__name__,
        "condition": condition,
        "message": "\n".join([message, *getattr(error, "__notes__", [])]),
        "place": places[-1] if places else None,
        "trace": "".join(summary.format()),
    }


def _text(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "(the exception could not be printed)"
