"""YOLO text: one file an image, and one line an object, in fractions of the image."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from detector.arrays import Size
from detector.datasets.annotations import by_folder_split
from detector.datasets.dataset import Dataset, Label, LabelSet, Sample
from detector.datasets.formats.yolo_config import Config, descriptions, find_config, is_class_list
from detector.datasets.formats.yolo_paths import images_of
from detector.datasets.layout import Finder, Inventory
from detector.datasets.pairing import pair_files
from detector.errors import UserError
from detector.media.photos import read_header
from detector.system.files import read_lines

FORMAT = "YOLO"
_SLACK = 0.5
"""How far outside the image a coordinate may lie before it is taken for a mistake."""
_MOST_UNNAMED_CLASSES = 10_000
_LABEL_LINE = re.compile(rb"\W*\d+(?:\.0*)?(?:[ \t,;]+[-\d.,e]+){4}")


def find(inventory: Inventory, chosen: Path | None = None) -> LabelSet | None:
    """`chosen` is the file that the user gave, which settles any disagreement."""
    if not (chosen or descriptions(inventory) or any(map(_holds_labels, inventory.files(".txt")))):
        return None  # Other formats' folders hold class lists too.
    config = find_config(inventory, chosen)
    listed: dict[str, list[Path]] = {}
    for split in config.entries:
        with suppress(UserError):  # A split that is missing matters only when it is read.
            listed[split] = images_of(config, split)

    known = set(inventory.images)
    elsewhere = list(
        dict.fromkeys(image for images in listed.values() for image in images if image not in known)
    )
    texts = dict.fromkeys([*inventory.files(".txt"), *_texts_near(elsewhere)])
    files = [file for file in texts if not is_class_list(file) and file not in config.list_files]
    pairs = pair_files(files, [*inventory.images, *elsewhere])

    groups = listed if config.entries else by_folder_split(pairs, inventory)
    used = {pairs[image]: None for images in groups.values() for image in images if image in pairs}

    def read(split: str) -> Dataset:
        return _read(inventory.root, split, groups.get(split) or images_of(config, split), pairs, config)

    return LabelSet(
        FORMAT,
        {split: partial(read, split) for split in config.entries or groups},
        [*filter(None, [config.file]), *used],
        [file for file in files if file not in used and _holds_labels(file)],
        stated=config.states_format,
    )


def _texts_near(images: Sequence[Path]) -> list[Path]:
    """For images outside the data set's folder: beside them, or where `images` becomes `labels`."""
    finder, texts = Finder(), []
    for folder in dict.fromkeys(image.parent for image in images):
        places = [folder, finder.find(folder, "labels"), finder.find(folder.parent, "labels")]
        if depths := [at for at, part in enumerate(folder.parts) if part.lower() == "images"]:
            at = depths[-1]
            places.append(finder.find(Path(*folder.parts[:at]), "labels", *folder.parts[at + 1 :]))
        for place in filter(None, places):
            texts += Inventory(place, depth=0, strict=False).files(".txt")
    return texts


def _holds_labels(file: Path) -> bool:
    with file.open("rb") as opened:
        return bool(_LABEL_LINE.match(opened.read(256)))


def _read(
    root: Path, split: str, images: Sequence[Path], pairs: Mapping[Path, Path], config: Config
) -> Dataset:
    classes = len(config.names) or _MOST_UNNAMED_CLASSES
    samples, scored = [], []
    for image in images:
        size, _ = read_header(image)
        file, labels = pairs.get(image), []
        for number, line in read_lines(file) if file else ():
            if line.startswith("#") or not line.strip(",;"):
                continue
            try:
                numbers = _numbers(line)
                labels.append(_label(numbers, size, classes, config.has_keypoints))
            except ValueError as error:
                raise UserError(f"{file}, line {number}: {error}. Mend or remove the line.") from None
            scored.append(len(numbers) == 6 and 0 < numbers[5] < 1)
        samples.append(Sample.of(image, size, labels))

    names, notes = config.names, []
    if not names:
        highest = max((sample.class_ids.max(initial=-1) for sample in samples), default=-1)
        names = tuple(map(str, range(highest + 1)))
        notes.append("No data.yaml or classes.txt names the classes, so they go by their numbers.")
    return Dataset(
        root,
        FORMAT,
        split,
        names,
        samples,
        label_files=[*filter(None, [config.file]), *(pairs[image] for image in images if image in pairs)],
        notes=notes,
        model_labelled=config.model_labelled or (bool(scored) and all(scored)),
    )


def _numbers(line: str) -> list[float]:
    try:
        return list(map(float, line.split()))
    except ValueError:
        return _untidy_numbers(line)


def _untidy_numbers(line: str) -> list[float]:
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


def _label(numbers: Sequence[float], size: Size, classes: int, keypoints: bool) -> Label:
    class_id, *values = numbers or [math.nan]
    if len(values) in (4, 5) or (keypoints and len(values) > 4):  # A fifth is a score or a track.
        x, y, width, height = values = values[:4]
        x1, y1, x2, y2 = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    elif len(values) >= 6 and len(values) % 2 == 0:
        x1, y1, x2, y2 = min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
    else:
        raise ValueError(f"{len(values)} coordinates are neither a box (4) nor a polygon (pairs)")
    if not (class_id.is_integer() and 0 <= class_id < classes):
        raise ValueError(f"class {class_id:g} is not one of the data set's 0 to {classes - 1}")
    if (
        not (min(values) >= -_SLACK and max(values) <= 1 + _SLACK and math.isfinite(sum(values)))
        or x2 < x1
        or y2 < y1
    ):
        raise ValueError("coordinates must be fractions of the image, from 0 to 1")
    if x1 > 1 or y1 > 1 or x2 < 0 or y2 < 0:
        raise ValueError("the box lies outside the image")
    across, down = size
    box = [max(x1, 0) * across, max(y1, 0) * down, min(x2, 1) * across, min(y2, 1) * down]
    return Label(box, int(class_id))
