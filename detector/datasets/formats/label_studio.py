"""Label Studio's JSON and JSON-MIN exports."""

from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from detector.datasets.annotations import Annotation, blaming
from detector.datasets.geometry import enclosing, rotated
from detector.errors import UserError
from detector.system.files import read_json

Entry = dict[str, Any]


def parse(file: Path) -> list[Annotation]:
    """Tasks that nobody has finished are not read."""
    annotations = []
    with blaming(file) as place:
        for number, task in enumerate(read_json(file), start=1):
            place.name = f"task {task.get('id', number)}"
            regions = _finished_regions(task, file)
            if regions is None:
                continue
            annotation = Annotation(file, _task_image(task.get("data", task)))
            for region in regions:
                _add_region(annotation, region)
            annotations.append(annotation)
    return annotations


def _task_image(data: Entry) -> str:
    texts = [value for value in data.values() if isinstance(value, str)]
    address = urlsplit(data["image"] if "image" in data or not texts else texts[0])
    return parse_qs(address.query).get("d", [unquote(address.path)])[0]


def _finished_regions(task: Entry, file: Path) -> list[Entry] | None:
    if "data" not in task:  # JSON-MIN has each tool's regions under that tool's name.
        lists = (value for value in task.values() if isinstance(value, list))
        return [region for regions in lists for region in regions if isinstance(region, dict)]
    finished = [each for each in task.get("annotations", ()) if not each.get("was_cancelled")]
    finished = [each for each in finished if each.get("ground_truth")] or finished
    versions = [[region | region.get("value", {}) for region in each["result"]] for each in finished]
    values = [[region.get("value") for region in version] for version in versions]
    if any(other != values[0] for other in values):
        raise UserError(
            f"{file}, task {task.get('id')}: annotations {finished[0].get('id')} and {finished[1].get('id')} "
            "differ. Mark one as ground truth, or delete the other."
        )
    return versions[0] if versions else None


def _add_region(annotation: Annotation, region: Entry) -> None:
    """Its numbers are per cent of the image, and it turns about its top left corner."""
    kinds = ("rectanglelabels", "polygonlabels", "labels")
    names = next((region[kind] for kind in kinds if kind in region), None)
    if names is None or not ("height" in region or "points" in region):
        annotation.other_shapes += region.get("type") not in ("rectangle", "polygon", "relation")
        return
    annotation.size = width, height = int(region["original_width"]), int(region["original_height"])
    if "points" in region:
        box = enclosing([(x * width / 100, y * height / 100) for x, y in region["points"]])
    else:
        x, y = region["x"] * width / 100, region["y"] * height / 100
        box = enclosing([x, y, x + region["width"] * width / 100, y + region["height"] * height / 100])
        box = rotated(box, region.get("rotation") or 0, pivot=(x, y))
    for name in names or [None]:
        annotation.add(name, box)
