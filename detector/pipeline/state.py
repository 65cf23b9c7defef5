"""From one frame's detections to its result, given the state that earlier frames left."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from detector.arrays import Floats, Size
from detector.classes import selection
from detector.detections import Detections
from detector.media.picture import Frame
from detector.models.protocol import Stopwatch
from detector.ops.boxes import clip
from detector.pipeline.detect import Candidates, refine
from detector.pipeline.job import Job
from detector.result import Result
from detector.tracking.blur import BlurRegions, areas_to_blur
from detector.tracking.counting import Count, Crossing
from detector.tracking.flow import FlowFrame, in_view, propagate
from detector.tracking.regions import Region
from detector.tracking.tracker import Tracker

Motion = Callable[[Floats], Floats]
"""Moves boxes from the last frame to this one."""
Trails = tuple[Floats, ...]


@dataclass(frozen=True, eq=False)
class FrameDetections:
    """What the network saw in one frame, refined."""

    detections: Detections
    to_blur: Detections | None
    milliseconds: dict[str, float]
    carried: bool = False

    @classmethod
    def of(cls, candidates: Candidates, job: Job) -> "FrameDetections":
        watch = Stopwatch()
        found, to_blur = refine(candidates, job.settings), None
        if job.blur:  # Neither the threshold nor the class filter has a say in this.
            every = candidates.for_blur
            assert every is not None
            to_blur = areas_to_blur(
                every[selection(every.names, job.blur)[every.class_ids]], candidates.picture_size
            )
        watch.lap("nms")
        return cls(found, to_blur, candidates.milliseconds | watch.milliseconds)

    def moved(self, before: FlowFrame, after: FlowFrame) -> "FrameDetections":
        found = self.detections.with_boxes(propagate(self.detections.boxes, before, after))
        return replace(self, detections=found, carried=True)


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
            tracker = tracker.corrected(seen.detections, frame.picture)
        found, trails = tracker.shown(state.detections.names)
    elif seen:
        found = seen.detections
    else:
        found = state.detections.with_boxes(motion(state.detections.boxes))

    shown = found
    if carried:
        shown, trails = _in_view(found, trails, size)
    elif tracker:
        shown = found.with_boxes(clip(found.boxes, *size))

    blur_regions = None
    if job.blur:
        assert seen and seen.to_blur is not None and not carried, "blur must examine every frame"
        held = state.blur_regions or BlurRegions()
        blur_regions = replace(held, boxes=motion(held.boxes)).renewed(seen.to_blur.boxes, frame.time)

    counts = {}
    crossings: list[Crossing] = []
    for region in job.regions:
        count = state.counts.get(region) or Count(region, size)
        counts[region], crossed = count.advanced(tracker.tracks if tracker else (), found.names, frame.time)
        crossings += crossed

    result = Result(
        frame,
        shown,
        carried=carried,
        milliseconds=seen.milliseconds if seen else {},
        trails=trails,
        blurred=_with_drawn_areas(blur_regions.boxes if blur_regions else None, frame, job),
        blur_detections=seen.to_blur if seen else None,
        counts=tuple(counts.values()),
        crossings=tuple(crossings),
        shows_boxes=job.boxes,
    )
    # The state keeps boxes unclipped, or one on its way out would shrink to a sliver and stay.
    return result, TrackingState(found, flow_frame, tracker, blur_regions, counts)


def _in_view(found: Detections, trails: Trails, size: Size) -> tuple[Detections, Trails]:
    boxes, visible = in_view(found.boxes, size)
    return found.with_boxes(boxes)[visible], tuple(compress(trails, visible))


def _with_drawn_areas(boxes: Floats | None, frame: Frame, job: Job) -> Floats:
    drawn = (each.box_at(frame.time, frame.picture.size) for each in job.blur_areas)
    return np.array([*(() if boxes is None else boxes), *(box for box in drawn if box is not None)]).reshape(
        -1, 4
    )


def still_result(frame: Frame, seen: FrameDetections, job: Job) -> Result:
    """A photo has no frames before it, so nothing in it has an id, and a zone counts what is in it."""
    return Result(
        frame,
        seen.detections,
        milliseconds=seen.milliseconds,
        blurred=_with_drawn_areas(seen.to_blur.boxes if seen.to_blur else None, frame, job),
        blur_detections=seen.to_blur,
        counts=tuple(Count.in_photo(region, frame.picture.size, seen.detections) for region in job.regions),
        shows_boxes=job.boxes,
    )


def as_last(result: Result) -> Result:
    """The source ends here, and so does every visit to a zone."""
    closed = [count.closed() for count in result.counts]
    lost = tuple(crossing for _, crossings in closed for crossing in crossings)
    return replace(result, counts=tuple(count for count, _ in closed), crossings=result.crossings + lost)
