"""Deciding which predictions are true positives: within one image and class, by falling score."""

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Floats, Indices, Mask
from detector.evaluation.tables import GroundTruth, Overlaps, Predictions, rank_within

Verdicts = NDArray[np.int8]
FALSE_POSITIVE, TRUE_POSITIVE, IGNORED = 0, 1, 2

COCO_IOUS = np.linspace(0.5, 0.95, 10)


def match_voc(
    predictions: Predictions, ground_truth: GroundTruth, pairs: Overlaps
) -> tuple[Verdicts, Indices]:
    """Each prediction goes to the object that it overlaps most. A second hit is a false positive.

    Returns each prediction's verdict, and the objects that were found.
    """
    verdicts = np.full(len(predictions), FALSE_POSITIVE, np.int8)
    # A crowd covers everything in it, so it must not take a prediction from a single object there.
    in_crowd = ground_truth.crowd[pairs.ground_truth]
    verdicts[pairs.predictions[in_crowd]] = IGNORED
    best = pairs[~in_crowd].best()
    difficult = ground_truth.ignored[best.ground_truth]
    verdicts[best.predictions[difficult]] = IGNORED
    hits = best[~difficult & (rank_within(best.ground_truth) == 0)]
    verdicts[hits.predictions] = TRUE_POSITIVE
    return verdicts, hits.ground_truth


def match_coco(
    predictions: Predictions,
    ground_truth: GroundTruth,
    pairs: Overlaps,
    counted: Mask,
    ious: Floats = COCO_IOUS,
) -> Verdicts:
    """Each prediction takes the best ground-truth box still free, an uncounted one only as a last resort.

    Returns `(predictions, ious)` verdicts. Round n settles the nth prediction of every group at once.
    """
    verdicts = np.full((len(predictions), len(ious)), FALSE_POSITIVE, np.int8)
    taken = np.zeros((len(ground_truth), len(ious)), bool)
    contenders, pair_owner = np.unique(pairs.predictions, return_inverse=True)
    rounds = rank_within(predictions.groups[contenders])[pair_owner]
    order = np.argsort(rounds, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(rounds[order])) + 1) if len(order) else ():
        turn = pairs[rows]
        free = (turn.ious[:, None] >= ious) & (
            ~taken[turn.ground_truth] | ground_truth.crowd[turn.ground_truth, None]
        )
        # Pairs rise by IoU, so position is preference; 0 is left to mean no match.
        preference = np.arange(1, len(rows) + 1) + len(rows) * counted[turn.ground_truth]
        starts = np.flatnonzero(np.diff(turn.predictions, prepend=-1))
        choice = np.maximum.reduceat(free * preference[:, None], starts)
        contender, column = np.nonzero(choice)
        match = turn[(choice[contender, column] - 1) % len(rows)]
        taken[match.ground_truth, column] = True
        verdicts[match.predictions, column] = np.where(counted[match.ground_truth], TRUE_POSITIVE, IGNORED)
    return verdicts
