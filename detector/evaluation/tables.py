"""A whole data set's boxes as flat arrays, so that scoring never loops over images."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from detector.arrays import Floats, Indices, Mask
from detector.datasets.dataset import Sample
from detector.detections import Detections
from detector.ops.boxes import intersection, sizes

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
class GroundTruth(_Table):
    crowd: Mask
    ignored: Mask
    """Crowds and difficult objects: finding them is neither right nor wrong."""
    areas: Floats

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "GroundTruth":
        class_ids, boxes, crowd, difficult, areas = (
            np.concatenate([getattr(sample, name) for sample in samples])
            for name in ("class_ids", "boxes", "crowd", "difficult", "areas")
        )
        images = np.repeat(np.arange(len(samples)), [len(sample.boxes) for sample in samples])
        return cls(images, class_ids, boxes, crowd, crowd | difficult, areas)


@dataclass(frozen=True, eq=False)
class Predictions(_Table):
    """Detections, ordered by class and then by falling score."""

    scores: Floats

    @classmethod
    def of(cls, detections: Sequence[Detections]) -> "Predictions":
        joined = Detections.join(detections)
        images = np.repeat(np.arange(len(detections)), [len(found) for found in detections])
        table = cls(
            images, joined.class_ids, joined.boxes.astype(np.float64), joined.scores.astype(np.float64)
        )
        return table[np.lexsort((-table.scores, table.class_ids))]


@dataclass(frozen=True, eq=False)
class Overlaps:
    """Pairs of a prediction and a ground-truth box, ordered by prediction and then by rising IoU."""

    predictions: Indices
    ground_truth: Indices
    ious: Floats

    def __getitem__(self, rows: Indices | Mask) -> "Overlaps":
        return Overlaps(self.predictions[rows], self.ground_truth[rows], self.ious[rows])

    def best(self) -> "Overlaps":
        """Each prediction's pair of highest IoU."""
        return self[np.diff(self.predictions, append=-1) != 0]


def overlaps(
    predictions: Predictions, ground_truth: GroundTruth, least_iou: float, across_classes: bool = False
) -> Overlaps:
    """The pairs within one image that overlap enough. Against a crowd, the union is the prediction alone."""
    prediction_keys, truth_keys = (
        table.images if across_classes else table.groups for table in (predictions, ground_truth)
    )
    truth_order = np.argsort(truth_keys, kind="stable")
    first = np.searchsorted(truth_keys[truth_order], prediction_keys, "left")
    counts = np.searchsorted(truth_keys[truth_order], prediction_keys, "right") - first
    prediction_areas, truth_areas = predictions.box_areas, ground_truth.box_areas
    parts = []
    for rows in np.array_split(np.arange(len(predictions)), counts.sum() // _PAIRS_AT_ONCE + 1):
        prediction = np.repeat(rows, counts[rows])
        truth = truth_order[first[prediction] + rank_within(prediction)]
        shared = intersection(predictions.boxes[prediction], ground_truth.boxes[truth])
        union = np.where(
            ground_truth.crowd[truth],
            prediction_areas[prediction],
            prediction_areas[prediction] + truth_areas[truth] - shared,
        )
        ious = shared / np.where(shared > 0, union, 1)
        enough = ious >= least_iou
        parts.append((prediction[enough], truth[enough], ious[enough]))
    pairs = Overlaps(*map(np.concatenate, zip(*parts, strict=True)))
    return pairs[np.lexsort((pairs.ious, pairs.predictions))]


def rank_within(groups: Indices) -> Indices:
    """For each row, how many earlier rows are of its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.intp)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
