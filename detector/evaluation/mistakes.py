"""Sorting a model's errors into kinds."""

from dataclasses import dataclass

import numpy as np

from detector.arrays import Indices
from detector.evaluation.matching import FALSE_POSITIVE, TRUE_POSITIVE, match_voc
from detector.evaluation.tables import GroundTruth, Predictions, overlaps
from detector.ops.matching import MATCH_IOU

KINDS = ("wrong class", "loose box", "duplicate", "background", "missed")
_WRONG_CLASS, _LOOSE_BOX, _DUPLICATE, _BACKGROUND, _MISSED = range(len(KINDS))
_NEAR_IOU = 0.1


@dataclass(frozen=True, eq=False)
class Mistakes:
    true_positives: Indices
    """For each class."""
    false_positives: Indices
    by_class: Indices
    """`(classes, KINDS)`."""
    by_image: Indices
    """False positives and false negatives together, for each image."""
    confusion: Indices
    """`(true class, found class)`. The last row is background and the last column is missed."""


def count_mistakes(
    predictions: Predictions, ground_truth: GroundTruth, classes: int, images: int
) -> Mistakes:
    """Counts the errors among `predictions`, which are already cut at the working confidence."""
    near = overlaps(predictions, ground_truth, _NEAR_IOU, across_classes=True)
    same_class = predictions.class_ids[near.predictions] == ground_truth.class_ids[near.ground_truth]
    close = near.ious >= MATCH_IOU
    verdicts, found = match_voc(predictions, ground_truth, near[same_class & close])
    false_positives, true_positives = verdicts == FALSE_POSITIVE, verdicts == TRUE_POSITIVE
    unfound = ~ground_truth.ignored
    unfound[found] = False

    kinds, culprits = np.full(len(predictions), _BACKGROUND), np.zeros(len(predictions), np.intp)
    relevant = false_positives[near.predictions] & ~ground_truth.ignored[near.ground_truth]
    # Later kinds overrule earlier ones.
    for kind, fits in ((_LOOSE_BOX, same_class), (_WRONG_CLASS, close), (_DUPLICATE, same_class & close)):
        best = near[relevant & fits].best()
        kinds[best.predictions], culprits[best.predictions] = kind, best.ground_truth
    # An object with a loose or misnamed box on it has been counted as that error.
    missed = unfound.copy()
    missed[culprits[false_positives & (kinds != _BACKGROUND)]] = False

    by_class = np.zeros((classes, len(KINDS)), np.intp)
    np.add.at(by_class, (predictions.class_ids[false_positives], kinds[false_positives]), 1)
    np.add.at(by_class[:, _MISSED], ground_truth.class_ids[missed], 1)

    misnamed = false_positives & (kinds == _WRONG_CLASS)
    true_class = np.where(true_positives, predictions.class_ids, classes)
    true_class[misnamed] = ground_truth.class_ids[culprits[misnamed]]
    unseen = unfound.copy()
    unseen[culprits[misnamed]] = False
    confusion = np.zeros((classes + 1, classes + 1), np.int32)
    np.add.at(
        confusion,
        (
            true_class[true_positives | false_positives],
            predictions.class_ids[true_positives | false_positives],
        ),
        1,
    )
    np.add.at(confusion[:, classes], ground_truth.class_ids[unseen], 1)

    return Mistakes(
        np.bincount(predictions.class_ids[true_positives], minlength=classes),
        np.bincount(predictions.class_ids[false_positives], minlength=classes),
        by_class,
        np.bincount(
            np.concatenate([predictions.images[false_positives], ground_truth.images[unfound]]),
            minlength=images,
        ),
        confusion,
    )
