"""What lookonce found in one image or frame."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from detector.arrays import Floats, Pixels
from detector.detections import Detections
from detector.media.photos import encode_image
from detector.media.picture import Frame, Still, fit, shrunk
from detector.system.files import user_path
from detector.system.outputs import Claims
from detector.tracking.counting import Count, Crossing

_NOTEBOOK_SIDE = 1280


@dataclass(frozen=True, eq=False)
class Result:
    source: Frame = field(repr=False)
    detections: Detections
    carried: bool = False
    """The network did not see this frame: the boxes were moved here from an earlier one."""
    milliseconds: dict[str, float] = field(default_factory=dict, repr=False)
    """Time in each stage."""
    trails: tuple[Floats, ...] = field(default=(), repr=False)
    """With tracking, the recent centres of each detection."""
    blurred: Floats = field(default_factory=lambda: np.zeros((0, 4)), repr=False)
    counts: tuple[Count, ...] = field(default=(), repr=False)
    """So far, for each line and zone."""
    crossings: tuple[Crossing, ...] = ()
    """Those that happened in this frame."""
    blur_detections: Detections | None = field(default=None, repr=False)
    """What the model found to blur in this very frame. `blurred` adds what is held from others."""
    shows_boxes: bool = field(default=True, repr=False)

    @property
    def frame(self) -> int:
        return self.source.index

    @property
    def time(self) -> float:
        return self.source.time

    def image(self, *, bgr: bool = False) -> Pixels:
        """A copy of the upright picture, with nothing drawn or blurred."""
        return _ordered(self.source.picture.rgb(), bgr).copy()

    def annotated(self, *, bgr: bool = False) -> Pixels:
        """The picture with everything drawn on it. It is RGB, or with `bgr=True` as OpenCV takes it."""
        from detector.drawing.compose import compose_rgb

        return _ordered(compose_rgb([self]), bgr)

    def save(self, path: str | Path) -> None:
        """Writes `annotated()` as a JPEG, PNG or WebP. It replaces any file of that name but its source."""
        path = user_path(path)
        content = encode_image(self.annotated(), path)
        with Claims(sources=[self.source.file]) as claims:
            claims.file(path, replace=True).save(content)

    def to_records(self) -> list[dict[str, Any]]:
        """`detections.to_records()`, each with the frame's number and time."""
        return [{"frame": self.frame, "time": self.time, **each} for each in self.detections.to_records()]

    def _repr_png_(self) -> bytes:
        """How a notebook shows it."""
        drawn = Still(self.annotated())
        size = fit(drawn.size, min(max(drawn.size), _NOTEBOOK_SIDE))
        return encode_image(shrunk(drawn, size), Path("result.png"))


def _ordered(rgb: Pixels, bgr: bool) -> Pixels:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR) if bgr else rgb
