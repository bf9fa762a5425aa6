"""The checked-in lists of what passes."""

from pathlib import Path

E2E = Path(__file__).parents[1]


def names_in(list_file):
    lines = (E2E / list_file).read_text().splitlines()
    return {line for line in lines if line and not line.startswith("#")}
