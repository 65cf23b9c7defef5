"""Comparing models on a data set or on a video, for the command and the window."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from detector.datasets.reader import read_for_scoring
from detector.evaluation.findings import Findings
from detector.evaluation.footage import Footage, compare_footage
from detector.evaluation.trial import run_trials
from detector.models.protocol import Model
from detector.sequence import check_classes
from detector.settings import SCORING, Settings
from detector.watcher import Watcher

_ANNOTATION_SUFFIXES = (".json", ".yaml", ".yml")


def compare(
    path: Path, models: Sequence[Model], chosen: dict[str, Any], watcher: Watcher, split: str | None = None
) -> Findings | Footage:
    """`chosen` are changes to the default settings, which differ between a data set and a video."""
    if path.is_file() and path.suffix.lower() not in _ANNOTATION_SUFFIXES:
        settings = Settings(**chosen)
        check_classes(models, settings)
        return compare_footage(path, models, settings, watcher)
    dataset = read_for_scoring(path, split)
    return Findings.of(dataset, run_trials(models, dataset, replace(SCORING, **chosen), watcher))
