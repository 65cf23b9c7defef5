"""Timing models on this machine."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from detector.media.picture import Frame, Picture
from detector.media.reader import open_source
from detector.media.sources import File
from detector.pipeline.job import Job
from detector.pipeline.run import run_photo

_ROUNDS = 3
_FRAMES = 20


@dataclass(frozen=True)
class Timing:
    model: str
    runtime: str
    size: int
    call: float
    stages: dict[str, float]
    """Medians, in milliseconds."""


class _Call(NamedTuple):
    milliseconds: float
    stages: dict[str, float]


def first_pictures(source: File) -> list[Picture]:
    with open_source(source) as reader:
        return [frame.picture for frame in itertools.islice(reader.frames, _FRAMES)]


def time_models(job: Job, pictures: Sequence[Picture], seconds: float) -> list[Timing]:
    """The models take turns, so that a busy moment on the machine does not count against one alone."""
    jobs = [job.alone(model) for model in job.models]
    calls: list[list[_Call]] = [[] for _ in jobs]
    for _ in range(_ROUNDS):
        for own_job, own_calls in zip(jobs, calls, strict=True):
            own_calls += _time_calls(own_job, pictures, seconds / _ROUNDS)
    return [
        Timing(
            model.info.name,
            model.info.runtime,
            model.info.input_size(job.settings.size),
            median(call.milliseconds for call in own),
            {stage: median(call.stages[stage] for call in own) for stage in own[0].stages},
        )
        for model, own in zip(job.models, calls, strict=True)
    ]


def _time_calls(job: Job, pictures: Sequence[Picture], seconds: float) -> Iterator[_Call]:
    end = time.perf_counter() + seconds
    for picture in itertools.cycle(pictures):
        start = time.perf_counter()
        (result,) = run_photo(job, Frame(picture))
        yield _Call(1000 * (time.perf_counter() - start), result.milliseconds)
        if time.perf_counter() > end:
            return
