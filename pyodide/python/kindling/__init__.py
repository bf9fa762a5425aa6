"""Measure and check PySpark code, in Kindling or on any Spark."""

from kindling import check
from kindling.comparing import compare, sweep

__all__ = ["check", "compare", "sweep"]
