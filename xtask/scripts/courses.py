"""Writes the bundled courses: courses.py COURSES FOLDER."""

import sys
from pathlib import Path

from kindling_cli.course.read import read_course
from kindling_cli.course.write import write_courses

source, site = map(Path, sys.argv[1:])
write_courses([read_course(settings.parent) for settings in sorted(source.glob("*/course.toml"))], site)
