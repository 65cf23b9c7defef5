"""What a model looks at: anything that gives upright RGB pixels at a requested size."""

from dataclasses import dataclass
from typing import Protocol

import cv2

from detector.arrays import Pixels

Size = tuple[int, int]
"""Width, height."""


class Picture(Protocol):
    @property
    def size(self) -> Size:
        """As a player shows it."""

    def rgb(self, size: Size | None = None) -> Pixels:
        """The pixels, resized if asked. They may be shared: copy before drawing on them."""


@dataclass(frozen=True, eq=False)
class Still:
    """A picture held in an array."""

    pixels: Pixels
    bgr: bool = False

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    def rgb(self, size: Size | None = None) -> Pixels:
        pixels = self.pixels if size in (None, self.size) else cv2.resize(self.pixels, size)
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if self.bgr else pixels


def fit(size: Size, long_side: int) -> Size:
    """`size` scaled so that its longer side is `long_side`."""
    scale = long_side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
