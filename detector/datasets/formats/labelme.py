"""labelme and X-AnyLabeling: one JSON file an image."""

import math
from pathlib import Path

from detector.datasets.annotations import Annotation, blaming
from detector.datasets.geometry import Box, around, enclosing
from detector.system.files import read_json


def parse(file: Path) -> Annotation:
    content = read_json(file)
    with blaming(file) as place:
        size = int(content.get("imageWidth") or 0), int(content.get("imageHeight") or 0)
        annotation = Annotation(file, content.get("imagePath") or "", size)
        parts: dict[tuple[str, object], list[Box]] = {}
        for number, shape in enumerate(content["shapes"], start=1):
            place.name = f"shape {number}"
            kind, points = shape.get("shape_type") or "polygon", shape["points"]
            if kind in ("point", "points", "line", "linestrip"):
                annotation.other_shapes += 1
                continue
            box = enclosing(points)
            if kind == "circle":
                diameter = 2 * math.dist(*points)
                box = around(points[0][0], points[0][1], diameter, diameter)
            # The polygons of one group are the visible parts of one object.
            group = shape.get("group_id") if kind == "polygon" else None
            parts.setdefault((shape["label"], place.name if group is None else group), []).append(box)
        for (name, _), boxes in parts.items():
            annotation.add(name, enclosing(boxes))
    return annotation
