"""Annotating one video, photo, camera or stream."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, fields, replace
from itertools import chain
from pathlib import Path
from typing import Generic, TypeVar

from detector.drawing.compose import compose, compose_rgb
from detector.errors import UserError
from detector.export.records import CountRecords, DetectionRecords, check_records_name
from detector.media.photos import check_image_name, encode_image
from detector.media.reader import Reader, open_source
from detector.media.sources import Live, Photo, Source
from detector.media.video.stream import Stream
from detector.media.video.writer import VideoWriter, check_video_name
from detector.pipeline.analysis import Analysis
from detector.pipeline.job import Job
from detector.pipeline.run import Results, run_source
from detector.pipeline.state import as_last
from detector.result import Result
from detector.system.outputs import Claims, Output
from detector.system.progress import Progress
from detector.system.wording import counted
from detector.tracking.counting import Count
from detector.tracking.regions import check_suit_source
from detector.tracking.review import Moment

Place = TypeVar("Place", Path, Output)

_LIVE_LAG_SECONDS = 1.0
"""How far a recording may fall behind its source, and so the most that a kill takes from it."""


@dataclass(frozen=True)
class Outputs(Generic[Place]):
    """What to write: first as paths, and then as claimed."""

    copy: Place | None = None
    detections: Place | None = None
    counts: Place | None = None
    report: Place | None = None

    def by_kind(self) -> dict[str, Place]:
        return {each.name: place for each in fields(self) if (place := getattr(self, each.name))}


def claim_outputs(
    claims: Claims, wanted: Outputs[Path], source: Source, may_replace: bool = False
) -> Outputs[Output]:
    if wanted.copy:
        (check_image_name if isinstance(source, Photo) else check_video_name)(wanted.copy)
    for records in filter(None, (wanted.detections, wanted.counts)):
        check_records_name(records)
    if wanted.report and wanted.report.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The report is a web page, so end {wanted.report.name} in .html.")
    return Outputs(
        **{kind: claims.file(path, replace=may_replace) for kind, path in wanted.by_kind().items()}
    )


def check_has_purpose(job: Job, outputs: Outputs[Place]) -> None:
    if outputs.counts and not job.regions:
        raise UserError("counts needs lines or zones. Draw and save them in the window, and give regions.")
    if outputs.copy and not (job.boxes or job.blurs):
        raise UserError(
            "Without boxes and without blur, the copy would be the source again. Choose what to blur."
        )


@dataclass(frozen=True)
class Summary:
    frames: int
    finished: bool
    """False if it was stopped, and the outputs have partial names."""
    counts: tuple[Count, ...] = ()
    warnings: tuple[str, ...] = ()
    to_check: tuple[Moment, ...] = ()
    """With blur, the moments at which a leak is likeliest."""


def annotate(source: Source, job: Job, outputs: Outputs[Output], progress: Progress) -> Summary:
    """No output gets its name before all are whole."""
    check_has_purpose(job, outputs)
    check_suit_source(job.blur_areas, source)
    if isinstance(source, Photo):
        job.check_for_one_image("Leave it out, or give a video.")
    summary = write_partial_outputs(source, job, outputs, progress)
    if summary.finished:
        for output in outputs.by_kind().values():
            output.commit()
    return summary


def write_partial_outputs(
    source: Source,
    job: Job,
    outputs: Outputs[Output],
    progress: Progress,
    source_name: str | None = None,
    threads: int | None = None,
) -> Summary:
    """`source_name` is put in each record, and `threads` limits a photo's inference, as a folder needs."""
    with ExitStack() as stack:
        reader = stack.enter_context(open_source(source, progress, _LIVE_LAG_SECONDS))
        stream = stack.enter_context(closing(run_source(job, source, reader.frames, threads)))
        first = next(stream, None)  # Nothing is written for a source that gives no frame.
        if first is None:
            return Summary(0, False)
        writers = _Writers(stack, source, reader, job, outputs, source_name)
        for done, results in enumerate(chain([first], stream), start=1):
            writers.write(results)
            progress.update(done, reader.frame_count)
            # Stopping is how a live source ends, so that is a whole recording.
            if reader.video and progress.stop.is_set():
                return Summary(done, False, results[0].counts)
        last, warnings = results[0], list(reader.warnings)
        if isinstance(source, Live):
            last = writers.end_visits(last)
            if dropped := last.frame + 1 - done:
                warnings.append(
                    f"{counted(dropped, 'frame')} came faster than the model runs, and were left out."
                )
        if job.tracks and (too_slow := writers.analysis.pace.warning):
            warnings.append(f"{source.title}: {too_slow}")
        warnings += writers.finish(warnings)
    return Summary(done, True, last.counts, tuple(warnings), tuple(writers.analysis.reviewer.moments))


class _Writers:
    """All of one source's outputs, written side by side."""

    def __init__(
        self,
        stack: ExitStack,
        source: Source,
        reader: Reader,
        job: Job,
        outputs: Outputs[Output],
        name: str | None,
    ) -> None:
        self._source, self._job, self._page = source, job, outputs.report
        self._copy = _open_copy(stack, outputs.copy, source, reader, job) if outputs.copy else None
        self._records = [
            stack.enter_context(kind(output, name, isinstance(source, Live)))
            for kind, output in ((DetectionRecords, outputs.detections), (CountRecords, outputs.counts))
            if output
        ]
        self.analysis = Analysis()
        self._summary = None
        if outputs.report:
            from detector.report.video_summary import VideoSummary

            self._summary = VideoSummary(self.analysis)

    def write(self, results: Results) -> None:
        if self._copy:
            self._copy.write(results)
        for records in self._records:
            records.write(results[0])
        self.analysis.add(results[0])
        if self._summary:
            self._summary.add(results)

    def end_visits(self, last: Result) -> Result:
        """For a live source, whose last frame was written before anyone knew that it was the last."""
        ending = as_last(replace(last, crossings=()))
        for records in self._records:
            if isinstance(records, CountRecords):
                records.write(ending)
        self.analysis.add_crossings(ending)
        return ending

    def finish(self, warnings: Sequence[str]) -> list[str]:
        """Returns what more there is to tell the user."""
        for records in self._records:
            records.finish()
        left_out = self._copy.finish() if self._copy else []
        if self._page and self._summary:
            page = self._summary.render(self._source.title, self._job, warnings)
            self._page.write(page.encode(errors="backslashreplace"))
        return left_out


class _PhotoCopy:
    def __init__(self, output: Output, job: Job) -> None:
        self._output, self._job = output, job

    def write(self, results: Results) -> None:
        pixels = compose_rgb(results, self._job.captions, self._job.overlay)
        self._output.write(encode_image(pixels, self._output.path))

    def finish(self) -> list[str]:
        return []


class _VideoCopy:
    def __init__(self, writer: VideoWriter, source: Source, job: Job) -> None:
        self._writer, self._source, self._job = writer, source, job

    def write(self, results: Results) -> None:
        frame = results[0].source
        self._writer.write(
            compose(results, self._job.captions, self._job.overlay), frame.time, frame.duration
        )

    def finish(self) -> list[str]:
        """Returns what to tell the user."""
        self._writer.finish()
        parts = ["any sound"] if isinstance(self._source, Stream) else self._writer.left_out
        return [f"The copy of {self._source.title} leaves out {' and '.join(parts)}."] if parts else []


def _open_copy(
    stack: ExitStack, output: Output, source: Source, reader: Reader, job: Job
) -> _PhotoCopy | _VideoCopy:
    if isinstance(source, Photo):
        return _PhotoCopy(output, job)
    return _VideoCopy(stack.enter_context(VideoWriter(output, reader.video)), source, job)
