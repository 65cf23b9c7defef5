"""A frame, drawn at the size at which the screen shows it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from detector.arrays import Pixels, Size
from detector.drawing.canvas import Canvas
from detector.media.picture import shrunk
from detector.pipeline.live.choices import Choices, Inference
from detector.pipeline.live.drawing import Drawing
from detector.pipeline.live.feeds import FeedFrame
from detector.result import Result

_GAP = 6
_LARGE_LABELS = 580
"""A pane of this many pixels a side has labels of the usual size, and they grow with it."""


@dataclass(frozen=True, eq=False)
class Pane:
    left: int
    top: int
    bgra: Pixels
    """Never written again, so the window may paint from it at any time."""


@dataclass(frozen=True, eq=False)
class View:
    feed_frame: FeedFrame
    inference: Inference | None
    choices: Choices
    drawing: Drawing
    panes: tuple[Pane, ...]
    draw_milliseconds: float

    @property
    def results(self) -> tuple[Result, ...]:
        return self.drawing.results

    @property
    def captions(self) -> Sequence[str]:
        return self.drawing.captions


def draw_panes(drawing: Drawing, choices: Choices) -> tuple[Pane, ...]:
    picture, count = drawing.picture, drawing.panes
    size, corners = _arrange(picture.size, count, choices.viewport, round(_GAP * choices.density))
    first = shrunk(picture, size)
    images = [first, *(first.copy() for _ in range(count - 1))]
    density = (
        max(choices.density, math.sqrt(math.prod(size)) / _LARGE_LABELS)
        if choices.large_labels
        else choices.density
    )
    drawing.paint([Canvas.on_rgb(image, picture.size, density) for image in images])
    return tuple(
        Pane(*corner, cv2.cvtColor(image, cv2.COLOR_RGB2BGRA))
        for corner, image in zip(corners, images, strict=True)
    )


def _arrange(picture: Size, count: int, viewport: Size, gap: int) -> tuple[Size, list[Size]]:
    """Panes go side by side or one above the other, whichever shows them larger."""

    def scale(grid: Size) -> float:
        return float(((np.array(viewport) - gap * (np.array(grid) - 1)) / grid / picture).min())

    grid = max((count, 1), (1, count), key=scale)
    size = np.maximum(np.multiply(picture, scale(grid)).round().astype(int), 2)
    first = (viewport - size * grid - gap * (np.array(grid) - 1)) // 2
    step = (size + gap) * (np.array(grid) > 1)
    return tuple(size.tolist()), [tuple((first + step * number).tolist()) for number in range(count)]
