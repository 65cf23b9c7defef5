"""Running a job: on one photo, on frames as a caller hands them over, or on a whole source."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from detector.arrays import Floats
from detector.media.picture import Frame, is_large
from detector.media.sources import Photo, Source, Video
from detector.pipeline.detect import infer, infer_for_blur
from detector.pipeline.job import Job
from detector.pipeline.state import FrameDetections, TrackingState, advance, as_last, still_result
from detector.result import Result
from detector.system.hardware import threads_each
from detector.system.threads import ordered_map, prefetch
from detector.tracking.blur import Lookahead
from detector.tracking.flow import FlowFrame, Keyframes

Results = tuple[Result, ...]
"""For one frame, each model's result."""

_SPARE_BATCHES = 4


def run_source(
    job: Job, source: Source, frames: Generator[Frame, None, None], threads: int | None = None
) -> Generator[Results, None, None]:
    """In the way that suits the kind of source. `threads` is for photos that run side by side."""
    if isinstance(source, Video):
        yield from run_video(job, frames)
    elif isinstance(source, Photo):
        yield run_photo(job, next(frames), threads)
    else:
        yield from map(FrameRunner(job, live=True).run, frames)


def run_photo(job: Job, frame: Frame, threads: int | None = None) -> Results:
    (by_model,) = _detect(job, [frame], threads)
    return tuple(still_result(frame, seen, job) for seen in by_model)


def run_video(job: Job, frames: Generator[Frame, None, None]) -> Generator[Results, None, None]:
    """Decoding, inference and tracking overlap, each on its own threads, and results come in order."""
    with closing(_finished_steps(job, frames)) as steps:
        stream = _with_lookahead(steps) if job.blur else (step.results for step in steps)
        yield from _with_an_end(stream) if job.regions else stream


def _finished_steps(job: Job, frames: Generator[Frame, None, None]) -> Generator["_Step", None, None]:
    runner = FrameRunner(job)
    workers = min(model.info.workers for model in job.models)
    batch = min(model.info.batch for model in job.models)

    def examine(steps: list[_Step]) -> list[_Step]:
        return runner.examine(steps, threads_each(workers))

    def in_hand(steps: list[_Step]) -> int:
        return workers if is_large(steps[0].frame.picture.size) else workers + _SPARE_BATCHES

    with closing(frames), closing(prefetch(_batches(map(runner.plan, frames), batch), ahead=1)) as planned:
        examined = ordered_map(examine, planned, workers, in_hand)
        with closing(examined):
            for steps in examined:
                yield from map(runner.finish, steps)


def _with_lookahead(steps: Iterator["_Step"]) -> Iterator[Results]:
    def with_blur(done: list[tuple[Results, Floats]]) -> Iterator[Results]:
        return ((replace(first, blurred=blurred), *others) for (first, *others), blurred in done)

    lookahead = Lookahead[Results]()
    for step in steps:
        assert step.flow_frame and step.seen
        seen = np.concatenate([each.to_blur.boxes for each in step.seen if each.to_blur is not None])
        yield from with_blur(lookahead.add(step.results, step.flow_frame, seen, step.results[0].blurred))
    yield from with_blur(lookahead.rest())


def _with_an_end(stream: Iterator[Results]) -> Iterator[Results]:
    last = next(stream, None)
    if last is None:
        return
    for results in stream:
        yield last
        last = results
    yield tuple(map(as_last, last))


@dataclass(eq=False)
class _Step:
    """A frame on its way through the three stages."""

    frame: Frame
    is_keyframe: bool
    flow_frame: FlowFrame | None = None
    seen: Sequence[FrameDetections] | None = None
    results: Results = ()


class FrameRunner:
    """Keeps tracks, counts and blur from one frame to the next."""

    def __init__(self, job: Job, live: bool = False) -> None:
        self._job, self._live = job, live
        self._states = TrackingState.at_start(job)
        # Someone who walks in must be blurred from their first frame, so blur sees every one.
        self._keyframes = Keyframes() if job.fast and not job.blur else None

    def run(self, frame: Frame) -> Results:
        """All three stages at once, so that the result does not lag."""
        (step,) = self.examine([self.plan(frame)])
        return self.finish(step).results

    def plan(self, frame: Frame) -> _Step:
        return _Step(frame, self._keyframes is None or self._keyframes.wants(frame))

    def examine(self, steps: list[_Step], threads: int | None = None) -> list[_Step]:
        """The only stage that several threads may be in at once."""
        job, keyframes = self._job, [step for step in steps if step.is_keyframe]
        if keyframes:
            detected = _detect(job, [step.frame for step in keyframes], threads, self._live)
            for step, seen in zip(keyframes, detected, strict=True):
                step.seen = seen
        if job.fast or job.tracks or job.blur:
            for step in steps:
                step.flow_frame = FlowFrame.of(step.frame)
        return steps

    def finish(self, step: _Step) -> _Step:
        results = []
        for at, state in enumerate(self._states):
            seen = step.seen[at] if step.seen else None
            result, self._states[at] = advance(state, step.frame, step.flow_frame, seen, self._job)
            results.append(result)
        step.results = tuple(results)
        return step


def _detect(
    job: Job, frames: Sequence[Frame], threads: int | None, live: bool = False
) -> list[list[FrameDetections]]:
    """For each frame, what each model saw."""
    pictures = [frame.picture for frame in frames]
    infer_with = partial(infer_for_blur, live=live) if job.blur else infer
    by_model = [infer_with(model, pictures, job.settings, threads) for model in job.models]
    return [[FrameDetections.of(each, job) for each in row] for row in zip(*by_model, strict=True)]


def _batches(steps: Iterator[_Step], size: int) -> Generator[list[_Step], None, None]:
    while batch := list(islice(steps, size)):
        yield batch
