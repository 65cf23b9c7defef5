"""Where to blur. An area is hidden for a while before the model finds it, and after the model loses it."""

from collections import deque
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from detector.arrays import Floats, Indices, Mask, Size
from detector.detections import Detections
from detector.ops.boxes import area, centres, clip, from_centres, intersection, iou, sizes
from detector.ops.nms import nms
from detector.tracking.flow import FlowFrame, propagate

LEAST_SCORE, _SURE_SCORE, _SCORE_A_SIDE = 0.01, 0.2, 0.7
HOLD_SECONDS, _HOLD_FRAMES = 0.6, 3
_MOST_FRAMES_AHEAD = 36
_MERGE_IOU, _MARGIN = 0.5, 0.025
_COVERED_SHARE = 0.8


def areas_to_blur(candidates: Detections, picture: Size) -> Detections:
    """Overlapping candidates are merged and not suppressed, since each may hold part of someone else."""
    candidates = candidates.with_boxes(clip(candidates.boxes, *picture))
    # A needless blur costs only the picture that it covers, so a small box needs little evidence.
    side = np.sqrt(area(candidates.boxes) / (picture[0] * picture[1]))
    wanted = candidates[
        (candidates.scores >= np.clip(_SCORE_A_SIDE * side, LEAST_SCORE, _SURE_SCORE)) & (side > 0)
    ]
    if not len(wanted):
        return wanted
    leaders = wanted[nms(wanted.boxes, wanted.scores, np.zeros(len(wanted), np.intp), _MERGE_IOU)]
    owners, merged = iou(wanted.boxes, leaders.boxes).argmax(axis=1), leaders.boxes.copy()
    np.minimum.at(merged[:, :2], owners, wanted.boxes[:, :2])
    np.maximum.at(merged[:, 2:], owners, wanted.boxes[:, 2:])
    return leaders.with_boxes(from_centres(centres(merged), sizes(merged) * (1 + 2 * _MARGIN)))


def _uncovered(boxes: Floats, by: Floats) -> Mask:
    return intersection(boxes[:, None], by[None]).max(axis=1, initial=0) < _COVERED_SHARE * area(boxes)


@dataclass(frozen=True, eq=False)
class BlurRegions:
    boxes: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    seen_at: Floats = field(default_factory=lambda: np.zeros(0))
    misses: Indices = field(default_factory=lambda: np.zeros(0, np.intp))

    def renewed(self, seen: Floats, time: float) -> "BlurRegions":
        """With the boxes seen now, and the recent ones that none of those covers."""
        recent = (time - self.seen_at <= HOLD_SECONDS) | (self.misses < _HOLD_FRAMES)
        held = recent & _uncovered(self.boxes, seen)
        return BlurRegions(
            np.concatenate([seen, self.boxes[held]]),
            np.concatenate([np.full(len(seen), time), self.seen_at[held]]),
            np.concatenate([np.zeros(len(seen), np.intp), self.misses[held] + 1]),
        )


Payload = TypeVar("Payload")


@dataclass(eq=False)
class _Waiting(Generic[Payload]):
    payload: Payload
    flow_frame: FlowFrame
    blurred: Floats


class Lookahead(Generic[Payload]):
    """Holds frames back, so that someone is hidden from the frame in which they come into view."""

    def __init__(self) -> None:
        self._waiting: deque[_Waiting[Payload]] = deque()

    def add(
        self, payload: Payload, flow_frame: FlowFrame, seen: Floats, blurred: Floats
    ) -> list[tuple[Payload, Floats]]:
        """Follows `seen` back through the held frames. Returns those that are done, with their blur."""
        later = flow_frame
        for earlier in reversed(self._waiting):
            seen = propagate(seen, later, earlier.flow_frame)
            seen = seen[_uncovered(seen, earlier.blurred)]
            if not len(seen):
                break
            earlier.blurred, later = np.concatenate([earlier.blurred, seen]), earlier.flow_frame
        self._waiting.append(_Waiting(payload, flow_frame, blurred))

        done = []
        while len(self._waiting) > _HOLD_FRAMES and (
            flow_frame.time - self._waiting[0].flow_frame.time >= HOLD_SECONDS
            or len(self._waiting) > _MOST_FRAMES_AHEAD
        ):
            oldest = self._waiting.popleft()
            done.append((oldest.payload, oldest.blurred))
        return done

    def rest(self) -> list[tuple[Payload, Floats]]:
        return [(each.payload, each.blurred) for each in self._waiting]
