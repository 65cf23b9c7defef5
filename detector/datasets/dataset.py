"""A labelled data set, whichever format it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from detector.arrays import Floats, Indices, Mask, Size
from detector.ops.boxes import area


class Label(NamedTuple):
    box: Sequence[float]
    class_id: int
    crowd: bool = False
    difficult: bool = False
    area: float | None = None


@dataclass(frozen=True, eq=False)
class Sample:
    image: Path
    size: Size
    boxes: Floats
    """x1, y1, x2, y2 in pixels of the upright image."""
    class_ids: Indices
    crowd: Mask
    difficult: Mask
    areas: Floats
    """What COCO sorts objects into small, medium and large by: the mask's area, if one is given."""

    @classmethod
    def of(cls, image: Path, size: Size, labels: Sequence[Label]) -> "Sample":
        boxes = np.array([label.box for label in labels], np.float64).reshape(-1, 4)
        given_areas = np.array([label.area for label in labels], np.float64)
        return cls(
            image,
            size,
            boxes,
            np.array([label.class_id for label in labels], np.intp),
            np.array([label.crowd for label in labels], bool),
            np.array([label.difficult for label in labels], bool),
            np.where(np.isnan(given_areas), area(boxes), given_areas),
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    path: Path
    format: str
    split: str
    names: tuple[str, ...]
    samples: Sequence[Sample]

    @property
    def title(self) -> str:
        return f"{self.path.resolve().name} ({self.format}, split {self.split}, {len(self.samples):,} images)"

    def subset(self, rows: Sequence[int], split: str) -> "Dataset":
        return replace(self, samples=[self.samples[row] for row in rows], split=split)


Splits = dict[str, Callable[[], Dataset]]
"""A reader for each split's name. Nothing is parsed until one is called."""
