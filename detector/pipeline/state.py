"""From one frame's detections to its result, given what earlier frames left in memory."""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from detector.arrays import Floats
from detector.detections import Detections
from detector.media.picture import Frame
from detector.models.protocol import Stopwatch
from detector.ops.boxes import area, clip
from detector.pipeline.detect import Candidates, refine
from detector.result import Result
from detector.settings import Settings
from detector.tracking.blur import BlurRegions
from detector.tracking.counting import Count, Crossing
from detector.tracking.flow import FlowFrame, propagate
from detector.tracking.regions import Region
from detector.tracking.tracker import Tracker

_NO_BOXES: Floats = np.zeros((0, 4))
_LEAST_IN_VIEW = 0.4
_BLUR_CONF = 0.15
"""A needless blur costs less than a missed one."""


@dataclass(frozen=True)
class Effects:
    track: bool = False
    blur: tuple[str, ...] = ()
    """Classes to blur."""
    regions: tuple[Region, ...] = ()

    @property
    def tracks(self) -> bool:
        return self.track or bool(self.regions)

    def floor(self, settings: Settings) -> Settings:
        """The settings to infer with."""
        return replace(settings, conf=min(settings.conf, _BLUR_CONF)) if self.blur else settings


class FrameDetections(NamedTuple):
    """What the network saw in one frame, refined."""

    detections: Detections
    to_blur: Floats
    milliseconds: dict[str, float]
    carried: bool = False

    @classmethod
    def of(cls, candidates: Candidates, settings: Settings, effects: Effects) -> "FrameDetections":
        watch = Stopwatch()
        found, to_blur = refine(candidates, settings), _NO_BOXES
        if effects.blur:  # Hiding a class's boxes must not lift its blur.
            to_blur = refine(
                candidates, Settings(conf=effects.floor(settings).conf, classes=effects.blur)
            ).boxes
        watch.lap("nms")
        return cls(found, to_blur, candidates.milliseconds | watch.milliseconds)

    def moved(self, before: FlowFrame, after: FlowFrame) -> "FrameDetections":
        found = self.detections.with_boxes(propagate(self.detections.boxes, before, after))
        return FrameDetections(found, propagate(self.to_blur, before, after), self.milliseconds, carried=True)


@dataclass(frozen=True, eq=False)
class TrackingState:
    """Never changed in place, so the window can redo a frame with other settings from the same memory."""

    detections: Detections
    flow_frame: FlowFrame | None = None
    tracks: Tracker | None = None
    blur_regions: BlurRegions | None = None
    counts: dict[Region, Count] = field(default_factory=dict)


def follow(
    memory: TrackingState,
    frame: Frame,
    flow_frame: FlowFrame | None,
    seen: FrameDetections | None,
    settings: Settings,
    effects: Effects,
) -> tuple[Result, TrackingState]:
    """Without `seen`, the boxes in memory are carried here. Carrying, tracks and blur need `flow_frame`."""

    def moved(boxes: Floats) -> Floats:
        return propagate(boxes, memory.flow_frame, flow_frame) if flow_frame else boxes

    size, tracks, blur_regions = frame.picture.size, None, None
    if effects.tracks:
        tracks = (memory.tracks or Tracker()).predicted(moved, frame.time)
        tracks = tracks.corrected(seen.detections, frame.picture, settings.conf) if seen else tracks
        found, trails = tracks.shown(memory.detections.names)
    else:
        found, trails = (
            seen.detections if seen else memory.detections.with_boxes(moved(memory.detections.boxes)),
            (),
        )
    unclipped = found  # Kept so, or a box on its way out of the picture would shrink to a sliver and stay.
    if tracks or not seen or seen.carried:
        boxes = clip(found.boxes, *size)
        in_view = area(boxes) > _LEAST_IN_VIEW * area(found.boxes)
        found, trails = found.with_boxes(boxes)[in_view], tuple(compress(trails, in_view))

    blurred = _NO_BOXES
    if effects.blur:
        blur_regions = memory.blur_regions and replace(
            memory.blur_regions, boxes=moved(memory.blur_regions.boxes)
        )
        blur_regions = (
            (blur_regions or BlurRegions()).renewed(seen.to_blur, frame.time) if seen else blur_regions
        )
        # Until the model has looked, anything may be what the user wants hidden.
        blurred = blur_regions.areas if blur_regions else np.array([[0.0, 0.0, *size]])

    counts, crossings = {}, list[Crossing]()
    for region in effects.regions:
        count = memory.counts.get(region) or Count(region, size)
        counts[region], crossed = count.advanced(found, tracks.ids if tracks else ())
        crossings += crossed

    carried, milliseconds = (seen.carried, seen.milliseconds) if seen else (True, {})
    result = Result(
        frame, found, carried, milliseconds, trails, blurred, tuple(counts.values()), tuple(crossings)
    )
    return result, TrackingState(unclipped, flow_frame, tracks, blur_regions, counts)
