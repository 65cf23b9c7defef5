"""The ways in which a YOLO or RT-DETR export arranges its output, told apart by shape and by value."""

from enum import Enum
from functools import lru_cache

import numpy as np

from detector.arrays import Floats, Size
from detector.ops.grid import Level

_STRIDE_SETS = ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32), (16, 32))
_YOLOV5_ANCHORS = 3
_LARGEST_FRACTION = 2.0


class Layout(Enum):
    """What one row holds. Any mask or keypoint values follow, and are not read."""

    YOLOV8 = "centre, size, and a score for each class"
    YOLOV5 = "centre, size, objectness, and a score for each class"
    END_TO_END = "corners, score and class"
    RT_DETR = "centre and size as fractions, score and class"
    EARLY_RT_DETR = "centre and size as fractions, and a score for each class"

    @property
    def needs_nms(self) -> bool:
        return self in (Layout.YOLOV8, Layout.YOLOV5)

    @property
    def is_finished(self) -> bool:
        """Whether each row has its class already chosen."""
        return self in (Layout.END_TO_END, Layout.RT_DETR)

    @property
    def is_detr(self) -> bool:
        return self in (Layout.RT_DETR, Layout.EARLY_RT_DETR)


def identify(
    output: Floats, size: Size, classes: int, extra: int, said_detr: bool
) -> tuple[Layout, bool] | None:
    """The one layout that a real output fits, and whether its rows are stored as columns."""
    fitting = [
        (layout, transposed)
        for transposed in (False, True)
        for layout in ([Layout.YOLOV8] if transposed else Layout)
        if _fits(layout, output.T if transposed else output, size, classes, extra, said_detr)
    ]
    if len(fitting) > 1:  # As with six columns. Only a grid of cells gives a multiple of their number.
        on_grid = [each for each in fitting if each[0].needs_nms and _is_grid(output.shape[each[1]], size)]
        finished = [each for each in fitting if each[0].is_finished]
        fitting = on_grid or finished or fitting
    return fitting[0] if len(fitting) == 1 else None


def _is_grid(rows: int, size: Size) -> bool:
    return any(rows % _slot_count(_levels(size, strides, anchors=1)) == 0 for strides in _STRIDE_SETS)


@lru_cache(maxsize=32)
def find_levels(layout: Layout, rows: int, size: Size) -> tuple[Level, ...]:
    """The grids that give just this many rows, or none."""
    if not layout.needs_nms:
        return ()
    anchors = _YOLOV5_ANCHORS if layout is Layout.YOLOV5 else 1
    possible = (_levels(size, strides, anchors) for strides in _STRIDE_SETS)
    return next((levels for levels in possible if _slot_count(levels) == rows), ())


def _levels(size: Size, strides: tuple[int, ...], anchors: int) -> tuple[Level, ...]:
    width, height = size
    return tuple(Level(stride, -(-height // stride), -(-width // stride), anchors) for stride in strides)


def _slot_count(levels: tuple[Level, ...]) -> int:
    return sum(level.rows * level.columns * level.anchors for level in levels)


def _fits(layout: Layout, rows: Floats, size: Size, classes: int, extra: int, said_detr: bool) -> bool:
    is_finished = layout.is_finished
    width = 6 if is_finished else 4 + classes + (layout is Layout.YOLOV5)
    if rows.shape[1] != width + extra or not np.isfinite(rows).all():
        return False
    scores = rows[:, 4:5] if is_finished else rows[:, 4:width]
    if scores.min(initial=0) < 0 or scores.max(initial=0) > 1.001:
        return False
    if is_finished and not np.isin(rows[:, 5], np.arange(classes)).all():
        return False
    # An export with NMS inside gives only zeros for a picture with nothing in it.
    largest = np.abs(rows[:, :4]).max(initial=0)
    in_fractions = largest <= _LARGEST_FRACTION if largest else said_detr
    if layout.is_detr:
        return bool(in_fractions) and (said_detr or not _is_grid(len(rows), size))
    return not in_fractions and not said_detr
