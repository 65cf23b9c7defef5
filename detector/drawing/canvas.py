"""Drawing straight into RGB pixels or YUV planes, touching nothing else."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from detector.arrays import Floats, Indices, Pixels, Size
from detector.drawing.palette import Colour, ink_on
from detector.drawing.placement import free_place
from detector.drawing.text import text_mask
from detector.media.video.colour import Coding, to_yuv
from detector.media.video.yuv import YuvPicture, split_planes

Rectangle = Sequence[int]
"""x1, y1, x2, y2 in the canvas's pixels, as `Canvas.rectangles` gives them."""

_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]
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
        """`scale` is from a picture's pixels to the canvas's. `density` makes lines and text larger."""
        self._planes = list(zip(planes, (0, 1, 1), strict=False))
        self._scale, self._coding = scale, coding
        self.height, self.width = planes[0].shape[:2]
        self._unit = 2 if coding else 1  # Colour is stored for 2x2 pixels.
        self._squeeze = round(scale[0] / scale[1], 2) if coding else 1
        extent = (self.width / self._squeeze * self.height) ** 0.5
        self.line = self._whole_units(max(2 * density, extent / 420))
        self.text_height = 2 * round(max(16 * density, extent / 48) / 2)
        self._mirrored = False
        self._taken: list[Rectangle] = []
        """By labels and cards, which later labels avoid."""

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

    def mirror(self) -> None:
        """Flips what is there, and the places of all that is drawn afterwards. Text stays readable."""
        for plane, _ in self._planes:
            plane[:] = cv2.flip(plane, 1)
        self._mirrored = not self._mirrored

    def rectangles(self, boxes: Floats) -> list[Rectangle]:
        units = (boxes * (np.array(self._scale * 2) / self._unit)).round().astype(int)
        rectangles = np.clip(units * self._unit, 0, (self.width, self.height) * 2)
        if self._mirrored:
            rectangles[:, [0, 2]] = self.width - rectangles[:, [2, 0]]
        return rectangles.tolist()

    def _points(self, points: Floats) -> Indices:
        """In sixteenths of the canvas's pixels."""
        placed = points * self._scale
        if self._mirrored:
            placed[..., 0] = self.width - placed[..., 0]
        return (placed * 16).round().astype(np.int32)

    def outline(self, rectangle: Rectangle, colour: Colour, weight: int = 1) -> None:
        for (plane, shift), value in zip(self._planes, _encode(colour, self._coding), strict=True):
            x1, y1, x2, y2 = rectangle
            area, line = (
                plane[y1 >> shift : y2 >> shift, x1 >> shift : x2 >> shift],
                weight * self.line >> shift,
            )
            area[:line] = area[-line:] = area[:, :line] = area[:, -line:] = value

    def label(self, words: Sequence[str], beside: Rectangle, colour: Colour, below: bool = False) -> None:
        """At the first free place round a rectangle, if there is one.

        Words are cached apart, so that any name goes with any score.
        """
        bitmaps = [_bitmap(word, self.text_height, self._squeeze, colour, self._coding) for word in words]
        size = sum(planes[0].shape[1] for planes in bitmaps), self.text_height
        place = free_place(size, beside, (self.width, self.height), self._taken, below)
        if place is None:
            return
        self._taken.append(place)
        x, y = place[0] & -self._unit, place[1] & -self._unit
        for planes in bitmaps:
            self._paste(planes, x, y)
            x += planes[0].shape[1]

    def card(self, pixels: Pixels, across: float, down: float) -> None:
        """Pastes RGB pixels, shrunk if need be. `across` and `down` are 0 at one edge and 1 at the other."""
        height, width = pixels.shape[0], pixels.shape[1] * self._squeeze
        shrink = min(1, self.width / width, self.height / height)
        width, height = (max(2, int(side * shrink) & -2) for side in (width, height))
        if (height, width) != pixels.shape[:2]:
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
        x = self._whole_units(across * max(self.width - width, 0))
        y = self._whole_units(down * max(self.height - height, 0))
        self._paste(_planes_of(pixels, self._coding), x, y)
        self._taken.append((x, y, x + width, y + height))

    def _paste(self, planes: Sequence[Pixels], x: int, y: int) -> None:
        for (plane, shift), bitmap in zip(self._planes, planes, strict=True):
            top, left = y >> shift, x >> shift
            area = plane[top : top + bitmap.shape[0], left : left + bitmap.shape[1]]
            area[:] = bitmap[: area.shape[0], : area.shape[1]]

    def paths(self, paths: Floats, colour: Colour, closed: bool = False, weight: float = 1) -> None:
        """`paths` is `(paths, points, 2)`, in the picture's pixels."""
        points, line = list(self._points(paths)), int(weight * self.line)
        for (plane, shift), value in zip(self._planes, _encode(colour, self._coding), strict=True):
            cv2.polylines(
                plane, points, closed, value.tolist(), max(1, line >> shift), cv2.LINE_AA, 4 + shift
            )

    def thin_outlines(self, boxes: Floats, colour: Colour) -> None:
        """Many at once, for boxes that lie close together."""
        corners = np.array(self.rectangles(boxes), np.int32).reshape(-1, 4)[:, _CORNERS]
        outlines = list(np.minimum(corners, (self.width - 1, self.height - 1), dtype=np.int32))
        for (plane, shift), value in zip(self._planes, _encode(colour, self._coding), strict=True):
            cv2.polylines(plane, outlines, True, value.tolist(), max(1, self.line // 2 >> shift), shift=shift)

    def tint(self, polygon: Floats, colour: Colour, opacity: float) -> None:
        ((x1, y1, x2, y2),) = self.rectangles(
            np.concatenate([polygon.min(axis=0), polygon.max(axis=0)])[None]
        )
        points = self._points(polygon) - np.array([16 * x1, 16 * y1], np.int32)
        for (plane, shift), value in zip(self._planes, _encode(colour, self._coding), strict=True):
            area = plane[y1 >> shift : y2 >> shift, x1 >> shift : x2 >> shift]
            if area.size:
                filled = cv2.fillPoly(area.copy(), [points], value.tolist(), shift=4 + shift)
                cv2.addWeighted(filled, opacity, area, 1 - opacity, 0, dst=area)

    def dim(self, share: float) -> None:
        for (plane, _), black in zip(self._planes, _encode((0, 0, 0), self._coding), strict=True):
            cv2.convertScaleAbs(plane, plane, 1 - share, share * float(black.max()))

    def cells(self, colours: Pixels, extent: Floats, opacity: float) -> None:
        """Lays a small picture over this one, each pixel a cell. `extent` is the box that it covers."""
        small = cv2.transform(colours, to_yuv(self._coding)) if self._coding else colours
        for number, (plane, shift) in enumerate(self._planes):
            columns, rows = (
                _cell_of_each_pixel(
                    plane.shape[1 - axis], self._scale[axis] / (1 << shift), extent[axis::2], count
                )
                for axis, count in enumerate(small.shape[1::-1])
            )
            values = small[..., number] if self._coding else small
            large = values.take(columns[::-1] if self._mirrored else columns, axis=1).take(rows, axis=0)
            cv2.addWeighted(large, opacity, plane, 1 - opacity, 0, dst=plane)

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


def _cell_of_each_pixel(pixels: int, scale: float, ends: Floats, cells: int) -> Indices:
    in_picture = (np.arange(pixels) + 0.5) / scale
    return ((in_picture - ends[0]) / (ends[1] - ends[0]) * cells).astype(np.intp).clip(0, cells - 1)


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
