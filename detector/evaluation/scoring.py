"""The one evaluator: detections and labels in, metrics out."""

from collections.abc import Iterable, Sequence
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
from detector.evaluation.tables import GroundTruth, Overlaps, Predictions, overlaps, rank_within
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
    scored: Mask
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
    scored = np.ones(classes, bool) if scored is None else scored
    ground_truth = ground_truth[scored[ground_truth.class_ids]]
    predictions = predictions[scored[predictions.class_ids]]
    pairs = overlaps(predictions, ground_truth, MATCH_IOU)
    spans = class_spans(predictions, classes)

    coco = _CocoMatcher(predictions, ground_truth, pairs, spans)
    coco_verdicts, objects = coco.match()
    voc_verdicts, _ = match_voc(predictions, ground_truth, pairs)
    present = np.flatnonzero(objects).tolist()
    curves = {class_id: Curve.of(voc_verdicts[spans[class_id]], objects[class_id]) for class_id in present}
    aps = _ap_table(_coco_aps(coco_verdicts, objects, spans), curves.values())
    mistakes = count_mistakes(
        predictions[predictions.scores >= conf], ground_truth, classes, len(dataset.samples)
    )
    best_f1, best_f1_conf = _best_f1(predictions.scores, voc_verdicts, objects.sum())

    rows = {
        class_id: _row(dataset.names[class_id], np.array([class_id]), own_aps, objects, mistakes)
        for class_id, own_aps in zip(present, aps, strict=True)
    }
    return Evaluation(
        overall=_row("all", np.arange(classes), aps.sum(axis=0) / max(len(aps), 1), objects, mistakes),
        classes=rows,
        coco_details=coco.details(coco_verdicts, objects),
        scored=scored,
        conf=conf,
        best_f1=best_f1,
        best_f1_conf=best_f1_conf,
        curves=curves,
        mistakes=mistakes,
        ground_truth=ground_truth,
        predictions=predictions,
        coco_verdicts=coco_verdicts,
    )


class _CocoMatcher:
    """COCO matches again for each range of object sizes, and counts only an image's best boxes."""

    def __init__(
        self, predictions: Predictions, ground_truth: GroundTruth, pairs: Overlaps, spans: list[slice]
    ) -> None:
        self._predictions, self._ground_truth, self._spans = predictions, ground_truth, spans
        self._ranks = rank_within(predictions.groups)
        self._allowed = self._ranks < _COCO_LIMITS[-1]
        self._pairs = pairs[self._allowed[pairs.predictions]]
        self._areas = predictions.box_areas

    def match(self, smallest: float = 0, largest: float = np.inf) -> tuple[Verdicts, Indices]:
        """The verdicts, and each class's number of objects, within a range of areas."""
        truth = self._ground_truth
        counted = ~truth.ignored & (truth.areas >= smallest) & (truth.areas <= largest)
        verdicts = match_coco(self._predictions, truth, self._pairs, counted)
        excused = (self._areas < smallest) | (self._areas > largest) | ~self._allowed
        verdicts[(verdicts == FALSE_POSITIVE) & excused[:, None]] = IGNORED
        return verdicts, np.bincount(truth.class_ids[counted], minlength=len(self._spans))

    def details(self, verdicts: Verdicts, objects: Indices) -> dict[str, float | None]:
        details = {}
        for limit in _COCO_LIMITS:
            within_limit = verdicts * (self._ranks < limit)[:, None]
            details[f"coco_ar{limit}"] = _mean(_coco_recalls(within_limit, objects, self._spans))
        for size, bounds in _COCO_SIZES.items():
            sized_verdicts, sized_objects = self.match(*bounds)
            details[f"coco_ap_{size}"] = _mean(_coco_aps(sized_verdicts, sized_objects, self._spans))
            details[f"coco_ar_{size}"] = _mean(_coco_recalls(sized_verdicts, sized_objects, self._spans))
        return details


def _ap_table(coco_aps: Floats, voc_curves: Iterable[Curve]) -> Floats:
    """For each class: COCO AP, AP50, AP75, VOC2007 and VOC2012."""
    voc_aps = np.reshape([(curve.sampled(VOC2007_RECALLS), curve.area()) for curve in voc_curves], (-1, 2))
    return np.column_stack([coco_aps.mean(axis=1), coco_aps[:, 0], coco_aps[:, 5], voc_aps])


def _row(name: str, class_ids: Indices, aps: Floats, objects: Indices, mistakes: Mistakes) -> Row:
    true_positives = int(mistakes.true_positives[class_ids].sum())
    false_positives = int(mistakes.false_positives[class_ids].sum())
    total = int(objects[class_ids].sum())
    coco_ap, coco_ap50, coco_ap75, voc07_map, voc12_map = aps.tolist()
    return Row(
        name=name,
        objects=total,
        coco_ap=coco_ap,
        coco_ap50=coco_ap50,
        coco_ap75=coco_ap75,
        voc07_map=voc07_map,
        voc12_map=voc12_map,
        precision=true_positives / max(true_positives + false_positives, 1),
        recall=true_positives / max(total, 1),
        errors=dict(zip(KINDS, mistakes.by_class[class_ids].sum(axis=0).tolist(), strict=True)),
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
