"""Fetches packages, sample files and URLs when the driver's code asks for them."""

import builtins
import email.message
import functools
import io
import os
import re
import urllib.error
import urllib.request
import urllib.response
from typing import Any

from kindling_runtime import page
from kindling_runtime.interpreter import HOME

IMPORT = re.compile(r"^\s*(?:from\s+(\w+)|import\s+(.+))", re.MULTILINE)
PYTHON_FUNCTION = re.compile(r"ud(t?)f\b|(map|apply)In(Pandas|Arrow)|\.compare\(")
PLAIN_OPEN = open
PLOT = re.compile(r"\.(plot|hist)\b")


def foresee(source: str) -> list[str]:
    """Modules and paths that code seems to need. Fetching them first serves code that cannot wait.

    A guess only moves a download earlier, so text is enough, and works on code that does not parse.
    """
    if PYTHON_FUNCTION.search(source):
        page.host.pool.startPython()
    modules = [name for single, listed in IMPORT.findall(source) for name in re.findall(r"\w+", single or listed)]
    if not page.host.canWait and PLOT.search(source):
        modules.append("matplotlib")
    return modules + [f"{HOME}/{sample}" for sample in page.host.workspace.samples if sample in source]


def install(module: str) -> bool:
    if not page.host.packages.isMissing(module):
        return False
    try:
        page.require_waiting(module)
        page.wait(page.host.install(module))
    except OSError as error:
        raise ImportError(str(error), name=module) from None
    return True


def start() -> None:
    functools.update_wrapper(_open_or_fetch, PLAIN_OPEN)
    # Pickled by name, so that a UDF gets its executor's own.
    _open_or_fetch.__module__ = "builtins"
    builtins.open = io.open = _open_or_fetch
    opener = urllib.request.OpenerDirector()
    for handler in (PageHandler(), urllib.request.FileHandler(), urllib.request.DataHandler()):
        opener.add_handler(handler)
    urllib.request.install_opener(opener)


def _open_or_fetch(file: Any, *args: Any, **kwargs: Any) -> Any:
    try:
        return PLAIN_OPEN(file, *args, **kwargs)
    except FileNotFoundError:
        if not page.host.workspace.isMissing(path := os.path.abspath(os.fsdecode(file))):
            raise
    page.fetch(path)
    return PLAIN_OPEN(file, *args, **kwargs)


class PageHandler(urllib.request.BaseHandler):
    """Reads a URL through the page, which asks the user. pandas reads URLs this way too."""

    def http_open(self, request: urllib.request.Request) -> urllib.response.addinfourl:
        url = request.full_url
        if request.get_method() != "GET":
            raise urllib.error.URLError("Kindling can read a URL, but not send to one")
        if page.host.workspace.isMissing(url):
            try:
                page.fetch(url)
            except OSError as error:
                raise urllib.error.URLError(str(error)) from None
        content = page.host.workspace.download(url).to_bytes()
        return urllib.response.addinfourl(io.BytesIO(content), email.message.Message(), url, 200)

    https_open = http_open
