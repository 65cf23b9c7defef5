"""The ways to choose a source: file, folder, camera, stream and the recent list."""

import re
from collections.abc import Callable
from functools import partial

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QWidget

from detector.arrays import Size
from detector.media.photos import IMAGE_SUFFIXES
from detector.media.sources import (
    SAMPLE,
    VIDEO_SUFFIXES,
    File,
    Folder,
    Source,
    Video,
    file_source,
    parse_source,
    parse_source_or_folder,
)
from detector.media.video.camera import Camera, list_cameras
from detector.system.redaction import MASK
from gui.actions import action, menu, one_of, switch
from gui.dialogs import Dialogs
from gui.menus import Entries
from gui.preferences import Preferences
from gui.style.icons import icon
from gui.tasks import Tasks
from gui.watch.session import Album, Session
from gui.widgets import literal

_RESOLUTIONS = ((640, 480), (1280, 720), (1920, 1080), (3840, 2160))


class SourceMenus:
    def __init__(
        self, parent: QWidget, session: Session, preferences: Preferences, dialogs: Dialogs, tasks: Tasks
    ) -> None:
        self._session, self._preferences, self._dialogs, self._tasks = session, preferences, dialogs, tasks
        self.file = action(parent, "Open…", self.ask_for_file, "Ctrl+O", "open")
        self.folder = action(parent, "Open a Folder…", self.ask_for_folder, "Ctrl+Shift+O")
        self.stream = action(parent, "Open a Stream…", self._ask_for_stream, "Ctrl+U")
        self.mirror = switch(parent, "Mirror the Camera", preferences.mirror, self._set_mirror, "M", "mirror")
        self.sample = action(parent, "Play the Sample", lambda: session.open(Video(SAMPLE)))
        self.close = action(parent, "Close", lambda: session.open(None), "Ctrl+W")
        sizes = {
            f"{width} × {height}": (width, height)
            for width, height in sorted({*_RESOLUTIONS, preferences.resolution})
        }
        self.resolutions = one_of(parent, "Resolution", sizes, preferences.resolution, self._set_resolution)
        self.cameras, self.recent = menu(parent, "Camera"), menu(parent, "Open Recent")
        self.cameras.setIcon(icon("camera"))
        self.cameras.aboutToShow.connect(self._list_cameras)
        self.recent.aboutToShow.connect(self._list_recent)
        self.commands: Entries = [
            self.file,
            self.folder,
            self.stream,
            self.cameras,
            self.recent,
            self.sample,
            self.close,
        ]
        session.opened.connect(lambda: self.mirror.setEnabled(isinstance(session.source, Camera)))

    def open(self, source: Source | Folder | None, then: Callable[[], object] = lambda: None) -> None:
        """A folder is listed in the background, since it may be large or on a slow drive."""

        def show(files: list[File]) -> None:
            assert isinstance(source, Folder)
            self._session.open_album(Album(source, tuple(sorted(files, key=_natural_order))))
            then()

        if isinstance(source, Folder):
            self._tasks.start(
                f"Opening {source.title}", lambda _: source.contents()[0], show, abandonable=True
            )
        else:
            self._session.open(source)
            then()

    def ask_for_folder(self) -> None:
        if path := self._dialogs.folder("Open a folder of photos or videos"):
            self.open(Folder(path))

    def ask_for_file(self) -> None:
        patterns = " ".join(
            f"*{each}"
            for suffix in sorted(VIDEO_SUFFIXES | IMAGE_SUFFIXES)
            for each in (suffix, suffix.upper())
        )
        if path := self._dialogs.existing_file("Open a video or a photo", f"Videos and photos ({patterns})"):
            self._session.open(file_source(path))

    def _ask_for_stream(self, address: str = "rtsp://") -> None:
        if (
            address := self._dialogs.text(
                "Open a stream", "Address, as in rtsp://user:password@host/path", address
            )
            or ""
        ):
            self._session.open(parse_source(address))

    def _set_mirror(self, mirror: bool) -> None:
        self._preferences.mirror = mirror
        self._session.apply_preferences()

    def _set_resolution(self, resolution: Size) -> None:
        self._preferences.resolution = resolution
        self._session.apply_preferences()
        if isinstance(self._session.source, Camera):
            self._session.open(self._session.source)

    def _list_cameras(self) -> None:
        self.cameras.clear()
        entries = [
            action(self.cameras, literal(camera.title), partial(self._session.open, camera))
            for camera in list_cameras()
        ]
        self.cameras.addActions(entries or [_disabled(self.cameras, "No camera found")])
        self.cameras.addSeparator()
        self.cameras.addMenu(self.resolutions)
        self.cameras.addAction(self.mirror)

    def _list_recent(self) -> None:
        self.recent.clear()
        entries = [
            action(self.recent, literal(each), partial(self._reopen, each))
            for each in self._preferences.recent
        ]
        self.recent.addActions(entries or [_disabled(self.recent, "Nothing yet")])

    def _reopen(self, remembered: str) -> None:
        if "://" in remembered and MASK in remembered:  # Passwords are not stored.
            self._ask_for_stream(remembered)
        else:
            self.open(parse_source_or_folder(remembered))


def _natural_order(file: File) -> list[list[int | str]]:
    """As file managers sort, with photo 9 before photo 10."""
    pieces = (re.split(r"([0-9]+)", part.casefold()) for part in file.path.parts)
    return [[int(piece) if at % 2 else piece for at, piece in enumerate(own)] for own in pieces]


def _disabled(parent: QWidget, text: str) -> QAction:
    entry = QAction(text, parent)
    entry.setEnabled(False)
    return entry
