"""The report of `annotate`: counts, occupancy, dwell times, a heat map, and moments with thumbnails."""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

import cv2
import numpy as np

from detector.arrays import Floats, Pixels
from detector.detections import Detections
from detector.drawing.canvas import Canvas
from detector.drawing.painter import paint_blur, paint_boxes, paint_counts
from detector.drawing.palette import DISPUTED
from detector.media.picture import fit, shrunk
from detector.pipeline.analysis import Analysis, Span
from detector.pipeline.job import Job
from detector.pipeline.run import Results
from detector.report import charts
from detector.report.gallery import jpeg_uri
from detector.report.page import template
from detector.system.wording import clock
from detector.tracking.review import Moment

_THUMBNAIL_SIDE, _MAP_SIDE, _HEAT_SIDE = 400, 1000, 160
_RECENT_SECONDS = 3.0
_MOMENTS_A_CLASS, _CHARTED_CLASSES = 12, 5
_HEAT_SPREAD, _HEAT_OPACITY = 2.0, 0.75


@dataclass(frozen=True, eq=False)
class _Thumbnail:
    """Already blurred, so that nothing here ever holds a sharp picture."""

    time: float
    pixels: Pixels
    scale: float
    detections: Detections

    def with_class(self, label: str) -> str:
        pixels, canvas = self._canvas()
        paint_boxes(canvas, self.detections[self.detections.labels == label], scores=False)
        return jpeg_uri(pixels)

    def with_outline(self, box: Floats) -> str:
        pixels, canvas = self._canvas()
        canvas.outline(canvas.rectangles(box[None])[0], DISPUTED)
        return jpeg_uri(pixels)

    def _canvas(self) -> tuple[Pixels, Canvas]:
        pixels = self.pixels.copy()
        return pixels, Canvas([pixels], (self.scale, self.scale))


class VideoSummary:
    """Its memory grows with the seconds and the crossings, and not with the frames."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._recent: deque[_Thumbnail] = deque()
        self._best: dict[Span, _Thumbnail] = {}
        self._to_check: dict[Moment, str] = {}
        self._frames_in: Counter[int] = Counter()
        self._in_view: dict[str, Counter[int]] = defaultdict(Counter)
        self._in_zone: dict[str, Counter[int]] = defaultdict(Counter)
        self._backdrop: Pixels | None = None
        self._heat = np.zeros((0, 0), np.float32)

    def add(self, results: Results) -> None:
        """After the analysis has had the first of them."""
        result, second = results[0], int(results[0].time)
        picture = result.source.picture
        if self._backdrop is None:
            self._backdrop = _blurred(results, _MAP_SIDE)
            self._heat = np.zeros(fit(picture.size, _HEAT_SIDE)[::-1], np.float32)
        self._picture_size = picture.size
        self._frames_in[second] += 1
        for label, number in result.detections.counts().items():
            self._in_view[label][second] += number
        for count in result.counts:
            if count.region.is_zone:
                self._in_zone[count.region.name][second] += count.present
        self._warm(result.detections.boxes * (_HEAT_SIDE / max(picture.size)))

        pixels = _blurred(results, _THUMBNAIL_SIDE)
        plain = replace(result.detections, track_ids=None)
        self._recent.append(_Thumbnail(result.time, pixels, pixels.shape[1] / picture.size[0], plain))
        while len(self._recent) > 4 and result.time - self._recent[0].time > _RECENT_SECONDS:
            self._recent.popleft()
        self._keep_thumbnails(set(result.detections.labels))

    def _warm(self, boxes: Floats) -> None:
        """Where each object stands."""
        rows = boxes[:, 3].astype(int).clip(0, len(self._heat) - 1)
        columns = ((boxes[:, 0] + boxes[:, 2]) / 2).astype(int).clip(0, self._heat.shape[1] - 1)
        np.add.at(self._heat, (rows, columns), 1)

    def _keep_thumbnails(self, labels: set[str]) -> None:
        newest = self._recent[-1]
        for label in labels:
            spans = self._analysis.every_span_of(label)
            if spans[-1].best_time != newest.time:
                continue
            self._best[spans[-1]] = newest
            pictured = [span for span in spans[:-1] if span in self._best]
            if len(pictured) > _MOMENTS_A_CLASS:
                del self._best[min(pictured, key=_length)]
        self._to_check = {
            moment: self._to_check.get(moment) or self._nearest(moment.time).with_outline(moment.box)
            for moment in self._analysis.reviewer.moments
        }

    def _nearest(self, time: float) -> _Thumbnail:
        return min(self._recent, key=lambda thumbnail: abs(thumbnail.time - time))

    def render(self, title: str, job: Job, warnings: Sequence[str]) -> str:
        analysis = self._analysis
        spans = dict(sorted(analysis.spans.items(), key=lambda item: -self._in_view[item[0]].total()))
        commonest = {label: self._in_view[label] for label in list(spans)[:_CHARTED_CLASSES]}
        dwell = self._dwell_times()
        return template("summary.html").render(
            title=title,
            job=job,
            warnings=warnings,
            analysis=analysis,
            counts=analysis.counts_at(analysis.end),
            in_view=charts.over_time(self._means(commonest), "objects in view") if commonest else None,
            in_zone=charts.over_time(self._means(self._in_zone), "objects in the zone")
            if self._in_zone
            else None,
            dwell=[
                (zone, label, len(own), median(own), sum(own) / len(own), max(own))
                for (zone, label), own in dwell.items()
            ],
            dwell_chart=charts.dwell_times({f"{zone}: {label}": own for (zone, label), own in dwell.items()})
            if dwell
            else None,
            heat_map=self._heat_map(),
            moments={label: (own, self._pictured(label, own)) for label, own in spans.items()},
            to_check=self._to_check,
            clock=clock,
        )

    def _means(self, sums: Mapping[str, Counter[int]]) -> dict[str, dict[int, float]]:
        seconds = self._frames_in.items()
        return {
            name: {second: own[second] / frames for second, frames in seconds} for name, own in sums.items()
        }

    def _dwell_times(self) -> dict[tuple[str, str], list[float]]:
        times = defaultdict(list)
        for _, crossing in self._analysis.crossings:
            if crossing.seconds is not None:
                times[crossing.region, crossing.label].append(crossing.seconds)
        return dict(sorted(times.items()))

    def _pictured(self, label: str, spans: Sequence[Span]) -> list[tuple[Span, str]]:
        longest = sorted((span for span in spans if span in self._best), key=_length)[-_MOMENTS_A_CLASS:]
        return [(span, self._best[span].with_class(label)) for span in spans if span in longest]

    def _heat_map(self) -> str:
        assert self._backdrop is not None
        heat = cv2.resize(cv2.GaussianBlur(self._heat, (0, 0), _HEAT_SPREAD), self._backdrop.shape[1::-1])
        heat = np.sqrt(
            heat / max(heat.max(), 1e-9)
        )  # Or one person who stands still would outshine every path.
        colours = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_TURBO)[..., ::-1]
        opacity = (_HEAT_OPACITY * np.minimum(1, 4 * heat))[..., None]
        pixels = (opacity * colours + (1 - opacity) * self._backdrop).astype(np.uint8)
        paint_counts(Canvas.on_rgb(pixels, self._picture_size), self._analysis.counts_at(self._analysis.end))
        return jpeg_uri(pixels)


def _length(span: Span) -> float:
    return span.end - span.start


def _blurred(results: Results, side: int) -> Pixels:
    picture = results[0].source.picture
    pixels = shrunk(picture, fit(picture.size, side))
    paint_blur(Canvas.on_rgb(pixels, picture.size), results)
    return pixels
