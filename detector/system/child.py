"""Running our own modules in a child process."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from detector.errors import UserError
from detector.system.failures import log_failure

_ROOT = Path(__file__).resolve().parents[2]
_running: set[subprocess.Popen[str]] = set()


def command(module: str, *arguments: str | Path) -> list[str]:
    # -P keeps the working folder, which may hold a user's own main.py or detector.py, off the path.
    return [sys.executable, "-P", "-m", module, *map(str, arguments)]


def environment() -> dict[str, str]:
    path = os.pathsep.join(filter(None, [str(_ROOT), os.environ.get("PYTHONPATH")]))
    return {**os.environ, "PYTHONPATH": path, "PYTHONUTF8": "1"}


def run(module: str, *arguments: str | Path) -> None:
    """Runs a module that calls `serve`, and raises its failure as a UserError."""
    with subprocess.Popen(
        command(module, *arguments),
        env=environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as process:
        _running.add(process)
        try:
            lines = process.communicate()[1].strip().splitlines()
        finally:
            _running.discard(process)
    if process.returncode:
        raise UserError(lines[-1] if lines else f"{module} stopped with status {process.returncode}.")


def serve(function: Callable[..., None]) -> None:
    """The child's side of `run`."""
    try:
        function(*sys.argv[1:])
    except (UserError, OSError) as error:
        sys.exit(log_failure(error))


def stop_all() -> None:
    for process in list(_running):
        process.terminate()
