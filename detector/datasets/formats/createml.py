"""CreateML JSON, which LabelImg also writes. A box is given by its centre."""

from pathlib import Path

from detector.datasets.annotations import Annotation, blaming
from detector.datasets.geometry import around
from detector.system.files import read_json


def parse(file: Path) -> list[Annotation]:
    annotations = []
    with blaming(file) as place:
        for number, entry in enumerate(read_json(file), start=1):
            place.name = f"entry {number}"
            annotation = Annotation(file, entry.get("image") or entry["imagefilename"])
            for each in entry["annotations"] if "annotations" in entry else entry["annotation"]:
                values = (float(each["coordinates"][key]) for key in ("x", "y", "width", "height"))
                annotation.add(each["label"], around(*values))
            annotations.append(annotation)
    return annotations
