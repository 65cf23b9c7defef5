"""Drawing straight into RGB pixels or YUV planes, touching nothing else."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from detector.arrays import Floats, Pixels, Size
from detector.drawing.palette import Colour, ink_on
from detector.drawing.text import text_mask
from detector.media.video.colour import Coding
from detector.media.video.yuv import YuvPicture, split_planes

Rectangle = Sequence[int]
"""x1, y1, x2, y2 in the canvas's pixels, as `Canvas.rectangles` gives them."""

_BLUR_CELLS, _SAMPLES_A_CELL = 6, 8
_FADE_SHARE, _WIDEST_FADE = 0.08, 4
"""Of an area's shorter side, and in widths of a line."""


class Canvas:
    def __init__(
        self,
        planes: Sequence[Pixels],
        scale: tuple[float, float],
        coding: Coding | None = None,
        density: float = 1,
    ) -> None:
        """`scale` is from a picture's pixels to the canvas's. `density` is that of a screen."""
        self._planes = list(zip(planes, (0, 1, 1), strict=False))
        self._scale, self._coding = scale, coding
        self.height, self.width = planes[0].shape[:2]
        self._unit = 2 if coding else 1  # Colour is stored for 2x2 pixels.
        self._squeeze = round(scale[0] / scale[1], 2) if coding else 1
        extent = (self.width / self._squeeze * self.height) ** 0.5
        self.line = self._whole_units(max(2 * density, extent / 420))
        self.text_height = 2 * round(max(16 * density, extent / 48) / 2)

    @classmethod
    def on_rgb(cls, pixels: Pixels, picture: Size, density: float = 1) -> "Canvas":
        return cls([pixels], (pixels.shape[1] / picture[0], pixels.shape[0] / picture[1]), density=density)

    @classmethod
    def on_copy(cls, copy: YuvPicture, original: YuvPicture, position: int = 0) -> "Canvas":
        """On one of the repeats in `original.copy()`."""
        planes = [np.hsplit(plane, copy.size[0] // original.size[0])[position] for plane in copy.planes]
        return cls(
            planes,
            (original.frame.width / original.size[0], original.frame.height / original.size[1]),
            copy.coding,
        )

    def _whole_units(self, length: float) -> int:
        return self._unit * round(length / self._unit)

    def rectangles(self, boxes: Floats) -> list[Rectangle]:
        units = (boxes * (np.array(self._scale * 2) / self._unit)).round().astype(int)
        return np.clip(units * self._unit, 0, (self.width, self.height) * 2).tolist()

    def outline(self, rectangle: Rectangle, colour: Colour, weight: int = 1) -> None:
        for (plane, shift), value in zip(self._planes, _encode(colour, self._coding), strict=True):
            x1, y1, x2, y2 = rectangle
            area, line = (
                plane[y1 >> shift : y2 >> shift, x1 >> shift : x2 >> shift],
                weight * self.line >> shift,
            )
            area[:line] = area[-line:] = area[:, :line] = area[:, -line:] = value

    def label(self, words: Sequence[str], x: int, y: int, colour: Colour) -> None:
        """Moved to lie inside the canvas. Words are cached apart, so any name goes with any score."""
        bitmaps = [_bitmap(word, self.text_height, self._squeeze, colour, self._coding) for word in words]
        x = max(0, min(x, self.width - sum(planes[0].shape[1] for planes in bitmaps))) & -self._unit
        y = max(0, min(y, self.height - self.text_height)) & -self._unit
        for planes in bitmaps:
            for (plane, shift), bitmap in zip(self._planes, planes, strict=True):
                top, left = y >> shift, x >> shift
                area = plane[top : top + bitmap.shape[0], left : left + bitmap.shape[1]]
                area[:] = bitmap[: area.shape[0], : area.shape[1]]
            x += planes[0].shape[1]

    def path(self, points: Floats, colour: Colour, closed: bool = False) -> None:
        sixteenths = (points * self._scale * 16).round().astype(np.int32)
        for (plane, shift), value in zip(self._planes, _encode(colour, self._coding), strict=True):
            cv2.polylines(
                plane,
                [sixteenths],
                closed,
                value.tolist(),
                max(1, self.line >> shift),
                cv2.LINE_AA,
                4 + shift,
            )

    def blur(self, rectangle: Rectangle) -> None:
        """Keeps a few average colours and nothing else, so that it cannot be undone. It fades outside."""
        x1, y1, x2, y2 = rectangle
        if x1 == x2 or y1 == y2:
            return
        cell = max(x2 - x1, y2 - y1, 8 * _BLUR_CELLS) / _BLUR_CELLS
        fade = 2 * round(min(max(_FADE_SHARE * min(x2 - x1, y2 - y1), 2), self.line * _WIDEST_FADE) / 2)
        left, top = max(x1 - fade, 0), max(y1 - fade, 0)
        right, bottom = min(x2 + fade, self.width), min(y2 + fade, self.height)
        cells = max(1, round((right - left) / cell)), max(1, round((bottom - top) / cell))
        for plane, shift in self._planes:
            area = plane[top >> shift : bottom >> shift, left >> shift : right >> shift]
            smooth = cv2.resize(_cell_means(area, cells), area.shape[1::-1])
            rows = _ramp(len(area), y1 - top >> shift, bottom - y2 >> shift)
            columns = _ramp(area.shape[1], x1 - left >> shift, right - x2 >> shift)
            weights = np.outer(rows, columns)
            area[:] = cv2.blendLinear(smooth, area, weights, 1 - weights)


def _cell_means(area: Pixels, cells: Size) -> Pixels:
    """Of a sample of each cell's pixels, which is much quicker than all."""
    sampled = cv2.resize(area, (cells[0] * _SAMPLES_A_CELL, cells[1] * _SAMPLES_A_CELL))
    return cv2.resize(sampled, cells, interpolation=cv2.INTER_AREA)


@lru_cache(maxsize=4096)
def _ramp(length: int, rising: int, falling: int) -> Floats:
    steps = np.arange(1, length + 1, dtype=np.float32)
    return np.minimum(np.minimum(steps / (rising + 1), steps[::-1] / (falling + 1)), 1)


def _planes_of(pixels: Pixels, coding: Coding | None) -> list[Pixels]:
    return split_planes(pixels, coding) if coding else [pixels]


@lru_cache(maxsize=256)
def _encode(colour: Colour, coding: Coding | None) -> list[Pixels]:
    return [plane[0, 0] for plane in _planes_of(np.full((2, 2, 3), colour, np.uint8), coding)]


def _mask(word: str, height: int, squeeze: float) -> Pixels:
    """Squeezed for pixels that are not square, so that it plays back in its true shape."""
    mask = text_mask(word, height)
    return (
        mask if squeeze == 1 else cv2.resize(mask, (2 * max(1, round(mask.shape[1] * squeeze / 2)), height))
    )


@lru_cache(maxsize=1024)
def _bitmap(word: str, height: int, squeeze: float, colour: Colour, coding: Coding | None) -> list[Pixels]:
    ink = _mask(word, height, squeeze)[..., None] / 255
    return _planes_of((ink * ink_on(colour) + (1 - ink) * colour).astype(np.uint8), coding)
