"""What a result looks like."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from detector.arrays import Floats, Mask, Pixels
from detector.detections import Detections
from detector.drawing.canvas import Canvas
from detector.drawing.palette import DISPUTED, INK, MODELS, REGION, Colour, class_colour
from detector.media.picture import Frame
from detector.ops.matching import agree
from detector.tracking.counting import Count

_MOST_LABELS = 60
"""Past this the labels would hide the picture, so the weaker boxes go without."""


class Annotations(Protocol):
    """The part of a `Result` that is drawn."""

    @property
    def source(self) -> Frame: ...

    @property
    def detections(self) -> Detections: ...

    @property
    def trails(self) -> Sequence[Floats]: ...

    @property
    def blurred(self) -> Floats: ...

    @property
    def counts(self) -> Sequence[Count]: ...

    @property
    def shows_boxes(self) -> bool: ...


def pane_count(results: Sequence[Annotations], overlay: bool) -> int:
    """Two models stand side by side, unless they are overlaid or nothing would tell them apart."""
    return len(results) if results and results[0].shows_boxes and not overlay else 1


def paint_results(
    canvases: Sequence[Canvas], results: Sequence[Annotations], captions: Sequence[str] = ()
) -> None:
    """One model's result, or two: side by side on two canvases, or overlaid on one."""
    for canvas in canvases:
        paint_blur(canvas, results)
    if not results[0].shows_boxes:
        return
    if len(results) == 1:
        _paint_one(canvases[0], results[0])
        return
    only = agree(results[0].detections, results[1].detections).only
    if len(canvases) == 1:
        paint_counts(canvases[0], results[0].counts)
    for number, (result, caption, disputed) in enumerate(zip(results, captions, only, strict=True)):
        if len(canvases) == 1:
            paint_boxes(canvases[0], result.detections, MODELS[number], disputed, labels_below=bool(number))
            canvases[0].label([caption], number * canvases[0].width, canvases[0].height, MODELS[number])
        else:
            _paint_one(canvases[number], result, disputed)
            canvases[number].label([caption], 0, canvases[number].height, INK)


def paint_blur(canvas: Canvas, results: Sequence[Annotations]) -> None:
    """Every model's, since what one of them misses must not show on its side."""
    for result in results:
        for rectangle in canvas.rectangles(result.blurred) if len(result.blurred) else ():
            canvas.blur(rectangle)


def _paint_one(canvas: Canvas, result: Annotations, disputed: Mask | None = None) -> None:
    paint_counts(canvas, result.counts)
    for label, trail in zip(result.detections.labels, result.trails, strict=False):
        canvas.path(trail, class_colour(label))
    paint_boxes(canvas, result.detections, disputed=disputed)


def paint_boxes(
    canvas: Canvas,
    found: Detections,
    colour: Colour | None = None,
    disputed: Mask | None = None,
    scores: bool = True,
    labels_below: bool = False,
) -> None:
    """`colour` overrules each class's own. The best box is drawn last, on top."""
    marks = [False] * len(found) if disputed is None else disputed.tolist()
    rows = [
        (rectangle, each, marked, colour or (DISPUTED if marked else class_colour(each.label)))
        for rectangle, each, marked in zip(canvas.rectangles(found.boxes), found, marks, strict=True)
    ]
    for rectangle, _, marked, own_colour in reversed(rows):
        canvas.outline(rectangle, own_colour, weight=1 + marked)
    for (left, top, _, bottom), each, marked, own_colour in reversed(rows[:_MOST_LABELS]):
        words = (
            ["only"] * marked
            + [each.label]
            + [f"#{each.track}"] * (each.track is not None)
            + [f"{each.score:.2f}"] * scores
        )
        canvas.label(words, left, bottom if labels_below else top - canvas.text_height, own_colour)


def painted(pixels: Pixels, found: Detections, scores: bool = True) -> Pixels:
    pixels = pixels.copy()
    paint_boxes(Canvas.on_rgb(pixels, (pixels.shape[1], pixels.shape[0])), found, scores=scores)
    return pixels


def paint_counts(canvas: Canvas, counts: Sequence[Count]) -> None:
    for count in counts:
        points = count.points
        canvas.path(points, REGION, closed=count.region.is_zone)
        if not count.region.is_zone:  # An arrow shows which way is in.
            middle, along = points.mean(axis=0), (points[1] - points[0]) / 24
            inward = np.array([-along[1], along[0]])
            tip = middle + 2 * inward
            canvas.path(
                np.array([middle, tip, tip - inward + along / 2, tip, tip - inward - along / 2]), REGION
            )
        ((x, y, _, _),) = canvas.rectangles(np.tile(points[points[:, 1].argmin()], (1, 2)))
        canvas.label([f"{count.region.name}:", count.summary], x, y - canvas.text_height, REGION)
