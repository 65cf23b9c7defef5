"""Giving each object one id for as long as it stays in view.

Optical flow predicts where a track has gone, which works at any frame rate, and the colours in
its box settle which is which when objects meet.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from detector.arrays import Floats
from detector.detections import Detections
from detector.media.picture import Picture, fit
from detector.ops.boxes import centres, from_centres, iou, paired_iou, sizes
from detector.ops.matching import best_pairs

_LOST_SECONDS = 2.0
_BOX_SECONDS, _SCORE_SECONDS, _VELOCITY_SECONDS, _APPEARANCE_SECONDS = 0.05, 0.2, 0.5, 1.0
"""The spans of a track's running averages."""
_TRAIL_SECONDS, _TRAIL_POINTS = 1.5, 24
_START_MARGIN = 0.2
_WIDENING = 0.6
_LEAST_NEARNESS, _LEAST_AFFINITY = 0.2, 0.5
_STRANGERS_ALIKE, _APPEARANCE_WEIGHT = 0.7, 5.0
"""Unrelated objects in one scene are about this alike in colour, so only the difference counts."""
_SCORE_WEIGHT, _OTHER_CLASS_COST, _OTHER_CLASS_IOU = 0.2, 0.3, 0.6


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
    hidden: bool = False
    trail: tuple[tuple[float, ...], ...] = ()
    """Time, x, y."""

    @property
    def class_id(self) -> int:
        return max(self.votes, key=self.votes.__getitem__)

    def corrected(self, box: Floats, score: float, class_id: int, appearance: Floats, time: float) -> "Track":
        elapsed = max(time - self.seen_at, 1e-3)

        def trust(seconds: float) -> float:
            """How far a running average over `seconds` moves towards what is seen now."""
            return elapsed / (elapsed + seconds)

        box = box if self.hidden else self.box + trust(_BOX_SECONDS) * (box - self.box)
        centre = centres(box)
        trail = self.trail
        if not trail or time - trail[-1][0] >= _TRAIL_SECONDS / _TRAIL_POINTS:
            trail = (
                *(point for point in trail if time - point[0] < _TRAIL_SECONDS),
                (time, *centre.tolist()),
            )
        return Track(
            self.id,
            box,
            self.score + trust(_SCORE_SECONDS) * (score - self.score),
            self.votes + Counter({class_id: score}),
            self.appearance + trust(_APPEARANCE_SECONDS) * (appearance - self.appearance),
            time,
            centre,
            self.velocity
            + trust(_VELOCITY_SECONDS) * ((centre - self.seen_centre) / elapsed - self.velocity),
            trail=trail,
        )


@dataclass(frozen=True, eq=False)
class Tracker:
    tracks: tuple[Track, ...] = ()
    time: float = 0.0
    last_id: int = 0

    @property
    def ids(self) -> set[int]:
        return {track.id for track in self.tracks}

    def predicted(self, propagate: Callable[[Floats], Floats], time: float) -> "Tracker":
        """Visible tracks move with the picture. Hidden ones coast, since their pixels are someone else's."""
        visible = [track for track in self.tracks if not track.hidden]
        tracks = [
            replace(track, box=box) for track, box in zip(visible, propagate(_boxes(visible)), strict=True)
        ]
        tracks += [
            replace(track, box=track.box + np.tile(track.velocity, 2) * (time - self.time))
            for track in self.tracks
            if track.hidden and time - track.seen_at <= _LOST_SECONDS
        ]
        return Tracker(tuple(tracks), time, self.last_id)

    def corrected(self, found: Detections, picture: Picture, conf: float) -> "Tracker":
        histograms, time = colour_histograms(picture, found.boxes), self.time
        matches = best_pairs(self._affinity(found, histograms))
        scores, class_ids = found.scores.tolist(), found.class_ids.tolist()
        tracks = [
            replace(track, hidden=True)
            if (row := matches.get(position)) is None
            else track.corrected(found.boxes[row], scores[row], class_ids[row], histograms[row], time)
            for position, track in enumerate(self.tracks)
        ]
        # A box that barely passes may continue a track, but is too often false to start one.
        fresh = found.scores >= conf + _START_MARGIN * min(1, conf / 0.25, (1 - conf) / 0.75)
        fresh[list(matches.values())] = False
        for number, new in enumerate(np.flatnonzero(fresh), start=self.last_id + 1):
            box = found.boxes[new]
            tracks.append(
                Track(
                    number,
                    box,
                    scores[new],
                    Counter({class_ids[new]: scores[new]}),
                    histograms[new],
                    time,
                    centres(box),
                )
            )
        return Tracker(tuple(tracks), time, self.last_id + int(fresh.sum()))

    def _affinity(self, found: Detections, histograms: Floats) -> Floats:
        """`(tracks, detections)`, 0 where they cannot be the same object."""
        if not self.tracks or not len(found):
            return np.zeros((0, 0))
        boxes = _boxes(self.tracks)
        unseen = np.array([self.time - track.seen_at for track in self.tracks])[:, None]
        # Both boxes are widened, so that a fast or long hidden object still overlaps itself.
        widening = (1 + _WIDENING * (1 + unseen))[..., None]
        near = paired_iou(
            from_centres(centres(boxes)[:, None], sizes(boxes)[:, None] * widening),
            from_centres(centres(found.boxes)[None], sizes(found.boxes)[None] * widening),
        )
        alike = np.sqrt([track.appearance for track in self.tracks]) @ np.sqrt(histograms).T
        same_class = np.array([track.class_id for track in self.tracks])[:, None] == found.class_ids
        possible = (near > _LEAST_NEARNESS) & (same_class | (iou(boxes, found.boxes) > _OTHER_CLASS_IOU))
        affinity = (
            near
            + _APPEARANCE_WEIGHT * (alike - _STRANGERS_ALIKE)
            + _SCORE_WEIGHT * found.scores
            - _OTHER_CLASS_COST * ~same_class
        )
        return np.where(possible & (affinity > _LEAST_AFFINITY), affinity, 0)

    def shown(self, names: tuple[str, ...]) -> tuple[Detections, tuple[Floats, ...]]:
        """The visible tracks, best first, and the trail of each."""
        tracks = sorted((track for track in self.tracks if not track.hidden), key=lambda track: -track.score)
        scores = np.array([track.score for track in tracks], np.float32)
        class_ids, ids = (
            np.array(each, np.intp) for each in ([t.class_id for t in tracks], [t.id for t in tracks])
        )
        trails = tuple(np.array([*(point[1:] for point in t.trail), centres(t.box)]) for t in tracks)
        return Detections(_boxes(tracks), scores, class_ids, names, ids), trails


def _boxes(tracks: Sequence[Track]) -> Floats:
    return np.array([track.box for track in tracks], np.float32).reshape(-1, 4)


_SIDE = 416
_LEVELS = 4
_ROWS, _COLUMNS = np.linspace(0.12, 0.88, 16), np.linspace(0.3, 0.7, 8)
_BINS = _LEVELS**3


def colour_histograms(picture: Picture, boxes: Floats) -> Floats:
    """One histogram a box, summing to 1. Only the middle is sampled, as the edges are background."""
    width, height = size = fit(picture.size, _SIDE)
    boxes = boxes * (_SIDE / max(picture.size))
    x = (boxes[:, :1] + sizes(boxes)[:, :1] * _COLUMNS).astype(np.intp).clip(0, width - 1)
    y = (boxes[:, 1:2] + sizes(boxes)[:, 1:] * _ROWS).astype(np.intp).clip(0, height - 1)
    levels = picture.rgb(size)[y[:, :, None], x[:, None]] // (256 // _LEVELS)
    bins = (levels @ (_LEVELS**2, _LEVELS, 1)).reshape(2 * len(boxes), len(_ROWS) * len(_COLUMNS) // 2)
    counts = np.bincount((bins + _BINS * np.arange(len(bins))[:, None]).ravel(), minlength=len(bins) * _BINS)
    return counts.reshape(len(boxes), 2 * _BINS) / (len(_ROWS) * len(_COLUMNS))
