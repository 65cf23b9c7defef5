"""From a YOLO head's raw numbers to boxes and scores."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from detector.arrays import Floats, Indices
from detector.detections import Detections
from detector.errors import UserError
from detector.ops.boxes import from_centres

METADATA_KEY = "lookonce"
"""Where ONNX and safetensors files keep their `HeadSpec`."""
FORMAT_VERSION = 1
MAX_LOG_SIZE = 4.0
"""`tw` and `th` are clamped here, or their exponential overflows."""


@dataclass(frozen=True)
class HeadSpec:
    """All that is needed to read a head's output. A model file carries its own."""

    names: tuple[str, ...]
    size: int
    strides: tuple[int, ...]
    anchors: tuple[tuple[tuple[float, float], ...], ...]
    """For each level, the width and height of each anchor in input pixels."""
    centre_range: float
    """How many cells wide the area is in which a cell may place a centre."""

    def __post_init__(self) -> None:
        if not (
            self.names and self.size > 0 and min(self.strides) > 0 and len(self.anchors) == len(self.strides)
        ):
            raise ValueError("it needs classes, a size, and anchors for each stride")

    def to_json(self) -> str:
        return json.dumps({"version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> "HeadSpec":
        try:
            fields = json.loads(text)
            if fields["version"] > FORMAT_VERSION:
                raise UserError("This model was made by a newer lookonce. Upgrade lookonce to use it.")
            return cls(
                names=tuple(map(str, fields["names"])),
                size=int(fields["size"]),
                strides=tuple(fields["strides"]),
                anchors=tuple(tuple((w, h) for w, h in level) for level in fields["anchors"]),
                centre_range=fields["centre_range"],
            )
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"This model's description is damaged ({error!r}). Export it again.") from None


def sigmoid(x: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-x, 80)))


def decode(levels: Sequence[Floats], head: HeadSpec, floor: float, every_class: bool = False) -> Detections:
    """Candidates scoring at least `floor`, in input pixels.

    Each level is one image's `(rows, columns, anchors, 5 + classes)`.
    """
    # A score never exceeds its objectness, so most cells go before their classes are touched.
    least_logit = np.log(max(floor, 1e-30) / max(1 - floor, 1e-30)) - 1e-3
    raws, cells, strides, anchors = [], [], [], []
    for level, stride, level_anchors in zip(levels, head.strides, head.anchors, strict=True):
        row, column, anchor = np.nonzero(level[..., 4] >= least_logit)
        raws.append(level[row, column, anchor])
        cells.append((column, row))
        strides.append(np.full(len(row), stride, np.float32))
        anchors.append(np.array(level_anchors, np.float32)[anchor])
    raw = np.concatenate(raws)
    cell = np.concatenate(cells, axis=1, dtype=np.float32).T

    offset = head.centre_range * sigmoid(raw[:, :2]) - (head.centre_range - 1) / 2
    centre = (offset + cell) * np.concatenate(strides)[:, None]
    size = np.concatenate(anchors) * np.exp(np.minimum(raw[:, 2:4], MAX_LOG_SIZE))
    rows, class_ids, scores = pick_classes(sigmoid(raw[:, 4:5]) * sigmoid(raw[:, 5:]), floor, every_class)
    return Detections(from_centres(centre, size)[rows], scores, class_ids, head.names)


def pick_classes(scores: Floats, floor: float, every_class: bool) -> tuple[Indices, Indices, Floats]:
    """Row, class and score of each candidate in a `(boxes, classes)` table."""
    if every_class:
        rows, class_ids = np.nonzero(scores >= floor)
    else:
        rows = np.flatnonzero(scores.max(axis=1) >= floor)
        class_ids = scores[rows].argmax(axis=1)
    return rows, class_ids, scores[rows, class_ids]
