"""Annotating one video, photo, camera or stream."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from detector.drawing.compose import compose, compose_rgb
from detector.export.records import CountRecords, DetectionRecords, Records, check_records_name
from detector.media.photos import check_image_name, is_image, read_image, write_image
from detector.media.picture import Frame, Still
from detector.media.video.file import VideoFile
from detector.media.video.reconnect import Live, live_frames
from detector.media.video.writer import VideoWriter, check_video_name
from detector.models.protocol import Model
from detector.pipeline.frames import detect_frames, detect_still
from detector.pipeline.state import Effects
from detector.settings import Settings
from detector.system.files import check_output, partial_path
from detector.system.progress import Progress
from detector.tracking.counting import Count

_LIVE_BACKLOG = 30


@dataclass(frozen=True)
class Job:
    """What to run. Two models make a comparison, and the records are the first one's."""

    models: Sequence[Model]
    settings: Settings = field(default_factory=Settings)
    effects: Effects = field(default_factory=Effects)
    fast: bool = False
    overlay: bool = False

    @property
    def captions(self) -> list[str]:
        return [model.info.name for model in self.models]


@dataclass(frozen=True)
class Outputs:
    copy: Path | None = None
    detections: Path | None = None
    counts: Path | None = None
    source_name: str | None = None
    """Put in each record, when a folder's records will be joined."""

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.copy, self.detections, self.counts) if path]

    def check(self, source: Path | Live, overwrite: bool) -> None:
        """Refuses before any work is done."""
        source_files = [source] if isinstance(source, Path) else []
        if self.copy:
            check_name = check_image_name if any(map(is_image, source_files)) else check_video_name
            check_name(self.copy)
        for records in filter(None, (self.detections, self.counts)):
            check_records_name(records)
        for at, path in enumerate(self.paths):
            check_output(path, overwrite=overwrite, sources=[*source_files, *self.paths[:at]])
            # A file's partial copy can be made again, but a live recording's cannot.
            if not source_files:
                check_output(partial_path(path), overwrite=overwrite)


@dataclass(frozen=True)
class Summary:
    frames: int
    finished: bool
    """False if it was stopped, and the outputs have partial names."""
    counts: tuple[Count, ...] = ()
    warnings: tuple[str, ...] = ()


def annotate(source: Path | Live, job: Job, outputs: Outputs, progress: Progress) -> Summary:
    """`outputs` must have passed their check."""
    if not isinstance(source, Path):
        frames = live_frames(source, progress, _LIVE_BACKLOG)
        return _annotate_frames(frames, None, job, outputs, progress)
    if is_image(source):
        return annotate_photo(source, job, outputs)
    with VideoFile(source) as video:
        return _annotate_frames(video.frames(), video, job, outputs, progress)


def annotate_photo(source: Path, job: Job, outputs: Outputs, threads: int | None = None) -> Summary:
    frame = Frame(Still(read_image(source)))
    result, *_ = results = [
        detect_still(model, frame, job.settings, job.effects, threads) for model in job.models
    ]
    with ExitStack() as stack:
        records = _open_records(outputs, stack)
        for each in records:
            each.write(result)
            each.finish()
    if outputs.copy:
        write_image(outputs.copy, compose_rgb(results, job.captions, job.overlay))
    return Summary(1, True, result.counts)


def _open_records(outputs: Outputs, stack: ExitStack) -> list[Records]:
    kinds = ((DetectionRecords, outputs.detections), (CountRecords, outputs.counts))
    return [stack.enter_context(kind(path, outputs.source_name)) for kind, path in kinds if path]


def _annotate_frames(
    frames: Generator[Frame, None, None],
    video: VideoFile | None,
    job: Job,
    outputs: Outputs,
    progress: Progress,
) -> Summary:
    with ExitStack() as stack:
        stream = stack.enter_context(
            closing(detect_frames(job.models, frames, job.settings, job.effects, job.fast, live=not video))
        )
        first = next(stream, None)  # Nothing is written for a source that gives no frame.
        if first is None:
            return Summary(0, False)
        writer = stack.enter_context(VideoWriter(outputs.copy, video)) if outputs.copy else None
        records = _open_records(outputs, stack)
        for done, results in enumerate(chain([first], stream), start=1):
            result = results[0]
            if writer:
                writer.write(compose(results, job.captions, job.overlay), result.time, result.source.duration)
            for each in records:
                each.write(result)
            progress.update(done, video.frame_count if video else None)
            # Stopping is how a live source ends, so that is a whole recording.
            if video and progress.stop.is_set():
                return Summary(done, False, result.counts)
        warnings = [video.warning] if video and video.warning else []
        if writer and writer.lost_sound_tracks:
            warnings.append(
                f"{writer.lost_sound_tracks} sound track(s) could not be decoded, and were left out."
            )
        for output in filter(None, (writer, *records)):
            output.finish()
    return Summary(done, True, result.counts, tuple(warnings))
