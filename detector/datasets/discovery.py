"""Telling which formats a folder holds labels in, and which of them is the data set."""

import mmap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from detector.arrays import Floats
from detector.classes import canonical
from detector.datasets.annotations import many_images_a_file, one_file_an_image
from detector.datasets.dataset import Dataset, LabelSet, Sample, Splits
from detector.datasets.formats import coco, createml, cvat, label_studio, labelme, voc, yolo
from detector.datasets.formats.yolo_config import DESCRIPTION_SUFFIXES
from detector.datasets.layout import Inventory, absolute, fold
from detector.errors import UserError
from detector.system.wording import counted, listed

LABEL_SUFFIXES = (".json", ".xml", ".txt", ".names", ".labels", *DESCRIPTION_SUFFIXES)

_MARKS: dict[str, list[tuple[str, tuple[bytes, ...]]]] = {
    ".json": [
        ("labelme", (b'"shapes"', b'"imagePath"')),
        (coco.FORMAT, (b'"images"', b'"categories"')),
        ("Label Studio", (b'"original_width"',)),
        ("CreateML", (b'"annotation', b'"coordinates"')),
        ("CreateML", (b'"annotations"', b'"verified"')),
    ],
    ".xml": [("CVAT", (b"<annotations",)), (voc.FORMAT, (b"<annotation",))],
}
"""What a file of each format is sure to hold."""
_WHOLE_SET_PARSERS = {"CVAT": cvat.parse, "Label Studio": label_studio.parse, "CreateML": createml.parse}
_SAME_WITHIN_PIXELS = 2.0


class NoLabels(UserError):
    """Whatever else the folder holds."""


def find_splits(path: Path, with_images: bool = True) -> Splits:
    if not path.exists():
        raise UserError(f"There is no data set at {path}. Check the path.")
    inventory = _inventory(absolute(path))
    if path.is_file():
        label_sets = _chosen_set(absolute(path), inventory, with_images)
    else:
        label_sets = _all_sets(inventory, with_images)
    usable = [each for each in label_sets if each.splits]
    if not usable:
        raise _not_a_data_set(path, label_sets)
    orphans = [file for each in label_sets for file in each.orphans]
    usable.sort(key=lambda each: (-len(each.splits), -len(each.files)))
    first = usable[0]
    return {split: partial(_read, path, split, usable, orphans, inventory) for split in first.splits}


def _inventory(path: Path) -> Inventory:
    """A folder of labels alone, such as `Annotations`, stands for the one that holds it."""
    if path.is_file():
        # It may lie among anything, as in a downloads folder.
        return Inventory(path.parent, depth=6, strict=False)
    inventory = Inventory(path)
    if not inventory.images and fold(path.name) in ("annotations", "labels"):
        return Inventory(path.parent, depth=6, strict=False)
    return inventory


def _format_of(file: Path) -> str | None:
    if not file.stat().st_size:
        return None
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for format, marks in _MARKS.get(file.suffix.lower(), ()):
            if all(content.find(mark) >= 0 for mark in marks):
                return format
    return None


def _files_by_format(inventory: Inventory) -> dict[str, list[Path]]:
    stems = {fold(image.stem) for image in inventory.images}
    by_format, unknown = defaultdict(list), []
    for file in inventory.files(".json", ".xml"):
        format = _format_of(file)
        if format == coco.FORMAT and file.parent != inventory.root and coco.is_editor_file(file):
            continue  # The editor's folder is a data set of its own, wherever it lies.
        if format:
            by_format[format].append(file)
        elif fold(file.stem) in stems:
            unknown.append(file)
    # Among others that are labels, a file named after an image is a damaged label and must be reported.
    for format, suffix in ((voc.FORMAT, ".xml"), ("labelme", ".json")):
        if format in by_format:
            by_format[format] += (file for file in unknown if file.suffix.lower() == suffix)
    return by_format


def _label_set(format: str, files: Sequence[Path], inventory: Inventory, with_images: bool) -> LabelSet:
    if format == coco.FORMAT:
        return coco.find(files, inventory, with_images)
    if format == voc.FORMAT:
        return voc.find(files, inventory)
    if format == "labelme":
        return one_file_an_image(format, files, inventory, labelme.parse)
    return many_images_a_file(format, files, inventory, _WHOLE_SET_PARSERS[format])


def _all_sets(inventory: Inventory, with_images: bool) -> list[LabelSet]:
    by_format, text = _files_by_format(inventory), yolo.find(inventory)
    if text and by_format and len(text.files) + len(text.orphans) <= 1 and text.stated:
        text = None  # A description with no labels is left from a conversion that was never made.
    if text and text.stated:
        others = [file for files in by_format.values() for file in files]
        return [replace(text, orphans=[*text.orphans, *others])]
    label_sets = [_label_set(format, files, inventory, with_images) for format, files in by_format.items()]
    return [*label_sets, *filter(None, [text])]


def _chosen_set(file: Path, inventory: Inventory, with_images: bool) -> list[LabelSet]:
    """A file that holds many images' labels is the data set. Any other chooses its format in its folder."""
    suffix = file.suffix.lower()
    if suffix not in LABEL_SUFFIXES:
        return []
    if suffix not in _MARKS:
        return list(filter(None, [yolo.find(_with_images_near(inventory, file), file)]))
    format = _format_of(file) or (coco.FORMAT if suffix == ".json" else voc.FORMAT)
    if format in (voc.FORMAT, "labelme"):
        inventory = _with_images_near(inventory, file)
        return [_label_set(format, _files_by_format(inventory).get(format, [file]), inventory, with_images)]
    return [_label_set(format, [file], inventory, with_images)]


def _with_images_near(inventory: Inventory, file: Path) -> Inventory:
    if inventory.images or file.suffix.lower() in DESCRIPTION_SUFFIXES:
        return inventory
    return Inventory(inventory.root.parent, depth=6, strict=False)


def _not_a_data_set(path: Path, label_sets: Sequence[LabelSet]) -> UserError:
    if orphans := [file for each in label_sets for file in each.orphans]:
        return UserError(f"No image in {path} goes with its labels: {listed(orphans, 3)}. Add the images.")
    return NoLabels(
        f"{path} is not a data set. Give a folder or a file with labels as COCO, Pascal VOC, YOLO, "
        "CVAT, Label Studio, labelme or CreateML."
    )


def _read(
    path: Path, split: str, label_sets: Sequence[LabelSet], orphans: Sequence[Path], inventory: Inventory
) -> Dataset:
    first, *others = label_sets
    dataset = replace(first.splits[split](), path=path)
    for other in others:
        _check_agreement(dataset, other)
        dataset = dataset.with_notes(f"The {other.format} labels agree with these, and were not used.")
    if orphans:
        names = [
            file.relative_to(inventory.root) if file.is_relative_to(inventory.root) else file
            for file in orphans
        ]
        dataset = dataset.with_notes(f"Not used, {counted(len(orphans), 'label file')}: {listed(names, 10)}.")
    if other_splits := [name for name in first.splits if name != split]:
        dataset = dataset.with_notes(f"Its other splits: {', '.join(other_splits)}.")
    elif (
        path.is_dir() and not _lists_its_unchecked(dataset) and (unused := _unused_images(dataset, inventory))
    ):
        dataset = dataset.with_notes(
            f"Not used, {counted(len(unused), 'image')} outside the labels: {listed(unused, 3)}."
        )
    return dataset


def _lists_its_unchecked(dataset: Dataset) -> bool:
    return dataset.format == coco.FORMAT and coco.is_editor_file(dataset.label_files[0])


def _unused_images(dataset: Dataset, inventory: Inventory) -> list[Path]:
    used = {sample.image for sample in dataset.samples}
    located = used & set(inventory.images)
    return (
        [image.relative_to(inventory.root) for image in inventory.images if image not in used]
        if located
        else []
    )


def _check_agreement(dataset: Dataset, other: LabelSet) -> None:
    """With nothing to say which format is meant, both must give the same boxes."""
    theirs = [read() for read in other.splits.values()]
    boxes = {sample.image: _boxes_by_class(sample, each) for each in theirs for sample in each.samples}
    for sample in dataset.samples:
        own, rival = _boxes_by_class(sample, dataset), boxes.get(sample.image, {})
        if own.keys() != rival.keys() or not all(_same_boxes(own[name], rival[name]) for name in own):
            ours = _file_for(sample, dataset.label_files)
            raise UserError(
                f"The {dataset.format} and the {other.format} labels differ for {sample.image}. "
                f"Give the one you mean: {ours} or {_file_for(sample, other.files)}."
            )


def _file_for(sample: Sample, files: Sequence[Path]) -> Path:
    return next((file for file in files if fold(file.stem) == fold(sample.image.stem)), files[0])


def _boxes_by_class(sample: Sample, dataset: Dataset) -> dict[str, Floats]:
    return {
        canonical(dataset.names[class_id]): sample.boxes[sample.class_ids == class_id]
        for class_id in np.unique(sample.class_ids)
    }


def _same_boxes(a: Floats, b: Floats) -> bool:
    return len(a) == len(b) and bool(
        (np.abs(a[:, None] - b).max(axis=2).min(axis=1) <= _SAME_WITHIN_PIXELS).all()
    )
