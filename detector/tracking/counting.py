"""Counting tracked objects that cross a line, or visit a zone."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import cv2
import numpy as np

from detector.arrays import Floats, Mask, Size
from detector.classes import selection
from detector.detections import Detections
from detector.ops.boxes import centres, sizes
from detector.tracking.regions import Region
from detector.tracking.tracker import Track

Direction = Literal["in", "out", "lost"]
"""A visit to a zone ends as `out` if the object was seen to leave, and otherwise as `lost`."""

_CLEARANCE = 0.1
"""How far past the edge an object must be, as a share of its box's shorter side. Jitter is not a crossing."""
_BORDER = 0.015


class Crossing(NamedTuple):
    region: str
    direction: Direction
    label: str
    track: int
    total: int
    """So far, for this region, direction and label."""
    seconds: float | None = None
    """How long the visit lasted, where this ends one."""


class _Position(NamedTuple):
    inside: bool
    point: Floats


class _Visit(NamedTuple):
    label: str
    """It ends under the label that it began with, so that each class adds up."""
    began: float
    last_seen: float


@dataclass(frozen=True, eq=False)
class Count:
    region: Region
    picture_size: Size
    totals: Counter[tuple[Direction, str]] = field(default_factory=Counter)
    """By direction and label."""
    positions: Mapping[int, _Position] = field(default_factory=dict, repr=False)
    """Where each track last stood clear of the edge."""
    visits: Mapping[int, _Visit] = field(default_factory=dict, repr=False)

    @classmethod
    def in_photo(cls, region: Region, picture_size: Size, found: Detections) -> "Count":
        count = cls(region, picture_size)
        if not region.is_zone:
            return count
        inside = count._depths(count._anchors(found.boxes)) > 0
        labels = found[inside & count._counted(found.names)[found.class_ids]].labels
        return replace(count, totals=Counter(("in", label) for label in labels))

    @property
    def points(self) -> Floats:
        return np.multiply(self.region.points, self.picture_size)

    @property
    def directions(self) -> tuple[Direction, ...]:
        return ("in", "out", "lost") if self.region.is_zone else ("in", "out")

    def total(self, direction: Direction) -> int:
        return sum(count for (own, _), count in self.totals.items() if own == direction)

    @property
    def present(self) -> int:
        """Objects in a zone now."""
        return self.total("in") - self.total("out") - self.total("lost") if self.region.is_zone else 0

    @property
    def labels(self) -> list[str]:
        return sorted({label for _, label in self.totals})

    @property
    def summary(self) -> str:
        return ", ".join(f"{figure} {name}" for name, figure in self.figures.items())

    def of_class(self, label: str) -> "Count":
        return replace(self, totals=Counter({key: n for key, n in self.totals.items() if key[1] == label}))

    @property
    def figures(self) -> dict[str, int]:
        """The total of each direction, and for a zone what is in it `now`."""
        totals: dict[str, int] = {direction: self.total(direction) for direction in self.directions}
        return totals | {"now": self.present} if self.region.is_zone else totals

    def advanced(
        self, tracks: Sequence[Track], names: tuple[str, ...], time: float
    ) -> tuple["Count", list[Crossing]]:
        """`tracks` also holds those that are hidden for now, and may come out on the other side."""
        alive = {track.id for track in tracks}
        positions = {track: position for track, position in self.positions.items() if track in alive}
        visits = {track: visit for track, visit in self.visits.items() if track in alive}
        events = [_ended(track, visit, "lost") for track, visit in self.visits.items() if track not in alive]

        visible = [track for track in tracks if not track.hidden]
        boxes = np.array([track.box for track in visible]).reshape(-1, 4)
        points, counted = self._anchors(boxes), self._counted(names)
        clearances = _CLEARANCE * sizes(boxes).min(axis=1)
        for track, point, depth, clearance in zip(
            visible, points, self._depths(points), clearances, strict=True
        ):
            before = positions.get(track.id)
            if abs(depth) >= clearance:
                positions[track.id] = _Position(bool(depth > 0), point)
            now, label = positions.get(track.id), names[track.class_id]
            if now is None:
                continue
            if not self.region.is_zone:
                if counted[track.class_id] and before and self._passes_through(before, now):
                    events.append(_Event("in" if now.inside else "out", label, track.id))
            elif track.id in visits:
                visits[track.id] = visits[track.id]._replace(last_seen=time)
                if not now.inside:
                    events.append(_ended(track.id, visits.pop(track.id), "out"))
            elif now.inside and counted[track.class_id] and track.confirmed:  # A flicker is not a visit.
                visits[track.id] = _Visit(label, time, time)
                events.append(_Event("in", label, track.id))
        return replace(self, positions=positions, visits=visits)._with(events)

    def closed(self) -> tuple["Count", list[Crossing]]:
        """At the end of the source, where every visit that is still going on is lost."""
        return self.advanced((), (), time=0.0)

    def _with(self, events: Iterable["_Event"]) -> tuple["Count", list[Crossing]]:
        totals, crossings = self.totals, []
        for direction, label, track, seconds in events:
            totals = totals + Counter([(direction, label)])
            crossings.append(
                Crossing(self.region.name, direction, label, track, totals[direction, label], seconds)
            )
        return replace(self, totals=totals), crossings

    def _counted(self, names: tuple[str, ...]) -> Mask:
        return selection(names, self.region.classes) if self.region.classes else np.ones(len(names), bool)

    def _anchors(self, boxes: Floats) -> Floats:
        if self.region.anchor == "centre":
            return centres(boxes)
        # Feet that the picture cuts off are taken to be just inside it, clear of a zone that ends there.
        lowest = (1 - _BORDER) * self.picture_size[1] - _CLEARANCE * sizes(boxes).min(axis=1)
        return np.column_stack([centres(boxes)[:, 0], np.minimum(boxes[:, 3], lowest)])

    def _depths(self, points: Floats) -> Floats:
        """Distance inside a zone, or to the right of a line as one walks from its first point."""
        if not self.region.is_zone:
            start, end = self.points
            return _cross(end - start, points - start) / np.linalg.norm(end - start)
        outline = self.points.astype(np.float32)
        return np.array([cv2.pointPolygonTest(outline, point, True) for point in points.tolist()])

    def _passes_through(self, before: _Position, now: _Position) -> bool:
        """Walking round the end of a line changes sides too."""
        between_its_ends = _cross(now.point - before.point, self.points - before.point).prod() <= 0
        return before.inside != now.inside and bool(between_its_ends)


def count_table(counts: Sequence[Count]) -> tuple[list[str], list[list[str]]]:
    """Headings and rows. Each line or zone has a row, and under it an indented one for each class."""
    columns = list(dict.fromkeys(name for count in counts for name in count.figures))
    rows = []
    for count in counts:
        parts = [
            (count.region.name, count),
            *((f"  {label}", count.of_class(label)) for label in count.labels),
        ]
        rows += [[title, *(str(part.figures.get(name, "")) for name in columns)] for title, part in parts]
    return ["Line or zone", *map(str.capitalize, columns)], rows


class _Event(NamedTuple):
    direction: Direction
    label: str
    track: int
    seconds: float | None = None


def _ended(track: int, visit: _Visit, direction: Direction) -> _Event:
    return _Event(direction, visit.label, track, round(visit.last_seen - visit.began, 3))


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
