"""All that a network said about one picture, for models that let us see it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from detector.arrays import Floats, Indices
from detector.detections import Detections
from detector.media.picture import Picture
from detector.models.letterbox import Letterbox
from detector.models.protocol import Query, Stopwatch
from detector.ops.grid import Level, slot_table

_RUNNERS_UP = 2


class Line(NamedTuple):
    """One step of the arithmetic that makes a box, for people."""

    title: str
    text: str


@dataclass(frozen=True, eq=False)
class HeadOutput(ABC):
    letterbox: Letterbox
    names: tuple[str, ...]
    levels: tuple[Level, ...]
    """Empty if the model has no grid, or its output does not show it."""

    @property
    def has_objectness(self) -> bool:
        return True

    @property
    def slots(self) -> Indices:
        """Each one's column, row, level and anchor."""
        return slot_table(self.levels)

    @abstractmethod
    def decode(self, floor: float, every_class: bool) -> tuple[Detections, Indices]:
        """Candidates in input pixels, and the slot of each."""

    @abstractmethod
    def scores(self, class_id: int | None) -> Floats:
        """Of every slot. None asks for objectness, or without that for the best class's score."""

    @abstractmethod
    def explain(self, slot: int, class_id: int) -> list[Line]:
        """From a slot's raw numbers to its box in input pixels, and to its score."""

    def anchor(self, slot: int) -> tuple[float, float] | None:
        """Its width and height in input pixels, if that is known."""
        return None

    def candidates(self, query: Query) -> tuple[Detections, Indices]:
        """In the picture's pixels."""
        found, slots = self.decode(query.floor, query.every_class)
        return self.letterbox.invert(found), slots

    def heat(self, class_id: int | None) -> list[Floats]:
        """For each level, the highest of `scores` in each cell."""
        scores, (column, row, level, _) = self.scores(class_id), self.slots.T
        maps = []
        for number, each in enumerate(self.levels):
            own, heat = level == number, np.zeros((each.rows, each.columns), np.float32)
            np.maximum.at(heat, (row[own], column[own]), scores[own])
            maps.append(heat)
        return maps

    def cell_boxes(self, slots: Indices) -> Floats:
        """The cells that hold these slots, in the picture's pixels."""
        table = self.slots[slots]
        strides = np.array([level.stride for level in self.levels])[table[:, 2], None]
        return self.letterbox.to_picture(np.hstack([table[:, :2], table[:, :2] + 1]) * strides)

    def _cell_line(self, slot: int) -> Line:
        column, row, level, _ = self.slots[slot]
        return Line("cell", f"column {column}, row {row}, stride {self.levels[level].stride}")

    @staticmethod
    def _leading_classes(scores: Floats, class_id: int) -> list[int]:
        """The box's own class, and then the runners-up."""
        others = [each for each in np.argsort(-scores, kind="stable").tolist() if each != class_id]
        return [class_id, *others[:_RUNNERS_UP]]


class OpenHeadModel(ABC):
    """A model whose candidates all come from a `HeadOutput`, which the window can then show."""

    @abstractmethod
    def head_outputs(
        self, pictures: Sequence[Picture], query: Query, watch: Stopwatch
    ) -> Sequence[HeadOutput]:
        """Laps resize and network."""

    def infer(self, pictures: Sequence[Picture], query: Query, watch: Stopwatch) -> list[Detections]:
        found = [output.candidates(query)[0] for output in self.head_outputs(pictures, query, watch)]
        watch.lap("decode")
        return found
