"""Filling the report's templates."""

import itertools
from typing import Any

import jinja2
import numpy as np

from detector.evaluation.bootstrap import RESAMPLES
from detector.evaluation.dataset_comparison import DatasetComparison
from detector.evaluation.diagnosis import diagnose, summary
from detector.evaluation.scoring import METRICS, Evaluation
from detector.evaluation.video_comparison import VideoComparison
from detector.report import charts
from detector.report.gallery import dataset_gallery, video_gallery

_CONFUSION_CLASSES, _CURVE_CLASSES = 14, 8


def template(name: str) -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("detector.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["points"] = lambda share: f"{100 * share:.1f}"
    templates.globals.update(
        charts=charts, colours=list(itertools.islice(itertools.cycle(charts.COLOURS), 64))
    )
    return templates.get_template(name)


def render(outcome: DatasetComparison | VideoComparison, with_images: bool = True) -> str:
    if isinstance(outcome, VideoComparison):
        return template("video.html").render(comparison=outcome, gallery=video_gallery(outcome))
    classes = outcome.results[0].evaluation.classes
    commonest = sorted(classes, key=lambda class_id: -classes[class_id].objects)
    return template("dataset.html").render(
        comparison=outcome,
        results=outcome.results,
        metrics=METRICS,
        commonest=commonest,
        curve_classes=commonest[:_CURVE_CLASSES],
        confusions=[
            _confusion(result.evaluation, commonest[:_CONFUSION_CLASSES]) for result in outcome.results
        ],
        gallery=dataset_gallery(outcome) if with_images else [],
        summary=summary,
        diagnose=diagnose,
        resamples=RESAMPLES,
    )


def _confusion(evaluation: Evaluation, shown: list[int]) -> dict[str, Any]:
    """The matrix for the `shown` classes, with all others as one."""
    whole = evaluation.mistakes.confusion
    places = np.full(len(whole), len(shown))
    places[shown], places[-1] = np.arange(len(shown)), len(shown) + 1
    rows, columns = np.nonzero(whole)
    counts = np.zeros((len(shown) + 2,) * 2, int)
    np.add.at(counts, (places[rows], places[columns]), whole[rows, columns])
    names = [evaluation.classes[class_id].name for class_id in shown] + ["other classes"]
    if not counts[-2].any() and not counts[:, -2].any():
        counts, names = np.delete(np.delete(counts, -2, axis=0), -2, axis=1), names[:-1]
    return {
        "columns": [*names, "missed"],
        "rows": list(zip([*names, "background"], counts.tolist(), strict=True)),
    }
