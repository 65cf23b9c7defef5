"""Box geometry. A box is `x1, y1, x2, y2` on the last axis, unless a name says otherwise."""

import numpy as np

from detector.arrays import Floats

_TINY = 1e-12


def from_centres(centres: Floats, sizes: Floats) -> Floats:
    half = sizes / 2
    return np.concatenate([centres - half, centres + half], axis=-1)


def centres(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sizes(boxes: Floats) -> Floats:
    return boxes[..., 2:] - boxes[..., :2]


def area(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def clip(boxes: Floats, width: float, height: float) -> Floats:
    return np.minimum(np.maximum(boxes, 0), np.array([width, height, width, height], boxes.dtype))


def intersection(a: Floats, b: Floats) -> Floats:
    """The area that boxes share, row by row, with broadcasting."""
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def paired_iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union, row by row, with broadcasting."""
    shared = intersection(a, b)
    return shared / np.maximum(area(a) + area(b) - shared, _TINY)


def iou(a: Floats, b: Floats) -> Floats:
    """The `(len(a), len(b))` matrix of intersection over union."""
    return paired_iou(a[:, None], b[None])


def diou(a: Floats, b: Floats) -> Floats:
    """The IoU matrix, less the squared distance of the centres over that of the enclosing diagonal."""
    a, b = a[:, None], b[None]
    gap = np.square(centres(a) - centres(b)).sum(-1)
    hull = np.maximum(a[..., 2:], b[..., 2:]) - np.minimum(a[..., :2], b[..., :2])
    return paired_iou(a, b) - gap / np.maximum(np.square(hull).sum(-1), _TINY)
