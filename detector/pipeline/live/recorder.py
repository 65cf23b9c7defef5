"""Recording the live view at true speed: each frame lasts as long as it was on the screen."""

import contextlib
import queue
import threading
import time
from dataclasses import replace
from pathlib import Path

from detector.drawing.compose import compose
from detector.errors import UserError
from detector.media.video.upright import Uprighter
from detector.media.video.writer import VideoWriter
from detector.pipeline.live.view import View

_BACKLOG = 30


class Recorder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._views: queue.Queue[tuple[float, View]] = queue.Queue(_BACKLOG)

    def offer(self, view: View) -> None:
        """Never waits. If the encoder is behind, the frame before this one stays longer."""
        if view.results:
            with contextlib.suppress(queue.Full):
                self._views.put_nowait((time.monotonic(), replace(view, panes=())))

    def run(self, stop: threading.Event) -> Path:
        """Encodes on the calling thread until `stop`."""
        held = self._take(stop)
        if held is None:
            raise UserError("Nothing was shown, so nothing was recorded.")
        began, conform = held[0], None
        with VideoWriter(self._path) as writer:
            while held:
                (at, view), following = held, self._take(stop)
                picture = compose(view.results, view.choices.captions, view.choices.overlay)
                # The source or the layout may change while the recording runs.
                conform = conform or Uprighter(picture.pixel_aspect)
                fitted = conform(picture.frame)
                until = following[0] if following else time.monotonic()
                writer.write(
                    picture if fitted.frame is picture.frame else fitted.copy(), at - began, until - at
                )
                held = following
            writer.finish()
        return self._path

    def _take(self, stop: threading.Event) -> tuple[float, View] | None:
        while not (stop.is_set() and self._views.empty()):
            with contextlib.suppress(queue.Empty):
                return self._views.get(timeout=0.05)
        return None
