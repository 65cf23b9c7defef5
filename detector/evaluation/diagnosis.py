"""From a row of metrics to one sentence and the most useful next experiment."""

from typing import NamedTuple

from detector.evaluation.scoring import Evaluation, Row

_NOTABLE_GAP = 0.2
_LEAST_USEFUL_CONF = 0.02
_LOOSE_RATIO = 0.5
"""COCO AP under this share of AP50 means that objects are found but not fitted."""


class Diagnosis(NamedTuple):
    verdict: str
    finding: str
    experiment: str


_ADVICE = {
    "wrong class": Diagnosis(
        "confuses classes",
        "It finds objects but names them wrongly",
        "add examples of the classes that it confuses, or raise --class-weight",
    ),
    "loose box": Diagnosis(
        "loose boxes",
        "It finds objects but boxes them loosely",
        "train with --box-loss ciou, a higher --box-weight or a larger --size",
    ),
    "duplicate": Diagnosis("duplicates", "It boxes objects more than once", "lower --iou"),
    "background": Diagnosis(
        "false alarms",
        "It sees objects where none is labelled",
        "raise --conf, look for missing labels, or train with images that hold no object",
    ),
    "missed": Diagnosis(
        "misses objects",
        "It overlooks objects",
        "try a larger --size or --tiles if they are small, or train on more examples",
    ),
}
_TIMID = Diagnosis(
    "too timid",
    "It is right when it speaks but too timid",
    "lower --conf, or train with a higher --object-weight",
)
_FLAWLESS = Diagnosis("no errors", "It makes no errors here", "score it on more, and harder, images")


def diagnose(row: Row) -> Diagnosis:
    total = sum(row.errors.values())
    kind = max(row.errors, key=row.errors.__getitem__)
    counted = f"{row.errors[kind]:,} of its {total:,} errors are of the kind '{kind}'"
    if row.coco_ap50 >= 0.5 and row.coco_ap < _LOOSE_RATIO * row.coco_ap50:
        advice = _ADVICE["loose box"]
        evidence = f"AP50 is {row.coco_ap50:.1%} but COCO AP only {row.coco_ap:.1%}"
    elif not total:
        advice, evidence = _FLAWLESS, f"all {row.objects:,} objects are found"
    elif kind == "missed" and row.precision > row.recall + _NOTABLE_GAP:
        advice = _TIMID
        evidence = f"precision is {row.precision:.0%}, recall {row.recall:.0%}, and {counted}"
    else:
        advice, evidence = _ADVICE[kind], counted
    return advice._replace(finding=f"{advice.finding}: {evidence}.")


def summary(evaluation: Evaluation) -> str:
    diagnosis = diagnose(evaluation.overall)
    text = f"{diagnosis.finding} Next: {diagnosis.experiment}."
    if evaluation.best_f1_conf < _LEAST_USEFUL_CONF:
        return text
    return f"{text} F1 is best ({evaluation.best_f1:.2f}) at --conf {evaluation.best_f1_conf:.2f}."
