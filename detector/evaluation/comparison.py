"""Scoring and comparing models on a data set or on a video, for the commands and the window."""

from pathlib import Path

from detector.datasets.dataset import Dataset
from detector.datasets.discovery import LABEL_SUFFIXES
from detector.evaluation.dataset_comparison import DatasetComparison
from detector.evaluation.leakage import unseen_part
from detector.evaluation.model_result import evaluate_models
from detector.media.sources import Video, file_source
from detector.pipeline.job import Job
from detector.system.progress import Progress


def video_at(path: Path) -> Video | None:
    """None for what may be a data set."""
    source = file_source(path)
    is_video = isinstance(source, Video) and path.is_file() and path.suffix.lower() not in LABEL_SUFFIXES
    return Video(path) if is_video else None


def compare_on_dataset(
    dataset: Dataset, job: Job, progress: Progress, split_was_named: bool = False
) -> DatasetComparison:
    dataset, caveats = unseen_part(dataset, [model.info for model in job.models], split_was_named)
    return DatasetComparison.of(dataset, evaluate_models(job, dataset, progress), caveats, job)
