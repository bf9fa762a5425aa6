"""The one error that the command reports without a traceback."""


class Failure(Exception):
    """Something that the user can put right. The message says what."""
