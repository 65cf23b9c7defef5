"""The editor's folder: a COCO file for each split, which other tools read as the checked photos alone."""

import json
import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from detector.datasets.annotations import blaming
from detector.datasets.dataset import VideoTime
from detector.datasets.formats.coco import EDITOR_KEY, is_editor_file, video_time_of
from detector.datasets.layout import UNSPLIT
from detector.datasets.writer import coco_annotation, coco_categories
from detector.editing.photo import Box, Photo
from detector.errors import UserError
from detector.system.files import json_bytes, patiently, read_json, write_bytes

EDITOR_VERSION = 1
SPLITS = (UNSPLIT, "train", "val", "test", "trainval")
MOST_BOXES = 10_000
"""In one photo. Each photo has this many annotation ids to itself."""


@dataclass
class Content:
    names: tuple[str, ...] = ()
    photos: list[Photo] = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)
    """The videos, folders and data sets that the photos came from."""


class _Encoded(NamedTuple):
    """One photo's parts of its file's three lists."""

    photo: Photo
    images: bytes = b""
    annotations: bytes = b""
    unchecked: bytes = b""


def is_editor_folder(folder: Path) -> bool:
    return any(map(is_editor_file, _files(folder)))


def _files(folder: Path) -> list[Path]:
    return [file for split in SPLITS if (file := folder / f"{split}.json").is_file()]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._names: tuple[str, ...] = ()
        self._encoded: dict[int, _Encoded] = {}
        """By row, so that a change encodes one photo and not thousands."""

    def sources(self) -> list[Path]:
        """From the start of one file, without reading its photos."""
        file = _files(self.folder)[0]
        with file.open("rb") as opened, blaming(file):
            head = opened.readline().rstrip(b",\r\n") + b"}"
            try:
                return [self._path(each) for each in json.loads(head)["info"][EDITOR_KEY]["sources"]]
            except (json.JSONDecodeError, KeyError):  # Another program has laid the file out anew.
                return self.read().sources

    def read(self) -> Content:
        names: dict[str, None] = {}
        photos: dict[Path, tuple[int, Photo]] = {}
        sources: dict[Path, None] = {}
        files, is_whole = _files(self.folder), True
        for file in files:
            stored = patiently(partial(read_json, file))
            with blaming(file):
                about = stored["info"][EDITOR_KEY]
                if about["version"] > EDITOR_VERSION:
                    raise UserError(f"{file} was saved by a newer lookonce. Upgrade lookonce to edit it.")
                sources |= dict.fromkeys(map(self._path, about["sources"]))
                is_whole &= set(about["splits"]) <= {each.stem for each in files}
                labels = {category["id"]: str(category["name"]) for category in stored["categories"]}
                names |= dict.fromkeys(labels.values())
                for number, photo in self._photos(stored, labels, file.stem):
                    if photo.path in photos:
                        number, earlier = photos[photo.path]
                        photo = replace(earlier, splits=(*earlier.splits, file.stem))
                    photos[photo.path] = number, photo
        in_order = [photo for _, photo in sorted(photos.values(), key=lambda each: each[0])]
        # If a kill came between two files of the first save, the sources must be read again.
        return Content(tuple(names), in_order, list(sources) if is_whole else [])

    def _photos(self, stored: Any, labels: dict[int, str], split: str) -> list[tuple[int, Photo]]:
        boxes: dict[int, list[Box]] = {image["id"]: [] for image in stored["images"]}
        for entry in stored["annotations"]:
            boxes[entry["image_id"]].append(_box(entry, labels[entry["category_id"]]))
        for image in stored["unchecked"]:
            boxes[image["id"]] = [_box(entry, str(entry["label"])) for entry in image["boxes"]]
        photos = []
        for image in (*stored["images"], *stored["unchecked"]):
            moment = video_time_of(image)
            photo = Photo(
                path=self._path(image["file_name"]),
                size=(int(image["width"]), int(image["height"])) if "width" in image else None,
                boxes=tuple(boxes[image["id"]]),
                status=image["status"],
                splits=(split,),
                video_time=moment and VideoTime(self._path(moment.video), moment.time),
                certainty=image.get("certainty"),
            )
            photos.append((image["id"], photo))
        return photos

    def write(self, content: Content, splits: Collection[str] = SPLITS) -> None:
        """Each file is replaced in one step, so a kill leaves it as it was or as it should be."""
        if content.names[: len(self._names)] != self._names:
            self._encoded.clear()
        self._names = content.names
        about = {
            "version": EDITOR_VERSION,
            "sources": [self._relative(each) for each in content.sources],
            "splits": sorted({split for photo in content.photos for split in photo.splits}),
        }
        head = json_bytes({"info": {EDITOR_KEY: about}, "categories": coco_categories(content.names)})
        for split in splits:
            parts = [
                self._encode(row, each) for row, each in enumerate(content.photos) if split in each.splits
            ]
            if parts:
                lists = (
                    b',\n"%b": [%b]' % (key.encode(), b",\n".join(filter(None, column)))
                    for key, *column in zip(_Encoded._fields, *parts, strict=True)
                    if key != "photo"
                )
                write_bytes(self.folder / f"{split}.json", b"".join([head[:-1], *lists, b"}\n"]))

    def _encode(self, row: int, photo: Photo) -> _Encoded:
        if (known := self._encoded.get(row)) and known.photo is photo:
            return known
        image: dict[str, Any] = {
            "id": row + 1,
            "file_name": self._relative(photo.path),
            "status": photo.status,
        }
        if photo.size:
            image |= {"width": photo.size[0], "height": photo.size[1]}
        if photo.video_time:
            image |= {"video": self._relative(photo.video_time.video), "time": photo.video_time.time}
        if photo.checked:
            entries = [
                {
                    "id": row * MOST_BOXES + at,
                    "image_id": row + 1,
                    "category_id": self._names.index(box.label) + 1,
                }
                | _entry(box)
                for at, box in enumerate(photo.boxes, start=1)
            ]
            encoded = _Encoded(photo, json_bytes(image), json_bytes(entries)[1:-1])
        else:
            boxes = [{"label": box.label} | _entry(box) for box in photo.boxes]
            encoded = _Encoded(
                photo, unchecked=json_bytes(image | {"certainty": photo.certainty, "boxes": boxes})
            )
        self._encoded[row] = encoded
        return encoded

    def _relative(self, path: Path) -> str:
        try:
            return os.path.relpath(path, self.folder).replace(os.sep, "/")
        except ValueError:  # It is on another drive.
            return path.as_posix()

    def _path(self, written: str | Path) -> Path:
        return Path(os.path.normpath(os.path.join(self.folder, written)))  # noqa: PTH118  # Twice as fast as /.


def _entry(box: Box) -> dict[str, Any]:
    marks = {"difficult": box.difficult, "proposed": box.proposed, "score": box.score}
    return coco_annotation(box.corners, box.area, box.crowd) | {
        key: mark for key, mark in marks.items() if mark
    }


def _box(entry: dict[str, Any], label: str) -> Box:
    x, y, width, height = entry["bbox"]
    return Box(
        (x, y, x + width, y + height),
        label,
        proposed=entry.get("proposed", False),
        score=entry.get("score"),
        crowd=bool(entry.get("iscrowd")),
        difficult=entry.get("difficult", False),
        area=entry.get("area"),
    )
