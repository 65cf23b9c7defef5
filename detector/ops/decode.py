"""From a YOLO head's raw numbers to boxes and scores."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from detector.arrays import Floats, Indices
from detector.detections import Detections
from detector.errors import UserError
from detector.ops.boxes import from_centres
from detector.ops.grid import Level, slot_table

Anchors = tuple[tuple[tuple[float, float], ...], ...]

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
    anchors: Anchors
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


def least_logit(floor: float) -> float:
    """Every logit whose sigmoid reaches `floor` is above this."""
    return math.log(max(floor, 1e-30) / max(1 - floor, 1e-30)) - 1e-3


class Decoded(NamedTuple):
    """What some slots say, in input pixels and in probabilities."""

    centres: Floats
    sizes: Floats
    objectness: Floats
    scores: Floats
    """`(slots, classes)`."""


def levels_of(outputs: Sequence[Floats], head: HeadSpec) -> tuple[Level, ...]:
    """Each output is one image's `(rows, columns, anchors, 5 + classes)`."""
    return tuple(
        Level(stride, *output.shape[:3]) for stride, output in zip(head.strides, outputs, strict=True)
    )


def decode(
    outputs: Sequence[Floats], head: HeadSpec, floor: float, every_class: bool = False
) -> tuple[Detections, Indices]:
    """Candidates scoring at least `floor`, in input pixels, and the slot that each is from."""
    # A score never exceeds its objectness, so most slots go before their classes are touched.
    slots = np.flatnonzero(raw_column(outputs, 4) >= least_logit(floor))
    decoded = decode_slots(outputs, head, slots)
    rows, class_ids, scores = pick_classes(decoded.scores, floor, every_class)
    boxes = from_centres(decoded.centres, decoded.sizes)
    return Detections(boxes[rows], scores, class_ids, head.names), slots[rows]


def decode_slots(outputs: Sequence[Floats], head: HeadSpec, slots: Indices) -> Decoded:
    raw = raw_rows(outputs, slots)
    priors = _priors(levels_of(outputs, head), head.anchors)[slots]
    cell, stride, anchor = priors[:, :2], priors[:, 2:3], priors[:, 3:]
    probabilities = sigmoid(raw)

    offset = head.centre_range * probabilities[:, :2] - (head.centre_range - 1) / 2
    centres = (offset + cell) * stride
    sizes = anchor * np.exp(np.minimum(raw[:, 2:4], MAX_LOG_SIZE))
    objectness = probabilities[:, 4]
    return Decoded(centres, sizes, objectness, objectness[:, None] * probabilities[:, 5:])


def raw_column(outputs: Sequence[Floats], column: int) -> Floats:
    """One of the numbers of every slot."""
    return np.concatenate([output[..., column].ravel() for output in outputs])


def raw_rows(outputs: Sequence[Floats], slots: Indices) -> Floats:
    """All the numbers of some slots, which are in rising order."""
    rows = []
    for output in outputs:
        table = output.reshape(-1, output.shape[-1])
        inside = slots.searchsorted(len(table))
        rows.append(table[slots[:inside]])
        slots = slots[inside:] - len(table)
    return np.concatenate(rows)


@lru_cache(maxsize=32)
def _priors(levels: tuple[Level, ...], anchors: Anchors) -> Floats:
    """Each slot's column, row and stride, and its anchor's width and height."""
    column, row, level, anchor = slot_table(levels).T
    first_anchors = np.cumsum([0, *map(len, anchors)])
    strides = np.array([each.stride for each in levels])[level]
    sides = np.concatenate(anchors)[first_anchors[level] + anchor]
    return np.column_stack([column, row, strides, sides]).astype(np.float32)


def pick_classes(scores: Floats, floor: float, every_class: bool) -> tuple[Indices, Indices, Floats]:
    """Row, class and score of each candidate in a `(boxes, classes)` table."""
    if every_class:
        rows, class_ids = np.nonzero(scores >= floor)
    else:
        rows = np.flatnonzero(scores.max(axis=1) >= floor)
        class_ids = scores[rows].argmax(axis=1)
    return rows, class_ids, scores[rows, class_ids]
