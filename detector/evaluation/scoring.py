"""The one evaluator: detections and labels in, metrics out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detector.arrays import Floats, Indices, Mask
from detector.datasets.dataset import Dataset
from detector.detections import Detections
from detector.evaluation.average_precision import COCO_RECALLS, VOC2007_RECALLS, Curve
from detector.evaluation.matching import (
    COCO_IOUS,
    FALSE_POSITIVE,
    IGNORED,
    TRUE_POSITIVE,
    Verdicts,
    match_coco,
    match_voc,
)
from detector.evaluation.mistakes import KINDS, Mistakes, count_mistakes
from detector.evaluation.tables import GroundTruth, Predictions, overlaps, rank_within
from detector.ops.matching import MATCH_IOU
from detector.settings import Settings

WORKING_CONF = Settings().conf
METRICS = {
    "coco_ap": "COCO AP",
    "coco_ap50": "AP50",
    "voc07_map": "VOC2007",
    "voc12_map": "VOC2012",
    "precision": "Precision",
    "recall": "Recall",
}
"""The fields of `Row` that tables show, with their headings."""
_COCO_LIMITS = (1, 10, 100)
_COCO_SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}


@dataclass(frozen=True)
class Row:
    """The metrics of one class, or of all. Each runs from 0 to 1."""

    name: str
    objects: int
    coco_ap: float
    coco_ap50: float
    coco_ap75: float
    voc07_map: float
    voc12_map: float
    precision: float
    recall: float
    errors: dict[str, int]


@dataclass(frozen=True, eq=False)
class Evaluation:
    overall: Row
    classes: dict[int, Row]
    """By class id, for the scored classes that have objects."""
    coco_details: dict[str, float | None]
    """AP and average recall by object size and by boxes allowed. None where there is no such object."""
    conf: float
    """Where precision, recall and errors were counted."""
    best_f1: float
    best_f1_conf: float
    curves: dict[int, Curve]
    mistakes: Mistakes
    ground_truth: GroundTruth
    predictions: Predictions
    coco_verdicts: Verdicts


def score(
    dataset: Dataset, detections: Sequence[Detections], scored: Mask | None = None, conf: float = WORKING_CONF
) -> Evaluation:
    """Scores each sample's detections, whose class ids are the data set's, on the `scored` classes."""
    classes = len(dataset.names)
    ground_truth, predictions = GroundTruth.of(dataset.samples), Predictions.of(detections)
    if scored is not None:
        ground_truth, predictions = (
            ground_truth[scored[ground_truth.class_ids]],
            predictions[scored[predictions.class_ids]],
        )
    pairs = overlaps(predictions, ground_truth, MATCH_IOU)
    ranks, prediction_areas = rank_within(predictions.groups), predictions.box_areas
    allowed = ranks < _COCO_LIMITS[-1]
    spans = class_spans(predictions, classes)

    def coco(smallest: float, largest: float) -> tuple[Verdicts, Indices]:
        counted = ~ground_truth.ignored & (ground_truth.areas >= smallest) & (ground_truth.areas <= largest)
        verdicts = match_coco(predictions, ground_truth, pairs[allowed[pairs.predictions]], counted)
        other_size = (prediction_areas < smallest) | (prediction_areas > largest)
        verdicts[(verdicts == FALSE_POSITIVE) & (other_size | ~allowed)[:, None]] = IGNORED
        return verdicts, np.bincount(ground_truth.class_ids[counted], minlength=classes)

    coco_verdicts, objects = coco(0, np.inf)
    details = {
        f"coco_ar{limit}": _mean(_coco_recalls(coco_verdicts * (ranks < limit)[:, None], objects, spans))
        for limit in _COCO_LIMITS
    }
    for size, bounds in _COCO_SIZES.items():
        verdicts, sized_objects = coco(*bounds)
        details[f"coco_ap_{size}"] = _mean(_coco_aps(verdicts, sized_objects, spans))
        details[f"coco_ar_{size}"] = _mean(_coco_recalls(verdicts, sized_objects, spans))

    present = np.flatnonzero(objects)
    voc_verdicts, _ = match_voc(predictions, ground_truth, pairs)
    curves = {int(c): Curve.of(voc_verdicts[spans[c]], objects[c]) for c in present}
    coco_aps = _coco_aps(coco_verdicts, objects, spans)
    voc_aps = np.reshape(
        [(curve.sampled(VOC2007_RECALLS), curve.area()) for curve in curves.values()], (-1, 2)
    )
    aps = np.column_stack([coco_aps.mean(axis=1), coco_aps[:, 0], coco_aps[:, 5], voc_aps])
    mistakes = count_mistakes(
        predictions[predictions.scores >= conf], ground_truth, classes, len(dataset.samples)
    )

    def row(name: str, class_ids: Indices, own_aps: Floats) -> Row:
        right, wrong, total = (int(n[class_ids].sum()) for n in (mistakes.right, mistakes.wrong, objects))
        errors = dict(zip(KINDS, mistakes.by_class[class_ids].sum(axis=0).tolist(), strict=True))
        ap, ap50, ap75, voc07, voc12 = own_aps.tolist()
        return Row(
            name,
            total,
            ap,
            ap50,
            ap75,
            voc07,
            voc12,
            right / max(right + wrong, 1),
            right / max(total, 1),
            errors,
        )

    return Evaluation(
        row("all", np.arange(classes), aps.sum(axis=0) / max(len(aps), 1)),
        {int(c): row(dataset.names[c], np.array([c]), own) for c, own in zip(present, aps, strict=True)},
        details,
        conf,
        *_best_f1(predictions.scores, voc_verdicts, objects.sum()),
        curves,
        mistakes,
        ground_truth,
        predictions,
        coco_verdicts,
    )


def class_spans(predictions: Predictions, classes: int) -> list[slice]:
    ends = np.searchsorted(predictions.class_ids, np.arange(classes + 1))
    return list(map(slice, ends[:-1], ends[1:]))


def _coco_aps(verdicts: Verdicts, objects: Indices, spans: list[slice]) -> Floats:
    """`(classes with objects, IoU thresholds)`."""
    aps = [
        Curve.of(column, objects[c]).sampled(COCO_RECALLS)
        for c in np.flatnonzero(objects)
        for column in verdicts[spans[c]].T
    ]
    return np.reshape(aps, (-1, len(COCO_IOUS)))


def _coco_recalls(verdicts: Verdicts, objects: Indices, spans: list[slice]) -> Floats:
    return np.array(
        [
            (verdicts[spans[c]] == TRUE_POSITIVE).sum() / objects[c] / len(COCO_IOUS)
            for c in np.flatnonzero(objects)
        ]
    )


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if values.size else None


def _best_f1(scores: Floats, verdicts: Verdicts, objects: int) -> tuple[float, float]:
    """The best F1 over all classes together, and the confidence that gives it."""
    scores, verdicts = scores[verdicts != IGNORED], verdicts[verdicts != IGNORED]
    if not (verdicts == TRUE_POSITIVE).any():
        return 0.0, WORKING_CONF
    order = np.argsort(-scores, kind="stable")
    f1 = 2 * np.cumsum(verdicts[order] == TRUE_POSITIVE) / (np.arange(1, len(order) + 1) + objects)
    f1[np.diff(scores[order], append=-np.inf) == 0] = 0  # No threshold cuts between equal scores.
    return float(f1.max()), float(scores[order][f1.argmax()])
