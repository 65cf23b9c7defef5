"""A frame's results as one picture to encode."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from detector.arrays import Pixels
from detector.drawing.canvas import Canvas
from detector.drawing.painter import Annotations, paint_blur, paint_results, pane_count
from detector.media.picture import Picture
from detector.media.video.yuv import YuvPicture

Paint = Callable[[Sequence[Canvas]], None]


def compose(results: Sequence[Annotations], captions: Sequence[str], overlay: bool = False) -> YuvPicture:
    """One model's result, or two side by side or overlaid."""
    paint = partial(paint_results, results=results, captions=captions)
    return painted_yuv(results[0].source.picture, pane_count(results, overlay), paint)


def compose_rgb(
    results: Sequence[Annotations], captions: Sequence[str] = (), overlay: bool = False
) -> Pixels:
    """The same, for a photo."""
    paint = partial(paint_results, results=results, captions=captions)
    return painted_rgb(results[0].source.picture, pane_count(results, overlay), paint)


def painted_yuv(picture: Picture, panes: int, paint: Paint) -> YuvPicture:
    original = YuvPicture.of(picture)
    copy = original.copy(across=panes)
    paint([Canvas.on_copy(copy, original, position) for position in range(panes)])
    return copy


def painted_rgb(picture: Picture, panes: int, paint: Paint) -> Pixels:
    pixels = np.hstack([picture.rgb()] * panes)
    paint([Canvas.on_rgb(pane, picture.size) for pane in np.hsplit(pixels, panes)])
    return pixels


def blurred_rgb(*results: Annotations) -> Pixels:
    """The picture with its blur, and nothing drawn on it."""
    picture = results[0].source.picture
    pixels = picture.rgb().copy()
    paint_blur(Canvas.on_rgb(pixels, picture.size), results)
    return pixels
