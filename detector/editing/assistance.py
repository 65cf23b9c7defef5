"""What models add to labelling: proposals for photos without labels, and errors on those with them."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from detector.arrays import Indices, Mask, Size
from detector.classes import align
from detector.detections import Detections
from detector.editing.photo import Box, Photo
from detector.errors import UserError
from detector.evaluation.mistakes import Finding, count_errors, findings
from detector.media.photos import read_image
from detector.media.picture import Frame, Still
from detector.models.protocol import Model
from detector.pipeline.job import Job
from detector.pipeline.run import run_photo
from detector.settings import Settings
from detector.system.hardware import threads_each
from detector.system.progress import Progress
from detector.system.threads import ordered_map

LEAST_CONF = 0.05
"""Boxes are kept down to this, so that a slider needs no second run."""


class _Seen(NamedTuple):
    found: Detections
    size: Size


@dataclass(frozen=True, eq=False)
class Assistant:
    """One model, and what it found in each photo that it has seen."""

    model: Model
    seen: dict[Path, _Seen] = field(default_factory=dict)

    def look_at(self, photos: Sequence[Photo], progress: Progress) -> None:
        job, workers = Job((self.model,), Settings(conf=LEAST_CONF)), self.model.info.workers

        def look(path: Path) -> None:
            try:
                picture = Still(read_image(path))
            except (UserError, OSError):  # The editor says why when the photo is shown.
                return
            (result,) = run_photo(job, Frame(picture), threads_each(workers))
            self.seen[path] = _Seen(result.detections, picture.size)

        new = [photo.path for photo in photos if photo.path not in self.seen]
        with closing(ordered_map(look, new, workers)) as stream:
            for done, _ in enumerate(stream, start=1):
                progress.check_in(done, len(new))

    def knows_any(self, names: Sequence[str]) -> bool:
        return bool((align(names, self.model.info.names) >= 0).any())

    def propose(self, photos: Sequence[Photo], names: tuple[str, ...], conf: float) -> dict[int, Photo]:
        """By row, for photos that are not checked. A model that knows the set's classes keeps to those."""
        keeps_to_set, proposed = self.knows_any(names), {}
        for row, photo in enumerate(photos):
            if photo.checked or photo.path not in self.seen:
                continue
            found, size = self.seen[photo.path]
            found = self._in_terms_of(found, names) if keeps_to_set else found
            boxes = [
                Box(each.box, each.label, proposed=True, score=round(each.score, 3))
                for each in found[found.scores >= conf]
            ]
            proposed[row] = photo.with_proposals(boxes, size, _certainty(found))
        return proposed

    def judge(self, photo: Photo, names: tuple[str, ...], conf: float) -> list[Finding]:
        """Its hits, misses and false alarms on a checked photo, for the classes that it knows."""
        if not self._can_judge(photo):
            return []
        return findings(photo.to_sample(names), self._found(photo, names, conf), self._known(names))

    def errors(
        self,
        photos: Sequence[Photo],
        names: tuple[str, ...],
        conf: float,
        label: str | None,
        kind: str | None,
    ) -> Indices:
        """How many it makes in each photo, of one class or kind if they are given."""
        rows = [row for row, photo in enumerate(photos) if self._can_judge(photo)]
        counts = np.zeros(len(photos), np.intp)
        if rows:
            samples = [photos[row].to_sample(names) for row in rows]
            found = [self._found(photos[row], names, conf) for row in rows]
            class_id = None if label is None else names.index(label)
            counts[rows] = count_errors(samples, found, self._known(names), class_id, kind)
        return counts

    def _can_judge(self, photo: Photo) -> bool:
        return photo.checked and photo.path in self.seen

    def _known(self, names: tuple[str, ...]) -> Mask:
        return np.isin(np.arange(len(names)), _class_ids(self.model.info.names, names))

    def _found(self, photo: Photo, names: tuple[str, ...], conf: float) -> Detections:
        found = self.seen[photo.path].found
        return self._in_terms_of(found[found.scores >= conf], names)

    def _in_terms_of(self, found: Detections, names: tuple[str, ...]) -> Detections:
        class_ids = _class_ids(found.names, names)[found.class_ids]
        return replace(found, class_ids=class_ids, names=names)[class_ids >= 0]


_class_ids = lru_cache(maxsize=8)(align)


def _certainty(found: Detections) -> float:
    """The mean score, in which each box counts by its score. Finding nothing is the least sure of all."""
    return round(float(np.average(found.scores, weights=found.scores)), 3) if len(found) else 0.0
