"""Writing files so that nothing is lost and nothing half-written looks finished."""

import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from detector.errors import UserError

PARTIAL = ".partial"


def partial_path(path: Path) -> Path:
    """Where `path` is written until it is complete. The extension stays, so players open it."""
    return path.with_name(f"{path.stem}{PARTIAL}{path.suffix}")


def same_file(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()


def check_output(path: Path, *, overwrite: bool, sources: Iterable[Path] = ()) -> None:
    """Refuses an output before any work is done on it, and makes its folder."""
    for source in sources:
        if same_file(path, source) or same_file(partial_path(path), source):
            raise UserError(f"Writing {path} would overwrite {source}. Choose another name.")
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give a file name.")
    if path.exists() and not overwrite:
        raise UserError(f"{path} already exists. Choose another name, or add --overwrite.")
    path.parent.mkdir(parents=True, exist_ok=True)


def commit(written: Path, path: Path) -> None:
    """Gives a finished file its name, once its bytes are on the disk."""
    with written.open("rb+") as file:
        os.fsync(file.fileno())
    written.replace(path)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a temporary path that replaces `path` only if the block succeeds."""
    temporary = partial_path(path.with_stem(f"{path.stem}.{os.getpid()}"))
    try:
        yield temporary
        commit(temporary, path)
    except OSError as error:
        if error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, ensure_ascii=False))


def unused_name(path: Path) -> Path:
    """`path`, or the first of `name-2`, `name-3` and so on that is free."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(
        each
        for each in itertools.chain([path], numbered)
        if not each.exists() and not partial_path(each).exists()
    )


def cache_dir() -> Path:
    folder = Path(os.environ.get("LOOKONCE_CACHE") or platformdirs.user_cache_dir("lookonce"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def content_key(path: Path) -> str:
    """Names a cached conversion by what the file holds, not by what it is called."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def walk(root: Path, depth: int) -> Iterator[tuple[Path, list[str]]]:
    """Each visible folder down to `depth` levels below `root`, with its visible files."""
    for folder, folders, files in os.walk(root, followlinks=True):
        deeper = len(Path(folder).relative_to(root).parts) < depth
        folders[:] = sorted(name for name in folders if deeper and not name.startswith((".", "__MACOSX")))
        yield Path(folder), sorted(name for name in files if not name.startswith("."))


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that hold something, with their numbers."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip().strip(",;") and not line.lstrip().startswith("#"):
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
