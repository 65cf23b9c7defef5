"""How well the live view is doing, measured where frames reach the screen."""

import time
from collections import deque
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

from detector.ops.matching import Tally, agree
from detector.pipeline.live.view import View

_WINDOW_SECONDS = 1.5
_INFERENCES_KEPT = 30


class _Painted(NamedTuple):
    at: float
    age: float
    draw_milliseconds: float


class _Inferred(NamedTuple):
    at: float
    number: int
    stages: list[dict[str, float]]


@dataclass(frozen=True)
class Reading:
    fps: float
    network_fps: float
    frame_age: float
    """Milliseconds from a frame's delivery to its painting."""
    box_age: float
    """Milliseconds by which the boxes' own frame is older than the one shown."""
    dropped: int
    stages: list[dict[str, float]]
    """Milliseconds in each stage, for each model."""
    draw_milliseconds: float
    agreement: float | None


class Meter:
    def __init__(self) -> None:
        self._painted: deque[_Painted] = deque(maxlen=1000)
        self._inferred: deque[_Inferred] = deque(maxlen=_INFERENCES_KEPT)
        self._last: View | None = None
        self._dropped = 0
        self._tally = Tally()

    def painted(self, view: View) -> None:
        now, last = time.perf_counter(), self._last
        if last is None or view.choices.question != last.choices.question:
            self._inferred.clear()
        if last is None or view.choices.job != last.choices.job:
            self._tally, last = Tally(), last and replace(last, inference=None)
        if last is None or view.feed_frame is not last.feed_frame:
            self._painted.append(_Painted(now, now - view.feed_frame.arrived, view.draw_milliseconds))
            self._dropped += (
                view.feed_frame.serial - last.feed_frame.serial - 1
                if last and last.feed_frame.segment is view.feed_frame.segment
                else 0
            )
        if view.inference and (last is None or view.inference is not last.inference):
            self._inferred.append(
                _Inferred(now, view.inference.number, [result.milliseconds for result in view.results])
            )
            if len(view.results) == 2:
                self._tally.add(agree(*(result.detections for result in view.results)))
        self._last = view

    def read(self) -> Reading | None:
        if self._last is None:
            return None
        now, view, inferred = time.perf_counter(), self._last, self._inferred
        recent = [each for each in self._painted if now - each.at < _WINDOW_SECONDS] or [self._painted[-1]]
        fps = _rate(len(recent) - 1, recent[-1].at - recent[0].at)
        stages = [
            {stage: median(each.stages[model].get(stage, 0) for each in inferred) for stage in latest}
            for model, latest in enumerate(inferred[-1].stages if inferred else ())
        ]
        return Reading(
            fps,
            _rate(inferred[-1].number - inferred[0].number, inferred[-1].at - inferred[0].at)
            if inferred and fps
            else 0,
            1000 * median(each.age for each in recent),
            1000 * (view.feed_frame.arrived - view.inference.feed_frame.arrived) if view.inference else 0,
            self._dropped,
            stages,
            median(each.draw_milliseconds for each in recent),
            self._tally.share,
        )


def _rate(count: int, seconds: float) -> float:
    return count / seconds if seconds > 0 else 0.0
