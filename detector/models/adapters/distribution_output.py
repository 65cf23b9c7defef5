"""One picture's raw output from a head like YOLOv8's, which has no anchors and no objectness.

For each side of a box, it gives a distribution over that side's distance from the cell, counted in cells.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detector.arrays import Floats, Indices
from detector.detections import Detections
from detector.models.head_output import HeadOutput, Line
from detector.ops.decode import least_logit, pick_classes, raw_column, raw_rows, sigmoid

RAW_HEAD_KEY = "lookonce_raw_head"
_SIDES = (("left", "-"), ("top", "-"), ("right", "+"), ("bottom", "+"))
_DIRECTIONS = np.array([-1, -1, 1, 1], np.float32)


@dataclass(frozen=True, eq=False)
class DistributionOutput(HeadOutput):
    sides: Sequence[Floats]
    """For each level, `(rows, columns, 4 * bins)`."""
    logits: Sequence[Floats]
    """For each level, `(rows, columns, classes)`."""

    @property
    def has_objectness(self) -> bool:
        return False

    def decode(self, floor: float, every_class: bool) -> tuple[Detections, Indices]:
        passes = np.concatenate([level.ravel() >= least_logit(floor) for level in self.logits])
        slots = np.unique(np.flatnonzero(passes) // len(self.names))
        rows, class_ids, scores = pick_classes(sigmoid(raw_rows(self.logits, slots)), floor, every_class)
        return Detections(self._boxes(slots)[rows], scores, class_ids, self.names), slots[rows]

    def scores(self, class_id: int | None) -> Floats:
        if class_id is None:
            return sigmoid(np.concatenate([level.max(axis=-1).ravel() for level in self.logits]))
        return sigmoid(raw_column(self.logits, class_id))

    def explain(self, slot: int, class_id: int) -> list[Line]:
        slots = np.array([slot])
        column, row, level, _ = self.slots[slot]
        (distances,), (box,), (logits,) = (
            self._distances(slots),
            self._boxes(slots),
            raw_rows(self.logits, slots),
        )
        lines = [self._cell_line(slot), Line("distances", "each is the mean of a distribution")]
        for (name, sign), cell, distance, edge in zip(_SIDES, (column, row) * 2, distances, box, strict=True):
            lines.append(
                Line(name, f"({cell + 0.5} {sign} {distance:.3f}) × {self.levels[level].stride} = {edge:.1f}")
            )
        for each in self._leading_classes(logits, class_id):
            lines.append(Line(self.names[each], f"σ({logits[each]:.3f}) = {sigmoid(logits[each]):.3f}"))
        return lines

    def _distances(self, slots: Indices) -> Floats:
        """The mean of each side's softmax."""
        bins = self.sides[0].shape[-1] // 4
        logits = raw_rows(self.sides, slots).reshape(-1, 4, bins)
        weights = np.exp(logits - logits.max(axis=2, keepdims=True))
        return (weights * np.arange(bins, dtype=np.float32)).sum(axis=2) / weights.sum(axis=2)

    def _boxes(self, slots: Indices) -> Floats:
        table = self.slots[slots]
        strides = np.array([level.stride for level in self.levels], np.float32)[table[:, 2:3]]
        middles = table[:, [0, 1, 0, 1]].astype(np.float32) + 0.5
        return (middles + _DIRECTIONS * self._distances(slots)) * strides
