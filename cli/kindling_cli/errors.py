"""How a command ends when it cannot go on."""

import io
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable


class Failure(Exception):
    """Something that the user can put right. The message says what."""


def guarded(command: Callable[[Namespace], int], arguments: Namespace) -> int:
    """Runs a command so that however it ends, its browser is closed and the user gets one line."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return command(arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (Failure, OSError) as failure:
        print(f"kindling: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
