"""Keeping a camera or a stream going through failures."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from detector.errors import UserError
from detector.media.picture import Frame
from detector.media.video.camera import Camera
from detector.media.video.stream import Stream
from detector.system.failures import describe
from detector.system.progress import Progress
from detector.system.threads import newest_of

Live = Camera | Stream

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 4.0


def reconnecting(source: Live, progress: Progress, must_start: bool = False) -> Generator[Frame, None, None]:
    """Frames timed as one video, outages included. `must_start` raises if the first try fails."""
    index, wait, began, latest = 0, _FIRST_WAIT, None, 0.0
    while not progress.stop.is_set():
        offset = None
        try:
            with closing(source.frames()) as frames:
                for frame in frames:
                    if progress.stop.is_set():
                        return
                    if offset is None:
                        began = began or time.monotonic()
                        offset, wait = max(time.monotonic() - began, latest) - frame.time, _FIRST_WAIT
                        progress.report(None)
                    yield replace(frame, index=index, time=frame.time + offset)
                    index, latest = index + 1, frame.time + offset + frame.duration
            return
        except UserError as error:
            if must_start and not index:
                raise
            progress.report(describe(error))
        progress.stop.wait(wait)
        wait = min(2 * wait, _LONGEST_WAIT)


def live_frames(source: Live, progress: Progress, backlog: int) -> Generator[Frame, None, None]:
    """For a consumer that may be slow: once it is `backlog` frames behind, the oldest are dropped."""
    return newest_of(reconnecting(source, progress, must_start=True), backlog, progress.stop)
