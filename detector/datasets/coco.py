"""COCO JSON: annotation files, and results files scored against them."""

import math
import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from detector.datasets.dataset import Dataset, Label, Sample, Splits
from detector.datasets.layout import UNSPLIT, Finder, parts_of, split_in, split_of
from detector.datasets.upright import match_image
from detector.detections import Detections
from detector.errors import UserError
from detector.system.files import read_json, walk

_OTHER_TASKS = ("captions", "person_keypoints", "image_info", "panoptic", "stuff")
_PROBES = 20


@dataclass(frozen=True, eq=False)
class CocoDataset(Dataset):
    image_rows: dict[str, int]
    class_ids: dict[str, int]
    """Both map the file's own ids, as text, to positions."""


def find_splits(path: Path, with_images: bool = True) -> Splits:
    read = _read_with_images if with_images else _read_labels
    if path.is_file():
        split = split_in(path.stem) or split_in(path.resolve().parent.name) or UNSPLIT
        return {split: partial(read, path, path, split)} if path.suffix.lower() == ".json" else {}
    files: dict[str, list[Path]] = {}
    for folder, names in walk(path, depth=2):
        for file in (folder / name for name in names if name.lower().endswith(".json")):
            if not file.name.startswith(_OTHER_TASKS) and _looks_like_coco(file):
                files.setdefault(split_of(file, path), []).append(file)

    def read_only_file(split: str) -> Dataset:
        if len(files[split]) > 1:
            choices = " or ".join(map(str, files[split][:3]))
            raise UserError(f"{path} has several annotation files. Give the one you mean: {choices}.")
        return read(files[split][0], path, split)

    return {split: partial(read_only_file, split) for split in files}


def _looks_like_coco(file: Path) -> bool:
    if not file.stat().st_size:
        return False
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(b'"images"') >= 0 and content.rfind(b'"categories"') >= 0


@contextmanager
def _blaming(file: Path, place: list[str]) -> Iterator[None]:
    """Reports a malformed entry. `place` holds the name of the one being read."""
    try:
        yield
    except KeyError as error:
        raise UserError(f"{file}, {place[0]}: {error} is missing. Mend the COCO file.") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise UserError(f"{file}, {place[0]}: {error}. Mend the COCO file.") from None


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


def _box(entry: dict[str, Any]) -> tuple[float, float, float, float]:
    if not entry.get("bbox") and isinstance(entry.get("segmentation"), list) and entry["segmentation"]:
        points = np.concatenate(entry["segmentation"]).reshape(-1, 2)
        return (*points.min(axis=0), *points.max(axis=0))
    values = [float(value) for value in entry["bbox"]]
    if len(values) != 4 or not math.isfinite(sum(values)) or min(values[2:]) < 0:
        raise ValueError(f"bbox {entry['bbox']} is not x, y, width, height")
    x, y, width, height = values
    return x, y, x + width, y + height


def _read_labels(file: Path, given: Path, split: str) -> CocoDataset:
    content, place = read_json(file), ["top level"]
    if isinstance(content, list):
        raise UserError(f"{file} is a list, not a COCO data set. To score results, give it as --results.")
    with _blaming(file, place):
        # pycocotools breaks ties between scores by image id.
        images = sorted(content["images"], key=lambda image: (isinstance(image["id"], str), image["id"]))
        image_rows = _positions(images, "images")
        category_rows = _positions(content["categories"], "categories")
        # Roboflow repeats a name for its parent category, and they are one class.
        category_names = [_name(category) for category in content["categories"]]
        names = tuple(dict.fromkeys(category_names))
        class_ids = {key: names.index(category_names[row]) for key, row in category_rows.items()}

        labels: list[list[Label]] = [[] for _ in images]
        for number, entry in enumerate(content.get("annotations", ()), start=1):
            place[0] = f"annotation {number} (id {entry.get('id')})"
            crowd, area = bool(int(entry.get("iscrowd") or 0)), entry.get("area")
            class_id = _position(entry, "category_id", class_ids)
            label = Label(_box(entry), class_id, crowd, area=None if area is None else float(area))
            labels[_position(entry, "image_id", image_rows)].append(label)

        samples = []
        for image, own_labels in zip(images, labels, strict=True):
            place[0] = f"image {image['id']}"
            size = int(image.get("width") or 0), int(image.get("height") or 0)
            samples.append(Sample.of(Path(image.get("file_name", "")), size, own_labels))
    return CocoDataset(given, "COCO", split, names, samples, image_rows, class_ids)


def _read_with_images(file: Path, given: Path, split: str) -> CocoDataset:
    dataset, finder = _read_labels(file, given, split), Finder()
    written = [parts_of(str(sample.image)) for sample in dataset.samples]
    folder = _image_folder(file.resolve(), written[:: len(written) // _PROBES + 1], split, finder)
    samples = []
    for sample, parts in zip(dataset.samples, written, strict=True):
        image = _locate(folder, parts, finder)
        if image is None:
            raise UserError(
                f"{file} lists {sample.image}, which is in no folder near it. Put it in {folder}."
            )
        samples.append(match_image(replace(sample, image=image)))
    return replace(dataset, samples=samples)


def _locate(folder: Path, parts: Sequence[str], finder: Finder) -> Path | None:
    """The longest tail of a written path that exists: its head may be from another machine."""
    return next(filter(None, (finder.find(folder, *parts[start:]) for start in range(len(parts)))), None)


def _image_folder(file: Path, probes: Sequence[Sequence[str]], split: str, finder: Finder) -> Path:
    """The folder, beside the file or beside its parent, that holds its images."""
    best: tuple[int, bool] = (0, False)
    chosen = file.parent
    for root in (file.parent, file.parent.parent):
        rivals: dict[tuple[Path | None, ...], Path] = {}
        for folder, _ in walk(root, depth=2):
            found = tuple(_locate(folder, parts, finder) for parts in probes)
            hits = [image for image in found if image]
            rank = (len(hits), bool(hits) and split_of(hits[0].parent, root) == split)
            if rank > best:
                best, chosen, rivals = rank, folder, {}
            if hits and rank == best:
                rivals.setdefault(found, folder)
        if best[0] == len(probes):
            if len(rivals) > 1 and chosen != file.parent:
                first, second, *_ = rivals.values()
                raise UserError(
                    f"{first} and {second} both hold the images of {file}. Move it into the right one."
                )
            break
    return chosen


def read_results(file: Path, dataset: CocoDataset) -> list[Detections]:
    """A results file's detections, one entry for each sample of the data set."""
    content, place = read_json(file), ["top level"]
    with _blaming(file, place):
        rows = []
        for number, entry in enumerate(content["annotations"] if isinstance(content, dict) else content, 1):
            place[0] = f"result {number}"
            image = _position(entry, "image_id", dataset.image_rows)
            class_id, score = _position(entry, "category_id", dataset.class_ids), float(entry["score"])
            if not math.isfinite(score):
                raise ValueError(f"score {score} is not a number")
            rows.append((image, class_id, score, *_box(entry)))
    table = np.array(rows, np.float64).reshape(-1, 7)
    table = table[np.argsort(table[:, 0], kind="stable")]
    parts = np.split(table, np.searchsorted(table[:, 0], np.arange(1, len(dataset.samples))))
    return [Detections(part[:, 3:], part[:, 2], part[:, 1].astype(np.intp), dataset.names) for part in parts]
