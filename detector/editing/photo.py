"""A photo in the editor, and every way in which its labels change."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from detector.arrays import Floats, Size
from detector.datasets.dataset import Label, Sample, VideoTime
from detector.datasets.layout import UNSPLIT
from detector.ops.boxes import iou

Status = Literal["checked", "model-labelled", "unlabelled"]
Corners = tuple[float, ...]
"""x1, y1, x2, y2 in pixels of the upright photo."""

_SAME_OBJECT_IOU = 0.5


class Box(NamedTuple):
    corners: Corners
    label: str
    proposed: bool = False
    """A model, or the frame before, put it here, and the user has not accepted it."""
    score: float | None = None
    crowd: bool = False
    difficult: bool = False
    area: float | None = None
    """Of the mask that it came with."""

    def accepted(self) -> "Box":
        return self._replace(proposed=False, score=None)

    def moved_to(self, corners: Corners) -> "Box":
        return self.accepted()._replace(corners=corners, area=None)


def corners_of(boxes: Iterable[Box]) -> Floats:
    return np.array([box.corners for box in boxes], np.float64).reshape(-1, 4)


@dataclass(frozen=True, eq=False)
class Photo:
    """Never changed in place, so undoing is putting the earlier one back."""

    path: Path
    size: Size | None = None
    """Unknown until it is first labelled."""
    boxes: tuple[Box, ...] = ()
    status: Status = "unlabelled"
    splits: tuple[str, ...] = (UNSPLIT,)
    video_time: VideoTime | None = None
    certainty: float | None = None
    """Of the model that last proposed boxes for it, from 0 to 1."""

    @classmethod
    def of(cls, sample: Sample, names: Sequence[str], split: str, proposed: bool) -> "Photo":
        columns = (sample.boxes, sample.class_ids, sample.crowd, sample.difficult, sample.areas)
        boxes = tuple(
            Box(tuple(corners), names[class_id], proposed, None, crowd, difficult, area)
            for corners, class_id, crowd, difficult, area in zip(
                *(each.tolist() for each in columns), strict=True
            )
        )
        status: Status = "model-labelled" if proposed else "checked"
        return cls(sample.image, sample.size, boxes, status, (split,), sample.video_time)

    @property
    def checked(self) -> bool:
        return self.status == "checked"

    @property
    def own_boxes(self) -> tuple[Box, ...]:
        return tuple(box for box in self.boxes if not box.proposed)

    def edited(self, boxes: Iterable[Box], size: Size) -> "Photo":
        """By the user. It is checked once no proposal is left open, but not by being merely emptied."""
        boxes = tuple(boxes)
        status: Status = "checked" if boxes or self.checked else "unlabelled"
        if any(box.proposed for box in boxes):
            status = "model-labelled"
        return replace(self, boxes=boxes, size=size, status=status)

    def accepted(self, size: Size) -> "Photo":
        """Without a box, that says that it holds nothing."""
        return replace(self, boxes=tuple(map(Box.accepted, self.boxes)), size=size, status="checked")

    def unchecked(self) -> "Photo":
        """So that nothing learns from it. Its boxes stay, as proposals."""
        boxes = tuple(box._replace(proposed=True) for box in self.boxes)
        return replace(self, boxes=boxes, status="model-labelled" if boxes else "unlabelled")

    def with_proposals(self, proposals: Sequence[Box], size: Size, certainty: float | None = None) -> "Photo":
        """In place of earlier ones. What the user has boxed is not proposed again."""
        own = self.own_boxes
        is_new = iou(corners_of(proposals), corners_of(own)).max(axis=1, initial=0) < _SAME_OBJECT_IOU
        boxes = (*own, *(box for box, new in zip(proposals, is_new, strict=True) if new))
        return replace(self, boxes=boxes, size=size, status="model-labelled", certainty=certainty)

    def to_sample(self, names: Sequence[str]) -> Sample:
        labels = [
            Label(box.corners, names.index(box.label), box.crowd, box.difficult, box.area)
            for box in self.own_boxes
        ]
        return Sample.of(self.path, self.size or (0, 0), labels, self.video_time)
