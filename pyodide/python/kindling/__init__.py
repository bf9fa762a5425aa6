"""Measure and check PySpark code, in Kindling or on any Spark."""

from kindling import check
from kindling.comparing import compare, sweep
from kindling.insight import read_line

__all__ = ["check", "compare", "read_line", "sweep"]
