"""Writing a COCO or YOLO data set."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml

from detector.datasets.dataset import Sample
from detector.ops.boxes import centres, sizes
from detector.system.files import json_bytes, partial_path
from detector.system.outputs import Claims, OutputError

Format = Literal["yolo", "coco"]
SamplesBySplit = Mapping[str, Sequence[Sample]]
"""Their images must lie in `images/SPLIT` under the data set's root."""

LABELS_VERSION = 1


def claim_draft(claims: Claims, folder: Path) -> Path:
    """The folder to work in, which goes with the claims unless it has become `folder`."""
    claims.name(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OutputError(f"{folder} already exists. Choose a new folder for the data set.")
    draft = partial_path(folder)
    if draft.exists():
        raise OutputError(f"{draft} is left from another export. Remove it, or choose another folder.")
    (draft / "images" / "train").mkdir(parents=True)
    claims.callback(shutil.rmtree, draft, ignore_errors=True)
    return draft


def finish_draft(draft: Path, folder: Path) -> None:
    if folder.exists():
        folder.rmdir()
    draft.replace(folder)


def write_yolo(root: Path, splits: SamplesBySplit, names: Sequence[str], note: str) -> None:
    """The format has no way to mark a crowd, so those are left out."""
    for split, samples in splits.items():
        (root / "labels" / split).mkdir(parents=True)
        for sample in samples:
            boxes = (sample.boxes / (sample.size * 2)).clip(0, 1)
            rows = np.column_stack([sample.class_ids, centres(boxes), sizes(boxes)])[~sample.crowd]
            np.savetxt(root / "labels" / split / f"{sample.image.stem}.txt", rows, "%d %.6f %.6f %.6f %.6f")
    # Ultralytics requires both.
    folders = dict.fromkeys(("train", "val"), f"images/{next(iter(splits))}")
    folders |= {split: f"images/{split}" for split in splits}
    content = {"description": note, "version": LABELS_VERSION, **folders, "names": list(names)}
    (root / "data.yaml").write_text(
        yaml.safe_dump(content, allow_unicode=True, sort_keys=False), encoding="utf-8"
    )


def write_coco(root: Path, splits: SamplesBySplit, names: Sequence[str], note: str) -> None:
    for split, samples in splits.items():
        images, annotations = [], list[dict[str, Any]]()
        for number, sample in enumerate(samples, start=1):
            width, height = sample.size
            name = f"images/{split}/{sample.image.name}"
            images.append({"id": number, "file_name": name, "width": width, "height": height})
            for box, class_id in zip(sample.boxes.tolist(), sample.class_ids.tolist(), strict=True):
                ids = {"id": len(annotations) + 1, "image_id": number, "category_id": class_id + 1}
                annotations.append(ids | coco_annotation(box))
        content = {
            "info": {"description": note, "version": LABELS_VERSION},
            "images": images,
            "annotations": annotations,
            "categories": coco_categories(names),
        }
        (root / f"{split}.json").write_bytes(json_bytes(content))


def coco_categories(names: Sequence[str]) -> list[dict[str, Any]]:
    return [{"id": number, "name": name} for number, name in enumerate(names, start=1)]


def coco_annotation(
    corners: Sequence[float], area: float | None = None, crowd: bool = False
) -> dict[str, Any]:
    """All but its ids."""
    x1, y1, x2, y2 = corners
    box = [round(value, 2) for value in (x1, y1, x2 - x1, y2 - y1)]
    return {"bbox": box, "area": round(box[2] * box[3] if area is None else area, 2), "iscrowd": int(crowd)}
