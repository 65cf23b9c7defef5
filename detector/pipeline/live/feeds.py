"""Sources that deliver frames in their own time, each on its own thread."""

import itertools
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from detector.media.picture import Frame
from detector.media.reader import open_source
from detector.media.sources import Live, Photo
from detector.media.video.reconnect import reconnecting
from detector.system.failures import explain
from detector.system.hardware import release_freed_memory
from detector.system.progress import Progress

Kind = TypeVar("Kind")

_serials = itertools.count(1)


@dataclass(frozen=True, eq=False)
class FeedFrame:
    """A frame as it was delivered."""

    frame: Frame
    source: object
    serial: int
    segment: object
    """The same for frames that follow on from each other. A seek or a new source starts another."""
    arrived: float
    interval: float
    """Seconds until the next is due."""


@dataclass(frozen=True)
class Notice:
    """What is wrong with a source. None means that it is well again."""

    text: str | None
    retrying: bool = False
    fatal: bool = False
    """The source gives no more frames."""


class Feed(ABC, Generic[Kind]):
    def __init__(
        self, source: Kind, deliver: Callable[[FeedFrame], None], notify: Callable[[Notice], None]
    ) -> None:
        self.source, self._deliver, self._notify = source, deliver, notify
        self._stop, self._segment = threading.Event(), object()
        self.playing = not isinstance(source, Photo)
        self.thread = threading.Thread(target=self._guarded, name="lookonce-feed")

    def close(self) -> None:
        """Returns at once. Join `thread` to wait until the source is released."""
        self._stop.set()

    def play(self, playing: bool) -> None:  # A photo has nothing to play.
        """May be called from any thread."""

    @abstractmethod
    def _run(self) -> None: ...

    def _guarded(self) -> None:
        try:
            self._run()
        except Exception as error:  # The window must outlive any source.
            self._tell(Notice(explain(error), fatal=True))
        release_freed_memory()

    def _tell(self, notice: Notice) -> None:
        if not self._stop.is_set():
            self._notify(notice)

    def _warn(self, warnings: list[str]) -> None:
        if warnings:
            self._tell(Notice(" ".join(warnings)))

    def _send(self, frame: Frame, speed: float = 1.0) -> None:
        if not self._stop.is_set():
            self._deliver(
                FeedFrame(
                    frame,
                    self.source,
                    next(_serials),
                    self._segment,
                    time.perf_counter(),
                    frame.duration / speed,
                )
            )


class PhotoFeed(Feed[Photo]):
    def _run(self) -> None:
        with open_source(self.source) as reader:
            self._send(next(reader.frames))
            self._warn(reader.warnings)


class LiveFeed(Feed[Live]):
    """Paused, it goes on reading and throws the frames away, so that it is live again at once."""

    def play(self, playing: bool) -> None:
        self.playing = playing

    def _run(self) -> None:
        progress = Progress(self._stop, report=lambda problem: self._tell(Notice(problem, retrying=True)))
        for frame in reconnecting(self.source, progress):
            if self.playing:
                self._send(frame)
