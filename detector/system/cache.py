"""Converted and compiled models, kept so that they are made once."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

from detector.system.files import content_key, write_text


def cache_dir() -> Path:
    folder = Path(os.environ.get("LOOKONCE_CACHE") or platformdirs.user_cache_dir("lookonce"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def find_entry(name: str) -> Path | None:
    """An entry that is still as it was written. A damaged one may load, and give wrong boxes."""
    with suppress(OSError):
        path = cache_dir() / name
        if _checksum_file(path).read_bytes() == content_key(path).encode():
            return path
    return None


def add_entry(name: str, write: Callable[[Path], object]) -> Path:
    """`write` must replace its file atomically, since another process may be reading it."""
    path = cache_dir() / name
    write(path)
    write_text(_checksum_file(path), content_key(path))
    return path


def _checksum_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")
