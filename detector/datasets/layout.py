"""What a data set's folder holds, and what its names say."""

import os
import re
import unicodedata
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from detector.media.photos import IMAGE_SUFFIXES
from detector.system.files import walk

UNSPLIT = "all"
_SPLIT_WORD = re.compile(r"(?<![a-z])(train[ _-]?val|train|val|test)(?:ing|id|idation|set)?(?![a-z])")


def split_in(name: str) -> str | None:
    """The split that a name such as `valid` or `instances_val2017` speaks of."""
    words = _SPLIT_WORD.findall(name.lower())
    return re.sub("[ _-]", "", words[-1]) if words else None


def split_of(path: Path, root: Path) -> str:
    """The split named by the deepest part of `path` below `root`."""
    parts = path.parts[len(root.parts) :] if path.parts[: len(root.parts)] == root.parts else ()
    return next(filter(None, map(split_in, reversed(parts))), UNSPLIT)


def parts_of(written: str) -> tuple[str, ...]:
    """The parts of a path written on any system, without its drive or root."""
    path = PureWindowsPath(written)
    return path.parts[bool(path.anchor) :]


def fold(name: str) -> str:
    """A file name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def absolute(path: Path) -> Path:
    """Links are not followed, since labels lie beside the link to an image."""
    return Path(os.path.normpath(path.absolute()))


class Inventory:
    """Every visible file under a folder, listed once."""

    def __init__(self, root: Path, depth: int = 64, strict: bool = True) -> None:
        self.root = absolute(root)
        self.images: list[Path] = []
        self._by_suffix: dict[str, list[Path]] = defaultdict(list)
        for folder, names in walk(self.root, depth, strict):
            for name in names:
                suffix = os.path.splitext(name)[1].lower()  # noqa: PTH122  # A Path's is slow for 100,000 files.
                (self.images if suffix in IMAGE_SUFFIXES else self._by_suffix[suffix]).append(folder / name)

    def files(self, *suffixes: str) -> list[Path]:
        return [file for suffix in suffixes for file in self._by_suffix[suffix]]


class Finder:
    """Looks paths up without regard to letter case, listing each folder once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, str]] = {}

    def find(self, folder: Path, *parts: str) -> Path | None:
        for part in parts:
            if part == "..":
                folder = folder.parent
                continue
            listing = self._listing(folder)
            name = listing.get(part) or listing.get(fold(part))
            if name is None:
                return None
            folder = folder / name
        return folder

    def _listing(self, folder: Path) -> dict[str, str]:
        if folder not in self._listings:
            readable = os.access(folder, os.R_OK) and folder.is_dir()
            names = [entry.name for entry in folder.iterdir()] if readable else []
            self._listings[folder] = {fold(name): name for name in names} | {name: name for name in names}
        return self._listings[folder]
