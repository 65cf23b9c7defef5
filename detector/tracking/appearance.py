"""What the object in a box looks like, cheaply: the colours of its upper and its lower half."""

import numpy as np

from detector.arrays import Floats
from detector.media.picture import Picture, fit
from detector.ops.boxes import sizes

_SIDE = 416
_LEVELS = 8
_ROWS, _COLUMNS = np.linspace(0.12, 0.88, 16), np.linspace(0.3, 0.7, 8)
_BINS = _LEVELS**3


def colour_histograms(picture: Picture, boxes: Floats) -> Floats:
    """One histogram a box, summing to 1. Only the middle is sampled, as the edges are background."""
    width, height = size = fit(picture.size, _SIDE)
    boxes = boxes * (_SIDE / max(picture.size))
    x = (boxes[:, :1] + sizes(boxes)[:, :1] * _COLUMNS).astype(np.intp).clip(0, width - 1)
    y = (boxes[:, 1:2] + sizes(boxes)[:, 1:] * _ROWS).astype(np.intp).clip(0, height - 1)
    levels = picture.rgb(size)[y[:, :, None], x[:, None]] // (256 // _LEVELS)
    bins = (levels @ (_LEVELS**2, _LEVELS, 1)).reshape(2 * len(boxes), len(_ROWS) * len(_COLUMNS) // 2)
    counts = np.bincount((bins + _BINS * np.arange(len(bins))[:, None]).ravel(), minlength=len(bins) * _BINS)
    return counts.reshape(len(boxes), 2 * _BINS) / (len(_ROWS) * len(_COLUMNS))
