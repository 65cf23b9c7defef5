"""Counting tracked objects whose centres cross a line, or enter and leave a zone."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import cv2
import numpy as np

from detector.arrays import Floats, Size
from detector.detections import Detections
from detector.ops.boxes import centres, sizes
from detector.tracking.regions import Region

Direction = Literal["in", "out"]

_CLEARANCE = 0.1
"""How far past the edge a centre must be, as a share of its box's shorter side. Jitter is not a crossing."""


class Crossing(NamedTuple):
    region: str
    direction: Direction
    label: str
    track: int
    total: int
    """So far, for this region, direction and label."""


class _Position(NamedTuple):
    inside: bool
    point: Floats


@dataclass(frozen=True, eq=False)
class Count:
    region: Region
    picture_size: Size
    totals: Counter[tuple[Direction, str]] = field(default_factory=Counter)
    """By direction and label."""
    present: int = 0
    """Objects in a zone now."""
    positions: Mapping[int, _Position] = field(default_factory=dict)
    """Where each track last stood clear of the edge."""

    @classmethod
    def in_photo(cls, region: Region, picture_size: Size, found: Detections) -> "Count":
        count = cls(region, picture_size)
        if not region.is_zone:
            return count
        inside = found[count._depths(centres(found.boxes)) > 0]
        return replace(count, totals=Counter(("in", label) for label in inside.labels), present=len(inside))

    @property
    def points(self) -> Floats:
        return np.multiply(self.region.points, self.picture_size)

    def total(self, direction: Direction) -> int:
        return sum(count for (own, _), count in self.totals.items() if own == direction)

    @property
    def summary(self) -> str:
        return (
            f"in {self.total('in')}, out {self.total('out')}" + f", now {self.present}" * self.region.is_zone
        )

    @property
    def by_class(self) -> str:
        labels = sorted({label for _, label in self.totals})
        parts = (
            f"{label} {self.totals['in', label]} in, {self.totals['out', label]} out" for label in labels
        )
        return "; ".join(parts) or "nothing yet"

    def advanced(self, tracked: Detections, alive: Collection[int]) -> tuple["Count", list[Crossing]]:
        """`alive` also holds the tracks that are hidden for now, and may come out on the other side."""
        positions = {track: position for track, position in self.positions.items() if track in alive}
        totals, crossings, points = self.totals.copy(), [], centres(tracked.boxes)
        depths = self._depths(points)
        for each, point, depth, side in zip(
            tracked, points, depths, sizes(tracked.boxes).min(axis=1), strict=True
        ):
            if each.track is None or abs(depth) < _CLEARANCE * side:
                continue
            before, now = positions.get(each.track), _Position(bool(depth > 0), point)
            positions[each.track] = now
            if self._has_crossed(before, now):
                direction: Direction = "in" if now.inside else "out"
                totals[direction, each.label] += 1
                crossings.append(
                    Crossing(
                        self.region.name, direction, each.label, each.track, totals[direction, each.label]
                    )
                )
        return replace(self, totals=totals, present=int((depths > 0).sum()), positions=positions), crossings

    def _depths(self, points: Floats) -> Floats:
        """Distance inside a zone, or to the right of a line as one walks from its first point."""
        if self.region.is_zone:
            outline = self.points.astype(np.float32)
            return np.array([cv2.pointPolygonTest(outline, point, True) for point in points.tolist()])
        start, end = self.points
        return _cross(end - start, points - start) / np.linalg.norm(end - start)

    def _has_crossed(self, before: _Position | None, now: _Position) -> bool:
        if before is None:
            return self.region.is_zone and now.inside
        if before.inside == now.inside or self.region.is_zone:
            return before.inside != now.inside
        # Walking round the end of a line changes sides too.
        return bool(_cross(now.point - before.point, self.points - before.point).prod() <= 0)


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
