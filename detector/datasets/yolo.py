"""YOLO text: one line an object, in fractions of the image, with class names in data.yaml."""

import math
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from detector.arrays import Size
from detector.datasets.dataset import Dataset, Label, Sample, Splits
from detector.datasets.layout import Finder, images_under, parts_of, split_in, split_of
from detector.errors import UserError
from detector.media.photos import read_header
from detector.system.files import read_lines, walk

_YAML = (".yaml", ".yml")
_NAME_LISTS = ("classes.txt", "labels.txt", "_darknet.labels")
_SLACK = 0.5
"""How far outside the image a coordinate may lie before it is taken for a mistake."""


def find_splits(path: Path) -> Splits:
    if path.is_file():
        return _described_splits(path, path) if path.suffix.lower() in _YAML else {}
    files = [folder / name for folder, names in walk(path, depth=2) for name in names]
    files.sort(key=lambda file: (len(file.parts), file.stem.lower() != "data"))
    for file in files:
        if file.suffix.lower() in _YAML and (file.stem.lower() == "data" or b"names" in file.read_bytes()):
            return _described_splits(file, path)
    for file in files:
        if file.name.lower() in _NAME_LISTS or file.suffix.lower() == ".names":
            classes = tuple(line for _, line in read_lines(file))
            if not classes:
                raise UserError(f"{file} lists no classes. Write one name a line.")
            return _folder_splits(path, path, classes, keypoints=False)
    return {}


def _described_splits(file: Path, given: Path) -> Splits:
    try:
        # BaseLoader keeps every value as text, so a class called "no" or "007" stays so.
        content = yaml.load(file.read_bytes(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = f", line {mark.line + 1}: not valid YAML" if mark else " is not UTF-8 text"
        raise UserError(f"{file}{problem}. Save it as UTF-8, with Windows paths in single quotes.") from None
    fields = {str(key).lower(): value for key, value in content.items()} if isinstance(content, dict) else {}
    names, keypoints = _names(fields, file), "kpt_shape" in fields
    home = file.resolve().parent

    def read(split: str, entries: str | list[str]) -> Dataset:
        images = []
        for entry in map(str, entries if isinstance(entries, list) else [entries]):
            images += _images_at(entry, str(fields.get("path", "")), home, file)
        return _read(given, split, list(dict.fromkeys(images)), names, keypoints)

    splits: Splits = {
        split: partial(read, split, entries)
        for key, entries in fields.items()
        if (split := split_in(key)) and key.isalpha() and entries not in ("", "null", "~", [])
    }
    return splits or _folder_splits(home, given, names, keypoints)


def _names(fields: dict[str, Any], file: Path) -> tuple[str, ...]:
    names = fields.get("names")
    if isinstance(names, dict) and all(key.isdecimal() and len(key) < 6 for key in names):
        numbered = {int(key): name for key, name in names.items()}
        names = [numbered.get(number, f"class {number}") for number in range(max(numbered, default=-1) + 1)]
    if not isinstance(names, list) or not names:
        raise UserError(f"{file} lists no classes. Add a line such as names: [cat, dog].")
    return tuple(str(name).strip() for name in names)


def _folder_splits(root: Path, given: Path, names: tuple[str, ...], keypoints: bool) -> Splits:
    groups: dict[str, list[Path]] = {}
    for image in images_under(root):
        groups.setdefault(split_of(image.parent, root), []).append(image)
    return {split: partial(_read, given, split, images, names, keypoints) for split, images in groups.items()}


def _images_at(entry: str, base: str, home: Path, file: Path) -> list[Path]:
    finder = Finder()
    place = _resolve(entry, base, home, finder)
    if place is None:
        raise UserError(f"{file} names {entry}, which is not there. Give the path from {home}.")
    if place.is_dir():
        return images_under(place)
    images = []
    for number, line in read_lines(place):
        image = _resolve(line, "", place.parent, finder) or _resolve(line, base, home, finder)
        if image is None:
            raise UserError(f"{place}, line {number}: there is no image {line}. Add it, or remove the line.")
        images.append(image)
    return images


def _resolve(entry: str, base: str, home: Path, finder: Finder) -> Path | None:
    """Finds a path that may be relative to `base`, climb once too often, or be from another machine."""
    literal = Path(base, entry)
    if literal.is_absolute() and literal.exists():
        return literal
    parts = parts_of(entry)
    whole = (*parts_of(base), *parts)
    inside = [part for part in whole if part != ".."]
    # A tail must keep the split's name, or `val/images` could turn into the folder of all images.
    shortest = max(
        (at for at, part in enumerate(inside) if split_in(part) == split_in(entry) is not None),
        default=len(inside) - 1,
    )
    tails = [inside[start:] for start in range(shortest + 1)]
    tries = [
        (home, inside),
        (home, whole),
        (home, parts),
        *((root, tail) for root in (home, home.parent) for tail in tails),
    ]
    return next(filter(None, (finder.find(root, *tail) for root, tail in tries)), None)


def _label_file(image: Path, finder: Finder) -> Path | None:
    name, folders = (
        f"{image.stem}.txt",
        image.resolve().parent.parts if ".." in image.parts else image.parent.parts,
    )
    for at in reversed(range(len(folders))):
        if folders[at].lower() == "images":
            return finder.find(Path(*folders[:at]), "labels", *folders[at + 1 :], name) or finder.find(
                image.parent, name
            )
    tries = ((name,), ("labels", name), ("..", "labels", name))
    return next(filter(None, (finder.find(image.parent, *parts) for parts in tries)), None)


def _read(
    given: Path, split: str, images: Sequence[Path], names: tuple[str, ...], keypoints: bool
) -> Dataset:
    finder, samples = Finder(), []
    for image in images:
        size, _ = read_header(image)
        file, labels = _label_file(image, finder), []
        for number, line in read_lines(file) if file else ():
            try:
                labels.append(_label(line, size, len(names), keypoints))
            except ValueError as error:
                raise UserError(f"{file}, line {number}: {error}. Mend or remove the line.") from None
        samples.append(Sample.of(image, size, labels))
    return Dataset(given, "YOLO", split, names, samples)


def _numbers(line: str) -> list[float]:
    fields = re.split(r"[\s;]+", line.strip(",; \t"))
    # Where something else separates the fields, a comma inside one is a decimal comma.
    fields = (
        [field.strip(",").replace(",", ".") for field in fields]
        if len(fields) >= 5 or "," not in line
        else line.strip(",").split(",")
    )
    try:
        return [float(field) for field in fields if field]
    except ValueError:
        raise ValueError(f"{line[:60]!r} is not a class number and coordinates") from None


def _label(line: str, size: Size, classes: int, keypoints: bool) -> Label:
    class_id, *values = _numbers(line) or [math.nan]
    if len(values) in (4, 5) or (keypoints and len(values) > 4):  # A fifth value is a model's score.
        x, y, width, height = values = values[:4]
        x1, y1, x2, y2 = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    elif len(values) >= 6 and len(values) % 2 == 0:
        x1, y1, x2, y2 = min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
    else:
        raise ValueError(f"{len(values)} coordinates are neither a box (4) nor a polygon (pairs)")
    if not (class_id.is_integer() and 0 <= class_id < classes):
        raise ValueError(f"class {class_id:g} is not one of the data set's 0 to {classes - 1}")
    if not all(-_SLACK <= value <= 1 + _SLACK for value in values) or x2 < x1 or y2 < y1:
        raise ValueError("coordinates must be fractions of the image, from 0 to 1")
    box = [min(max(value, 0), 1) * length for value, length in zip((x1, y1, x2, y2), size * 2, strict=True)]
    return Label(box, int(class_id))
