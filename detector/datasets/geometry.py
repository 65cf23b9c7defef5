"""From the shapes that tools draw to upright boxes on the picture as a viewer shows it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from detector.datasets.dataset import Sample
from detector.errors import UserError
from detector.media.photos import read_header

Box = tuple[float, float, float, float]

# EXIF orientations that swap the axes, and which of the new axes then run backwards.
_MIRRORED_AXES = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}


def enclosing(points: object) -> Box:
    """From x, y pairs, nested or flat."""
    table = np.asarray(points, np.float64).reshape(-1, 2)
    if not len(table) or not np.isfinite(table).all():
        raise ValueError("a shape's points are not all numbers")
    (x1, y1), (x2, y2) = table.min(axis=0).tolist(), table.max(axis=0).tolist()
    return x1, y1, x2, y2


def around(x: float, y: float, width: float, height: float) -> Box:
    return enclosing([x - width / 2, y - height / 2, x + width / 2, y + height / 2])


def rotated(box: Box, degrees: float, pivot: Sequence[float] | None = None) -> Box:
    """What encloses `box` once it is turned clockwise about its centre, or about `pivot`."""
    if not degrees:
        return box
    x1, y1, x2, y2 = box
    centre = np.array(pivot or ((x1 + x2) / 2, (y1 + y2) / 2))
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    corners = np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)]) - centre
    return enclosing((corners @ [[cos, sin], [-sin, cos]] + centre).round(6))


def match_image(sample: Sample, place: object) -> Sample:
    """Checks the size that a label file states, `(0, 0)` if none, and its boxes, against the image itself."""
    sample = _at_true_size(sample, place)
    width, height = sample.size
    outside = (sample.boxes[:, :2] > sample.size).any(axis=1) | (sample.boxes[:, 2:] < 0).any(axis=1)
    if outside.any():
        x1, y1, x2, y2 = sample.boxes[outside][0]
        raise UserError(
            f"{place}: the box from {x1:g},{y1:g} to {x2:g},{y2:g} lies outside {sample.image}, "
            f"which is {width}x{height}. Use the image that was labelled, or mend the box."
        )
    return sample


def _at_true_size(sample: Sample, place: object) -> Sample:
    size, orientation = read_header(sample.image)
    stated, corners = sample.size, sample.boxes.reshape(-1, 2, 2)
    if stated == size or not all(stated):
        return replace(sample, size=size)
    if stated == size[::-1] and orientation in _MIRRORED_AXES:
        # The labelling tool ignored EXIF, and drew on the stored pixels.
        turned = np.where(_MIRRORED_AXES[orientation], size - corners[..., ::-1], corners[..., ::-1])
        return replace(sample, size=size, boxes=np.sort(turned, axis=1).reshape(-1, 4))
    if not len(corners) or ((corners > np.add(stated, 2)).any() and (corners <= size).all()):
        return replace(sample, size=size)
    scale = np.divide(size, stated)
    if abs(scale[0] / scale[1] - 1) > 0.02:
        raise UserError(
            f"{sample.image} is {size[0]}x{size[1]}, but {place} is for {stated[0]}x{stated[1]}. "
            "Use the image that was labelled, or mend the size in the label file."
        )
    return replace(
        sample, size=size, boxes=(corners * scale).reshape(-1, 4), areas=sample.areas * scale.prod()
    )
