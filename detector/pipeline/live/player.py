"""A video file as a feed, with pause, step and seek."""

import threading
import time
from collections import deque
from collections.abc import Callable

from detector.media.picture import Frame
from detector.media.sources import SAMPLE, Video
from detector.media.video.file import VideoFile
from detector.pipeline.live.feeds import Feed, FeedFrame, Notice

_LATE_SECONDS = 0.25


class FileFeed(Feed[Video]):
    """Plays at the file's own speed. Its controls may be used from any thread."""

    def __init__(
        self, source: Video, deliver: Callable[[FeedFrame], None], notify: Callable[[Notice], None]
    ) -> None:
        super().__init__(source, deliver, notify)
        self.duration, self.speed, self.loops = 0.0, 1.0, False
        self._woken = threading.Event()
        self._orders: deque[Callable[[], None]] = deque()
        self._seek_to: float | None = None
        self._shown: Frame | None = None
        self._next: Frame | None = None
        self._clock: tuple[float, float] | None = None
        """A moment, and the file's time that was due then."""

    def close(self) -> None:
        super().close()
        self._woken.set()

    def play(self, playing: bool) -> None:
        self.playing = playing
        self._order(self._resume if playing else lambda: None)

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self._order(lambda: None)

    def seek(self, time: float) -> None:
        """While one seek is served, only the latest of those that follow is kept."""
        self._seek_to = time
        self._order(self._seek_to_latest)

    def step(self, forward: bool) -> None:
        self.playing = False
        self._order(self._advance if forward else self._step_back)

    def _order(self, order: Callable[[], None]) -> None:
        self._orders.append(order)
        self._woken.set()

    def _run(self) -> None:
        with VideoFile(self.source.path) as self._video:
            self.duration, self._frames = self._video.duration, self._video.frames()
            try:
                self._next = next(self._frames)
                self._advance()
                self._warn(self._video.warnings)
                while not self._stop.is_set():
                    self._woken.clear()
                    if self._orders:
                        self._orders.popleft()()
                        self._clock = None
                    elif not self._woken.wait(self._time_to_next()):
                        self._advance()
            finally:
                self._frames.close()

    def _time_to_next(self) -> float | None:
        if not self.playing or self._shown is None:
            return None
        now, upcoming = (
            time.perf_counter(),
            self._next.time if self._next else self._shown.time + self._shown.duration,
        )
        self._clock = moment, position = self._clock or (now, self._shown.time)
        wait = moment + (upcoming - position) / self.speed - now
        if wait < -_LATE_SECONDS:  # Decoding cannot keep up: go on from here, and do not race.
            self._clock = (now, upcoming)
        return max(wait, 0)

    def _advance(self) -> None:
        if self._next:
            self._shown = self._next
            self._send(self._shown, self.speed)
            self._next = next(self._frames, None)
        elif self.playing and (self.loops or self.source.path == SAMPLE):
            self._jump(0)
        else:
            self.playing = False
            self._tell(Notice(" ".join(self._video.warnings) or None))

    def _resume(self) -> None:
        if self._next is None:
            self._jump(0)

    def _step_back(self) -> None:
        self._jump(self._shown.time - 1e-3 if self._shown else 0)

    def _seek_to_latest(self) -> None:
        target, self._seek_to = self._seek_to, None
        if target is not None:
            self._jump(target)

    def _jump(self, time: float) -> None:
        self._frames.close()
        self._frames, self._segment, self._clock = self._video.frames_from(max(time, 0)), object(), None
        self._next = next(self._frames, None)
        if self._next:
            self._advance()
