"""Pascal VOC: one XML file an image, as LabelImg, CVAT, Label Studio and labelme write it."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from detector.datasets.annotations import Annotation, one_file_an_image, read_pairs
from detector.datasets.dataset import Dataset, LabelSet
from detector.datasets.geometry import Box, around, enclosing, rotated
from detector.datasets.layout import Inventory, fold, split_in
from detector.datasets.pairing import find_listed, pair_files
from detector.datasets.xml_tree import Element, parse_xml
from detector.errors import UserError
from detector.system.files import read_lines

FORMAT = "VOC"
_CLASS_FLAG = re.compile(r"\s(?:-1|0|1)$")


def find(files: Sequence[Path], inventory: Inventory) -> LabelSet:
    lists = _split_lists(inventory)
    if not lists:
        return one_file_an_image(FORMAT, files, inventory, _parse)
    pairs = pair_files(files, inventory.images, lambda file: _parse(file).image)

    def images_of(split: str, strict: bool) -> list[Path]:
        images = []
        for listing in lists[split]:
            own = [image for image in inventory.images if image.is_relative_to(listing.parents[2])]
            images += find_listed(listing, own, pairs, strict)
        return list(dict.fromkeys(images))

    def read(split: str) -> Dataset:
        return read_pairs(FORMAT, inventory.root, split, images_of(split, strict=True), pairs, _parse)

    used = {
        pairs[image]: None for split in lists for image in images_of(split, strict=False) if image in pairs
    }
    splits = {split: partial(read, split) for split in lists}
    return LabelSet(FORMAT, dict(splits), list(used), sorted(set(files) - set(used)))


def _split_lists(inventory: Inventory) -> dict[str, list[Path]]:
    lists = defaultdict(list)
    for file in inventory.files(".txt"):
        if (fold(file.parent.parent.name), fold(file.parent.name)) == ("imagesets", "main"):
            lines = [line for _, line in read_lines(file)]
            is_one_class = "_" in file.stem and all(map(_CLASS_FLAG.search, lines))  # As cat_train.txt is.
            if lines and not is_one_class:
                lists[split_in(file.stem) or file.stem].append(file)
    return lists


def _parse(file: Path) -> Annotation:
    document = parse_xml(file)
    if not document.all("annotation"):
        raise UserError(f"{file} is named after an image, but is not a Pascal VOC file. Mend or remove it.")
    content = document.first("annotation")
    width, height = (content.first("size").first(side).number() for side in ("width", "height"))
    size = (round(width), round(height)) if math.isfinite(width + height) else (0, 0)
    annotation = Annotation(file, content.first("filename").text.strip(), size)
    for entry in content.all("object"):
        name = entry.first("name").text.strip()
        if not name:
            raise UserError(f"{file}, line {entry.line}: the object has no name. Give it one.")
        if not _is_set(entry.first("deleted")):
            annotation.add(name, _box(entry, file), _is_set(entry.first("difficult")))
    return annotation


def _is_set(flag: Element) -> bool:
    return flag.text.strip().lower() in ("1", "true", "yes")


def _box(entry: Element, file: Path) -> Box:
    def numbers(parent: Element, *tags: str) -> list[float]:
        for tag in tags:
            if not math.isfinite((value := parent.first(tag)).number()):
                raise UserError(f"{file}, line {value.line}: {tag} is {value.text.strip()!r}. Give a number.")
        return [parent.first(tag).number() for tag in tags]

    if not entry.all("bndbox"):
        if entry.all("robndbox"):  # roLabelImg's.
            x, y, width, height, angle = numbers(entry.first("robndbox"), "cx", "cy", "w", "h", "angle")
            return rotated(around(x, y, width, height), math.degrees(angle))
        if points := entry.first("polygon").all("pt"):  # The first LabelMe's, which CVAT also writes.
            return enclosing([numbers(point, "x", "y") for point in points])
    box = entry.first("bndbox")
    x1, y1, x2, y2 = numbers(box, "xmin", "ymin", "xmax", "ymax")
    if x2 < x1 or y2 < y1:
        raise UserError(f"{file}, line {box.line}: the box ends before it starts. Swap its min and max.")
    degrees = 0.0
    for attribute in entry.first("attributes").all("attribute"):  # CVAT keeps the angle apart.
        if attribute.first("name").text.strip() == "rotation":
            (degrees,) = numbers(attribute, "value")
    # VOC numbers pixels from 1 and includes the last.
    return rotated((max(x1 - 1, 0), max(y1 - 1, 0), x2, y2), degrees)
