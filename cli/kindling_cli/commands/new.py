"""Start a course, with one lesson that shows each kind of block."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from kindling_cli.errors import Failure

SKELETON = Path(__file__).parents[1] / "skeleton"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")


def main(arguments: Namespace) -> int:
    folder = arguments.folder
    for file in SKELETON.iterdir():
        if (folder / file.name).exists():
            raise Failure(f"{folder / file.name} already exists, so nothing was written")
    shutil.copytree(SKELETON, folder, dirs_exist_ok=True)
    print(f"Started a course in {folder}. Try: kindling check {folder}")
    return 0
