"""Running our own modules in a child process."""

import os
import subprocess
import sys
from pathlib import Path

from detector.errors import UserError

_ROOT = Path(__file__).resolve().parent.parent


def command(module: str, *arguments: str | Path) -> list[str]:
    # -P keeps the working folder, which may hold a user's own main.py or detector.py, off the path.
    return [sys.executable, "-P", "-m", module, *map(str, arguments)]


def environment(**extra: str) -> dict[str, str]:
    path = os.pathsep.join(filter(None, [str(_ROOT), os.environ.get("PYTHONPATH")]))
    return {**os.environ, "PYTHONPATH": path, "PYTHONUTF8": "1", **extra}


def run(module: str, *arguments: str | Path, **variables: str) -> None:
    """Runs a module to its end. If it fails, its last line on standard error is the UserError."""
    done = subprocess.run(
        command(module, *arguments),
        env=environment(**variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        raise UserError(lines[-1] if lines else f"{module} stopped with status {done.returncode}.")
