"""From a stream's timestamps to seconds of playback."""

_LONGEST_GAP = 10.0
_RESTART = 0.5


class Timeline:
    """Always moves forward, where timestamps are missing, repeat or start again as in joined recordings."""

    def __init__(self, origin: float | None, may_jump: bool = False) -> None:
        """`origin` is the timestamp of second 0, or None for the first. `may_jump`: a long gap is a join."""
        self._origin, self._may_jump = origin, may_jump
        self._last: float | None = None
        self._expected = 0.0

    def place(self, stamp: float | None, duration: float) -> float:
        time = self._expected
        if stamp is not None:
            self._origin = stamp if self._origin is None else self._origin
            time = stamp - self._origin
        if self._last is not None:
            if time < self._last - _RESTART or (self._may_jump and time > self._expected + _LONGEST_GAP):
                self._origin = (self._origin or 0) + time - self._expected
                time = self._expected
            time = max(time, self._last + 1e-4)
        self._last, self._expected = time, time + duration
        return time
