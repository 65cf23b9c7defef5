"""Finding a data set's files, however they were named and wherever they were made."""

import os
import re
import unicodedata
from pathlib import Path, PureWindowsPath

from detector.media.photos import is_image
from detector.system.files import walk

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
