"""Printing and progress bars. Users' text is never read as markup."""

import atexit
import io
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import typer
from rich.console import Console

from detector.errors import UserError
from detector.system.failures import describe, explain

INTERRUPTED = 130
_INSISTING_SECONDS = 2.0
"""A second Ctrl-C this much later ends the process at once. Launchers send quick repeats of the first."""


class _Console(Console):
    """Goes on without a word when nobody reads it any more, as after `| head`."""

    def __init__(self, stderr: bool = False) -> None:
        super().__init__(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=stderr)

    def on_broken_pipe(self) -> None:
        self.quiet = True

    def print(self, *objects: Any, **options: Any) -> None:
        with suppress(OSError):  # Windows reports a closed pipe as an invalid argument.
            super().print(*objects, **options)


out = _Console()
if not out.is_terminal:
    out.width = 1000  # In a file or a pipe no table needs squeezing.
err = _Console(stderr=True)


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


def arguments() -> list[str]:
    """As typed. Windows' shells leave `~` to the program, and Typer would also expand `[1]` and `$$`."""
    if os.name != "nt":
        return sys.argv[1:]
    home = re.compile(r"^(--[\w-]+=)?~(?=$|[/\\])")
    return [home.sub(lambda found: f"{found[1] or ''}{Path.home()}", each) for each in sys.argv[1:]]


def complain(line: str) -> None:
    err.print(f"lookonce: {line}")


def run_app(app: typer.Typer, words: Sequence[str], report: Callable[[str], None] = complain) -> int:
    """Returns the exit status. A failure gets one line, and its traceback goes to the log."""
    try:
        return int(app(words, prog_name="lookonce", standalone_mode=False) or 0)
    except typer.TyperException as error:
        report(f"{describe(UserError(error.format_message()))} See --help.")
        return error.exit_code
    except Exception as error:
        report(explain(error))
        return 1


def run_and_exit(
    app: typer.Typer, words: Sequence[str] | None = None, report: Callable[[str], None] = complain
) -> None:
    """Skips the interpreter's teardown, which takes a quarter of the time of a run on one photo."""
    status = 1
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Class names may be in any script.

    @atexit.register  # Registered first, so it runs after every library's own clean-up.
    def leave() -> None:
        if sys.stdout:
            with suppress(OSError):
                sys.stdout.flush()
        os._exit(status)

    status = run_app(app, arguments() if words is None else words, report)
