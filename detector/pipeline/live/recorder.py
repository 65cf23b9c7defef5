"""Recording the live view at true speed: each frame lasts as long as it was on the screen."""

import contextlib
import queue
import threading
import time

from detector.errors import UserError
from detector.media.video.upright import Uprighter
from detector.media.video.writer import VideoWriter
from detector.pipeline.live.drawing import Drawing
from detector.pipeline.live.view import View
from detector.system.outputs import Output

_LAG_SECONDS, _REPEAT_SECONDS = 0.8, 0.2
"""Views older than the first are dropped, and a still one is written again, so that a kill loses little."""


class Recorder:
    def __init__(self) -> None:
        self._views: queue.SimpleQueue[tuple[float, Drawing]] = queue.SimpleQueue()

    def offer(self, view: View) -> None:
        """Never waits. If the encoder is behind, the frame before this one stays longer."""
        if view.results:
            self._views.put((time.perf_counter(), view.drawing))

    def run(self, output: Output, stop: threading.Event) -> None:
        """Encodes on the calling thread until `stop`."""
        held = None
        while held is None:
            held = self._next_view()
            if held is None and stop.is_set():
                raise UserError("Nothing was shown, so nothing was recorded.")
        # A video has one size. A model that is added later shares its picture, rather than halve it.
        began, panes, conform = held[0], held[1].panes, None
        with VideoWriter(output) as writer:
            while held:
                (at, drawing), ending = held, stop.is_set() and self._views.empty()
                held = None if ending else self._next_view() or (time.perf_counter(), drawing)
                until = max(at, held[0] if held else time.perf_counter())
                picture = drawing.yuv(panes)
                # The source or the layout may change while the recording runs.
                conform = conform or Uprighter(picture.pixel_aspect)
                fitted = conform(picture.frame)
                writer.write(
                    picture if fitted.frame is picture.frame else fitted.copy(), at - began, until - at
                )
            writer.finish()
        output.commit()

    def _next_view(self) -> tuple[float, Drawing] | None:
        with contextlib.suppress(queue.Empty):
            while True:
                at, drawing = self._views.get(timeout=_REPEAT_SECONDS)
                if self._views.empty() or time.perf_counter() - at < _LAG_SECONDS:
                    return at, drawing
        return None
