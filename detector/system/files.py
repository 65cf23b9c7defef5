"""Finding, reading and atomically writing files."""

import hashlib
import itertools
import json
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from detector.errors import UserError

Outcome = TypeVar("Outcome")

PARTIAL = ".partial"
_NOTHING = re.compile(r"|[,;][,;\s]+|#+\s.*")
"""A blank line, a spreadsheet's empty row or a comment. A lone comma or # may be a class's name."""
_SYSTEM_FOLDERS = ("$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir")
_TRIES, _PAUSE_SECONDS = 20, 0.05


def partial_path(path: Path) -> Path:
    """Where `path` is written until it is complete. The extension stays, so players open it."""
    return path.with_name(f"{path.stem}{PARTIAL}{path.suffix}")


def same_file(a: Path, b: Path) -> bool:
    if a.exists() and b.exists():
        return a.samefile(b)
    # Resolving is slow, and a folder run asks this several times for each photo.
    may_meet = a.name.casefold() == b.name.casefold() or a.is_symlink() or b.is_symlink()
    return may_meet and a.resolve() == b.resolve()


def commit(written: Path, path: Path) -> None:
    """Gives a finished file its name, once its bytes are on the disk."""
    with written.open("rb+") as file:
        os.fsync(file.fileno())
    patiently(lambda: written.replace(path))


def patiently(operation: Callable[[], Outcome]) -> Outcome:
    """On Windows, reading a file and replacing it refuse each other, for as long as the other one lasts."""
    for _ in range(_TRIES if os.name == "nt" else 0):
        with suppress(PermissionError):
            return operation()
        time.sleep(_PAUSE_SECONDS)
    return operation()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a temporary path that replaces `path` only if the block succeeds."""
    temporary = partial_path(path.with_stem(f"{path.stem}.{os.getpid()}-{threading.get_native_id()}"))
    try:
        yield temporary
        commit(temporary, path)
    except OSError as error:
        if error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))


def json_bytes(content: object) -> bytes:
    return json.dumps(content, ensure_ascii=False).encode(errors="backslashreplace")


def write_json(path: Path, content: object) -> None:
    write_bytes(path, json_bytes(content))


def unused_name(path: Path) -> Path:
    """`path`, or the first of `name-2`, `name-3` and so on that is free."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(
        each
        for each in itertools.chain([path], numbered)
        if not each.exists() and not partial_path(each).exists()
    )


def is_free(folder: Path) -> bool:
    """It is not there, or holds only hidden files such as a lock."""
    return not folder.exists() or (folder.is_dir() and all(each.name[0] == "." for each in folder.iterdir()))


def numbered_folders(folder: Path) -> Iterator[Path]:
    """`run`, `run-2`, `run-3` and so on."""
    yield folder
    yield from (folder.with_name(f"{folder.name}-{number}") for number in itertools.count(2))


def content_key(path: Path) -> str:
    """Names a file by what it holds, not by what it is called."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def user_path(given: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. In a name such as `~draft.jpg` it is only a character."""
    path = Path(given)
    return path.expanduser() if path.parts[:1] == ("~",) else path


def walk(root: Path, depth: int = 64, strict: bool = True) -> Iterator[tuple[Path, list[str]]]:
    """Each visible folder down to `depth` levels below `root`, with its visible files.

    If `strict`, a folder that cannot be read is an error and is not passed over.
    """

    def refuse(error: OSError) -> None:
        raise error

    def is_entered(folder: Path) -> bool:
        if folder.name.startswith((".", "__MACOSX")) or folder.name in _SYSTEM_FOLDERS:
            return False
        return not (folder.is_symlink() and folder.parent.resolve().is_relative_to(folder.resolve()))

    for parent, folders, files in os.walk(root, onerror=refuse if strict else None, followlinks=True):
        deeper = len(Path(parent).relative_to(root).parts) < depth
        folders[:] = sorted(name for name in folders if deeper and is_entered(Path(parent, name)))
        yield Path(parent), sorted(name for name in files if not name.startswith("."))


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that hold something, with their numbers."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    for number, line in enumerate(text.split("\n"), start=1):
        if not _NOTHING.fullmatch(line.strip()):
            yield number, line.strip()


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise UserError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Mend or export it again."
        ) from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
