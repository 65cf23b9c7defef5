"""The Python API."""

import logging
import math
import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from detector.errors import UserError
from detector.media.inputs import ImageLike, as_frame, is_one_image
from detector.media.reader import open_source
from detector.media.sources import Folder, Photo, Source, parse_recorded, parse_source, path_of, with_stretch
from detector.models.catalogue import NANO
from detector.models.loader import load_model
from detector.models.protocol import Model
from detector.pipeline.analysis import Pace, too_slow_to_count
from detector.pipeline.job import Job
from detector.pipeline.run import FrameRunner, run_photo, run_source
from detector.pipeline.state import as_last
from detector.result import Result
from detector.settings import check_number, check_switch
from detector.system.files import user_path
from detector.system.hardware import threads_each
from detector.system.outputs import Claims
from detector.system.progress import Progress
from detector.system.threads import ordered_map

if TYPE_CHECKING:
    from detector.datasets.writer import Format
    from detector.export.annotate import Summary

PathLike = str | os.PathLike[str]

_USUAL_FPS = 30.0
_FOR_FRAMES = "For your own frames, use model.session(...); for a file or a list of frames, model.video(...)."


def load(
    model: PathLike = NANO, *, device: str | int = "cpu", float32: bool = False, **options: Any
) -> "Detector":
    """`model` is as `--model` takes it. `options` are the defaults of every call: see `Detector`."""
    check_switch("float32", float32)
    return Detector(load_model(_path("model", model), str(device), float32), **options)


class Detector:
    """Any method also takes the options of `lookonce annotate` by name, for that call alone.

    They are the fields of `Settings`, and `track`, `blur`, `regions` and `fast`.
    """

    def __init__(self, model: Model, **options: Any) -> None:
        self.model = model
        # An iterator of class names can be read only once, and every call needs them.
        self._options = {
            name: list(value) if isinstance(value, Iterator) else value for name, value in options.items()
        }
        self._default_job = Job.of([model], **self._options)

    def __repr__(self) -> str:
        info = self.model.info
        return f"Detector({info.name}: {len(info.names)} classes at size {info.size}, on {info.runtime})"

    @property
    def names(self) -> tuple[str, ...]:
        return self.model.info.names

    @overload
    def __call__(
        self, image: list[Any] | tuple[Any, ...], *, bgr: bool = ..., **options: Any
    ) -> list[Result]: ...

    @overload
    def __call__(self, image: ImageLike, *, bgr: bool = ..., **options: Any) -> Result: ...

    def __call__(self, image: Any, *, bgr: bool = False, **options: Any) -> Result | list[Result]:
        """Detects in one image, or in each of a list. An array is RGB, or with `bgr=True` OpenCV's."""
        job = self._job(options)
        job.check_for_one_image(_FOR_FRAMES)
        if is_one_image(image):
            return run_photo(job, as_frame(image, bgr, _warn))[0]
        workers = self.model.info.workers
        frames = (as_frame(each, bgr, _warn, copy=isinstance(image, Iterator)) for each in image)
        return list(
            ordered_map(lambda frame: run_photo(job, frame, threads_each(workers))[0], frames, workers)
        )

    def session(self, *, fps: float = _USUAL_FPS, **options: Any) -> "Session":
        """For your own frames, `fps` a second. It keeps tracks, counts and blur between calls."""
        return Session(self._job(options), fps)

    def video(
        self,
        source: PathLike | int | Iterable[ImageLike],
        *,
        bgr: bool = False,
        fps: float | None = None,
        start: float | str | None = None,
        end: float | str | None = None,
        **options: Any,
    ) -> Generator[Result, None, None]:
        """A result for every frame of a file or an iterable, or for the newest frame of a camera or stream.

        `bgr` and `fps` describe the frames of an iterable. `start` and `end` choose a stretch of a file.
        """
        job = self._job(options)
        if not isinstance(source, str | int | os.PathLike):
            if is_one_image(source):
                raise UserError("A video is a file, a camera, an address, or any iterable of frames.")
            if start is not None or end is not None:
                raise UserError(
                    "start and end are for a video file. Use itertools.islice on your own frames."
                )
            session = Session(job, _USUAL_FPS if fps is None else fps)
            return (session(frame, bgr=bgr) for frame in source)
        if bgr or fps is not None:
            raise UserError("bgr and fps describe your own frames. A file or a camera states its own.")
        opened = parse_source(source if isinstance(source, str | int) else Path(source))
        opened = with_stretch(opened, start, end)
        if isinstance(opened, Photo):
            job.check_for_one_image(_FOR_FRAMES)
        return _results_of(opened, job)

    def annotate(
        self,
        source: PathLike,
        output: PathLike | None,
        *,
        detections: PathLike | None = None,
        counts: PathLike | None = None,
        report: PathLike | None = None,
        start: float | str | None = None,
        end: float | str | None = None,
        overwrite: bool = False,
        **options: Any,
    ) -> "Summary":
        """As `lookonce annotate`, for one video or photo."""
        from detector.export.annotate import Outputs, annotate, claim_outputs

        job, opened = self._job(options), with_stretch(parse_recorded(_path("source", source)), start, end)
        check_switch("overwrite", overwrite)
        if isinstance(opened, Folder):
            raise UserError(f"{opened.path} is a folder. Give one of its files, or use lookonce annotate.")
        given = {"copy": output, "detections": detections, "counts": counts, "report": report}
        wanted = Outputs(
            **{kind: user_path(_path(kind, path)) for kind, path in given.items() if path is not None}
        )
        with Claims(overwrite, [path_of(opened)]) as claims:
            summary = annotate(opened, job, claim_outputs(claims, wanted, opened), Progress())
        for warning in summary.warnings:
            _warn(warning)
        return summary

    def label(
        self,
        source: PathLike,
        folder: PathLike,
        *,
        format: "Format" = "yolo",
        every: float = 0.5,
        **options: Any,
    ) -> int:
        """As `lookonce label`. Returns the number of images."""
        from detector.export.labelling import label

        job, opened = self._job(options), parse_recorded(_path("source", source))
        summary = label(opened, user_path(_path("folder", folder)), job, Progress(), format, every)
        for warning in summary.warnings:
            _warn(warning)
        return summary.images

    def _job(self, options: dict[str, Any]) -> Job:
        return Job.of([self.model], **(self._options | options)) if options else self._default_job


class Session:
    """Call it with each frame in turn."""

    def __init__(self, job: Job, fps: float) -> None:
        check_number("fps", fps, Real, 0.001, 10_000, example=30)
        self._runner, self._interval = FrameRunner(job), 1 / float(fps)
        self._last: Result | None = None
        if job.tracks:
            _warn(too_slow_to_count(float(fps)))

    def __call__(
        self, image: ImageLike, *, bgr: bool = False, time: float | None = None, **options: Any
    ) -> Result:
        """`time` is in seconds, for frames that do not come at a steady rate."""
        if options:
            raise UserError(f"A session keeps its options. Give {next(iter(options))} to model.session(...).")
        # Copied, since a capture loop often reads the next frame into the same array.
        frame, last = as_frame(image, bgr, _warn, copy=True), self._last.source if self._last else None
        if time is None:
            time = last.time + self._interval if last else 0.0
        earliest = last.time if last else 0.0
        check_number("time", time, Real, earliest, math.inf, example=earliest + self._interval)
        if last and frame.picture.size != last.picture.size:
            now, before = ("x".join(map(str, each.picture.size)) for each in (frame, last))
            raise UserError(f"This frame is {now}, and the last was {before}. Start a new session for it.")
        frame = replace(frame, index=last.index + 1 if last else 0, time=time, duration=self._interval)
        (self._last,) = self._runner.run(frame)
        return self._last

    def finish(self) -> Result:
        """After the last frame: its result again, whose `crossings` end the visits still going on."""
        if self._last is None:
            raise UserError("The session has had no frame, so there is nothing to finish.")
        return as_last(replace(self._last, crossings=()))


def _results_of(source: Source, job: Job) -> Generator[Result, None, None]:
    with (
        open_source(source, Progress(report=_warn)) as reader,
        closing(run_source(job, source, reader.frames)) as stream,
    ):
        pace = Pace()
        for (result,) in stream:
            pace.add(result.time)
            yield result
    for warning in reader.warnings:
        _warn(warning)
    if job.tracks:
        _warn(pace.warning)


def _path(option: str, given: object) -> str:
    if not isinstance(given, str | os.PathLike) or not os.fspath(given):
        raise UserError(f"{option} is {given!r:.60}. Give a path.")
    return os.fspath(given)


def _warn(problem: str | None) -> None:
    if problem:
        logging.getLogger("lookonce").warning(problem)
