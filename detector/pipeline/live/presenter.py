"""Pairing each shown frame with boxes: its own, or older ones carried forward."""

from collections import deque
from dataclasses import replace
from itertools import pairwise

import numpy as np

from detector.detections import Detections
from detector.media.picture import Still
from detector.pipeline.live.choices import Choices, Inference
from detector.pipeline.live.feeds import FeedFrame
from detector.pipeline.state import FrameDetections, TrackingState, follow
from detector.result import Result
from detector.tracking.flow import FlowFrame

_HISTORY, _MOST_HOPS = 240, 20
_NO_PICTURE = Still(np.zeros((1, 1, 3), np.uint8))


class Presenter:
    """A frame may be presented again with other choices; only its last presentation is remembered."""

    def __init__(self) -> None:
        self._feed_frame: FeedFrame | None = None
        self._choices = Choices()
        self._history: deque[tuple[int, FlowFrame]] = deque(maxlen=_HISTORY)
        self._before: list[TrackingState] = []
        self._after: list[TrackingState] = []
        self._basis_before: object = None
        self._basis_after: object = None
        """The look and choices that each memory's boxes came from."""
        self._crossings: list[Result] = []
        self._results: tuple[Result, ...] = ()

    @property
    def crossings(self) -> list[Result]:
        """The first model's frames in which something crossed, since the last seek."""
        return self._crossings + [result for result in self._results[:1] if result.crossings]

    def present(
        self, feed_frame: FeedFrame, inference: Inference | None, choices: Choices
    ) -> tuple[Result, ...]:
        if (
            self._feed_frame is None
            or feed_frame.segment is not self._feed_frame.segment
            or choices.models != self._choices.models
        ):
            self._forget(choices)
        if feed_frame is not self._feed_frame:
            self._move_on(feed_frame, inference)
        self._choices, flow_frame = choices, self._history[-1][1]
        self._basis_after = (inference, choices.settings, choices.effects)

        followed = []
        for at, memory in enumerate(self._before):
            seen = None
            if inference and self._basis_after != self._basis_before:
                seen = self._caught_up(
                    FrameDetections.of(inference.candidates[at], choices.settings, choices.effects), inference
                )
            followed.append(
                follow(memory, feed_frame.frame, flow_frame, seen, choices.settings, choices.effects)
            )
        self._after = [memory for _, memory in followed]
        self._results = tuple(result for result, _ in followed)
        return self._results

    def _forget(self, choices: Choices) -> None:
        self._history.clear()
        self._after = [TrackingState(Detections.empty(model.info.names)) for model in choices.models]
        self._feed_frame, self._basis_after, self._crossings, self._results = None, None, [], ()

    def _move_on(self, feed_frame: FeedFrame, inference: Inference | None) -> None:
        for result in self._results[:1]:
            if result.crossings:
                self._crossings.append(
                    Result(
                        replace(result.source, picture=_NO_PICTURE),
                        Detections.empty(()),
                        crossings=result.crossings,
                    )
                )
        self._feed_frame, self._before, self._basis_before = feed_frame, self._after, self._basis_after
        while inference and self._history and self._history[0][0] <= inference.feed_frame.serial:
            self._history.popleft()
        self._history.append(
            (
                feed_frame.serial,
                inference.flow_frame
                if inference and inference.feed_frame is feed_frame
                else FlowFrame.of(feed_frame.frame),
            )
        )

    def _caught_up(self, seen: FrameDetections, inference: Inference) -> FrameDetections:
        """Moves boxes through the frames that were shown while the network worked."""
        later = [flow_frame for serial, flow_frame in self._history if serial > inference.feed_frame.serial]
        hops = later[:: -(len(later) // _MOST_HOPS + 1)][::-1]
        for before, after in pairwise([inference.flow_frame, *hops]):
            seen = seen.moved(before, after)
        return seen
