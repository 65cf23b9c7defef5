"""Moving boxes from one frame to another by optical flow."""

from dataclasses import dataclass

import cv2
import numpy as np

from detector.arrays import Floats, Pixels
from detector.boxes import centres, sizes
from detector.picture import Frame, fit

_SIDE = 416
_MOST_FOLLOWED = 48
_POINTS = np.array([(x, y) for y in (-0.2, 0, 0.2) for x in (-0.15, 0, 0.15)], np.float32)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)


@dataclass(frozen=True, eq=False)
class Glimpse:
    """A frame, small and grey."""

    grey: Pixels
    scale: float
    time: float

    @classmethod
    def of(cls, frame: Frame) -> "Glimpse":
        size = frame.picture.size
        return cls(frame.picture.grey(fit(size, _SIDE)), _SIDE / max(size), frame.time)


def carry(boxes: Floats, before: Glimpse | None, after: Glimpse) -> Floats:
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
