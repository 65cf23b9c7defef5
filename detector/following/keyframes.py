"""Choosing the frames that the network must see, when the rest may have carried boxes."""

import cv2
import numpy as np

from detector.arrays import Pixels
from detector.picture import Frame

_THUMBNAIL = (96, 54)
_CHANGED_LEVEL = 24
_CUT_SHARE = 0.35
_STILL_SHARE = 0.002
_USUAL_WAIT, _STILL_WAIT = 0.09, 0.3
"""Seconds. The first is every third frame at 30 fps."""


class Keyframes:
    """Looks again at once after a cut or a jolt, soon while things move, and seldom while nothing does."""

    def __init__(self) -> None:
        self._seen: Pixels | None = None
        self._seen_at = 0.0
        self._skipped = False

    def wants(self, frame: Frame) -> bool:
        thumbnail = frame.picture.grey(_THUMBNAIL)
        if self._seen is not None:
            changed = np.count_nonzero(cv2.absdiff(thumbnail, self._seen) > _CHANGED_LEVEL) / thumbnail.size
            due = self._skipped and frame.time - self._seen_at >= (
                _STILL_WAIT if changed < _STILL_SHARE else _USUAL_WAIT
            )
            if changed < _CUT_SHARE and not due and frame.time - self._seen_at < _STILL_WAIT:
                self._skipped = True
                return False
        self._seen, self._seen_at, self._skipped = thumbnail, frame.time, False
        return True
