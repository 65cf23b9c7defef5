"""Pascal VOC: one XML file an image."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from xml.parsers import expat

from detector.datasets.dataset import Dataset, Label, Sample, Splits
from detector.datasets.layout import Finder, fold, parts_of, split_in, split_of
from detector.datasets.upright import match_image
from detector.errors import UserError
from detector.media.photos import is_image
from detector.system.files import read_lines, walk

_NOT_PHOTOS = ("segmentationclass", "segmentationobject", "masks")

Pair = tuple[Path | None, Path | None]
"""An image and its XML file."""


def find_splits(path: Path) -> Splits:
    if path.is_file():
        return {}
    if path.name.lower() == "annotations":
        path = path.resolve().parent
    images: list[Path] = []
    notes: list[Path] = []
    lists: dict[str, list[Path]] = {}
    for folder, names in walk(path, depth=4):
        files = [folder / name for name in names]
        if folder.name.lower() not in _NOT_PHOTOS:
            images += filter(is_image, files)
        notes += (file for file in files if file.suffix.lower() == ".xml")
        if folder.parent.name.lower() == "imagesets" and folder.name.lower() == "main":
            for file in files:
                if "_" not in file.stem:  # The rest are one class's lists, as in cat_train.txt.
                    lists.setdefault(split_in(file.stem) or file.stem, []).append(file)
    stems = {fold(image.stem) for image in images}
    # Other formats' folders hold stray XML too.
    if not any(fold(note.stem) in stems or b"<bndbox" in note.read_bytes() for note in notes):
        return {}
    if lists:
        return {split: partial(_read_listed, path, split, files, images) for split, files in lists.items()}
    return {
        split: partial(_read_folders, path, split, images, notes)
        for split in dict.fromkeys(split_of(note.parent, path) for note in notes)
    }


def _read_listed(root: Path, split: str, lists: Sequence[Path], images: Sequence[Path]) -> Dataset:
    finder = Finder()
    pairs: list[Pair] = []
    for listing in lists:
        home = listing.parents[2]
        by_name = {fold(n): i for i in images if i.is_relative_to(home) for n in (i.stem, i.name)}
        for number, line in read_lines(listing):
            image = by_name.get(fold(Path(*parts_of(line)).name))
            if image is None:
                raise UserError(
                    f"{listing}, line {number}: there is no image {line}. Add it, or remove the line."
                )
            pairs.append((image, finder.find(home, "Annotations", f"{image.stem}.xml")))
    return _read(root, split, list(dict.fromkeys(pairs)), {})


def _read_folders(root: Path, split: str, images: Sequence[Path], notes: Sequence[Path]) -> Dataset:
    images = [image for image in images if split_of(image.parent, root) == split] or images
    namesakes: dict[str, list[Path]] = {}
    for image in images:
        namesakes.setdefault(fold(image.stem), []).append(image)

    def image_of(note: Path) -> Path | None:
        choices = namesakes.get(fold(note.stem), [])
        return max(choices, key=lambda image: len(set(image.parents) & set(note.parents)), default=None)

    pairs: list[Pair] = [(image_of(note), note) for note in notes if split_of(note.parent, root) == split]
    return _read(root, split, pairs, {fold(image.name): image for image in images}, unlabelled=images)


def _read(
    root: Path, split: str, pairs: Sequence[Pair], by_name: dict[str, Path], unlabelled: Sequence[Path] = ()
) -> Dataset:
    parsed: dict[Path, tuple[_Element, list[tuple[str, Label]]]] = {}
    for image, note in pairs:
        document = _parse(note) if note else _Element(0)
        if note and not document.children.get("annotation"):
            continue
        content = document.first("annotation")
        image = image or by_name.get(fold(Path(*parts_of(content.first("filename").text.strip())).name))
        if image is None:
            raise UserError(f"{note} has no image of its name. Add the image, or remove the file.")
        parsed[image] = content, [_label(entry, note) for entry in content.children.get("object", ())]
    labelled_folders = {image.parent for image in parsed}
    for image in unlabelled:
        if image.parent in labelled_folders:
            parsed.setdefault(image, (_Element(0), []))

    spellings = {fold(name): name for _, objects in reversed(parsed.values()) for name, _ in objects}
    class_ids = {folded: position for position, folded in enumerate(sorted(spellings))}
    samples = []
    for image, (content, objects) in parsed.items():
        width, height = (content.first("size").first(side).number() for side in ("width", "height"))
        size = (round(width), round(height)) if math.isfinite(width + height) else (0, 0)
        labels = [label._replace(class_id=class_ids[fold(name)]) for name, label in objects]
        samples.append(match_image(Sample.of(image, size, labels)))
    return Dataset(root, "VOC", split, tuple(spellings[folded] for folded in class_ids), samples)


@dataclass
class _Element:
    """ElementTree forgets line numbers, which a report of a bad label needs."""

    line: int
    text: str = ""
    children: dict[str, list["_Element"]] = field(default_factory=dict)

    def first(self, tag: str) -> "_Element":
        return self.children[tag][0] if tag in self.children else _Element(self.line)

    def number(self) -> float:
        try:
            return float(self.text.replace(",", "."))
        except ValueError:
            return math.nan


def _parse(file: Path) -> _Element:
    parser, open_elements = expat.ParserCreate(), [_Element(0)]

    def start(tag: str, _attributes: object) -> None:
        element = _Element(parser.CurrentLineNumber)
        open_elements[-1].children.setdefault(tag.lower(), []).append(element)
        open_elements.append(element)

    def text(content: str) -> None:
        open_elements[-1].text += content

    parser.StartElementHandler, parser.CharacterDataHandler = start, text
    parser.EndElementHandler = lambda _tag: open_elements.pop()
    try:
        parser.Parse(file.read_bytes(), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise UserError(
            f"{file}, line {parser.CurrentLineNumber}: not valid XML ({str(error).partition(':')[0]}). "
            "Mend it, and save it as UTF-8."
        ) from None
    return open_elements[0]


def _label(entry: _Element, file: Path | None) -> tuple[str, Label]:
    name, box = entry.first("name").text.strip(), entry.first("bndbox")
    if not name:
        raise UserError(f"{file}, line {entry.line}: the object has no name. Give it one.")
    corners = []
    for side in ("xmin", "ymin", "xmax", "ymax"):
        value = box.first(side)
        if not math.isfinite(value.number()):
            raise UserError(f"{file}, line {value.line}: {side} is {value.text.strip()!r}. Give a number.")
        corners.append(value.number())
    x1, y1, x2, y2 = corners
    if x2 < x1 or y2 < y1:
        raise UserError(f"{file}, line {box.line}: the box ends before it starts. Swap its min and max.")
    difficult = entry.first("difficult").text.strip().lower() in ("1", "true", "yes")
    # VOC numbers pixels from 1 and includes the last.
    return name, Label((max(x1 - 1, 0), max(y1 - 1, 0), x2, y2), 0, difficult=difficult)
