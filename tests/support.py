"""Helpers for tests."""

import subprocess
from pathlib import Path

import pytest

from detector import child

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"


def shared(relative):
    """A path in the real data beside the checkout. Skips the test where that is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}")
    return path


def lookonce(*arguments, **options):
    """Runs the command as a user does."""
    options.setdefault("env", child.environment())
    return subprocess.run(child.command("main", *arguments), capture_output=True, text=True, **options)


def refusal(done):
    """The one line with which a command turned down a user's mistake."""
    assert done.returncode != 0
    assert len(done.stderr.strip().splitlines()) == 1, done.stderr
    return done.stderr
