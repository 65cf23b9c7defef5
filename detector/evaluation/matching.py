"""Deciding which detections are right: within one image and class, by falling score."""

import numpy as np
from numpy.typing import NDArray

from detector.arrays import Floats, Indices, Mask
from detector.evaluation.tables import Guesses, Overlaps, Truths, rank_within

Verdicts = NDArray[np.int8]
WRONG, RIGHT, IGNORED = 0, 1, 2

MATCH_IOU = 0.5
COCO_IOUS = np.linspace(0.5, 0.95, 10)


def match_voc(guesses: Guesses, truths: Truths, pairs: Overlaps) -> tuple[Verdicts, Indices]:
    """Each guess goes to the truth it overlaps most; a second hit on that truth is wrong.

    Returns each guess's verdict, and the truths that were found.
    """
    verdicts = np.full(len(guesses), WRONG, np.int8)
    # A crowd covers everything in it, so it must not take a guess from a single object there.
    in_crowd = truths.crowd[pairs.truths]
    verdicts[pairs.guesses[in_crowd]] = IGNORED
    best = pairs[~in_crowd].best()
    difficult = truths.ignored[best.truths]
    verdicts[best.guesses[difficult]] = IGNORED
    hits = best[~difficult & (rank_within(best.truths) == 0)]
    verdicts[hits.guesses] = RIGHT
    return verdicts, hits.truths


def match_coco(
    guesses: Guesses, truths: Truths, pairs: Overlaps, counted: Mask, ious: Floats = COCO_IOUS
) -> Verdicts:
    """Each guess takes the best truth still free, an uncounted one only as a last resort.

    Returns `(guesses, ious)` verdicts. Round n settles the nth guess of every group at once.
    """
    verdicts = np.full((len(guesses), len(ious)), WRONG, np.int8)
    taken = np.zeros((len(truths), len(ious)), bool)
    contenders, pair_owner = np.unique(pairs.guesses, return_inverse=True)
    rounds = rank_within(guesses.groups[contenders])[pair_owner]
    order = np.argsort(rounds, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(rounds[order])) + 1) if len(order) else ():
        turn = pairs[rows]
        free = (turn.ious[:, None] >= ious) & (~taken[turn.truths] | truths.crowd[turn.truths, None])
        # Pairs rise by IoU, so position is preference; 0 is left to mean no match.
        preference = np.arange(1, len(rows) + 1) + len(rows) * counted[turn.truths]
        starts = np.flatnonzero(np.diff(turn.guesses, prepend=-1))
        choice = np.maximum.reduceat(free * preference[:, None], starts)
        contender, column = np.nonzero(choice)
        match = turn[(choice[contender, column] - 1) % len(rows)]
        taken[match.truths, column] = True
        verdicts[match.guesses, column] = np.where(counted[match.truths], RIGHT, IGNORED)
    return verdicts
