"""What the user has asked to see of a model's inside."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from detector.arrays import Floats, Size
from detector.detections import Detections
from detector.ops.boxes import area, iou

InsideView = Literal["grid", "candidates", "nms", "box"]

_SAME_OBJECT_IOU = 0.3


@dataclass(frozen=True, eq=False)
class Click:
    """Two at one place are different clicks."""

    x: float
    y: float
    """Fractions of the picture."""


@dataclass(frozen=True)
class Inspection:
    view: InsideView
    stride: int | None = None
    """The one level of the grid to show. None shows all."""
    label: str | None = None
    """The class whose score the grid shows. None shows objectness."""
    step: int | None = None
    """How many candidates NMS has gone through. None is all."""
    click: Click | None = None


class BoxPicker:
    """Finds the box that was clicked, and stays with its object from frame to frame."""

    def __init__(self) -> None:
        self._click: Click | None = None
        self._last: Detections | None = None

    def pick(self, final: Detections, click: Click | None, picture: Size) -> int | None:
        """Before any click, it starts with the best box."""
        if click is not self._click:
            self._click, self._last = click, None
        if not len(final):
            return None
        number = self._same_object(final)
        if number is None:
            number = _nearest(final.boxes, np.multiply((click.x, click.y), picture)) if click else 0
        self._last = final[[number]]
        return number

    def _same_object(self, final: Detections) -> int | None:
        if self._last is None:
            return None
        overlaps = iou(self._last.boxes, final.boxes)[0] * (final.class_ids == self._last.class_ids[0])
        return int(overlaps.argmax()) if overlaps.max() >= _SAME_OBJECT_IOU else None


def _nearest(boxes: Floats, point: Floats) -> int:
    """Of those that hold the point, the smallest, which could not be picked in any other way."""
    outside = np.maximum(np.maximum(boxes[:, :2] - point, point - boxes[:, 2:]), 0)
    return int(np.lexsort((area(boxes), np.hypot(*outside.T)))[0])
