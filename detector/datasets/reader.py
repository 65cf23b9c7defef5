"""Telling a data set's format, and choosing its split."""

from pathlib import Path

from detector.datasets import coco, voc, yolo
from detector.datasets.dataset import Dataset, Splits
from detector.datasets.layout import UNSPLIT, split_in
from detector.errors import UserError


def find_splits(path: Path, with_images: bool = True) -> Splits:
    if not path.exists():
        raise UserError(f"There is no data set at {path}. Check the path.")
    splits = coco.find_splits(path, with_images) or voc.find_splits(path) or yolo.find_splits(path)
    if not splits:
        raise UserError(
            f"{path} is not a data set. Give a COCO .json file, a YOLO data.yaml or classes.txt's folder, "
            "or a folder with Pascal VOC .xml files."
        )
    return splits


def read_split(path: Path, splits: Splits, name: str) -> Dataset:
    key = name if name in splits else split_in(name) or name.lower()
    if key not in splits:
        raise UserError(f"{path} has no split {name!r}. Choose from {', '.join(splits)}.")
    dataset = splits[key]()
    if not any(len(sample.boxes) for sample in dataset.samples):
        raise UserError(
            f"The {key} split of {path} has {len(dataset.samples)} images and no labelled object. "
            "Check where its labels are, or choose another --split."
        )
    return dataset


def read_for_scoring(path: Path, split: str | None = None, with_images: bool = True) -> Dataset:
    """By default, a split that `train` leaves alone: val, or test where val is part of trainval."""
    splits = find_splits(path, with_images)
    order = ("test", "val") if "trainval" in splits else ("val", "test")
    return read_split(
        path, splits, split or next(name for name in (*order, UNSPLIT, *splits) if name in splits)
    )


def read_for_training(path: Path, splits: Splits, split: str | None = None) -> Dataset:
    name = split or next((name for name in ("trainval", "train", UNSPLIT) if name in splits), None)
    if name is None:
        raise UserError(
            f"{path} has no train split, only {', '.join(splits)}. Add one, or choose with --split."
        )
    if split_in(name) == "test":
        raise UserError("The test split is for scoring, so training never reads it. Choose another --split.")
    return read_split(path, splits, name)
