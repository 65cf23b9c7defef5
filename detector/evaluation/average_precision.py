"""The precision-recall curve of one class, and the three APs that are read from it."""

from dataclasses import dataclass

import numpy as np

from detector.arrays import Floats
from detector.evaluation.matching import IGNORED, TRUE_POSITIVE, Verdicts

VOC2007_RECALLS = np.arange(11) / 10
COCO_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class Curve:
    """One point for each true positive, on the last axis. Leading axes are resamplings."""

    recall: Floats
    precision: Floats
    """Smoothed: the best precision at this recall or any higher one."""

    @classmethod
    def of(cls, verdicts: Verdicts, objects: int) -> "Curve":
        """From a class's verdicts over the whole data set, by falling score."""
        seen = np.flatnonzero(verdicts[verdicts != IGNORED] == TRUE_POSITIVE) + 1.0
        return cls.from_counts(np.arange(1.0, len(seen) + 1), seen, objects)

    @classmethod
    def from_counts(cls, true_positives: Floats, seen: Floats, objects: Floats | int) -> "Curve":
        """From running counts of true positives and of all detections."""
        precision = true_positives / np.maximum(seen, 1)
        return cls(
            true_positives / np.maximum(objects, 1),
            np.maximum.accumulate(precision[..., ::-1], axis=-1)[..., ::-1],
        )

    def area(self) -> Floats:
        """VOC2012's AP."""
        return (np.diff(self.recall, prepend=0) * self.precision).sum(axis=-1)

    def sampled(self, recalls: Floats) -> Floats:
        """Mean precision at fixed recalls: VOC2007's AP at 11 of them, COCO's at 101."""
        reached = np.searchsorted(recalls, self.recall, side="right")
        return (np.diff(reached, prepend=0) * self.precision).sum(axis=-1) / len(recalls)

    def precision_at(self, recalls: Floats) -> Floats:
        return np.append(self.precision, 0)[np.searchsorted(self.recall, recalls)]
