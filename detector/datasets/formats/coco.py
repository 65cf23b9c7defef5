"""COCO JSON: annotation files, and results files scored against them."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from detector.datasets.annotations import blaming
from detector.datasets.dataset import MODEL_LABELLED, Dataset, Label, LabelSet, Sample, VideoTime
from detector.datasets.geometry import Box, enclosing, match_image, rotated
from detector.datasets.layout import UNSPLIT, Inventory, split_in, split_of
from detector.datasets.pairing import locate
from detector.detections import Detections
from detector.errors import UserError
from detector.system.files import read_json
from detector.system.wording import counted

FORMAT = "COCO"
EDITOR_KEY = "lookonce"
"""In the `info` of a file that our editor wrote."""
_OTHER_TASKS = ("captions", "person_keypoints", "image_info", "panoptic", "stuff")


@dataclass(frozen=True, eq=False)
class CocoDataset(Dataset):
    image_rows: dict[str, int] = field(default_factory=dict)
    class_ids: dict[str, int] = field(default_factory=dict)
    """Both map the file's own ids, as text, to positions."""


def find(files: Sequence[Path], inventory: Inventory, with_images: bool = True) -> LabelSet:
    used = [file for file in files if not file.name.startswith(_OTHER_TASKS)] or files
    by_split = defaultdict(list)
    for file in used:
        split = split_of(file, inventory.root)
        if split == UNSPLIT and len(used) == 1 and file.stem != UNSPLIT:
            split = split_in(file.parent.name) or UNSPLIT
        by_split[split].append(file)

    def read(split: str) -> Dataset:
        file, *rivals = by_split[split]
        if rivals:
            raise UserError(
                f"{file} and {rivals[0]} are both COCO files of one split. Give the one you mean."
            )
        dataset = _read_labels(file, split)
        return _with_images(dataset, file, inventory) if with_images else dataset

    return LabelSet(
        FORMAT, {split: partial(read, split) for split in by_split}, used, sorted(set(files) - set(used))
    )


def _key(identifier: Any) -> str:
    return str(int(identifier) if isinstance(identifier, float) else identifier)


def _position(entry: dict[str, Any], field: str, positions: dict[str, int]) -> int:
    if _key(entry[field]) not in positions:
        raise ValueError(f"{field} {entry[field]} is not in the data set")
    return positions[_key(entry[field])]


def _positions(entries: Sequence[dict[str, Any]], kind: str) -> dict[str, int]:
    positions: dict[str, int] = {}
    for position, entry in enumerate(entries):
        if positions.setdefault(_key(entry["id"]), position) != position:
            raise ValueError(f"two {kind} have the id {entry['id']}")
    return positions


def _name(category: dict[str, Any]) -> str:
    name = "" if category.get("name") is None else str(category["name"]).strip()
    if not name:
        raise ValueError(f"category {category['id']} has no name")
    return name


def _box(entry: dict[str, Any]) -> Box:
    if not entry.get("bbox") and isinstance(entry.get("segmentation"), list) and entry["segmentation"]:
        return enclosing(np.concatenate(entry["segmentation"]))
    values = [float(value) for value in entry["bbox"]]
    if len(values) != 4 or not math.isfinite(sum(values)) or min(values[2:]) < 0:
        raise ValueError(f"bbox {entry['bbox']} is not x, y, width, height")
    x, y, width, height = values
    attributes = entry.get("attributes")
    degrees = attributes.get("rotation") if isinstance(attributes, dict) else 0  # CVAT keeps the angle apart.
    return rotated((x, y, x + width, y + height), float(degrees or 0))


def is_editor_file(file: Path) -> bool:
    with file.open("rb") as opened:
        return re.match(rf'\W+info\W+{EDITOR_KEY}"'.encode(), opened.read(64)) is not None


def video_time_of(image: dict[str, Any]) -> VideoTime | None:
    return VideoTime(Path(image["video"]), float(image["time"])) if "video" in image else None


def _read_labels(file: Path, split: str) -> CocoDataset:
    content = read_json(file)
    if isinstance(content, list):
        raise UserError(f"{file} is a list, not a COCO data set. To score results, give it as --results.")
    with blaming(file) as place:
        # pycocotools breaks ties between scores by image id.
        images = sorted(content["images"], key=lambda image: (isinstance(image["id"], str), image["id"]))
        image_rows = _positions(images, "images")
        category_rows = _positions(content["categories"], "categories")
        # Roboflow repeats a name for its parent category, and they are one class.
        category_names = [_name(category) for category in content["categories"]]
        names = tuple(dict.fromkeys(category_names))
        class_ids = {key: names.index(category_names[row]) for key, row in category_rows.items()}

        is_ours = isinstance(content.get("info"), dict) and EDITOR_KEY in content["info"]
        labels: list[list[Label]] = [[] for _ in images]
        for number, entry in enumerate(content.get("annotations", ()), start=1):
            place.name = f"annotation {number} (id {entry.get('id')})"
            crowd, area = bool(int(entry.get("iscrowd") or 0)), entry.get("area")
            class_id = _position(entry, "category_id", class_ids)
            difficult = is_ours and bool(entry.get("difficult"))
            label = Label(_box(entry), class_id, crowd, difficult, None if area is None else float(area))
            labels[_position(entry, "image_id", image_rows)].append(label)

        samples = []
        for image, own_labels in zip(images, labels, strict=True):
            place.name = f"image {image['id']}"
            size = int(image.get("width") or 0), int(image.get("height") or 0)
            moment = video_time_of(image) if is_ours else None
            samples.append(Sample.of(Path(image.get("file_name", "")), size, own_labels, moment))
        entries = content.get("annotations", ())
        has_scores = bool(entries) and all(float(entry.get("score") or 1) < 1 for entry in entries)
        unchecked = len(content.get("unchecked", ())) if is_ours else 0
    return CocoDataset(
        file,
        FORMAT,
        split,
        names,
        samples,
        label_files=[file],
        notes=[f"Not used, {counted(unchecked, 'photo')} not yet checked."] if unchecked else [],
        model_labelled=not is_ours and (has_scores or bool(MODEL_LABELLED.search(str(content.get("info"))))),
        image_rows=image_rows,
        class_ids=class_ids,
    )


def _with_images(dataset: CocoDataset, file: Path, inventory: Inventory) -> CocoDataset:
    images = locate([str(sample.image) for sample in dataset.samples], file, dataset.split, inventory)
    samples = [
        match_image(replace(sample, image=image), file)
        for sample, image in zip(dataset.samples, images, strict=True)
    ]
    return replace(dataset, samples=samples)


def read_results(file: Path, dataset: CocoDataset) -> list[Detections]:
    """A results file's detections, one entry for each sample of the data set."""
    content = read_json(file)
    with blaming(file) as place:
        rows = []
        for number, entry in enumerate(content["annotations"] if isinstance(content, dict) else content, 1):
            place.name = f"result {number}"
            image = _position(entry, "image_id", dataset.image_rows)
            class_id, score = _position(entry, "category_id", dataset.class_ids), float(entry["score"])
            if not math.isfinite(score):
                raise ValueError(f"score {score} is not a number")
            rows.append((image, class_id, score, *_box(entry)))
    table = np.array(rows, np.float64).reshape(-1, 7)
    table = table[np.argsort(table[:, 0], kind="stable")]
    parts = np.split(table, np.searchsorted(table[:, 0], np.arange(1, len(dataset.samples))))
    return [Detections(part[:, 3:], part[:, 2], part[:, 1].astype(np.intp), dataset.names) for part in parts]
