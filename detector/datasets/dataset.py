"""A labelled data set, whichever format it came from."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from detector.arrays import Floats, Indices, Mask, Pixels, Size
from detector.media.signature import signature
from detector.ops.boxes import area
from detector.system.hardware import cores
from detector.system.threads import ordered_map
from detector.system.wording import counted

MODEL_LABELLED = re.compile("model-label", re.IGNORECASE)
"""How a data set's description says that a model made its labels."""


class Label(NamedTuple):
    box: Sequence[float]
    class_id: int
    crowd: bool = False
    difficult: bool = False
    area: float | None = None


class VideoTime(NamedTuple):
    """Where a frame was taken from."""

    video: Path
    time: float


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
    video_time: VideoTime | None = None

    @classmethod
    def of(
        cls, image: Path, size: Size, labels: Sequence[Label], video_time: VideoTime | None = None
    ) -> "Sample":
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
            video_time,
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    path: Path
    format: str
    split: str
    names: tuple[str, ...]
    samples: Sequence[Sample]
    label_files: Sequence[Path] = ()
    notes: Sequence[str] = ()
    """What is in the folder and was not read."""
    model_labelled: bool = False

    @property
    def title(self) -> str:
        class_ids = [class_id for sample in self.samples for class_id in sample.class_ids.tolist()]
        counts = (
            counted(len(self.samples), "image"),
            counted(len(class_ids), "box", "boxes"),
            counted(len(set(class_ids)), "class", "classes"),
        )
        return f"{self.path.resolve().name} ({self.format}, split {self.split}, {', '.join(counts)})"

    def subset(self, rows: Sequence[int], split: str) -> "Dataset":
        return replace(self, samples=[self.samples[row] for row in rows], split=split)

    def signatures(self) -> Pixels:
        """One row a sample: see `detector.media.signature`."""
        return np.array(
            list(ordered_map(lambda each: signature(each.image, each.size), self.samples, cores()))
        )

    def with_notes(self, *notes: str) -> "Dataset":
        return replace(self, notes=(*self.notes, *notes))


Splits = dict[str, Callable[[], Dataset]]
"""A reader for each split's name. Nothing is parsed until one is called."""


@dataclass(frozen=True)
class LabelSet:
    """A folder's labels in one format."""

    format: str
    splits: Splits
    files: Sequence[Path]
    """Those that some split reads. Giving the first as the data set chooses this format."""
    orphans: Sequence[Path] = ()
    """Label files in this format that no split reads."""
    stated: bool = False
    """A file such as data.yaml says that this is the data set."""
