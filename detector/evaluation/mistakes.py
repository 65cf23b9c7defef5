"""Sorting a model's errors into kinds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from detector.arrays import Indices, Mask
from detector.datasets.dataset import Sample
from detector.detections import Detections
from detector.evaluation.matching import FALSE_POSITIVE, TRUE_POSITIVE, match_voc
from detector.evaluation.tables import GroundTruth, Predictions, overlaps
from detector.ops.matching import MATCH_IOU
from detector.system.wording import counted

KINDS = ("wrong class", "loose box", "duplicate", "background", "missed")
KIND_TITLES = {kind: "false alarm" if kind == "background" else kind for kind in KINDS}
HIT = "hit"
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
    """Errors of every kind, for each image."""
    confusion: Indices
    """`(true class, found class)`. The last row is background and the last column is missed."""


@dataclass(frozen=True, eq=False)
class _Verdicts:
    predictions: Predictions
    ground_truth: GroundTruth
    true_positives: Mask
    false_positives: Mask
    kinds: Indices
    """Of each false positive."""
    culprits: Indices
    """The object that each false positive is about, unless it is background."""
    unfound: Mask

    @classmethod
    def of(cls, predictions: Predictions, ground_truth: GroundTruth) -> "_Verdicts":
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
        return cls(predictions, ground_truth, true_positives, false_positives, kinds, culprits, unfound)

    @classmethod
    def in_samples(cls, samples: Sequence[Sample], found: Sequence[Detections], scored: Mask) -> "_Verdicts":
        predictions, ground_truth = Predictions.of(found), GroundTruth.of(samples)
        return cls.of(
            predictions[scored[predictions.class_ids]], ground_truth[scored[ground_truth.class_ids]]
        )

    @property
    def missed(self) -> Mask:
        """An object with a loose or misnamed box on it has been counted as that error."""
        missed = self.unfound.copy()
        missed[self.culprits[self.false_positives & (self.kinds != _BACKGROUND)]] = False
        return missed

    @property
    def errors(self) -> tuple[Indices, Indices, Indices]:
        """The image, the class and the kind of each."""
        wrong, missed = self.predictions[self.false_positives], self.ground_truth[self.missed]
        return (
            np.concatenate([wrong.images, missed.images]),
            np.concatenate([wrong.class_ids, missed.class_ids]),
            np.concatenate([self.kinds[self.false_positives], np.full(len(missed), _MISSED)]),
        )

    def confusion(self, classes: int) -> Indices:
        found_class, true_class = self.predictions.class_ids, self.ground_truth.class_ids
        misnamed = self.false_positives & (self.kinds == _WRONG_CLASS)
        rows = np.where(self.true_positives, found_class, classes)
        rows[misnamed] = true_class[self.culprits[misnamed]]
        unseen = self.unfound.copy()
        unseen[self.culprits[misnamed]] = False
        judged = self.true_positives | self.false_positives
        confusion = np.zeros((classes + 1, classes + 1), np.int32)
        np.add.at(confusion, (rows[judged], found_class[judged]), 1)
        np.add.at(confusion[:, classes], true_class[unseen], 1)
        return confusion


def count_mistakes(
    predictions: Predictions, ground_truth: GroundTruth, classes: int, images: int
) -> Mistakes:
    """Counts the errors among `predictions`, which are already cut at the working confidence."""
    verdicts = _Verdicts.of(predictions, ground_truth)
    in_images, class_ids, kinds = verdicts.errors
    by_class = np.zeros((classes, len(KINDS)), np.intp)
    np.add.at(by_class, (class_ids, kinds), 1)
    return Mistakes(
        true_positives=np.bincount(predictions.class_ids[verdicts.true_positives], minlength=classes),
        false_positives=np.bincount(predictions.class_ids[verdicts.false_positives], minlength=classes),
        by_class=by_class,
        by_image=np.bincount(in_images, minlength=images),
        confusion=verdicts.confusion(classes),
    )


def count_errors(
    samples: Sequence[Sample],
    found: Sequence[Detections],
    scored: Mask,
    class_id: int | None,
    kind: str | None,
) -> Indices:
    """For each sample, of one class or one kind if they are given."""
    images, class_ids, kinds = _Verdicts.in_samples(samples, found, scored).errors
    wanted = np.ones(len(images), bool)
    if class_id is not None:
        wanted &= class_ids == class_id
    if kind is not None:
        wanted &= kinds == KINDS.index(kind)
    return np.bincount(images[wanted], minlength=len(samples))


class Finding(NamedTuple):
    """One box to mark on a photo: a hit, or one of the `KINDS` of error."""

    box: tuple[float, ...]
    label: str
    kind: str

    @property
    def is_error(self) -> bool:
        return self.kind != HIT

    @property
    def caption(self) -> str:
        return f"{self.label}: {KIND_TITLES.get(self.kind, self.kind)}"


def findings(sample: Sample, found: Detections, scored: Mask) -> list[Finding]:
    """Hits first, so that errors are drawn over them."""
    verdicts = _Verdicts.in_samples([sample], [found], scored)
    hits = verdicts.predictions[verdicts.true_positives]
    wrong, missed = verdicts.predictions[verdicts.false_positives], verdicts.ground_truth[verdicts.missed]
    kinds = [HIT] * len(hits) + [KINDS[kind] for kind in verdicts.errors[2]]
    boxes = np.concatenate([hits.boxes, wrong.boxes, missed.boxes]).tolist()
    class_ids = np.concatenate([hits.class_ids, wrong.class_ids, missed.class_ids]).tolist()
    return [
        Finding(tuple(box), found.names[class_id], kind)
        for box, class_id, kind in zip(boxes, class_ids, kinds, strict=True)
    ]


def tally(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.kind for finding in findings)
    plurals = {"wrong class": "wrong classes", "loose box": "loose boxes", "missed": "missed"}
    errors = (
        counted(counts[kind], KIND_TITLES[kind], plurals.get(kind, "")) for kind in KINDS if counts[kind]
    )
    return ", ".join([counted(counts[HIT], HIT), *errors])
