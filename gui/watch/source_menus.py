"""The ways to choose a source: file, camera, stream and the recent list."""

from functools import partial

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QWidget

from detector.arrays import Size
from detector.media.photos import IMAGE_SUFFIXES
from detector.media.sources import SAMPLE, VIDEO_SUFFIXES, Video, file_source, parse_source
from detector.media.video.camera import Camera, list_cameras
from detector.system.redaction import MASK
from gui.actions import action, menu, one_of
from gui.dialogs import Dialogs
from gui.menus import Entries
from gui.preferences import Preferences
from gui.style.icons import icon
from gui.watch.session import Session
from gui.widgets import literal

_RESOLUTIONS = ((640, 480), (1280, 720), (1920, 1080), (3840, 2160))


class SourceMenus:
    def __init__(self, parent: QWidget, session: Session, preferences: Preferences, dialogs: Dialogs) -> None:
        self._session, self._preferences, self._dialogs = session, preferences, dialogs
        self.file = action(parent, "Open…", self.ask_for_file, "Ctrl+O", "open")
        self.stream = action(parent, "Stream…", self._ask_for_stream, "Ctrl+U", "stream")
        self.sample = action(parent, "Play the Sample", lambda: session.open(Video(SAMPLE)))
        self.close = action(parent, "Close Source", lambda: session.open(None), "Ctrl+W")
        sizes = {
            f"{width} × {height}": (width, height)
            for width, height in sorted({*_RESOLUTIONS, preferences.resolution})
        }
        self.resolutions = one_of(parent, "Resolution", sizes, preferences.resolution, self._set_resolution)
        self.cameras, self.recent = menu(parent, "Camera"), menu(parent, "Open Recent")
        self.cameras.setIcon(icon("camera"))
        self.cameras.aboutToShow.connect(self._list_cameras)
        self.recent.aboutToShow.connect(self._list_recent)
        self.commands: Entries = [self.file, self.cameras, self.stream, self.recent, self.sample, self.close]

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
            self._session.open(parse_source(remembered))


def _disabled(parent: QWidget, text: str) -> QAction:
    entry = QAction(text, parent)
    entry.setEnabled(False)
    return entry
