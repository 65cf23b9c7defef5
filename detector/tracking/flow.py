"""Moving boxes from one frame to another by optical flow."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from detector.arrays import Floats, Mask, Pixels, Size
from detector.media.picture import Frame, fit
from detector.ops.boxes import area, centres, clip, sizes

_SIDE = 416
_MOST_FOLLOWED = 48
_LEAST_IN_VIEW = 0.4
_POINTS = np.array([(x, y) for y in (-0.2, 0, 0.2) for x in (-0.15, 0, 0.15)], np.float32)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)


@dataclass(frozen=True, eq=False)
class FlowFrame:
    """A frame, small and grey."""

    grey: Pixels
    scale: float
    time: float

    @classmethod
    def of(cls, frame: Frame) -> "FlowFrame":
        size = frame.picture.size
        return cls(frame.picture.grey(fit(size, _SIDE)), _SIDE / max(size), frame.time)


def propagate(boxes: Floats, before: FlowFrame | None, after: FlowFrame) -> Floats:
    """Shifts each box by the median flow of nine points in it.

    In a crowd only the first boxes are followed, and each of the rest moves as the nearest of those does.
    """
    if not len(boxes) or before is None or before is after or before.grey.shape != after.grey.shape:
        return boxes
    leaders = boxes[:_MOST_FOLLOWED]
    points = (
        ((centres(leaders)[:, None] + sizes(leaders)[:, None] * _POINTS) * after.scale)
        .astype(np.float32)
        .reshape(-1, 2)
    )
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before.grey, after.grey, points, points.copy(), winSize=(9, 9), maxLevel=2, criteria=_STOP
    )
    flow = ((moved - points) * found).reshape(len(leaders), len(_POINTS), 2)
    shifts = np.sort(flow, axis=1)[:, len(_POINTS) // 2] / after.scale
    if len(boxes) > len(leaders):
        shifts = shifts[np.square(centres(boxes)[:, None] - centres(leaders)).sum(axis=-1).argmin(axis=1)]
    return boxes + np.tile(shifts, 2)


def in_view(boxes: Floats, picture: Size) -> tuple[Floats, Mask]:
    """Moved boxes, cut to the picture, and which of them have enough left to count."""
    inside = clip(boxes, *picture)
    return inside, area(inside) > _LEAST_IN_VIEW * area(boxes)


def follow_boxes(boxes: Floats, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Floats]]:
    """Each frame, with where the boxes of the first one are in it."""
    before = None
    for frame in frames:
        now = FlowFrame.of(frame)
        boxes, before = propagate(boxes, before, now), now
        yield frame, boxes


THUMBNAIL = (96, 54)
_CHANGED_LEVEL = 24
_CUT_SHARE = 0.35
_STILL_SHARE = 0.002
_USUAL_WAIT, _STILL_WAIT = 0.09, 0.3
"""Seconds. The first is every third frame at 30 fps."""


def changed_share(thumbnail: Pixels, other: Pixels) -> float:
    return float(np.count_nonzero(cv2.absdiff(thumbnail, other) > _CHANGED_LEVEL)) / thumbnail.size


class Keyframes:
    """Looks again at once after a cut or a jolt, soon while things move, and seldom while nothing does."""

    def __init__(self) -> None:
        self._seen: Pixels | None = None
        self._seen_at = 0.0
        self._skipped = False

    def wants(self, frame: Frame) -> bool:
        thumbnail = frame.picture.grey(THUMBNAIL)
        if self._seen is not None:
            changed = changed_share(thumbnail, self._seen)
            due = self._skipped and frame.time - self._seen_at >= (
                _STILL_WAIT if changed < _STILL_SHARE else _USUAL_WAIT
            )
            if changed < _CUT_SHARE and not due and frame.time - self._seen_at < _STILL_WAIT:
                self._skipped = True
                return False
        self._seen, self._seen_at, self._skipped = thumbnail, frame.time, False
        return True
