"""Runs Python functions for the engine, with PySpark's own worker code."""

from kindling_worker.worker import Worker

__all__ = ["Worker"]
