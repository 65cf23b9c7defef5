"""A whole data set's boxes as flat arrays, so that scoring never loops over images."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from detector.arrays import Floats, Indices, Mask
from detector.boxes import intersection, sizes
from detector.datasets.dataset import Sample
from detector.detections import Detections

_PAIRS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class _Table:
    images: Indices
    class_ids: Indices
    boxes: Floats

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: Indices | Mask) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def groups(self) -> Indices:
        """Equal for the boxes of one image and one class."""
        return self.images.astype(np.int64) << 32 | self.class_ids

    @property
    def box_areas(self) -> Floats:
        # Rounding gives back the very width that a file stated, which x + width - x does not.
        return sizes(self.boxes).round(9).prod(axis=1)


@dataclass(frozen=True, eq=False)
class Truths(_Table):
    crowd: Mask
    ignored: Mask
    """Crowds and difficult objects: finding them is neither right nor wrong."""
    areas: Floats

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Truths":
        class_ids, boxes, crowd, difficult, areas = (
            np.concatenate([getattr(sample, name) for sample in samples])
            for name in ("class_ids", "boxes", "crowd", "difficult", "areas")
        )
        images = np.repeat(np.arange(len(samples)), [len(sample.boxes) for sample in samples])
        return cls(images, class_ids, boxes, crowd, crowd | difficult, areas)


@dataclass(frozen=True, eq=False)
class Guesses(_Table):
    """Detections, ordered by class and then by falling score."""

    scores: Floats

    @classmethod
    def of(cls, detections: Sequence[Detections]) -> "Guesses":
        joined = Detections.join(detections)
        images = np.repeat(np.arange(len(detections)), [len(found) for found in detections])
        table = cls(
            images, joined.class_ids, joined.boxes.astype(np.float64), joined.scores.astype(np.float64)
        )
        return table[np.lexsort((-table.scores, table.class_ids))]


@dataclass(frozen=True, eq=False)
class Overlaps:
    """Pairs of a guess and a truth, ordered by guess and then by rising IoU."""

    guesses: Indices
    truths: Indices
    ious: Floats

    def __getitem__(self, rows: Indices | Mask) -> "Overlaps":
        return Overlaps(self.guesses[rows], self.truths[rows], self.ious[rows])

    def best(self) -> "Overlaps":
        """Each guess's pair of highest IoU."""
        return self[np.diff(self.guesses, append=-1) != 0]


def overlaps(guesses: Guesses, truths: Truths, least_iou: float, across_classes: bool = False) -> Overlaps:
    """The pairs within one image that overlap enough. Against a crowd, the union is the guess alone."""
    guess_keys, truth_keys = (table.images if across_classes else table.groups for table in (guesses, truths))
    truth_order = np.argsort(truth_keys, kind="stable")
    first = np.searchsorted(truth_keys[truth_order], guess_keys, "left")
    counts = np.searchsorted(truth_keys[truth_order], guess_keys, "right") - first
    guess_areas, truth_areas = guesses.box_areas, truths.box_areas
    parts = []
    for rows in np.array_split(np.arange(len(guesses)), counts.sum() // _PAIRS_AT_ONCE + 1):
        guess = np.repeat(rows, counts[rows])
        truth = truth_order[first[guess] + rank_within(guess)]
        shared = intersection(guesses.boxes[guess], truths.boxes[truth])
        union = np.where(
            truths.crowd[truth], guess_areas[guess], guess_areas[guess] + truth_areas[truth] - shared
        )
        ious = shared / np.where(shared > 0, union, 1)
        enough = ious >= least_iou
        parts.append((guess[enough], truth[enough], ious[enough]))
    pairs = Overlaps(*map(np.concatenate, zip(*parts, strict=True)))
    return pairs[np.lexsort((pairs.ious, pairs.guesses))]


def rank_within(groups: Indices) -> Indices:
    """For each row, how many earlier rows are of its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.intp)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
