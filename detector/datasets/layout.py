"""Finding a data set's files, however they were named and wherever they were made."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from detector.errors import UserError
from detector.images import is_image

UNSPLIT = "all"
_SPLIT_WORD = re.compile(r"(?<![a-z])(trainval|train|val|test)(?:ing|id|idation)?(?![a-z])")


def split_in(name: str) -> str | None:
    """The split that a name such as `valid` or `instances_val2017` speaks of."""
    words = _SPLIT_WORD.findall(name.lower())
    return words[-1] if words else None


def split_of(path: Path, root: Path) -> str:
    """The split named by the deepest part of `path` below `root`."""
    return next(filter(None, map(split_in, reversed(path.relative_to(root).parts))), UNSPLIT)


def parts_of(written: str) -> tuple[str, ...]:
    """The parts of a path written on any system, without its drive or root."""
    path = PureWindowsPath(written)
    return path.parts[bool(path.anchor) :]


def fold(name: str) -> str:
    """A file name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def walk(root: Path, depth: int) -> Iterator[tuple[Path, list[str]]]:
    """Each visible folder down to `depth` levels below `root`, with its visible files."""
    for folder, folders, files in os.walk(root, followlinks=True):
        deeper = len(Path(folder).relative_to(root).parts) < depth
        folders[:] = sorted(name for name in folders if deeper and not name.startswith((".", "__MACOSX")))
        yield Path(folder), sorted(name for name in files if not name.startswith("."))


def images_under(root: Path, depth: int = 8) -> list[Path]:
    return [folder / name for folder, files in walk(root, depth) for name in files if is_image(Path(name))]


class Finder:
    """Looks paths up without regard to letter case, listing each folder once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, str]] = {}

    def find(self, folder: Path, *parts: str) -> Path | None:
        for part in parts:
            listing = self._listing(folder)
            name = part if part == ".." else listing.get(part) or listing.get(fold(part))
            if name is None:
                return None
            folder = folder / name
        return folder

    def _listing(self, folder: Path) -> dict[str, str]:
        if folder not in self._listings:
            names = (
                [entry.name for entry in folder.iterdir()]
                if os.access(folder, os.R_OK) and folder.is_dir()
                else []
            )
            self._listings[folder] = {fold(name): name for name in names} | {name: name for name in names}
        return self._listings[folder]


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
