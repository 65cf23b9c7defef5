"""What a whole video held: where each class is, every crossing, and what blur should be checked for."""

from bisect import bisect_right
from collections import Counter, deque
from dataclasses import dataclass
from statistics import median

from detector.result import Result
from detector.tracking.counting import Count, Crossing
from detector.tracking.review import Reviewer
from detector.tracking.tracker import SLOWEST_RATE

JOIN_SECONDS = 1.0
"""A class that is back within this long never left."""
_INTERVALS_KEPT = 10_000


@dataclass(eq=False)
class Span:
    """A stretch in which a class is in view."""

    start: float
    end: float
    frames: int = 0
    most: int = 0
    best_score: float = 0.0
    best_time: float = 0.0


class Analysis:
    """One thread adds results while others read, so what it hands out is a copy."""

    def __init__(self) -> None:
        self.frames = 0
        self.start = self.time = self.end = 0.0
        """Of the first frame, of the latest, and where the latest ends."""
        self.reviewer, self.pace = Reviewer(), Pace()
        self._spans: dict[str, list[Span]] = {}
        self._crossings: list[tuple[float, Crossing]] = []
        self._counts: list[tuple[float, tuple[Count, ...]]] = []

    def add(self, result: Result) -> None:
        time, found = result.time, result.detections
        self.start = self.start if self.frames else time
        labels = list(found.labels)
        for label, number in Counter(labels).items():
            spans = self._spans.setdefault(label, [])
            if not spans or (time - spans[-1].end > JOIN_SECONDS and spans[-1].end < self.end):
                spans.append(Span(time, time))
            span, score = spans[-1], float(found.scores[labels.index(label)])
            span.end, span.frames, span.most = (
                time + result.source.duration,
                span.frames + 1,
                max(span.most, number),
            )
            if score > span.best_score:
                span.best_score, span.best_time = score, time
        self.add_crossings(result)
        self.pace.add(time)
        if result.blur_detections is not None:
            self.reviewer.add(time, result.blur_detections, result.source.picture.size)
        self.frames, self.time, self.end = self.frames + 1, time, time + result.source.duration

    def add_crossings(self, result: Result) -> None:
        self._crossings += ((result.time, crossing) for crossing in result.crossings)
        if result.crossings or not self._counts:
            self._counts.append((result.time, result.counts))

    @property
    def spans(self) -> dict[str, list[Span]]:
        """By class. What shows for a single frame of a video is taken for a mistake."""
        least = min(2, self.frames)
        lasting = {label: [s for s in own if s.frames >= least] for label, own in self._spans.copy().items()}
        return {label: own for label, own in lasting.items() if own}

    def every_span_of(self, label: str) -> list[Span]:
        return self._spans[label]

    @property
    def crossings(self) -> list[tuple[float, Crossing]]:
        return self._crossings.copy()

    def counts_at(self, time: float) -> tuple[Count, ...]:
        position = bisect_right(self._counts, time + 1e-6, key=lambda entry: entry[0])
        return self._counts[max(position - 1, 0)][1] if self._counts else ()

    @property
    def events(self) -> list[float]:
        """The times at which a class comes into view, or something crosses."""
        starts = {span.start for spans in self.spans.values() for span in spans}
        return sorted(starts | {time for time, crossing in self.crossings if crossing.direction != "lost"})


class Pace:
    """How fast frames come. A pause or an outage does not make a source slow."""

    def __init__(self) -> None:
        self._last: float | None = None
        self._intervals: deque[float] = deque(maxlen=_INTERVALS_KEPT)

    def add(self, time: float) -> None:
        if self._last is not None and time > self._last:
            self._intervals.append(time - self._last)
        self._last = time

    @property
    def warning(self) -> str | None:
        intervals = self._intervals.copy()
        return too_slow_to_count(1 / median(intervals)) if intervals else None


def too_slow_to_count(rate: float) -> str | None:
    if round(rate, 1) >= SLOWEST_RATE:
        return None
    return (
        f"At a frame rate of {rate:.2g} a second, this is too slow to track and count: ids change, "
        f"and crossings are missed. It needs {SLOWEST_RATE:g} frames a second or more."
    )
