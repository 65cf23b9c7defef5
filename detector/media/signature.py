"""Knowing a photo again by its content, even when it was renamed, saved again or scaled."""

from pathlib import Path

import cv2
import numpy as np

from detector.arrays import Mask, Pixels, Size
from detector.media.photos import read_image

SIDE = 12
LENGTH = SIDE * SIDE
_DECODED_SIDE = 256
_MOST_LEVELS, _MEAN_LEVELS = 5, 0.8
"""How far saving and scaling move a cell's grey level: at worst, and on average."""


def signature(path: Path, size: Size) -> Pixels:
    """The mean grey level in each cell of a coarse grid."""
    grey = cv2.cvtColor(read_image(path, shrink=min(size) / _DECODED_SIDE), cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA).ravel()


def are_among(signatures: Pixels, known: Pixels) -> Mask:
    """Both are `(photos, LENGTH)`. Sorting by brightness leaves few to compare with each."""
    order = np.argsort(known.mean(axis=1))
    known = known[order].astype(np.int16)
    brightness = known.mean(axis=1)
    found = np.zeros(len(signatures), bool)
    for row, own in enumerate(signatures):
        first, last = np.searchsorted(brightness, (own.mean() - _MEAN_LEVELS, own.mean() + _MEAN_LEVELS))
        gaps = np.abs(known[first:last] - own)
        found[row] = ((gaps.max(axis=1) <= _MOST_LEVELS) & (gaps.mean(axis=1) <= _MEAN_LEVELS)).any()
    return found
