"""What a model looks at: anything that gives upright RGB pixels at a requested size."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

import cv2

from detector.arrays import Pixels, Size

_LARGE_PIXELS = 4_000_000


def is_large(size: Size) -> bool:
    """As 4K is. Each stage then holds as few frames as it can, since they are most of the memory in use."""
    return size[0] * size[1] > _LARGE_PIXELS


class Picture(Protocol):
    @property
    def size(self) -> Size:
        """As a player shows it."""

    def rgb(self, size: Size | None = None) -> Pixels:
        """The pixels, resized if asked. They may be shared: copy before drawing on them."""

    def grey(self, size: Size) -> Pixels: ...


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

    def grey(self, size: Size) -> Pixels:
        return cv2.cvtColor(self.rgb(size), cv2.COLOR_RGB2GRAY)


@dataclass(frozen=True, eq=False)
class Frame:
    picture: Picture
    index: int = 0
    time: float = 0.0
    """Seconds from the start of playback."""
    duration: float = 0.0
    file: Path | None = None
    """What it was read from, which must never be written over."""


def shrunk(picture: Picture, size: Size) -> Pixels:
    """A copy for people to look at. Plain resizing shimmers where it skips most pixels, so this averages."""
    double = (2 * size[0], 2 * size[1])
    if picture.size[0] >= double[0]:
        return cv2.resize(picture.rgb(double), size, interpolation=cv2.INTER_AREA)
    return picture.rgb(size).copy()


def fit(size: Size, long_side: int) -> Size:
    """`size` scaled so that its longer side is `long_side`."""
    scale = long_side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


Timed = TypeVar("Timed")


def spaced(
    items: Iterable[Timed], seconds: float, frame_of: Callable[[Timed], Frame]
) -> Generator[Timed, None, None]:
    """The first, and then one every so many seconds."""
    due = 0.0
    for item in items:
        frame = frame_of(item)
        if frame.time >= due:
            due = frame.time + seconds - frame.duration / 2
            yield item
