"""A frame's results as one picture to encode."""

from collections.abc import Sequence

import numpy as np

from detector.arrays import Pixels
from detector.drawing.canvas import Canvas
from detector.drawing.painter import Annotations, paint_blur, paint_results, pane_count
from detector.media.video.yuv import YuvPicture


def compose(results: Sequence[Annotations], captions: Sequence[str], overlay: bool = False) -> YuvPicture:
    """One model's result, or two side by side or overlaid."""
    original = YuvPicture.of(results[0].source.picture)
    panes = pane_count(results, overlay)
    copy = original.copy(across=panes)
    canvases = [Canvas.on_copy(copy, original, position) for position in range(panes)]
    paint_results(canvases, results, captions)
    return copy


def compose_rgb(
    results: Sequence[Annotations], captions: Sequence[str] = (), overlay: bool = False
) -> Pixels:
    """The same, for a photo."""
    picture, panes = results[0].source.picture, pane_count(results, overlay)
    pixels = np.hstack([picture.rgb()] * panes)
    paint_results([Canvas.on_rgb(pane, picture.size) for pane in np.hsplit(pixels, panes)], results, captions)
    return pixels


def blurred_rgb(*results: Annotations) -> Pixels:
    """The picture with its blur, and nothing drawn on it."""
    picture = results[0].source.picture
    pixels = picture.rgb().copy()
    paint_blur(Canvas.on_rgb(pixels, picture.size), results)
    return pixels
