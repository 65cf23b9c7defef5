"""What a run learns from and is checked on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from detector.classes import align
from detector.datasets.dataset import Dataset
from detector.datasets.discovery import find_splits
from detector.datasets.holding_out import hold_out
from detector.datasets.reader import read_for_training, read_split
from detector.errors import UserError
from detector.evaluation.tables import GroundTruth
from detector.ops.boxes import sizes
from detector.system.wording import counted

_FEW_OBJECTS = 10


@dataclass(frozen=True)
class TrainingData:
    train: Dataset
    validation: Dataset

    @property
    def fingerprint(self) -> str:
        """Changes with the labels, but not when the data set is moved."""
        ground_truth = GroundTruth.of(self.train.samples)
        content = (
            repr(self.train.names).encode() + ground_truth.groups.tobytes() + ground_truth.boxes.tobytes()
        )
        return hashlib.sha256(content).hexdigest()


def load_data(
    path: Path, split: str | None, most_validation_images: int, known: Sequence[str] = ()
) -> TrainingData:
    """Validates on the val split if training does not include it, and otherwise holds a tenth out."""
    splits = find_splits(path)
    train = _without_unused_classes(read_for_training(path, splits, split), known)
    splits = {name: cache(read) for name, read in splits.items()}
    # The editor's val split is empty until one of its photos is checked.
    if "val" in splits and train.split not in ("val", "trainval") and splits["val"]().samples:
        validation = read_split(path, splits, "val")
        if not {sample.image for sample in train.samples} & {sample.image for sample in validation.samples}:
            rows = np.random.default_rng(0).permutation(len(validation.samples))[:most_validation_images]
            return TrainingData(train, validation.subset(sorted(rows), "val"))
    return _hold_out(train, most_validation_images)


def _without_unused_classes(dataset: Dataset, known: Sequence[str]) -> Dataset:
    """A model should not offer a class that it is never shown and does not already know."""
    shown = np.concatenate([sample.class_ids for sample in dataset.samples])
    used = np.union1d(shown, np.flatnonzero(align(dataset.names, known) >= 0))
    names = tuple(dict.fromkeys(dataset.names[class_id] for class_id in used))
    class_ids = align(dataset.names, names)
    return replace(
        dataset, names=names, samples=[replace(s, class_ids=class_ids[s.class_ids]) for s in dataset.samples]
    )


def _hold_out(dataset: Dataset, most: int) -> TrainingData:
    kept, held = hold_out(dataset.samples, most)
    if not held:
        raise UserError(f"{dataset.path} has too few images to hold any out for validation. Label more.")
    train = dataset.subset(kept, dataset.split)
    if between := len(dataset.samples) - len(kept) - len(held):
        train = train.with_notes(f"Not used, {counted(between, 'frame')} next to those held out.")
    return TrainingData(train, dataset.subset(held, f"held out of {dataset.split}"))


def relative_sides(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Each object's width and height as shares of its image's long side, and its class."""
    ground_truth = GroundTruth.of(dataset.samples)
    ground_truth = ground_truth[~ground_truth.crowd & (sizes(ground_truth.boxes) > 0).all(axis=1)]
    long_sides = np.array([max(sample.size) for sample in dataset.samples])
    return sizes(ground_truth.boxes) / long_sides[ground_truth.images, None], ground_truth.class_ids


def check_data(data: TrainingData, size: int) -> list[str]:
    """What a user should know before the time is spent."""
    train = data.train
    sides, class_ids = relative_sides(train)
    counts = np.bincount(class_ids, minlength=len(train.names))
    commonest = ", ".join(f"{train.names[c]} {counts[c]:,}" for c in np.argsort(-counts)[:8])
    lines = [
        f"Training on {train.title}",
        *train.notes,
        f"Validating on {data.validation.title}",
        f"{counts.sum():,} objects in {len(counts)} classes: {commonest}{', ...' * (len(counts) > 8)}",
    ]
    if data.validation.model_labelled:
        lines.append("The labels are model-labelled, so validation measures agreement with that model.")
    if empty := sum(not len(sample.boxes) for sample in train.samples):
        lines.append(f"{empty:,} images have no object, and teach what background is.")
    if rare := [name for name, count in zip(train.names, counts, strict=True) if count < _FEW_OBJECTS]:
        lines.append(f"Under {_FEW_OBJECTS} objects, so likely to be learnt badly: {', '.join(rare)}.")
    if tiny := int((sides.min(axis=1) * size < 4).sum()):
        lines.append(f"{tiny:,} objects are under 4 pixels at size {size}. If they matter, raise --size.")
    return lines
