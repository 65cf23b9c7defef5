"""What a result looks like."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from detector.arrays import Floats, Mask, Pixels
from detector.detections import Detections
from detector.drawing.canvas import Canvas
from detector.drawing.palette import DISPUTED, INK, MODELS, Colour, class_colours, region_colour, track_colour
from detector.media.picture import Frame
from detector.ops.boxes import area
from detector.ops.matching import agree
from detector.tracking.counting import Count

_MOST_LABELS = 60
"""Past this the labels would hide the picture, so the weaker boxes go without."""
_ZONE_OPACITY = 0.14

Colours = Mapping[str, Colour]
"""Of each class."""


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
    for canvas in canvases:
        paint_blur(canvas, results)
    paint_annotations(canvases, results, captions)


def paint_annotations(
    canvases: Sequence[Canvas], results: Sequence[Annotations], captions: Sequence[str] = ()
) -> None:
    """One model's result, or two: side by side on two canvases, or overlaid on one."""
    if not results[0].shows_boxes:
        return
    colours = colours_of(results)
    if len(results) == 1:
        _paint_one(canvases[0], results[0], colours)
        return
    only = agree(results[0].detections, results[1].detections).only
    if len(canvases) == 1:
        _paint_overlaid(canvases[0], results, captions, only)
        return
    for canvas, result, caption, disputed in zip(canvases, results, captions, only, strict=True):
        _paint_one(canvas, result, colours, disputed, caption)


def colours_of(results: Sequence[Annotations]) -> Colours:
    return class_colours(sum((result.detections.names for result in results), ()))


def paint_blur(canvas: Canvas, results: Sequence[Annotations]) -> None:
    """Every model's, since what one of them misses must not show on its side."""
    for result in results:
        for rectangle in canvas.rectangles(result.blurred) if len(result.blurred) else ():
            canvas.blur(rectangle)


def _paint_one(
    canvas: Canvas, result: Annotations, colours: Colours, disputed: Mask | None = None, caption: str = ""
) -> None:
    found = result.detections
    box_colours = _box_colours(found, colours, disputed)
    _outline_regions(canvas, result.counts)
    for trail, colour in zip(result.trails, box_colours, strict=False):
        canvas.paths(trail[None], colour)
    outline_boxes(canvas, found, box_colours, disputed)
    if caption:
        _label_corner(canvas, caption, 0, INK)
    if disputed is not None and disputed.any():
        _label_corner(canvas, "Red: found only here", canvas.width, DISPUTED)
    _label_regions(canvas, result.counts)
    label_boxes(canvas, found, box_colours)


def _paint_overlaid(
    canvas: Canvas, results: Sequence[Annotations], captions: Sequence[str], only: Sequence[Mask]
) -> None:
    _outline_regions(canvas, results[0].counts)
    for result, colour, disputed in zip(results, MODELS, only, strict=True):
        outline_boxes(canvas, result.detections, [colour] * len(disputed), disputed)
    for caption, colour, x in zip(captions, MODELS, (0, canvas.width), strict=True):
        _label_corner(canvas, caption, x, colour)
    if any(disputed.any() for disputed in only):
        _label_corner(canvas, "Thick: found by one model", canvas.width // 2, INK)
    _label_regions(canvas, results[0].counts)
    for result, colour, below in zip(results, MODELS, (False, True), strict=True):
        label_boxes(canvas, result.detections, [colour] * len(result.detections), below=below)


def _label_corner(canvas: Canvas, text: str, x: int, colour: Colour) -> None:
    canvas.label([text], (x, canvas.height) * 2, colour)


def paint_boxes(canvas: Canvas, found: Detections, disputed: Mask | None = None, scores: bool = True) -> None:
    box_colours = _box_colours(found, class_colours(found.names), disputed)
    outline_boxes(canvas, found, box_colours, disputed)
    label_boxes(canvas, found, box_colours, scores)


def _box_colours(found: Detections, colours: Colours, disputed: Mask | None) -> list[Colour]:
    """A tracked object has a colour of its own, and any other has its class's."""
    if found.track_ids is None:
        own = [colours[label] for label in found.labels]
    else:
        own = list(map(track_colour, found.track_ids.tolist()))
    for number in () if disputed is None else np.flatnonzero(disputed):
        own[number] = DISPUTED
    return own


def outline_boxes(
    canvas: Canvas, found: Detections, colours: Sequence[Colour], thick: Mask | None = None
) -> None:
    """The best box is drawn last, on top."""
    weights = [1] * len(found) if thick is None else (1 + thick).tolist()
    for rectangle, colour, weight in reversed(
        list(zip(canvas.rectangles(found.boxes), colours, weights, strict=True))
    ):
        canvas.outline(rectangle, colour, weight)


def label_boxes(
    canvas: Canvas, found: Detections, colours: Sequence[Colour], scores: bool = True, below: bool = False
) -> None:
    """Large boxes choose a place first: sizes change less than scores, so labels jump less."""
    found = found[:_MOST_LABELS]
    rectangles, each_one = canvas.rectangles(found.boxes), list(found)
    for number in np.argsort(-area(found.boxes), kind="stable").tolist():
        each = each_one[number]
        words = [each.label] + [f"#{each.track}"] * (each.track is not None) + [f"{each.score:.2f}"] * scores
        canvas.label(words, rectangles[number], colours[number], below)


def painted(pixels: Pixels, found: Detections, scores: bool = True) -> Pixels:
    pixels = pixels.copy()
    paint_boxes(Canvas.on_rgb(pixels, (pixels.shape[1], pixels.shape[0])), found, scores=scores)
    return pixels


def paint_counts(canvas: Canvas, counts: Sequence[Count]) -> None:
    _outline_regions(canvas, counts)
    _label_regions(canvas, counts)


def _outline_regions(canvas: Canvas, counts: Sequence[Count]) -> None:
    for number, count in enumerate(counts):
        points, colour, is_zone = count.points, region_colour(number), count.region.is_zone
        if is_zone:
            canvas.tint(points, colour, _ZONE_OPACITY)
        paths = [points] if is_zone else [points, _inward_arrow(points)]
        for own_colour, weight in ((INK, 2), (colour, 1)):  # A dark edge shows on any picture.
            for path in paths:
                canvas.paths(path[None], own_colour, is_zone, weight)


def _inward_arrow(line: Floats) -> Floats:
    middle, along = line.mean(axis=0), (line[1] - line[0]) / 24
    inward = np.array([-along[1], along[0]])
    tip = middle + 2 * inward
    return np.array([middle, tip, tip - inward + along / 2, tip, tip - inward - along / 2])


def _label_regions(canvas: Canvas, counts: Sequence[Count]) -> None:
    for number, count in enumerate(counts):
        highest = count.points[count.points[:, 1].argmin()]
        ((x, y, _, _),) = canvas.rectangles(np.tile(highest, (1, 2)))
        words = [f"{count.region.name}:", count.summary]
        canvas.label(words, (x, y, x, y + len(counts) * canvas.text_height), region_colour(number))
