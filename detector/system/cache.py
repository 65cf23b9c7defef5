"""Converted and compiled models, kept so that they are made once."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from detector.system.files import content_key, write_json, write_text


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


def remembered(name: str, work_out: Callable[[], Any]) -> Any:
    """A small answer in JSON that is slow to work out."""
    if path := find_entry(f"{name}.json"):
        return json.loads(path.read_bytes())
    answer = work_out()
    with suppress(OSError):
        add_entry(f"{name}.json", lambda path: write_json(path, answer))
    return answer


def keep_newest(pattern: str, count: int) -> None:
    for path in sorted(cache_dir().glob(pattern), key=lambda each: each.stat().st_mtime)[:-count]:
        path.unlink(missing_ok=True)
        _checksum_file(path).unlink(missing_ok=True)


def _checksum_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")
