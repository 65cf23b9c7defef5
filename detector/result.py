"""What lookonce found in one image or frame."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from detector.arrays import Floats, Pixels
from detector.detections import Detections
from detector.media.picture import Frame
from detector.tracking.counting import Count, Crossing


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

    @property
    def frame(self) -> int:
        return self.source.index

    @property
    def time(self) -> float:
        return self.source.time

    def image(self) -> Pixels:
        """A copy of the upright RGB picture, with nothing drawn or blurred."""
        return self.source.picture.rgb().copy()

    def annotated(self) -> Pixels:
        """The RGB picture with everything drawn on it."""
        from detector.drawing.compose import compose_rgb

        return compose_rgb([self])

    def save(self, path: str | Path) -> None:
        """Writes `annotated()` as a JPEG, PNG or WebP, replacing any file of that name."""
        from detector.media.photos import write_image

        write_image(Path(path), self.annotated())
