"""Comparing models on a data set or on a video, for the command and the window."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from detector.datasets.reader import read_for_scoring
from detector.evaluation.dataset_comparison import DatasetComparison
from detector.evaluation.model_result import evaluate_models
from detector.evaluation.video_comparison import VideoComparison, compare_on_video
from detector.models.protocol import Model
from detector.pipeline.frames import check_classes
from detector.settings import SCORING, Settings
from detector.system.progress import Progress

_ANNOTATION_SUFFIXES = (".json", ".yaml", ".yml")


def compare(
    path: Path, models: Sequence[Model], chosen: dict[str, Any], progress: Progress, split: str | None = None
) -> DatasetComparison | VideoComparison:
    """`chosen` are changes to the default settings, which differ between a data set and a video."""
    if path.is_file() and path.suffix.lower() not in _ANNOTATION_SUFFIXES:
        settings = Settings(**chosen)
        check_classes(models, settings)
        return compare_on_video(path, models, settings, progress)
    dataset = read_for_scoring(path, split)
    return DatasetComparison.of(
        dataset, evaluate_models(models, dataset, replace(SCORING, **chosen), progress)
    )
