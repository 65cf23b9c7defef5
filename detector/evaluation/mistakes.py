"""Sorting a model's errors into kinds."""

from dataclasses import dataclass

import numpy as np

from detector.arrays import Indices
from detector.evaluation.matching import MATCH_IOU, RIGHT, WRONG, match_voc
from detector.evaluation.tables import Guesses, Truths, overlaps

KINDS = ("wrong class", "loose box", "duplicate", "background", "missed")
_WRONG_CLASS, _LOOSE_BOX, _DUPLICATE, _BACKGROUND, _MISSED = range(len(KINDS))
_NEAR_IOU = 0.1


@dataclass(frozen=True, eq=False)
class Mistakes:
    right: Indices
    """Right detections, for each class."""
    wrong: Indices
    by_class: Indices
    """`(classes, KINDS)`."""
    by_image: Indices
    """Wrong detections and unfound objects together, for each image."""
    confusion: Indices
    """`(true class, found class)`. The last row is background and the last column is missed."""


def count_mistakes(guesses: Guesses, truths: Truths, classes: int, images: int) -> Mistakes:
    """Counts the errors among `guesses`, which are already cut at the working confidence."""
    near = overlaps(guesses, truths, _NEAR_IOU, across_classes=True)
    same_class = guesses.class_ids[near.guesses] == truths.class_ids[near.truths]
    close = near.ious >= MATCH_IOU
    verdicts, found = match_voc(guesses, truths, near[same_class & close])
    wrong, right = verdicts == WRONG, verdicts == RIGHT
    unfound = ~truths.ignored
    unfound[found] = False

    kinds, culprits = np.full(len(guesses), _BACKGROUND), np.zeros(len(guesses), np.intp)
    relevant = wrong[near.guesses] & ~truths.ignored[near.truths]
    # Later kinds overrule earlier ones.
    for kind, fits in ((_LOOSE_BOX, same_class), (_WRONG_CLASS, close), (_DUPLICATE, same_class & close)):
        best = near[relevant & fits].best()
        kinds[best.guesses], culprits[best.guesses] = kind, best.truths
    # An object with a loose or misnamed box on it has been counted as that error.
    missed = unfound.copy()
    missed[culprits[wrong & (kinds != _BACKGROUND)]] = False

    by_class = np.zeros((classes, len(KINDS)), np.intp)
    np.add.at(by_class, (guesses.class_ids[wrong], kinds[wrong]), 1)
    np.add.at(by_class[:, _MISSED], truths.class_ids[missed], 1)

    misnamed = wrong & (kinds == _WRONG_CLASS)
    true_class = np.where(right, guesses.class_ids, classes)
    true_class[misnamed] = truths.class_ids[culprits[misnamed]]
    unseen = unfound.copy()
    unseen[culprits[misnamed]] = False
    confusion = np.zeros((classes + 1, classes + 1), np.int32)
    np.add.at(confusion, (true_class[right | wrong], guesses.class_ids[right | wrong]), 1)
    np.add.at(confusion[:, classes], truths.class_ids[unseen], 1)

    return Mistakes(
        np.bincount(guesses.class_ids[right], minlength=classes),
        np.bincount(guesses.class_ids[wrong], minlength=classes),
        by_class,
        np.bincount(np.concatenate([guesses.images[wrong], truths.images[unfound]]), minlength=images),
        confusion,
    )
