"""pycocotools' figures, and generated cases to put to it."""

import contextlib
import io
import json

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

KEYS = (
    *("coco_ap", "coco_ap50", "coco_ap75", "coco_ap_small", "coco_ap_medium", "coco_ap_large"),
    *("coco_ar1", "coco_ar10", "coco_ar100", "coco_ar_small", "coco_ar_medium", "coco_ar_large"),
)


def pycocotools_figures(annotations, results):
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(annotations)
        judge = COCOeval(truth, truth.loadRes(str(results)), "bbox")
        judge.evaluate()
        judge.accumulate()
        judge.summarize()
    return {key: None if value < 0 else value for key, value in zip(KEYS, judge.stats, strict=True)}


def write_case(folder, seed, images=8, classes=3, most_predictions=330):
    """Coarse coordinates and scores make ties. There are crowds, and over 100 boxes of a class."""
    random = np.random.default_rng(seed)
    image_ids = (random.permutation(images) * 3 + 1).tolist()
    annotations, results = [], []
    for image in image_ids:
        count = random.integers(1, 14)
        boxes = np.hstack([random.integers(0, 12, (count, 2)) * 8.1, random.integers(1, 16, (count, 2)) * 8])
        kinds = random.integers(classes, size=count) * 2 + 1
        for box, kind in zip(boxes.round(2).tolist(), kinds.tolist(), strict=True):
            area, crowd = box[2] * box[3] * random.choice([1, 0.6]), int(random.random() < 0.15)
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image,
                    "category_id": kind,
                    "bbox": box,
                    "area": area,
                    "iscrowd": crowd,
                }
            )
        for row in random.integers(count, size=random.choice([0, 6, most_predictions]) if results else 5):
            box = np.abs(boxes[row] + random.integers(-2, 3, 4) * random.choice([0, 4, 8])).round(2)
            kind = kinds[row] if random.random() < 0.8 else random.integers(classes) * 2 + 1
            results.append(
                {
                    "image_id": image,
                    "category_id": int(kind),
                    "bbox": box.tolist(),
                    "score": round(random.random(), 1),
                }
            )
    content = {
        "info": {},
        "images": [
            {"id": image, "file_name": f"{image}.jpg", "width": 300, "height": 300} for image in image_ids
        ],
        "categories": [{"id": 2 * n + 1, "name": f"kind {n}"} for n in range(classes + 1)],
        "annotations": annotations,
    }
    paths = folder / "truth.json", folder / "results.json"
    for path, each in zip(paths, (content, results), strict=True):
        path.write_text(json.dumps(each))
    return paths
