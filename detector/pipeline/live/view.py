"""A frame, drawn at the size at which the screen shows it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from detector.arrays import Pixels, Size
from detector.drawing.canvas import Canvas
from detector.drawing.painter import paint_results, pane_count
from detector.media.picture import shrunk
from detector.pipeline.live.choices import Choices, Inference
from detector.pipeline.live.feeds import FeedFrame
from detector.result import Result

_GAP = 6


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
    results: tuple[Result, ...]
    panes: tuple[Pane, ...]
    draw_milliseconds: float

    @property
    def captions(self) -> list[str]:
        return self.choices.job.captions if self.choices.job else []

    @property
    def overlay(self) -> bool:
        return bool(self.choices.job and self.choices.job.overlay)


def draw_panes(feed_frame: FeedFrame, results: Sequence[Result], choices: Choices) -> tuple[Pane, ...]:
    picture = (results[0].source if results else feed_frame.frame).picture
    job = choices.job
    count = pane_count(results, bool(job and job.overlay))
    size, corners = _arrange(picture.size, count, choices.viewport, round(_GAP * choices.density))
    first = shrunk(picture, size)
    images = [first, *(first.copy() for _ in range(count - 1))]
    canvases = [Canvas.on_rgb(image, picture.size, choices.density) for image in images]
    if results:
        paint_results(canvases, results, job.captions if job else ())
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
