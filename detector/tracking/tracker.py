"""The tracker: one id for each object, for as long as it stays in view.

Optical flow predicts where a track has gone, and the colours in its box settle which is which when
objects meet.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from detector.arrays import Floats
from detector.classes import canonical
from detector.detections import Detections
from detector.media.picture import Picture
from detector.ops.boxes import centres, from_centres, iou, paired_iou, sizes
from detector.ops.matching import best_pairs
from detector.tracking.appearance import colour_histograms

Value = TypeVar("Value", float, Floats)

SLOWEST_RATE = 3.0
"""Frames a second. Below it, people move too far between frames to be followed."""

_LOST_SECONDS = 2.0
_BOX_SECONDS, _SCORE_SECONDS, _VELOCITY_SECONDS, _APPEARANCE_SECONDS = 0.05, 0.2, 0.7, 1.5
"""The spans of a track's running averages."""
_TRAIL_SECONDS, _TRAIL_POINTS = 1.5, 24
_CONFIRMING_HITS, _UNCONFIRMED_SECONDS = 3, 0.2
_WIDENING = 0.8
_LEAST_NEARNESS, _LEAST_AFFINITY = 0.2, 0.5
_STRANGERS_ALIKE, _APPEARANCE_WEIGHT = 0.7, 7.0
"""Unrelated objects in one scene are about this alike in colour, so only the difference counts."""
_SCORE_WEIGHT, _HEIGHT_WEIGHT = 0.2, 1.5
_OTHER_CLASS_COST, _OTHER_CLASS_IOU = 0.3, 0.5
_TWIN_IOU, _PERSON_TWIN_IOU = 0.7, 0.9
"""Boxes of two classes that overlap this much are one object. A rider overlaps a bicycle nearly as much."""


@dataclass(frozen=True, eq=False)
class Track:
    id: int
    box: Floats
    score: float
    votes: Counter[int]
    """Summed score for each class id, so that one odd frame does not change the label."""
    appearance: Floats
    seen_at: float
    seen_centre: Floats
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    hits: int = 1
    hidden: bool = False
    twins: tuple[tuple[int, float], ...] = ()
    """The class id and the score of each box that the model gave it, where there are several."""
    trail: tuple[tuple[float, ...], ...] = ()
    """Time, x, y."""

    @property
    def class_id(self) -> int:
        return max(self.votes, key=self.votes.__getitem__)

    @property
    def confirmed(self) -> bool:
        return self.hits >= _CONFIRMING_HITS

    def corrected(self, seen: "Track") -> "Track":
        """`seen` is the track that this frame's box would start by itself."""
        time = seen.seen_at
        elapsed = max(time - self.seen_at, 1e-3)
        box = seen.box if self.hidden else _eased(self.box, seen.box, elapsed, _BOX_SECONDS)
        centre = centres(box)
        trail = self.trail
        if not trail or time - trail[-1][0] >= _TRAIL_SECONDS / _TRAIL_POINTS:
            recent = (point for point in trail if time - point[0] < _TRAIL_SECONDS)
            trail = (*recent, (time, *centre.tolist()))
        return Track(
            id=self.id,
            box=box,
            score=_eased(self.score, seen.score, elapsed, _SCORE_SECONDS),
            votes=self.votes + seen.votes,
            appearance=_eased(self.appearance, seen.appearance, elapsed, _APPEARANCE_SECONDS),
            seen_at=time,
            seen_centre=centre,
            velocity=_eased(self.velocity, (centre - self.seen_centre) / elapsed, elapsed, _VELOCITY_SECONDS),
            hits=self.hits + 1,
            twins=seen.twins,
            trail=trail,
        )


def _eased(average: Value, value: Value, elapsed: float, span: float) -> Value:
    """A running average over about `span` seconds, moved on by a value that comes `elapsed` later."""
    return average + elapsed / (elapsed + span) * (value - average)


@dataclass(frozen=True, eq=False)
class Tracker:
    tracks: tuple[Track, ...] = ()
    time: float = 0.0
    last_id: int = 0

    def predicted(self, propagate: Callable[[Floats], Floats], time: float) -> "Tracker":
        """Visible tracks move with the picture. Hidden ones coast, since their pixels are someone else's."""
        visible = [track for track in self.tracks if not track.hidden]
        tracks = [
            replace(track, box=box) for track, box in zip(visible, propagate(_boxes(visible)), strict=True)
        ]
        for track in self.tracks:
            patience = _LOST_SECONDS if track.confirmed else _UNCONFIRMED_SECONDS
            if track.hidden and time - track.seen_at <= patience:
                tracks.append(replace(track, box=track.box + np.tile(track.velocity, 2) * (time - self.time)))
        return Tracker(tuple(tracks), time, self.last_id)

    def corrected(self, found: Detections, picture: Picture) -> "Tracker":
        """Every box continues a track or starts one."""
        seen = _objects(found, picture, self.time)
        matches = best_pairs(self._affinity(seen))
        tracks = [
            track.corrected(seen[matches[position]]) if position in matches else replace(track, hidden=True)
            for position, track in enumerate(self.tracks)
        ]
        fresh = [each for row, each in enumerate(seen) if row not in matches.values()]
        tracks += (replace(each, id=number) for number, each in enumerate(fresh, start=self.last_id + 1))
        return Tracker(tuple(tracks), self.time, self.last_id + len(fresh))

    def _affinity(self, seen: Sequence[Track]) -> Floats:
        """`(tracks, seen)`, 0 where they cannot be the same object."""
        if not self.tracks or not seen:
            return np.zeros((0, 0))
        boxes, new_boxes = _boxes(self.tracks), _boxes(seen)
        unseen = np.array([self.time - track.seen_at for track in self.tracks])[:, None]
        # Both boxes are widened, so that a fast or long hidden object still overlaps itself.
        widening = (1 + _WIDENING * (1 + unseen))[..., None]
        nearness = paired_iou(
            from_centres(centres(boxes)[:, None], sizes(boxes)[:, None] * widening),
            from_centres(centres(new_boxes)[None], sizes(new_boxes)[None] * widening),
        )
        old_colours, new_colours = (
            np.sqrt([track.appearance for track in each]) for each in (self.tracks, seen)
        )
        likeness = old_colours @ new_colours.T
        height_gap = np.abs(np.log(sizes(boxes)[:, 1:].clip(1) / sizes(new_boxes)[:, 1].clip(1)))
        same_class = np.array([[track.class_id] for track in self.tracks]) == [each.class_id for each in seen]
        affinity = (
            nearness
            + _APPEARANCE_WEIGHT * (likeness - _STRANGERS_ALIKE)
            + _SCORE_WEIGHT * np.array([each.score for each in seen])
            - _HEIGHT_WEIGHT * height_gap
            - _OTHER_CLASS_COST * ~same_class
        )
        possible = (nearness > _LEAST_NEARNESS) & (same_class | (iou(boxes, new_boxes) > _OTHER_CLASS_IOU))
        return np.where(possible & (affinity > _LEAST_AFFINITY), affinity, 0)

    def shown(self, names: tuple[str, ...]) -> tuple[Detections, tuple[Floats, ...]]:
        """A row for each box that the model gave, best first, and the trail of each."""
        rows = [
            (track, class_id, score)
            for track in self.tracks
            if not track.hidden
            for class_id, score in track.twins or [(track.class_id, track.score)]
        ]
        rows.sort(key=lambda row: -row[2])
        tracks = [track for track, _, _ in rows]
        found = Detections(
            _boxes(tracks),
            np.array([score for _, _, score in rows], np.float32),
            np.array([class_id for _, class_id, _ in rows], np.intp),
            names,
            np.array([track.id for track in tracks], np.intp),
        )
        return found, tuple(np.array([*(point[1:] for point in t.trail), centres(t.box)]) for t in tracks)


def _objects(found: Detections, picture: Picture, time: float) -> list[Track]:
    """One new track for each object in `found`, whose best boxes come first. A car may also be a truck."""
    is_person = np.array([canonical(label) == "person" for label in found.labels], bool)
    least_iou = np.where(is_person[:, None] | is_person, _PERSON_TWIN_IOU, _TWIN_IOU)
    are_twins = (iou(found.boxes, found.boxes) > least_iou) & (found.class_ids[:, None] != found.class_ids)
    groups: dict[int, dict[int, float]] = {}
    for row, (class_id, score) in enumerate(
        zip(found.class_ids.tolist(), found.scores.tolist(), strict=True)
    ):
        leaders = (each for each in np.flatnonzero(are_twins[row, :row]).tolist() if each in groups)
        leader = next((each for each in leaders if class_id not in groups[each]), row)
        groups.setdefault(leader, {})[class_id] = score
    boxes = found.boxes[list(groups)]
    return [
        Track(
            id=0,
            box=box,
            score=max(scores.values()),
            votes=Counter(scores),
            appearance=appearance,
            seen_at=time,
            seen_centre=centres(box),
            twins=tuple(scores.items()) if len(scores) > 1 else (),
        )
        for box, appearance, scores in zip(
            boxes, colour_histograms(picture, boxes), groups.values(), strict=True
        )
    ]


def _boxes(tracks: Sequence[Track]) -> Floats:
    return np.array([track.box for track in tracks], np.float32).reshape(-1, 4)
