"""Non-maximum suppression. Boxes suppress only boxes of their own group, usually their class."""

from collections.abc import Callable
from functools import partial

import numpy as np

from detector.arrays import Floats, Indices, Mask
from detector.ops.boxes import iou

Overlap = Callable[[Floats, Floats], Floats]

# Comparing all pairs is quadratic. Working through the ranking in blocks compares each box with
# its own block and the few boxes kept so far.
_BLOCK = 192
_SOFT_SIGMA = 0.5


def nms(
    boxes: Floats,
    scores: Floats,
    groups: Indices,
    threshold: float,
    limit: int | None = None,
    overlap: Overlap = iou,
) -> Indices:
    """Indices, best first, of the boxes that no better kept box overlaps by more than `threshold`."""
    clashes = partial(_clashes, boxes, groups, threshold, overlap)
    ranking = np.argsort(-scores, kind="stable")
    kept = ranking[:0]
    for start in range(0, len(ranking), _BLOCK):
        block = ranking[start : start + _BLOCK]
        if len(kept):
            block = block[~clashes(kept, block).any(axis=0)]
        kept = np.concatenate([kept, block[_survivors(clashes(block, block))]])
        if limit is not None and len(kept) >= limit:
            break
    return kept[:limit]


def suppressors(
    boxes: Floats, groups: Indices, kept: Indices, threshold: float, overlap: Overlap = iou
) -> Indices:
    """For each box, the one of `nms`'s kept boxes that removed it, or -1."""
    removed_by = np.full(len(boxes), -1)
    if len(kept):
        clashes = _clashes(boxes, groups, threshold, overlap, kept, np.arange(len(boxes)))
        removed_by = np.where(clashes.any(axis=0), kept[clashes.argmax(axis=0)], -1)
        removed_by[kept] = -1
    return removed_by


def _clashes(
    boxes: Floats, groups: Indices, threshold: float, overlap: Overlap, a: Indices, b: Indices
) -> Mask:
    return (overlap(boxes[a], boxes[b]) > threshold) & (groups[a, None] == groups[b])


def _survivors(clashes: Mask) -> list[int]:
    """The greedy pass over ranked rows. One Python integer holds a flag for each box."""
    rows = np.packbits(clashes, axis=1, bitorder="little")
    survivors, suppressed = [], 0
    for index in range(len(rows)):
        if not suppressed >> index & 1:
            survivors.append(index)
            suppressed |= int.from_bytes(rows[index].tobytes(), "little")
    return survivors


def soft_nms(
    boxes: Floats, scores: Floats, groups: Indices, floor: float, limit: int | None = None
) -> tuple[Indices, Floats]:
    """Gaussian soft-NMS: overlap lowers a score instead of removing the box.

    Returns the indices and new scores, best first, of the boxes that stay at or above `floor`.
    """
    scores = scores.copy()
    waiting = np.flatnonzero(scores >= floor)
    kept: list[int] = []
    while len(waiting) and len(kept) != limit:
        best = waiting[scores[waiting].argmax()]
        kept.append(best)
        waiting = waiting[waiting != best]
        rivals = waiting[groups[waiting] == groups[best]]
        scores[rivals] *= np.exp(-np.square(iou(boxes[[best]], boxes[rivals])[0]) / _SOFT_SIGMA)
        waiting = waiting[scores[waiting] >= floor]
    indices = np.array(kept, np.intp)
    return indices, scores[indices]
