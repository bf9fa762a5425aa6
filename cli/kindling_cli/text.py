"""Reading the user's text files."""

from pathlib import Path

from kindling_cli.errors import Failure


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise Failure(f"{path} is not UTF-8 text: save it as UTF-8") from error
    except OSError as error:
        raise Failure(f"cannot read {path}: {error.strerror}") from error
