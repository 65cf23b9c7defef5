"""Printing and progress bars. Users' text is never read as markup."""

import atexit
import io
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import typer
from rich.console import Console

from detector.errors import UserError
from detector.system.failures import describe

INTERRUPTED = 130
_INSISTING_SECONDS = 2.0
"""A second Ctrl-C this much later ends the process at once. Launchers send quick repeats of the first."""

out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
if not out.is_terminal:
    out.width = 1000  # In a file or a pipe no table needs squeezing.
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function of the count done and the total. The bar appears only in a terminal."""
    if not err.is_terminal:
        yield lambda done, total: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    with Progress(*columns, console=err, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=max(done, total) if total else None)


@contextmanager
def stop_on_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C or a polite kill sets the event, so that work ends where what it leaves is whole."""
    stop = threading.Event()
    asked_at: list[float] = []

    def ask(*_: object) -> None:
        asked_at.append(time.monotonic())
        stop.set()
        if asked_at[-1] - asked_at[0] > _INSISTING_SECONDS:
            os._exit(INTERRUPTED)

    earlier = {each: signal.signal(each, ask) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for each, handler in earlier.items():
            signal.signal(each, handler)


def run_app(app: typer.Typer) -> int:
    """Returns the exit status. A user's mistake gets one line on standard error, not a traceback."""
    try:
        return int(app(prog_name="lookonce", standalone_mode=False) or 0)
    except (UserError, OSError) as error:
        err.print(f"lookonce: {describe(error)}")
        return 1
    except typer.TyperException as error:
        err.print(f"lookonce: {describe(UserError(error.format_message()))} See --help.")
        return error.exit_code


def run_and_exit(app: typer.Typer) -> None:
    """Skips the interpreter's teardown, which takes a quarter of the time of a run on one photo."""
    status = 1
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Class names may be in any script.

    @atexit.register  # Registered first, so it runs after every library's own clean-up.
    def leave() -> None:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)

    status = run_app(app)
