"""Running models over every frame of a video, with decoding and inference overlapped."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice

from detector.classes import check_known
from detector.detections import Detections
from detector.media.picture import Frame
from detector.models.protocol import Model
from detector.pipeline.detect import infer
from detector.pipeline.state import Effects, FrameDetections, TrackingState, follow
from detector.result import Result
from detector.settings import Settings
from detector.system.hardware import threads_each
from detector.system.threads import ordered_map, prefetch
from detector.tracking.flow import FlowFrame, Keyframes

_NO_EFFECTS = Effects()

Step = tuple[Frame, bool]
"""A frame, and whether the network is to see it."""


def check_classes(models: Sequence[Model], settings: Settings, effects: Effects = _NO_EFFECTS) -> None:
    names = [name for model in models for name in model.info.names]
    check_known(
        (*(settings.classes or ()), *effects.blur), names, " and ".join(model.info.name for model in models)
    )


def detect_still(
    model: Model, frame: Frame, settings: Settings, effects: Effects = _NO_EFFECTS, threads: int | None = None
) -> Result:
    (candidates,) = infer(model, [frame.picture], effects.floor(settings), threads)
    seen = FrameDetections.of(candidates, settings, effects)
    return follow(TrackingState(seen.detections), frame, None, seen, settings, effects)[0]


def detect_frames(
    models: Sequence[Model],
    frames: Generator[Frame, None, None],
    settings: Settings,
    effects: Effects = _NO_EFFECTS,
    fast: bool = False,
    live: bool = False,
) -> Generator[tuple[Result, ...], None, None]:
    """Each model's result for each frame, in order.

    `fast` carries boxes between some frames. `live` takes one frame at a time, so that results do not lag.
    """
    fast = fast and not effects.blur  # Someone who walks in must be blurred from their first frame.
    workers, batch = (
        (1, 1) if live else (min(m.info.workers for m in models), min(m.info.batch for m in models))
    )
    floor, needs_flow = effects.floor(settings), fast or effects.tracks or bool(effects.blur)

    def look(steps: list[Step]) -> list[tuple[Frame, FlowFrame | None, list[FrameDetections] | None]]:
        pictures = [frame.picture for frame, wanted in steps if wanted]
        by_model = (
            [infer(model, pictures, floor, threads_each(workers)) for model in models] if pictures else []
        )
        seen = (
            [FrameDetections.of(each, settings, effects) for each in row]
            for row in zip(*by_model, strict=True)
        )
        return [
            (frame, FlowFrame.of(frame) if needs_flow else None, next(seen) if wanted else None)
            for frame, wanted in steps
        ]

    memories = [TrackingState(Detections.empty(model.info.names)) for model in models]
    batches = _batches(_steps(frames, fast), batch)
    with closing(frames), closing(batches if live else prefetch(batches, ahead=2)) as ready:
        looked = ordered_map(look, ready, workers, ahead=1 if live else workers + 2)
        with closing(looked):
            for frame, flow_frame, seen in (step for steps in looked for step in steps):
                followed = [
                    follow(memory, frame, flow_frame, seen[at] if seen else None, settings, effects)
                    for at, memory in enumerate(memories)
                ]
                memories = [memory for _, memory in followed]
                yield tuple(result for result, _ in followed)


def _steps(frames: Iterable[Frame], fast: bool) -> Iterator[Step]:
    keyframes = Keyframes()
    return ((frame, not fast or keyframes.wants(frame)) for frame in frames)


def _batches(steps: Iterator[Step], size: int) -> Generator[list[Step], None, None]:
    while batch := list(islice(steps, size)):
        yield batch
