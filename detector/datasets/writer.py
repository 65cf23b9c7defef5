"""Writing a model's boxes as the labels of a COCO or YOLO data set."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import yaml

from detector.arrays import Size
from detector.classes import selection
from detector.detections import Detections
from detector.ops.boxes import centres, sizes

Format = Literal["yolo", "coco"]

LABELS_VERSION = 1
_VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Labelled:
    file_name: str
    size: Size
    found: Detections


def write_labels(
    root: Path, labelled: Sequence[Labelled], format: Format, classes: tuple[str, ...] | None, note: str
) -> None:
    """The images must be in `root/images/train`. The last of them move to `val`."""
    names = labelled[0].found.names
    kept = selection(names, classes) if classes else np.ones(len(names), bool)
    class_ids, names = (
        np.cumsum(kept) - 1,
        tuple(name for name, is_kept in zip(names, kept, strict=True) if is_kept),
    )
    # Neighbouring frames are nearly the same, so validation takes the last stretch and not a random tenth.
    cut = len(labelled) - int(len(labelled) * _VALIDATION_SHARE)
    has_validation = any(len(entry.found) for entry in labelled[cut:])
    splits = {"train": labelled[:cut], "val": labelled[cut:]} if has_validation else {"train": labelled}
    for split, entries in splits.items():
        (root / "images" / split).mkdir(exist_ok=True)
        for entry in entries:
            (root / "images" / "train" / entry.file_name).replace(root / "images" / split / entry.file_name)
        if format == "coco":
            content = {"info": {"description": note, "version": LABELS_VERSION}} | _coco(
                entries, split, names, class_ids
            )
            (root / f"{split}.json").write_text(json.dumps(content), encoding="utf-8")
        else:
            _write_yolo(entries, root / "labels" / split, class_ids)
    if format == "yolo":
        content = {
            "description": note,
            "version": LABELS_VERSION,
            "train": "images/train",
            "val": "images/val" if has_validation else "images/train",  # Ultralytics requires one.
            "names": list(names),
        }
        (root / "data.yaml").write_text(
            yaml.safe_dump(content, allow_unicode=True, sort_keys=False), encoding="utf-8"
        )


def _coco(
    entries: Iterable[Labelled], split: str, names: Sequence[str], class_ids: np.ndarray
) -> dict[str, object]:
    images, annotations = [], list[dict[str, object]]()
    for number, entry in enumerate(entries, start=1):
        images.append(
            {
                "id": number,
                "file_name": f"images/{split}/{entry.file_name}",
                "width": entry.size[0],
                "height": entry.size[1],
            }
        )
        for each, class_id in zip(entry.found, class_ids[entry.found.class_ids].tolist(), strict=True):
            x1, y1, x2, y2 = each.box
            box = [round(value, 2) for value in (x1, y1, x2 - x1, y2 - y1)]
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": class_id + 1,
                    "bbox": box,
                    "area": round(box[2] * box[3], 2),
                    "iscrowd": 0,
                }
            )
    return {
        "images": images,
        "annotations": annotations,
        "categories": [{"id": at, "name": name} for at, name in enumerate(names, start=1)],
    }


def _write_yolo(entries: Iterable[Labelled], folder: Path, class_ids: np.ndarray) -> None:
    folder.mkdir(parents=True)
    for entry in entries:
        boxes = entry.found.boxes / (entry.size * 2)
        rows = np.column_stack([class_ids[entry.found.class_ids], centres(boxes), sizes(boxes)])
        np.savetxt((folder / entry.file_name).with_suffix(".txt"), rows, "%d %.6f %.6f %.6f %.6f")
