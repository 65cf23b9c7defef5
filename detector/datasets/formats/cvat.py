"""CVAT's own XML: for images, and for video with its frames saved."""

import math
from collections.abc import Iterator
from pathlib import Path

from detector.datasets.annotations import Annotation, blaming
from detector.datasets.geometry import Box, around, enclosing, rotated
from detector.datasets.layout import split_in
from detector.datasets.xml_tree import Element, parse_xml


def parse(file: Path) -> list[Annotation]:
    content = parse_xml(file).first("annotations")
    annotations: dict[tuple[str | None, str], Annotation] = {}

    def annotation_of(parent: Element, image: str) -> Annotation:
        stated = parent.attributes
        size = round(float(stated.get("width", 0))), round(float(stated.get("height", 0)))
        split = split_in(stated.get("subset", ""))
        return annotations.setdefault((split, image), Annotation(file, image, size, split=split))

    with blaming(file) as place:
        for parent in (*content.all("image"), *content.all("track")):
            place.name = f"line {parent.line}"
            if image := parent.attributes.get("name"):  # An image with no shapes is background.
                annotation_of(parent, image)
            for kind, shape in _shapes(parent):
                place.name = f"line {shape.line}"
                stated = parent.attributes | shape.attributes
                annotation = annotation_of(parent, image or f"frame_{int(stated['frame']):06}")
                if box := _box(kind, shape.attributes):
                    annotation.add(stated["label"], box)
                else:
                    annotation.other_shapes += 1
    return list(annotations.values())


def _shapes(parent: Element) -> Iterator[tuple[str, Element]]:
    for kind, shapes in parent.children.items():
        if kind != "attribute":
            yield from ((kind, shape) for shape in shapes if shape.attributes.get("outside") != "1")


def _box(kind: str, stated: dict[str, str]) -> Box | None:
    def numbers(*keys: str) -> list[float]:
        return [float(stated[key]) for key in keys]

    degrees = float(stated.get("rotation", 0))
    if kind == "box":
        return rotated(enclosing(numbers("xtl", "ytl", "xbr", "ybr")), degrees)
    if kind == "polygon":
        return enclosing([point.split(",") for point in stated["points"].split(";")])
    if kind == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        return around(
            x, y, 2 * math.hypot(across * cos, down * sin), 2 * math.hypot(across * sin, down * cos)
        )
    if kind == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return left, top, left + width, top + height
    return None
