"""Stands in for `zstandard`, which PySpark insists on but uses only to compress plans for a network."""

__version__ = "0.25.0"


def compress(data: bytes) -> bytes:
    """Saves nothing, upon which the client sends the plan as it is."""
    return data
