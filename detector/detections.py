"""The boxes found in one picture."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, overload

import numpy as np

from detector.arrays import Floats, Indices, Mask
from detector.errors import UserError


class Detection(NamedTuple):
    box: tuple[float, float, float, float]
    score: float
    label: str
    track: int | None


class Labels(list[str]):
    """A list that, compared with one name, gives a mask as an array does."""

    def __eq__(self, other: object) -> Any:
        if isinstance(other, str):
            return np.array([label == other for label in self], bool)
        return super().__eq__(other)

    def __ne__(self, other: object) -> Any:
        return ~(self == other) if isinstance(other, str) else super().__ne__(other)


class _NoSuchRow(UserError, IndexError):
    pass


@dataclass(frozen=True, eq=False)
class Detections:
    """One row a box. Iterate for plain values, or index by number, slice or mask."""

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

    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> Detection: ...

    @overload
    def __getitem__(self, rows: Indices | Mask | Sequence[int] | slice) -> "Detections": ...

    def __getitem__(self, rows: Any) -> "Detection | Detections":
        if isinstance(rows, int | np.integer) and not isinstance(rows, bool):
            if not -len(self) <= rows < len(self):
                raise _NoSuchRow(f"There is no detection {rows}, since there are {len(self)}.")
            return next(iter(self[[int(rows)]]))
        if not isinstance(rows, np.ndarray | slice):  # A list, or a column of a data frame.
            rows = np.asarray(rows) if np.size(rows) else np.zeros(0, np.intp)
        try:
            tracks = None if self.track_ids is None else self.track_ids[rows]
            return Detections(self.boxes[rows], self.scores[rows], self.class_ids[rows], self.names, tracks)
        except (IndexError, ValueError, TypeError):
            raise _NoSuchRow(
                f"Index these {len(self)} detections with a number, a slice, a list of numbers, "
                f"or a mask of {len(self)} values such as detections.scores > 0.5."
            ) from None

    def __iter__(self) -> Iterator[Detection]:
        tracks = [None] * len(self) if self.track_ids is None else self.track_ids.tolist()
        return map(Detection, map(tuple, self.boxes.tolist()), self.scores.tolist(), self.labels, tracks)

    def __repr__(self) -> str:
        return f"Detections({', '.join(f'{count} {label}' for label, count in self.counts().items())})"

    @property
    def labels(self) -> Labels:
        return Labels(self.names[class_id] for class_id in self.class_ids.tolist())

    def to_records(self) -> list[dict[str, Any]]:
        """One flat dictionary a box, as `pandas.DataFrame` takes them."""
        records = []
        for each, class_id in zip(self, self.class_ids.tolist(), strict=True):
            corners = dict(zip(("x1", "y1", "x2", "y2"), each.box, strict=True))
            records.append(
                {
                    "label": each.label,
                    "class_id": class_id,
                    "score": each.score,
                    **corners,
                    "track": each.track,
                }
            )
        return records

    def counts(self) -> dict[str, int]:
        """Boxes for each label, commonest first."""
        return dict(Counter(self.labels).most_common())

    def with_boxes(self, boxes: Floats) -> "Detections":
        return replace(self, boxes=boxes)
