"""The live engine, as seen from the UI thread."""

import math
from dataclasses import dataclass, replace

from PyQt6.QtCore import QObject, pyqtSignal

from detector.classes import align
from detector.errors import UserError
from detector.media.sources import File, Folder, Photo, Source
from detector.media.video.camera import Camera
from detector.media.video.stream import Stream
from detector.models.protocol import Model
from detector.pipeline.job import Job, class_names_of, suited
from detector.pipeline.live.engine import Engine
from detector.pipeline.live.feeds import Notice
from detector.pipeline.live.player import FileFeed
from detector.pipeline.live.recorder import Recorder
from detector.pipeline.live.view import View
from detector.pipeline.options import split_marks
from detector.system.redaction import address_key
from detector.system.wording import listed
from detector.tracking.regions import BlurArea, Mark, Region
from gui.preferences import Preferences


def source_key(source: Source | Folder) -> str:
    """What a source's lines and zones are kept under. It holds no secret."""
    if isinstance(source, Stream):
        return address_key(source.url)
    return source.title if isinstance(source, Camera) else str(source.path.resolve())


@dataclass(frozen=True)
class Album:
    """A folder's files, and which of them is on show."""

    folder: Folder
    files: tuple[File, ...]
    position: int = 0


class Session(QObject):
    shown = pyqtSignal(View)
    noticed = pyqtSignal(Notice)
    opened = pyqtSignal()
    preferences_changed = pyqtSignal()
    _arrived = pyqtSignal()

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.source: Source | None = None
        self.album: Album | None = None
        self.models: tuple[Model, ...] = ()
        self.refusal = ""
        """Why the models cannot do what is asked."""
        self.view: View | None = None
        self.stretch = 0.0, math.inf
        """What is exported of a video file, in seconds."""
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
    def marks(self) -> tuple[Mark, ...]:
        """In a folder, lines and zones are the folder's, and an area to blur is its own file's."""
        own = self._marks_of(self.source)
        return (*self._marks_of(self.album.folder), *split_marks(own)[1]) if self.album else own

    def set_marks(self, marks: tuple[Mark, ...]) -> None:
        if self.album:
            regions, areas = split_marks(self._marks_of(self.source))
            self._keep_marks(self.album.folder, tuple(mark for mark in marks if mark not in areas))
            marks = (*regions, *(area for area in areas if area in marks))
        self._keep_marks(self.source, marks)
        self.apply_preferences()

    def add_mark(self, mark: Mark, source: Source | None) -> None:
        """To the source that it was drawn on, which may no longer be the one on show."""
        owner = self.album.folder if self.album and isinstance(mark, Region) else source
        self._keep_marks(owner, (*self._marks_of(owner), mark))
        self.apply_preferences()

    def _marks_of(self, owner: Source | Folder | None) -> tuple[Mark, ...]:
        return self._preferences.marks_of(source_key(owner)) if owner else ()

    def _keep_marks(self, owner: Source | Folder | None, marks: tuple[Mark, ...]) -> None:
        if owner:
            self._preferences.keep_marks(source_key(owner), marks)

    @property
    def is_paused(self) -> bool:
        return bool(self.engine.feed and not self.engine.feed.playing and not isinstance(self.source, Photo))

    @property
    def class_names(self) -> tuple[str, ...]:
        return class_names_of(self.models)

    @property
    def regions(self) -> tuple[Region, ...]:
        return split_marks(self.marks)[0]

    @property
    def time(self) -> float:
        return self.view.feed_frame.frame.time if self.view else 0.0

    def open(self, source: Source | None) -> None:
        if isinstance(source, Camera):
            source = replace(source, resolution=self._preferences.resolution)
        elif source:
            self._preferences.remember(source.title if isinstance(source, Stream) else source_key(source))
        self._show(source, None)

    def open_album(self, album: Album) -> None:
        self._preferences.remember(source_key(album.folder))
        self._show(replace(album.files[album.position]), album)  # A copy, so that its frames are new ones.

    def _show(self, source: Source | None, album: Album | None) -> None:
        self.engine.open(None)
        self.source, self.album, self.view, self._newest = source, album, None, None
        self.stretch = 0.0, math.inf
        self._choose()  # Before there is a frame, which must not be shown without this source's blur.
        self.engine.open(source)
        self.apply_preferences()
        self.opened.emit()

    def use(self, models: tuple[Model, ...]) -> None:
        self.models = models
        self.apply_preferences()

    def apply_preferences(self) -> None:
        self._choose()
        if self.player:
            self.player.loops = self._preferences.loop
        self.preferences_changed.emit()

    def _choose(self) -> None:
        regions, blur_areas = split_marks(self.marks)
        names = self.class_names
        countable = tuple(region for region in regions if (align(region.classes, names) >= 0).all())
        job, refusal = None, ""
        if self.models:
            if left_out := [region.name for region in regions if region not in countable]:
                refusal = f"The model lacks a class of {listed(left_out)}, so nothing is counted there."
            try:
                job = self._job(countable, blur_areas)
            except UserError as error:  # The rest is suited to the models, so only blur can be refused.
                refusal = f"The picture is hidden, because it cannot be blurred. {error}"
        self.refusal = refusal
        self.engine.choose(
            job=job,
            wants_blur=bool(self._preferences.blur or blur_areas),
            mirrored=self._preferences.mirror and isinstance(self.source, Camera),
        )

    def _job(self, regions: tuple[Region, ...], blur_areas: tuple[BlurArea, ...]) -> Job:
        chosen = self._preferences
        return Job(
            self.models,
            suited(chosen.settings, self.models),
            track=chosen.track and not isinstance(self.source, Photo),
            blur=tuple(chosen.blur),
            regions=regions,
            blur_areas=blur_areas,
            boxes=chosen.boxes,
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
