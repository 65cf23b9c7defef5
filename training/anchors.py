"""The anchor designer: k-means on box shapes, with IoU as the measure of nearness."""

import re

import numpy as np

from detector.arrays import Floats
from detector.errors import UserError
from detector.ops.boxes import from_centres, iou

_RESTARTS, _ROUNDS = 4, 30


def _shape_iou(sides: Floats, anchors: Floats) -> Floats:
    return iou(*(from_centres(np.zeros_like(each), each) for each in (sides, anchors)))


def coverage(sides: Floats, anchors: Floats) -> tuple[float, float]:
    """The mean best IoU of `(n, 2)` box sides with the anchors, and the share of boxes above 0.5."""
    best = _shape_iou(sides, anchors).max(axis=1)
    return float(best.mean()), float((best > 0.5).mean())


def cluster(sides: Floats, count: int, seed: int = 0) -> Floats:
    """`(count, 2)` anchors, smallest first."""
    random = np.random.default_rng(seed)
    anchors = max(
        (_k_means(sides, count, random) for _ in range(_RESTARTS)), key=lambda each: coverage(sides, each)
    )
    return anchors[np.argsort(anchors.prod(axis=1))]


def _k_means(sides: Floats, count: int, random: np.random.Generator) -> Floats:
    anchors = random.choice(sides, 1)
    while len(anchors) < count:  # k-means++: start from shapes that are covered badly.
        need = np.square(1 - _shape_iou(sides, anchors).max(axis=1)) + 1e-12
        anchors = np.concatenate([anchors, random.choice(sides, 1, p=need / need.sum())])
    for _ in range(_ROUNDS):
        nearest = _shape_iou(sides, anchors).argmax(axis=1)
        moved = np.array(
            [np.median(sides[nearest == at], axis=0) if at in nearest else anchors[at] for at in range(count)]
        )
        if np.array_equal(moved, anchors):
            break
        anchors = moved
    return anchors


def format_anchors(anchors: Floats) -> str:
    return ",".join(f"{max(width, 1):.0f}x{max(height, 1):.0f}" for width, height in anchors)


def parse_anchors(text: str) -> tuple[tuple[float, float], ...]:
    side = r"(\d+(?:\.\d+)?)"
    pairs = [
        re.fullmatch(rf"\s*{side}\s*[x×]\s*{side}\s*", part.lower())
        for part in re.split("[,;]", text.strip(",; "))
    ]
    anchors = tuple((float(pair[1]), float(pair[2])) for pair in pairs if pair)
    if len(anchors) != len(pairs) or not all(map(all, anchors)):
        raise UserError(f"Cannot read the anchors {text!r}. Write them as 30x60,75x170,200x380.")
    return anchors
