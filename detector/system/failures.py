"""Telling the user of a failure in one line, and keeping its traceback in the log."""

import logging
import os
import platform
import traceback
from contextlib import closing, suppress
from pathlib import Path

import platformdirs

from detector.errors import UserError
from detector.system.redaction import redact

_LOG_BYTES, _OLDER_LOGS = 1_000_000, 2


def describe(error: BaseException) -> str:
    """One line about any failure, for a terminal or a banner."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    elif isinstance(error, UserError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    return redact(" ".join(text.splitlines()))


def log_file() -> Path:
    folder = os.environ.get("LOOKONCE_LOGS") or platformdirs.user_log_dir("lookonce")
    return Path(folder) / "lookonce.log"


def log_failure(error: BaseException) -> str:
    """Keeps the traceback, and returns `describe(error)`."""
    from logging.handlers import RotatingFileHandler

    trace = traceback.TracebackException.from_exception(error)
    trace.__suppress_context__ = False  # The library's own words are what a bug report needs.
    lines = [f"Python {platform.python_version()} on {platform.platform()}"]
    lines += map(redact, "".join(trace.format()).splitlines())
    # Opened for each entry, since Windows cannot rotate a log that another process holds.
    with suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            log_file(), "a", _LOG_BYTES, _OLDER_LOGS, encoding="utf-8", errors="backslashreplace"
        )
        # A full disk is likely just now, and logging would print a traceback of its own about it.
        handler.handleError = lambda record: None  # type: ignore[method-assign]
        with closing(handler):
            handler.setFormatter(logging.Formatter("%(asctime)s %(message)s\n"))
            handler.emit(logging.makeLogRecord({"msg": "\n".join(lines)}))
    return describe(error)


def explain(error: BaseException) -> str:
    """`log_failure`, with a pointer to the log where the fault is not the user's."""
    line = log_failure(error)
    if isinstance(error, UserError | OSError):
        return line
    return f"{line.rstrip('.')}. This is a fault in lookonce: please report it, with {log_file()}"
