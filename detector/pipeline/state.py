"""From one frame's detections to its result, given the state that earlier frames left."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from detector.arrays import Floats, Size
from detector.detections import Detections
from detector.media.picture import Frame
from detector.models.protocol import Stopwatch
from detector.ops.boxes import area, clip
from detector.pipeline.detect import Candidates, refine
from detector.pipeline.job import Job
from detector.result import Result
from detector.settings import Settings
from detector.tracking.blur import BlurRegions
from detector.tracking.counting import Count, Crossing
from detector.tracking.flow import FlowFrame, propagate
from detector.tracking.regions import Region
from detector.tracking.tracker import Tracker

Motion = Callable[[Floats], Floats]
"""Moves boxes from the last frame to this one."""
Trails = tuple[Floats, ...]

_NO_BOXES: Floats = np.zeros((0, 4))
_LEAST_IN_VIEW = 0.4
_BLUR_CONF = 0.15
"""A needless blur costs less than a missed one."""


def inference_settings(job: Job) -> Settings:
    return replace(job.settings, conf=min(job.settings.conf, _BLUR_CONF)) if job.blur else job.settings


@dataclass(frozen=True, eq=False)
class FrameDetections:
    """What the network saw in one frame, refined."""

    detections: Detections
    to_blur: Floats
    milliseconds: dict[str, float]
    carried: bool = False

    @classmethod
    def of(cls, candidates: Candidates, job: Job) -> "FrameDetections":
        watch = Stopwatch()
        found, to_blur = refine(candidates, job.settings), _NO_BOXES
        if job.blur:  # Hiding a class's boxes must not lift its blur.
            to_blur = refine(candidates, Settings(conf=_BLUR_CONF, classes=job.blur)).boxes
        watch.lap("nms")
        return cls(found, to_blur, candidates.milliseconds | watch.milliseconds)

    def moved(self, before: FlowFrame, after: FlowFrame) -> "FrameDetections":
        found = self.detections.with_boxes(propagate(self.detections.boxes, before, after))
        return FrameDetections(found, propagate(self.to_blur, before, after), self.milliseconds, carried=True)


@dataclass(frozen=True, eq=False)
class TrackingState:
    """Never changed in place, so the window can redo a frame with other settings from the same state."""

    detections: Detections
    flow_frame: FlowFrame | None = None
    tracker: Tracker | None = None
    blur_regions: BlurRegions | None = None
    counts: dict[Region, Count] = field(default_factory=dict)

    @classmethod
    def at_start(cls, job: Job) -> list["TrackingState"]:
        """One for each model."""
        return [cls(Detections.empty(model.info.names)) for model in job.models]


def advance(
    state: TrackingState, frame: Frame, flow_frame: FlowFrame | None, seen: FrameDetections | None, job: Job
) -> tuple[Result, TrackingState]:
    """Without `seen`, the last boxes are propagated here. That, tracks and blur all need `flow_frame`."""

    def motion(boxes: Floats) -> Floats:
        return propagate(boxes, state.flow_frame, flow_frame) if flow_frame else boxes

    size = frame.picture.size
    carried = seen is None or seen.carried
    tracker: Tracker | None = None
    trails: Trails = ()
    if job.tracks:
        tracker = (state.tracker or Tracker()).predicted(motion, frame.time)
        if seen:
            tracker = tracker.corrected(seen.detections, frame.picture, job.settings.conf)
        found, trails = tracker.shown(state.detections.names)
    elif seen:
        found = seen.detections
    else:
        found = state.detections.with_boxes(motion(state.detections.boxes))

    shown = found
    if tracker or carried:
        shown, trails = _in_view(found, trails, size)
    blur_regions, blurred = _blur(state.blur_regions, motion, seen, frame) if job.blur else (None, _NO_BOXES)
    counts, crossings = _count(state.counts, job.regions, shown, tracker, size)

    result = Result(
        frame,
        shown,
        carried=carried,
        milliseconds=seen.milliseconds if seen else {},
        trails=trails,
        blurred=blurred,
        counts=tuple(counts.values()),
        crossings=crossings,
    )
    # The state keeps boxes unclipped, or one on its way out would shrink to a sliver and stay.
    return result, TrackingState(found, flow_frame, tracker, blur_regions, counts)


def _in_view(found: Detections, trails: Trails, size: Size) -> tuple[Detections, Trails]:
    boxes = clip(found.boxes, *size)
    visible = area(boxes) > _LEAST_IN_VIEW * area(found.boxes)
    return found.with_boxes(boxes)[visible], tuple(compress(trails, visible))


def _blur(
    regions: BlurRegions | None, motion: Motion, seen: FrameDetections | None, frame: Frame
) -> tuple[BlurRegions | None, Floats]:
    if regions:
        regions = replace(regions, boxes=motion(regions.boxes))
    if seen:
        regions = (regions or BlurRegions()).renewed(seen.to_blur, frame.time)
    if regions is None:  # Until the model has looked, anything may be what the user wants hidden.
        return None, np.array([[0.0, 0.0, *frame.picture.size]])
    return regions, regions.areas


def _count(
    before: dict[Region, Count],
    regions: tuple[Region, ...],
    found: Detections,
    tracker: Tracker | None,
    size: Size,
) -> tuple[dict[Region, Count], tuple[Crossing, ...]]:
    counts = {}
    crossings: list[Crossing] = []
    for region in regions:
        count = before.get(region) or Count(region, size)
        counts[region], crossed = count.advanced(found, tracker.ids if tracker else ())
        crossings += crossed
    return counts, tuple(crossings)


def still_result(frame: Frame, seen: FrameDetections, job: Job) -> Result:
    """A photo has no frames before it, so nothing in it has an id, and a zone counts what is in it."""
    size = frame.picture.size
    return Result(
        frame,
        seen.detections,
        milliseconds=seen.milliseconds,
        blurred=_blur(None, lambda boxes: boxes, seen, frame)[1] if job.blur else _NO_BOXES,
        counts=tuple(Count.in_photo(region, size, seen.detections) for region in job.regions),
    )
