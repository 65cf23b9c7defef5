"""Pairing each shown frame with boxes: its own, or older ones carried forward."""

from collections import deque
from dataclasses import replace
from itertools import pairwise

import numpy as np

from detector.detections import Detections
from detector.inside.inspection import BoxPicker
from detector.inside.views import Inside
from detector.media.picture import Frame, Still
from detector.media.sources import Photo
from detector.models.protocol import Model
from detector.pipeline.analysis import Pace
from detector.pipeline.detect import trace
from detector.pipeline.job import Job
from detector.pipeline.live.choices import Inference, Scene
from detector.pipeline.live.drawing import Drawing
from detector.pipeline.live.feeds import FeedFrame
from detector.pipeline.state import FrameDetections, TrackingState, advance, as_last, still_result
from detector.result import Result
from detector.tracking.flow import FlowFrame
from detector.tracking.tracker import Tracker

_HISTORY, _MOST_HOPS = 240, 20
_HIDDEN_GREY = 64
_NO_PICTURE = Still(np.zeros((1, 1, 3), np.uint8))


class Presenter:
    """A frame may be presented again with other choices; only its last presentation is remembered."""

    def __init__(self) -> None:
        self._feed_frame: FeedFrame | None = None
        self._models: tuple[Model, ...] = ()
        self._history: deque[tuple[int, FlowFrame]] = deque(maxlen=_HISTORY)
        self._before: list[TrackingState] = []
        self._after: list[TrackingState] = []
        self._basis_before: object = None
        self._basis_after: object = None
        """The inference and the job that each state's boxes came from."""
        self._crossings: list[Result] = []
        self._results: tuple[Result, ...] = ()
        self._pickers = BoxPicker(), BoxPicker()
        self.pace = Pace()
        """Of the frames that the model has seen."""

    @property
    def crossings(self) -> list[Result]:
        """The first model's frames in which something crossed, as if the source ended now."""
        return self._crossings + [as_last(result) for result in self._results[:1]]

    def present(self, scene: Scene) -> Drawing:
        results, choices = self._results_of(scene), scene.choices
        job = choices.job
        return Drawing(
            (results[0].source if results else scene.feed_frame.frame).picture,
            results,
            self._insides_of(scene),
            captions=job.captions if job else [],
            overlay=bool(job and job.overlay),
            mirrored=choices.mirrored,
        )

    def _insides_of(self, scene: Scene) -> tuple[Inside, ...]:
        inference, job, inspection = scene.inference, scene.choices.job, scene.choices.inspection
        if not (inspection and job and inference and inference.feed_frame is scene.feed_frame):
            return ()
        insides = []
        for candidates, caption, picker in zip(
            inference.candidates, job.captions, self._pickers, strict=False
        ):
            traced = trace(candidates, job.settings)
            picked = picker.pick(traced.final, inspection.click, candidates.picture_size)
            insides.append(Inside(traced, inspection, caption, picked))
        return tuple(insides)

    def _results_of(self, scene: Scene) -> tuple[Result, ...]:
        feed_frame, inference, job = scene.feed_frame, scene.inference, scene.choices.job
        if scene.choices.blurs and not (inference and inference.feed_frame is feed_frame):
            return (_hidden(feed_frame.frame),)
        if job is None:
            return ()
        if isinstance(feed_frame.source, Photo):
            candidates = inference.candidates if inference else ()
            return tuple(
                still_result(feed_frame.frame, FrameDetections.of(each, job), job) for each in candidates
            )
        results, survey = self._follow(feed_frame, inference, job), scene.choices.survey
        return survey.applied_to(results) if survey and survey.video == feed_frame.source else results

    def _follow(self, feed_frame: FeedFrame, inference: Inference | None, job: Job) -> tuple[Result, ...]:
        last = self._feed_frame
        if last is None or feed_frame.segment is not last.segment:
            self._forget(job)
        elif job.models != self._models:
            self._before, self._after = (
                self._for_new_models(states, job) for states in (self._before, self._after)
            )
            self._models = job.models
        if feed_frame is not self._feed_frame:
            self._move_on(feed_frame, inference)
        self._basis_after = (inference, job)
        if inference:
            self.pace.add(inference.feed_frame.frame.time)

        results, self._after = [], []
        for at, state in enumerate(self._before):
            seen = None
            if inference and (job.blur or self._basis_after != self._basis_before):
                seen = self._caught_up(FrameDetections.of(inference.candidates[at], job), inference)
            result, after = advance(state, feed_frame.frame, self._history[-1][1], seen, job)
            results.append(result)
            self._after.append(after)
        self._results = tuple(results)
        return self._results

    def _for_new_models(self, states: list[TrackingState], job: Job) -> list[TrackingState]:
        """A model that stays keeps its state. A new first model takes over the counts, with new tracks."""
        kept = dict(zip(map(id, self._models), states, strict=False))
        fresh = TrackingState.at_start(job)
        if states and (tracker := states[0].tracker):
            fresh[0] = replace(fresh[0], counts=states[0].counts, tracker=Tracker(last_id=tracker.last_id))
        return [kept.get(id(model), start) for model, start in zip(job.models, fresh, strict=True)]

    def _forget(self, job: Job) -> None:
        self._history.clear()
        self._models, self._after = job.models, TrackingState.at_start(job)
        self._feed_frame = self._basis_after = None
        self._crossings, self._results = [], ()
        self.pace = Pace()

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


def _hidden(frame: Frame) -> Result:
    """Stands in for a frame that blur has not examined, on the screen and in whatever is saved from it."""
    width, height = frame.picture.size
    blank = np.full((height, width, 3), _HIDDEN_GREY, np.uint8)
    return Result(replace(frame, picture=Still(blank)), Detections.empty(()))
