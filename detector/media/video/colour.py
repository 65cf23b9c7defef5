"""Converting between RGB and YUV by a video's own matrix and range."""

from functools import cache
from typing import NamedTuple

import numpy as np

from detector.arrays import Floats

# FFmpeg's numbers for matrices, primaries, transfer functions and ranges.
BT709, UNSPECIFIED, BT601 = 1, 2, 6
LIMITED, FULL = 1, 2
HDR_TRANSFERS = (16, 18)

_RED_AND_BLUE_WEIGHTS = {
    BT709: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    BT601: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
}


class Coding(NamedTuple):
    matrix: int = BT709
    full_range: bool = False

    @classmethod
    def of(cls, matrix: int, colour_range: int, width: int, height: int) -> "Coding":
        """Where a video does not say, players take HD as BT.709 and the rest as BT.601."""
        if matrix not in _RED_AND_BLUE_WEIGHTS:
            matrix = BT709 if width >= 1280 or height > 576 else BT601
        return cls(matrix, colour_range == FULL)


@cache
def to_yuv(coding: Coding) -> Floats:
    """A 3x4 matrix applied to r, g, b, 1."""
    red, blue = _RED_AND_BLUE_WEIGHTS[coding.matrix]
    luma = np.array([red, 1 - red - blue, blue])
    rows = np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])
    gains, black = ((255, 255, 255), 0) if coding.full_range else ((219, 224, 224), 16)
    return np.column_stack([rows * np.array(gains)[:, None] / 255, (black, 128, 128)])


@cache
def to_rgb(coding: Coding) -> Floats:
    return np.linalg.inv(np.vstack([to_yuv(coding), (0, 0, 0, 1)]))[:3]
