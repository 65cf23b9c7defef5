"""Finding the moments at which blur is most likely to have missed someone."""

from dataclasses import dataclass, field
from statistics import median_low
from typing import Literal

import numpy as np

from detector.arrays import Floats, Size
from detector.detections import Detections
from detector.ops.boxes import area, iou
from detector.ops.matching import best_pairs
from detector.tracking.blur import HOLD_SECONDS

Reason = Literal["gap", "weak", "first", "last"]

EXPLANATIONS: dict[Reason, str] = {
    "gap": "The model lost this for a moment",
    "weak": "The model was never sure of this",
    "first": "This is first seen here",
    "last": "This is last seen here",
}
_WEIGHTS: dict[Reason, float] = {"gap": 1.0, "weak": 0.5, "first": 0.8, "last": 0.8}
_LINKED_SCORE, _SURE_SCORE, _LINK_IOU = 0.15, 0.4, 0.2
_LEAST_FRAMES, _LEAST_GAP_SECONDS = 3, 0.1
_BORDER_WEIGHT = 0.4
"""Walking out of the picture is less alarming than vanishing in the middle of it."""
_APART_SECONDS, _MOST_MOMENTS = 1.0, 60


@dataclass(frozen=True, eq=False)
class Moment:
    time: float
    reason: Reason
    box: Floats
    urgency: float
    """Higher for larger objects, since those can be recognised."""

    @property
    def explanation(self) -> str:
        return EXPLANATIONS[self.reason]


@dataclass(eq=False)
class _Chain:
    """Overlapping boxes in following frames."""

    first_time: float
    first_box: Floats
    time: float
    box: Floats
    best_score: float
    frames: int = 1
    missed_at: list[float] = field(default_factory=list)
    """The times of the frames since it was last seen."""


class Reviewer:
    def __init__(self) -> None:
        self._chains: list[_Chain] = []
        self._moments: list[Moment] = []
        self._began: float | None = None
        self._size: Size = (1, 1)

    @property
    def moments(self) -> list[Moment]:
        """The most urgent so far, by time. No two are from one second."""
        return sorted(self._moments, key=lambda moment: moment.time)

    def add(self, time: float, found: Detections, picture: Size) -> None:
        self._size = picture
        self._began = time if self._began is None else self._began
        found = found[found.scores >= _LINKED_SCORE]
        overlap = iou(np.array([chain.box for chain in self._chains]).reshape(-1, 4), found.boxes)
        links = best_pairs(overlap * (overlap > _LINK_IOU))
        chains = []
        for position, chain in enumerate(self._chains):
            if position in links:
                self._extend(chain, time, found.boxes[links[position]], float(found.scores[links[position]]))
            elif chain.missed_at and time - chain.time > HOLD_SECONDS:
                self._end(chain)
                continue
            else:
                chain.missed_at.append(time)
            chains.append(chain)
        for row in set(range(len(found))) - set(links.values()):
            chains.append(_Chain(time, found.boxes[row], time, found.boxes[row], float(found.scores[row])))
        self._chains = chains

    def _extend(self, chain: _Chain, time: float, box: Floats, score: float) -> None:
        if chain.missed_at and time - chain.missed_at[0] >= _LEAST_GAP_SECONDS:
            self._note(median_low(chain.missed_at), "gap", (chain.box + box) / 2, chain.best_score)
        chain.time, chain.box, chain.missed_at = time, box, []
        chain.frames, chain.best_score = chain.frames + 1, max(chain.best_score, score)
        if chain.frames == _LEAST_FRAMES and chain.first_time != self._began:
            self._note(chain.first_time, "first", chain.first_box, chain.best_score)

    def _end(self, chain: _Chain) -> None:
        if chain.frames >= _LEAST_FRAMES:
            self._note(
                chain.time, "last" if chain.best_score >= _SURE_SCORE else "weak", chain.box, _SURE_SCORE
            )

    def _note(self, time: float, reason: Reason, box: Floats, score: float) -> None:
        at_border = (box[:2] <= 0).any() or (box[2:] >= self._size).any()
        side = float(np.sqrt(area(box) / np.prod(self._size)))
        urgency = _WEIGHTS[reason] * min(score, _SURE_SCORE) * side * (_BORDER_WEIGHT if at_border else 1)
        near = [each for each in self._moments if abs(each.time - time) < _APART_SECONDS]
        if all(each.urgency < urgency for each in near):
            kept = [Moment(time, reason, box, urgency), *(each for each in self._moments if each not in near)]
            self._moments = sorted(kept, key=lambda moment: -moment.urgency)[:_MOST_MOMENTS]
