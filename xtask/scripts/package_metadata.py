"""Declares the `kindling` package's entry points without installing it: package_metadata.py FOLDER."""

import sys
import tomllib
from configparser import ConfigParser
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
folder = Path(sys.argv[1], f"{project['name']}.dist-info")
folder.mkdir(parents=True, exist_ok=True)
(folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n")
entry_points = ConfigParser()
entry_points.read_dict(project["entry-points"])
with (folder / "entry_points.txt").open("w") as file:
    entry_points.write(file)
