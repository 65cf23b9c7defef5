"""The live engine, as seen from the UI thread."""

from dataclasses import replace

from PyQt6.QtCore import QObject, pyqtSignal

from detector.errors import UserError
from detector.media.sources import Photo, Source
from detector.media.video.camera import Camera
from detector.media.video.stream import Stream
from detector.models.protocol import Model
from detector.pipeline.job import Job, suited
from detector.pipeline.live.engine import Engine
from detector.pipeline.live.feeds import Notice
from detector.pipeline.live.player import FileFeed
from detector.pipeline.live.recorder import Recorder
from detector.pipeline.live.view import View
from detector.system.redaction import address_key
from detector.tracking.regions import Region
from gui.preferences import Preferences


def source_key(source: Source) -> str:
    """What a source's lines and zones are kept under. It holds no secret."""
    if isinstance(source, Stream):
        return address_key(source.url)
    return source.title if isinstance(source, Camera) else str(source.path.resolve())


class Session(QObject):
    shown = pyqtSignal(View)
    noticed = pyqtSignal(Notice)
    opened = pyqtSignal()
    preferences_changed = pyqtSignal()
    refused = pyqtSignal(str)
    """Why the models cannot do what is asked, or nothing once they can."""
    _arrived = pyqtSignal()

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.source: Source | None = None
        self.models: tuple[Model, ...] = ()
        self.refusal = ""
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
    def job(self) -> Job | None:
        return self.engine.choices.job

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
        elif source:
            self._preferences.remember(source.title if isinstance(source, Stream) else source_key(source))
        self.source, self.view, self._newest = source, None, None
        self.engine.open(source)
        self.apply_preferences()
        self.opened.emit()

    def use(self, models: tuple[Model, ...]) -> None:
        self.models = models
        self.apply_preferences()

    def apply_preferences(self) -> None:
        try:
            job, refusal = self._job() if self.models else None, ""
        except UserError as error:  # The rest is suited to the models, so only blur can be refused.
            job, refusal = None, f"The picture is hidden, because it cannot be blurred. {error}"
        self.engine.choose(job=job, wants_blur=bool(self._preferences.blur))
        if refusal != self.refusal:
            self.refusal = refusal
            self.refused.emit(refusal)
        self.preferences_changed.emit()

    def _job(self) -> Job:
        chosen = self._preferences
        return Job(
            self.models,
            suited(chosen.settings, self.models),
            track=chosen.track and not isinstance(self.source, Photo),
            blur=tuple(chosen.blur),
            regions=self.regions,
            overlay=chosen.overlay,
        )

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
