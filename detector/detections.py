"""The boxes found in one picture."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from detector.arrays import Floats, Indices, Mask


class Detection(NamedTuple):
    box: tuple[float, float, float, float]
    score: float
    label: str
    track: int | None


@dataclass(frozen=True, eq=False)
class Detections:
    """One row a box. Iterate for plain values, or index with a mask to select."""

    boxes: Floats
    """`(n, 4)`: x1, y1, x2, y2 in pixels of the picture as a player shows it."""
    scores: Floats
    class_ids: Indices
    """Positions in `names`."""
    names: tuple[str, ...]
    track_ids: Indices | None = None

    def __post_init__(self) -> None:
        count = len(self.scores)
        tracks_fit = self.track_ids is None or self.track_ids.shape == (count,)
        if self.boxes.shape != (count, 4) or self.class_ids.shape != (count,) or not tracks_fit:
            raise ValueError(f"{count} scores need boxes of shape ({count}, 4) and {count} of each id")

    @classmethod
    def empty(cls, names: tuple[str, ...]) -> "Detections":
        return cls(np.zeros((0, 4), np.float32), np.zeros(0, np.float32), np.zeros(0, np.intp), names)

    @classmethod
    def join(cls, parts: Sequence["Detections"]) -> "Detections":
        """Untracked detections of one model, as one."""
        return cls(
            np.concatenate([part.boxes for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.class_ids for part in parts]),
            parts[0].names,
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Indices | Mask | slice) -> "Detections":
        tracks = None if self.track_ids is None else self.track_ids[rows]
        return Detections(self.boxes[rows], self.scores[rows], self.class_ids[rows], self.names, tracks)

    def __iter__(self) -> Iterator[Detection]:
        tracks = [None] * len(self) if self.track_ids is None else self.track_ids.tolist()
        return map(Detection, map(tuple, self.boxes.tolist()), self.scores.tolist(), self.labels, tracks)

    def __repr__(self) -> str:
        return f"Detections({', '.join(f'{count} {label}' for label, count in self.counts().items())})"

    @property
    def labels(self) -> list[str]:
        return [self.names[class_id] for class_id in self.class_ids.tolist()]

    def counts(self) -> dict[str, int]:
        """Boxes for each label, commonest first."""
        return dict(Counter(self.labels).most_common())

    def with_boxes(self, boxes: Floats) -> "Detections":
        return replace(self, boxes=boxes)
