"""Choosing the split to read."""

from pathlib import Path

from detector.datasets.dataset import Dataset, Splits
from detector.datasets.discovery import find_splits
from detector.datasets.layout import UNSPLIT, split_in
from detector.errors import UserError


def read_split(path: Path, splits: Splits, name: str) -> Dataset:
    key = name if name in splits else split_in(name) or name.lower()
    if key not in splits:
        raise UserError(f"{path} has no split {name!r}. Choose from {', '.join(splits)}.")
    dataset = splits[key]()
    labelled = [sample for sample in dataset.samples if len(sample.boxes)]
    if not labelled:
        raise UserError(
            f"The {key} split of {path} has {len(dataset.samples)} images and no labelled object. "
            f"{' '.join([*dataset.notes, 'Check'])} where its labels are, or choose another --split."
        )
    if all(sample.boxes.max() <= 1 < min(sample.size) for sample in labelled):
        raise UserError(
            f"Every box in {dataset.label_files[0]} lies within one pixel. "
            f"{dataset.format} counts in pixels, not in fractions of the image. Convert them."
        )
    return dataset


def read_for_scoring(path: Path, split: str | None = None, with_images: bool = True) -> Dataset:
    """By default, a split that `train` leaves alone: val, or test where val is part of trainval."""
    splits = find_splits(path, with_images)
    order = ("test", "val") if "trainval" in splits else ("val", "test")
    usual = next(name for name in (*order, UNSPLIT, *splits) if name in splits)
    return read_split(path, splits, split or usual)


def read_for_training(path: Path, splits: Splits, split: str | None = None) -> Dataset:
    name = split or next((name for name in ("trainval", "train", UNSPLIT) if name in splits), None)
    others = [name for name in splits if name not in ("val", "test")]
    if name is None and len(others) == 1:  # CVAT calls it default.
        (name,) = others
    if name is None:
        raise UserError(
            f"{path} has no train split, only {', '.join(splits)}. Add one, or choose with --split."
        )
    if split_in(name) == "test":
        raise UserError("The test split is for scoring, so training never reads it. Choose another --split.")
    return read_split(path, splits, name)
