"""Whether a difference in COCO AP is real, or the luck of which images were chosen."""

from dataclasses import dataclass

import numpy as np

from detector.arrays import Floats
from detector.evaluation.average_precision import COCO_RECALLS, Curve
from detector.evaluation.matching import IGNORED, TRUE_POSITIVE
from detector.evaluation.scoring import Evaluation, class_spans

RESAMPLES = 1000
FEWEST_IMAGES = 20
"""Resampling fewer says little about the images that were not chosen."""
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Difference:
    """The second model's COCO AP less the first's, with its 95% interval."""

    value: float
    low: float
    high: float
    real: bool


def paired_difference(first: Evaluation, second: Evaluation, images: int, seed: int = 0) -> Difference:
    """Draws images with replacement, and scores both models on each same draw."""
    random = np.random.default_rng(seed)
    widest = max(
        images, *(np.bincount(each.predictions.class_ids, minlength=1).max() for each in (first, second))
    )
    differences = []
    for draws in np.array_split(
        np.arange(RESAMPLES), min(RESAMPLES * widest // _CELLS_AT_ONCE + 1, RESAMPLES)
    ):
        copies = random.multinomial(images, np.full(images, 1 / images), len(draws)).astype(np.float32)
        differences.append(resampled_ap(second, copies) - resampled_ap(first, copies))
    low, high = np.percentile(np.concatenate(differences), [2.5, 97.5]).tolist()
    real = images >= FEWEST_IMAGES and (low > 0 or high < 0)
    return Difference(second.overall.coco_ap - first.overall.coco_ap, low, high, real)


def resampled_ap(evaluation: Evaluation, copies: Floats) -> Floats:
    """COCO AP for each row of `copies`, which says how often each image is drawn.

    Matches lie within an image, so they hold in any draw and only the counting is repeated.
    """
    ground_truth, predictions = evaluation.ground_truth, evaluation.predictions
    spans = class_spans(predictions, max(evaluation.classes, default=0) + 1)
    total, classes = np.zeros(len(copies)), np.zeros(len(copies))
    for class_id in evaluation.classes:
        own_images = ground_truth.images[(ground_truth.class_ids == class_id) & ~ground_truth.ignored]
        objects = copies[:, own_images].sum(axis=1, keepdims=True, dtype=np.float64)
        weights = copies[:, predictions.images[spans[class_id]]]
        seen = weights.cumsum(axis=1)
        columns = evaluation.coco_verdicts[spans[class_id]].T
        for verdicts in columns:
            true_positives, ignored = (
                np.flatnonzero(verdicts == TRUE_POSITIVE),
                np.flatnonzero(verdicts == IGNORED),
            )
            skipped = np.pad(weights[:, ignored].cumsum(axis=1), ((0, 0), (1, 0)))[
                :, np.searchsorted(ignored, true_positives)
            ]
            curve = Curve.from_counts(
                weights[:, true_positives].cumsum(axis=1), seen[:, true_positives] - skipped, objects
            )
            total += curve.sampled(COCO_RECALLS) / len(columns)
        classes += objects[:, 0] > 0
    return total / np.maximum(classes, 1)
