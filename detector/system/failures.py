"""Telling the user of a failure."""

from detector.errors import UserError
from detector.system.redaction import redact


def describe(error: BaseException) -> str:
    """One line about any failure, for a terminal or a banner."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    elif isinstance(error, UserError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    return redact(" ".join(text.splitlines()))
