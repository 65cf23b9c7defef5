"""The live engine, as seen from the UI thread."""

from dataclasses import replace
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from detector.media.sources import Source
from detector.media.video.camera import Camera
from detector.pipeline.live.engine import Engine
from detector.pipeline.live.feeds import Notice
from detector.pipeline.live.player import FileFeed
from detector.pipeline.live.recorder import Recorder
from detector.pipeline.live.view import View
from detector.pipeline.state import Effects
from detector.tracking.regions import Region
from gui.preferences import Preferences


def source_key(source: Source) -> str:
    """How a source is remembered. It holds no password."""
    return str(source.resolve()) if isinstance(source, Path) else source.title


class Session(QObject):
    shown = pyqtSignal(View)
    noticed = pyqtSignal(Notice)
    opened = pyqtSignal()
    _arrived = pyqtSignal()

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.source: Source | None = None
        self.view: View | None = None
        self.recorder: Recorder | None = None
        self._newest: View | None = None
        self._arrived.connect(self._take_newest)
        self.engine = Engine(self._receive, self.noticed.emit)
        self.apply_preferences()

    @property
    def player(self) -> FileFeed | None:
        return self.engine.feed if isinstance(self.engine.feed, FileFeed) else None

    @property
    def regions(self) -> tuple[Region, ...]:
        return self._preferences.regions_of(source_key(self.source)) if self.source else ()

    def set_regions(self, regions: tuple[Region, ...]) -> None:
        if self.source:
            self._preferences.keep_regions(source_key(self.source), regions)
            self.apply_preferences()

    def open(self, source: Source | None) -> None:
        if isinstance(source, Camera):
            source = replace(source, resolution=self._preferences.resolution)
            source.ask_permission()
        elif source:
            self._preferences.remember(source_key(source))
        self.source, self.view, self._newest = source, None, None
        self.engine.open(source)
        self.apply_preferences()
        self.opened.emit()

    def apply_preferences(self) -> None:
        chosen = self._preferences
        effects = Effects(chosen.track, tuple(chosen.blur), self.regions)
        self.engine.choose(settings=chosen.settings, effects=effects, overlay=chosen.overlay)

    def _receive(self, view: View) -> None:
        """On the display thread. Only the newest view is held, so a busy window builds no queue."""
        self._newest = view
        if recorder := self.recorder:
            recorder.offer(view)
        self._arrived.emit()

    def _take_newest(self) -> None:
        view = self._newest
        if view and view is not self.view and view.feed_frame.source is self.source:
            self.view = view
            self.shown.emit(view)
