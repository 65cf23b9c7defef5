"""Stepping through the files of a folder, under the picture."""

from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QFrame

from detector.media.sources import Photo
from gui.actions import action
from gui.watch.session import Session
from gui.widgets import Slider, label, row, tool


class AlbumStrip(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("strip")
        self._session = session
        self.previous = action(self, "Previous File", partial(self._step, -1), "PgUp", "left")
        self.next = action(self, "Next File", partial(self._step, 1), "PgDown", "right")
        self.commands = [self.previous, self.next]
        self.position, self.place = Slider("File", 0, 0), label(style="faint")
        self.position.setTracking(False)
        self.position.valueChanged.connect(self._go_to)
        self.setLayout(row(tool(self.previous), tool(self.next), self.position, self.place, margin=6))
        session.opened.connect(self._follow)
        self._follow()

    def _step(self, by: int) -> None:
        if album := self._session.album:
            self._go_to((album.position + by) % len(album.files))

    def _go_to(self, position: int) -> None:
        if album := self._session.album:
            self._session.open_album(replace(album, position=position))

    def _follow(self) -> None:
        album = self._session.album
        self.setVisible(album is not None)
        for command, page_key, arrow in ((self.previous, "PgUp", "Left"), (self.next, "PgDown", "Right")):
            # In a video, the arrows step through its frames.
            keys = [page_key, arrow] if album and isinstance(self._session.source, Photo) else [page_key]
            command.setShortcuts([QKeySequence(key) for key in keys])
            command.setEnabled(album is not None)
        if album:
            self.place.setText(f"{album.position + 1:,} of {len(album.files):,}")
            with QSignalBlocker(self.position):
                self.position.setMaximum(len(album.files) - 1)
                self.position.setValue(album.position)
