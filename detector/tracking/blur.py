"""Where to blur. An area stays blurred for a while after the model loses sight of it."""

from dataclasses import dataclass, field

import numpy as np

from detector.arrays import Floats, Indices
from detector.ops.boxes import area, centres, from_centres, intersection, sizes

_HOLD_SECONDS, _HOLD_FRAMES = 0.6, 5
_MARGIN, _MARGIN_A_MISS, _MOST_MARGIN = 0.1, 0.02, 0.3
_REPLACED_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class BlurRegions:
    boxes: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    seen_at: Floats = field(default_factory=lambda: np.zeros(0))
    misses: Indices = field(default_factory=lambda: np.zeros(0, np.intp))

    def renewed(self, seen: Floats, time: float) -> "BlurRegions":
        """With the boxes seen now, and the older ones that none of those covers."""
        covered = intersection(self.boxes[:, None], seen[None]).max(axis=1, initial=0)
        recent = (time - self.seen_at <= _HOLD_SECONDS) | (self.misses < _HOLD_FRAMES)
        held = recent & (covered < _REPLACED_SHARE * area(self.boxes))
        return BlurRegions(
            np.concatenate([seen, self.boxes[held]]),
            np.concatenate([np.full(len(seen), time), self.seen_at[held]]),
            np.concatenate([np.zeros(len(seen), np.intp), self.misses[held] + 1]),
        )

    @property
    def areas(self) -> Floats:
        """Larger than the boxes, and more so the longer an object has gone unseen."""
        margin = np.minimum(_MARGIN + _MARGIN_A_MISS * self.misses, _MOST_MARGIN)[:, None]
        return from_centres(centres(self.boxes), sizes(self.boxes) * (1 + 2 * margin))
