"""Fitting pictures to a network's input, and its boxes back to the pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detector.arrays import Floats, Pixels, Size
from detector.detections import Detections
from detector.media.picture import Picture, fit

PAD_GREY = 114


@dataclass(frozen=True)
class Letterbox:
    """A record of one resize, so that it can be inverted."""

    source: Size
    scaled: Size
    padded: Size
    left: int = 0
    top: int = 0

    @classmethod
    def top_left(cls, source: Size, long_side: int, multiple: int = 32) -> "Letterbox":
        width, height = fit(source, long_side)
        return cls(source, (width, height), (width + -width % multiple, height + -height % multiple))

    @classmethod
    def centred(cls, source: Size, limit: Size, multiple: int | None) -> "Letterbox":
        """Fitted into `limit`, then padded to a multiple, or with None to the whole of `limit`."""
        scale = min(limit[0] / source[0], limit[1] / source[1])
        width, height = (max(1, round(side * scale)) for side in source)
        padded = (width + -width % multiple, height + -height % multiple) if multiple else limit
        return cls(source, (width, height), padded, (padded[0] - width) // 2, (padded[1] - height) // 2)

    def apply(self, pictures: Sequence[Picture]) -> Pixels:
        """A `(batch, height, width, 3)` RGB input."""
        batch = np.full((len(pictures), self.padded[1], self.padded[0], 3), PAD_GREY, np.uint8)
        width, height = self.scaled
        for canvas, picture in zip(batch, pictures, strict=True):
            canvas[self.top : self.top + height, self.left : self.left + width] = picture.rgb(self.scaled)
        return batch

    @property
    def scale(self) -> tuple[float, float]:
        """Pixels of the picture to one of the input, across and down."""
        return self.source[0] / self.scaled[0], self.source[1] / self.scaled[1]

    def to_picture(self, boxes: Floats) -> Floats:
        return (boxes - np.array([self.left, self.top] * 2, np.float32)) * np.array(
            self.scale * 2, np.float32
        )

    def invert(self, found: Detections) -> Detections:
        return found.with_boxes(self.to_picture(found.boxes))
