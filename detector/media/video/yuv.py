"""A video frame kept as it is decoded and encoded, so that only the pixels in use are ever converted."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
import cv2
import numpy as np

from detector.arrays import Pixels, Size
from detector.media.picture import Picture
from detector.media.video.colour import BT709, LIMITED, Coding, to_rgb, to_yuv

PIXEL_FORMATS = ("yuv420p", "yuvj420p")
COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")


@dataclass(frozen=True, eq=False)
class YuvPicture:
    frame: av.VideoFrame
    """Upright, 8-bit 4:2:0."""
    size: Size
    coding: Coding
    pixel_aspect: Fraction = Fraction(1)

    @classmethod
    def from_planes(cls, planes: Sequence[Pixels]) -> "YuvPicture":
        """From BT.709 planes of limited range."""
        height, width = planes[0].shape
        picture = cls(av.VideoFrame(width, height, "yuv420p"), (width, height), Coding())
        frame = picture.frame
        frame.colorspace = frame.color_primaries = frame.color_trc = BT709
        frame.color_range = LIMITED
        for plane, values in zip(picture.planes, planes, strict=True):
            plane[:] = values
        return picture

    @classmethod
    def of(cls, picture: Picture) -> "YuvPicture":
        return (
            picture
            if isinstance(picture, YuvPicture)
            else cls.from_planes(split_planes(picture.rgb(), Coding()))
        )

    @property
    def planes(self) -> list[Pixels]:
        """Views of Y, U and V. Draw only on a `copy`: the decoder predicts later frames from this one."""
        return plane_views(self.frame, np.uint8)

    def grey(self, size: Size) -> Pixels:
        return cv2.resize(self.planes[0], size)

    def rgb(self, size: Size | None = None) -> Pixels:
        yuv = cv2.merge([cv2.resize(plane, size or self.size) for plane in self.planes])
        return cv2.transform(yuv, to_rgb(self.coding))

    def copy(self, across: int = 1) -> "YuvPicture":
        """A copy to draw on and encode, repeated `across` times side by side.

        H.264 needs even sides, so an odd one gains a repeat of its last line.
        """
        width, height = (side + side % 2 for side in (self.frame.width, self.frame.height))
        frame = av.VideoFrame(width * across, height, "yuv420p")
        for tag in COLOUR_TAGS:
            setattr(frame, tag, getattr(self.frame, tag))
        copy = YuvPicture(frame, (self.size[0] * across, self.size[1]), self.coding, self.pixel_aspect)
        for target, source in zip(copy.planes, self.planes, strict=True):
            side = target.shape[1] // across
            for left in range(0, target.shape[1], side):
                spare_rows, spare_columns = target.shape[0] - source.shape[0], side - source.shape[1]
                cv2.copyMakeBorder(
                    source,
                    0,
                    spare_rows,
                    0,
                    spare_columns,
                    cv2.BORDER_REPLICATE,
                    target[:, left : left + side],
                )
        return copy


def plane_views(frame: av.VideoFrame, dtype: type) -> list[Pixels]:
    planes: Any = frame.planes
    step = np.dtype(dtype).itemsize
    return [
        np.ndarray((plane.height, plane.width), dtype, plane, strides=(plane.line_size, step))
        for plane in planes
    ]


def split_planes(pixels: Pixels, coding: Coding) -> list[Pixels]:
    """RGB as 4:2:0 planes."""
    luma, *chroma = cv2.split(cv2.transform(pixels, to_yuv(coding)))
    half = ((luma.shape[1] + 1) // 2, (luma.shape[0] + 1) // 2)
    return [luma, *(cv2.resize(plane, half) for plane in chroma)]
