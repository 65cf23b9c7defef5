"""Keeping a camera or a stream going through failures."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from detector.errors import UserError
from detector.media.picture import Frame
from detector.media.video.camera import Camera
from detector.media.video.stream import Stream
from detector.system.failures import describe, log_failure
from detector.system.progress import Progress
from detector.system.threads import newest_of

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 4.0


def reconnecting(
    source: Camera | Stream, progress: Progress, must_start: bool = False
) -> Generator[Frame, None, None]:
    """Frames timed as one video, outages included. `must_start` raises if the first try fails."""
    index, wait, began, latest = 0, _FIRST_WAIT, None, 0.0
    while not progress.stop.is_set():
        offset = None
        try:
            with closing(source.frames(progress.stop)) as frames:
                for frame in frames:
                    if progress.stop.is_set():
                        return
                    if offset is None:
                        began = began or time.perf_counter()
                        offset, wait = max(time.perf_counter() - began, latest) - frame.time, _FIRST_WAIT
                        progress.report(None)
                    yield replace(frame, index=index, time=frame.time + offset)
                    index, latest = index + 1, frame.time + offset + frame.duration
            return
        except UserError as error:
            if must_start and not index:
                raise
            progress.report(log_failure(error) if wait == _FIRST_WAIT else describe(error))
        progress.stop.wait(wait)
        wait = min(2 * wait, _LONGEST_WAIT)


def live_frames(source: Camera | Stream, progress: Progress, lag: float) -> Generator[Frame, None, None]:
    """For a consumer that may be slow. Frames over `lag` seconds behind the newest are dropped."""
    frames = reconnecting(source, progress, must_start=True)
    return newest_of(frames, lambda old, new: new.time - old.time >= lag, progress.stop)
