"""How well the live view is doing, measured where frames reach the screen."""

import time
from collections import deque
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

from detector.evaluation.agreement import Tally, agree
from detector.live.view import View

_WINDOW_SECONDS = 1.5
_LOOKS_KEPT = 30


class _Painted(NamedTuple):
    at: float
    age: float
    draw_milliseconds: float


class _Looked(NamedTuple):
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
        self._looked: deque[_Looked] = deque(maxlen=_LOOKS_KEPT)
        self._last: View | None = None
        self._dropped = 0
        self._tally = Tally()

    def painted(self, view: View) -> None:
        now, last = time.monotonic(), self._last
        if last is None or view.choices.question != last.choices.question:
            self._looked.clear()
        if last is None or (view.choices.models, view.choices.settings) != (
            last.choices.models,
            last.choices.settings,
        ):
            self._tally, last = Tally(), last and replace(last, look=None)
        if last is None or view.shot is not last.shot:
            self._painted.append(_Painted(now, now - view.shot.arrived, view.draw_milliseconds))
            self._dropped += (
                view.shot.serial - last.shot.serial - 1 if last and last.shot.take is view.shot.take else 0
            )
        if view.look and (last is None or view.look is not last.look):
            self._looked.append(
                _Looked(now, view.look.number, [result.milliseconds for result in view.results])
            )
            if len(view.results) == 2:
                self._tally.add(agree(*(result.detections for result in view.results)))
        self._last = view

    def read(self) -> Reading | None:
        if self._last is None:
            return None
        now, view, looked = time.monotonic(), self._last, self._looked
        recent = [each for each in self._painted if now - each.at < _WINDOW_SECONDS] or [self._painted[-1]]
        fps = _rate(len(recent) - 1, recent[-1].at - recent[0].at)
        stages = [
            {stage: median(each.stages[model].get(stage, 0) for each in looked) for stage in latest}
            for model, latest in enumerate(looked[-1].stages if looked else ())
        ]
        return Reading(
            fps,
            _rate(looked[-1].number - looked[0].number, looked[-1].at - looked[0].at)
            if looked and fps
            else 0,
            1000 * median(each.age for each in recent),
            1000 * (view.shot.arrived - view.look.shot.arrived) if view.look else 0,
            self._dropped,
            stages,
            median(each.draw_milliseconds for each in recent),
            self._tally.share,
        )


def _rate(count: int, seconds: float) -> float:
    return count / seconds if seconds > 0 else 0.0
