"""The photos being labelled. Every change is saved at once, and can be undone."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from detector.classes import align
from detector.datasets.layout import UNSPLIT
from detector.editing.photo import Photo
from detector.editing.store import MOST_BOXES, SPLITS, Content, Store, is_editor_folder
from detector.errors import UserError
from detector.system.files import is_free
from detector.system.outputs import Claims, OutputError


class _Change(NamedTuple):
    names: tuple[str, ...]
    photos: Mapping[int, Photo]
    """By row."""


class Document:
    def __init__(self, folder: Path) -> None:
        """A new folder is not made until there is something to save, so browsing leaves nothing behind."""
        self.folder, self.notes = folder, list[str]()
        self._store, self._claims = Store(folder), Claims()
        self._is_claimed = self._is_saved = False
        self._undoable: list[_Change] = []
        self._redoable: list[_Change] = []
        self._content = Content()
        if is_editor_folder(folder):
            with Claims() as claims:
                claims.folder(folder)
                self._content = self._store.read()
                self._claims.enter_context(claims.pop_all())
            self._is_claimed = self._is_saved = True
        else:
            self._check_free()

    def close(self) -> None:
        self._claims.close()

    @property
    def names(self) -> tuple[str, ...]:
        return self._content.names

    @property
    def photos(self) -> list[Photo]:
        return self._content.photos

    @property
    def sources(self) -> list[Path]:
        return self._content.sources

    @property
    def training_splits(self) -> tuple[str, ...]:
        """Where a new photo goes, so that `train` learns from it."""
        used = {split for photo in self.photos for split in photo.splits}
        return tuple(split for split in ("train", "trainval") if split in used) or (UNSPLIT,)

    @property
    def has_unsaved_changes(self) -> bool:
        return not self._is_saved and bool(self._undoable or self._redoable)

    def add(self, source: Path, photos: Iterable[Photo], names: Iterable[str] = ()) -> None:
        """Those that it has already stay as they are."""
        known = {photo.path for photo in self.photos}
        new = [photo for photo in photos if photo.path not in known]
        self._content.photos += new
        self._content.names = tuple(dict.fromkeys([*self.names, *names]))
        self._content.sources = list(dict.fromkeys([*self.sources, source]))
        self._is_saved = self._is_saved and not new

    def spelling_of(self, typed: str) -> str:
        """The class that is meant: `Cat` is the `cat` that the set has."""
        (known,) = align([typed.strip()], self.names)
        return self.names[known] if known >= 0 else typed.strip()

    def change(self, photos: Mapping[int, Photo], new_names: Iterable[str] = ()) -> None:
        if any(len(photo.boxes) > MOST_BOXES for photo in photos.values()):
            raise UserError(f"A photo can hold at most {MOST_BOXES:,} boxes.")
        used = (box.label for photo in photos.values() for box in photo.own_boxes)
        self._do(_Change(tuple(dict.fromkeys([*self.names, *new_names, *used])), photos))

    def rename(self, old: str, new: str) -> None:
        """To the name of another class, it joins the two."""

        def renamed(photo: Photo) -> Photo:
            boxes = (box._replace(label=new) if box.label == old else box for box in photo.boxes)
            return replace(photo, boxes=tuple(boxes))

        rows = [row for row, photo in enumerate(self.photos) if any(box.label == old for box in photo.boxes)]
        names = tuple(dict.fromkeys(new if name == old else name for name in self.names))
        self._do(_Change(names, {row: renamed(self.photos[row]) for row in rows}))

    def undo(self) -> list[int]:
        """Returns the rows that changed."""
        return self._step(self._undoable, self._redoable)

    def redo(self) -> list[int]:
        return self._step(self._redoable, self._undoable)

    def claim(self) -> None:
        if not self._is_claimed:
            with Claims() as claims:
                claims.folder(self.folder)
                self._check_free()
                self._claims.enter_context(claims.pop_all())
            self._is_claimed = True

    def save(self, splits: Iterable[str] = ()) -> None:
        """Those splits, or all if any photo is not on the disk yet, as after a save that failed."""
        wanted, self._is_saved = set(splits) if self._is_saved else SPLITS, False
        try:
            self.claim()
            self._store.write(self._content, wanted)
        except OSError as error:
            raise OutputError(
                f"The labels cannot be saved in {self.folder}: {error.strerror}. "
                "They are kept while the window is open, and saved with the next change."
            ) from None
        self._is_saved = True

    def _check_free(self) -> None:
        if not is_free(self.folder):
            raise OutputError(
                f"{self.folder} already holds other files. Choose a new folder for the labels, with -o."
            )

    def _do(self, change: _Change) -> None:
        self._redoable.clear()
        self._step([change], self._undoable)

    def _step(self, source: list[_Change], opposites: list[_Change]) -> list[int]:
        if not source:
            return []
        names, photos = source.pop()
        opposites.append(_Change(self.names, {row: self.photos[row] for row in photos}))
        splits = (
            SPLITS if names != self.names else [each for photo in photos.values() for each in photo.splits]
        )
        self._content.names = names
        for row, photo in photos.items():
            self.photos[row] = photo
        self.save(splits)
        return list(photos)
