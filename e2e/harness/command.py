"""Runs the `kindling` command as a user does."""

import re
import subprocess
import sys
from contextlib import contextmanager


def kindling(*arguments, python=sys.executable, **options):
    command = [python, "-m", "kindling_cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=1800, **options)


@contextmanager
def kindling_serve(*arguments):
    """Yields the address that it prints."""
    command = [sys.executable, "-m", "kindling_cli", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()
