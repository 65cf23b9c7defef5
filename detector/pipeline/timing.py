"""Timing models on this machine."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from detector.media.photos import is_image, read_image
from detector.media.picture import Frame, Picture, Still
from detector.models.protocol import Model
from detector.pipeline.frames import detect_still
from detector.settings import Settings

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


def first_pictures(path: Path) -> list[Picture]:
    from detector.media.video.file import VideoFile

    if is_image(path):
        return [Still(read_image(path))]
    with VideoFile(path) as video:
        return [frame.picture for frame in itertools.islice(video.frames(), _FRAMES)]


def time_models(
    models: Sequence[Model], pictures: Sequence[Picture], settings: Settings, seconds: float
) -> list[Timing]:
    """The models take turns, so that a busy moment on the machine does not count against one alone."""
    calls: list[list[tuple[float, dict[str, float]]]] = [[] for _ in models]
    for _ in range(_ROUNDS):
        for model, own in zip(models, calls, strict=True):
            end = time.perf_counter() + seconds / _ROUNDS
            for picture in itertools.cycle(pictures):
                start = time.perf_counter()
                stages = detect_still(model, Frame(picture), settings).milliseconds
                own.append((1000 * (time.perf_counter() - start), stages))
                if time.perf_counter() > end:
                    break
    return [
        Timing(
            model.info.name,
            model.info.runtime,
            model.info.input_size(settings.size),
            median(call for call, _ in own),
            {stage: median(stages[stage] for _, stages in own) for stage in own[0][1]},
        )
        for model, own in zip(models, calls, strict=True)
    ]
