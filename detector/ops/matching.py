"""Pairing boxes one to one: tracks with detections, or one model's boxes with another's."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from detector.arrays import Floats, Indices, Mask
from detector.classes import align
from detector.detections import Detections
from detector.ops.boxes import iou

MATCH_IOU = 0.5
"""Two boxes that overlap this much are taken for the same object."""


def best_pairs(affinity: Floats) -> dict[int, int]:
    """From row to column, taking the most alike first. A likeness of 0 is never paired."""
    rows, columns = np.nonzero(affinity)
    order = np.argsort(-affinity[rows, columns], kind="stable")
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return pairs


@dataclass(frozen=True, eq=False)
class Agreement:
    paired: Indices
    """The first model's boxes that the second found too."""
    only: tuple[Mask, Mask]
    """For each model, its boxes that the other could have found and did not."""

    @property
    def disagreements(self) -> int:
        return int(self.only[0].sum() + self.only[1].sum())


@dataclass
class Tally:
    both: int = 0
    disagreements: int = 0

    def add(self, agreement: Agreement) -> None:
        self.both += len(agreement.paired)
        self.disagreements += agreement.disagreements

    @property
    def share(self) -> float | None:
        """Of the objects that either model found, the share that both did."""
        objects = self.both + self.disagreements
        return self.both / objects if objects else None


@lru_cache(maxsize=16)
def _alignment(names: tuple[str, ...], to: tuple[str, ...]) -> Indices:
    return align(names, to)


def agree(first: Detections, second: Detections) -> Agreement:
    """Pairs boxes of one class by falling IoU. A class that only one model knows is no disagreement."""
    as_second = _alignment(first.names, second.names)[first.class_ids]
    only_first, only_second = as_second >= 0, _alignment(second.names, first.names)[second.class_ids] >= 0
    ious = iou(first.boxes, second.boxes) * (as_second[:, None] == second.class_ids)
    pairs = best_pairs(ious * (ious >= MATCH_IOU))
    only_first[list(pairs)] = only_second[list(pairs.values())] = False
    return Agreement(np.array(list(pairs), np.intp), (only_first, only_second))
