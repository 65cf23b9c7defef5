"""Running models over a data set, and scoring them on the classes that all of them know."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from detector.arrays import Mask
from detector.classes import align, check_known, selection
from detector.datasets.dataset import Dataset, Sample
from detector.datasets.formats.coco import CocoDataset, read_results
from detector.detections import Detections
from detector.errors import UserError
from detector.evaluation.scoring import WORKING_CONF, Evaluation, score
from detector.media.photos import read_image
from detector.media.picture import Frame, Still
from detector.models.protocol import ModelInfo
from detector.pipeline.job import Job
from detector.pipeline.run import run_photo
from detector.pipeline.timing import time_models
from detector.system.hardware import threads_each
from detector.system.progress import Progress
from detector.system.threads import ordered_map

_TIMED_IMAGES = 10
TIMING_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class ModelResult:
    """One model's showing on a data set."""

    name: str
    detections: Sequence[Detections]
    evaluation: Evaluation
    size: int | None = None
    milliseconds: float | None = None
    unknown_classes: tuple[str, ...] = ()
    """Classes with objects in the data set that the model does not know. They are not scored."""
    extra_classes: tuple[str, ...] = ()
    """The model's classes that the data set does not have."""


def classes_to_score(dataset: Dataset, models: Sequence[ModelInfo], wanted: tuple[str, ...] | None) -> Mask:
    scored = np.ones(len(dataset.names), bool)
    if wanted:
        check_known(wanted, dataset.names, "The data set")
        scored &= selection(dataset.names, wanted)
    for model in models:
        scored &= np.isin(np.arange(len(dataset.names)), align(model.names, dataset.names))
        if not (scored & _has_objects(dataset)).any():
            raise UserError(
                f"{model.name} knows none of the classes to score ({', '.join(dataset.names[:10])}). "
                "Use a model trained on them, or rename the classes to match."
            )
    return scored


def _has_objects(dataset: Dataset) -> Mask:
    return np.isin(
        np.arange(len(dataset.names)), np.concatenate([sample.class_ids for sample in dataset.samples])
    )


def predict(
    job: Job, dataset: Dataset, scored: Mask, advance: Callable[[], None] = lambda: None
) -> list[Detections]:
    """Each sample's detections by the job's one model, with the data set's class ids."""
    (model,) = job.models
    class_ids = align(model.info.names, dataset.names)
    # Filtering first keeps classes that are not scored from using up the 100 boxes.
    names = tuple(name for name, c in zip(model.info.names, class_ids, strict=True) if c >= 0 and scored[c])
    job = replace(job, settings=replace(job.settings, classes=names))

    def detect_in(sample: Sample) -> Detections:
        (result,) = run_photo(job, Frame(Still(read_image(sample.image))), threads_each(model.info.workers))
        return replace(
            result.detections, class_ids=class_ids[result.detections.class_ids], names=dataset.names
        )

    detections = []
    for found in ordered_map(detect_in, dataset.samples, model.info.workers):
        detections.append(found)
        advance()
    return detections


def evaluate_models(job: Job, dataset: Dataset, progress: Progress) -> list[ModelResult]:
    scored = classes_to_score(dataset, [model.info for model in job.models], job.settings.classes)
    timed = dataset.samples[:: len(dataset.samples) // _TIMED_IMAGES + 1]
    as_used = replace(job, settings=replace(job.settings, conf=WORKING_CONF, every_class=False))
    timings = time_models(as_used, [Still(read_image(sample.image)) for sample in timed], TIMING_SECONDS)
    done = itertools.count(1)

    def advance() -> None:
        progress.check_in(next(done), len(job.models) * len(dataset.samples))

    results = []
    for model, timing in zip(job.models, timings, strict=True):
        detections = predict(job.alone(model), dataset, scored, advance)
        class_ids = align(model.info.names, dataset.names)
        unknown = np.setdiff1d(np.flatnonzero(_has_objects(dataset)), class_ids)
        results.append(
            ModelResult(
                model.info.name,
                detections,
                score(dataset, detections, scored, max(WORKING_CONF, job.settings.conf)),
                size=timing.size,
                milliseconds=timing.call,
                unknown_classes=tuple(dataset.names[class_id] for class_id in unknown),
                extra_classes=tuple(compress(model.info.names, class_ids < 0)),
            )
        )
    return results


def score_results(file: Path, dataset: Dataset, classes: tuple[str, ...] | None, conf: float) -> ModelResult:
    """Detections made elsewhere, as a COCO results file."""
    if not isinstance(dataset, CocoDataset):
        raise UserError(
            f"A results file uses COCO's ids, and {dataset.path} is {dataset.format}. Give its COCO file."
        )
    detections = [found[found.scores >= conf] if conf else found for found in read_results(file, dataset)]
    scored = classes_to_score(dataset, [], classes)
    return ModelResult(file.name, detections, score(dataset, detections, scored, max(WORKING_CONF, conf)))
