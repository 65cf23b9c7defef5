"""Frames and a model's boxes as a data set that `train` reads. A large model can so teach a small one."""

import math
import shutil
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import TypeVar, get_args

from detector.datasets.writer import Format, Labelled, write_labels
from detector.drawing.compose import blurred_rgb
from detector.errors import UserError
from detector.media.photos import write_image
from detector.media.picture import Frame
from detector.media.reader import open_source
from detector.media.sources import File, Folder
from detector.pipeline.job import Job
from detector.pipeline.run import Results, run_source
from detector.settings import check_number
from detector.system.failures import log_failure
from detector.system.files import partial_path
from detector.system.outputs import Claims, OutputError
from detector.system.progress import Progress

Timed = TypeVar("Timed", Frame, Results)


@dataclass
class LabelSummary:
    images: int = 0
    """0 if it was stopped."""
    boxes: int = 0
    warnings: list[str] = field(default_factory=list)


def label(
    source: File | Folder,
    folder: Path,
    job: Job,
    progress: Progress,
    format: Format = "yolo",
    every: float = 0.5,
) -> LabelSummary:
    """Takes each photo, and a frame of each video `every` so many seconds."""
    _check_request(job, format, every)
    if isinstance(source, Folder) and job.blur_areas:
        raise UserError(
            f"Areas to blur are for one video, and {source.path} is a folder. Give one of its files."
        )
    folder, summary = folder.resolve(), LabelSummary()
    with Claims() as claims:
        draft = _claim_draft(claims, folder)
        files = source.contents(leave_out=draft)[0] if isinstance(source, Folder) else [source]
        labelled: list[Labelled] = []
        with closing(_results(files, job, every, progress, summary.warnings)) as chosen:
            for stem, results in chosen:
                result = results[0]
                name = f"{len(labelled):06}-{stem[:60]}.jpg"
                write_image(draft / "images" / "train" / name, blurred_rgb(*results))
                labelled.append(Labelled(name, result.source.picture.size, result.detections))
        if progress.stop.is_set():
            return summary
        if not labelled:
            raise UserError(summary.warnings[0])
        summary.images, summary.boxes = len(labelled), sum(len(each.found) for each in labelled)
        if not summary.boxes:
            raise UserError(
                f"{job.title} found nothing in {source.title}, so there is no data set to write. "
                "Lower the confidence threshold, or choose a model that knows these objects."
            )
        note = f"Model-labelled by {job.captions[0]} at confidence {job.settings.conf:g}."
        write_labels(draft, labelled, format, job.settings.classes, note)
        if folder.exists():
            folder.rmdir()
        draft.replace(folder)
    return summary


def _check_request(job: Job, format: str, every: object) -> None:
    if format not in get_args(Format):
        raise UserError(f"format is {format!r}. Choose from {', '.join(get_args(Format))}.")
    check_number("every", every, Real, 0, math.inf, example=0.5)
    for option in ("track", "regions", "fast"):
        if getattr(job, option):
            raise UserError(f"A data set holds only what the model finds in each image. Leave {option} out.")


def _claim_draft(claims: Claims, folder: Path) -> Path:
    """The folder to work in, which goes with the claims unless it has become `folder`."""
    claims.name(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OutputError(f"{folder} already exists. Choose a new folder for the data set.")
    draft = partial_path(folder)
    if draft.exists():
        raise OutputError(f"{draft} is left from another export. Remove it, or choose another folder.")
    (draft / "images" / "train").mkdir(parents=True)
    claims.callback(shutil.rmtree, draft, ignore_errors=True)
    return draft


def _results(
    files: Sequence[File], job: Job, every: float, progress: Progress, warnings: list[str]
) -> Generator[tuple[str, Results], None, None]:
    for number, file in enumerate(files):
        try:
            with open_source(file) as reader:
                # Blur follows people from frame to frame, so it needs the frames between the chosen ones.
                frames = reader.frames if job.blur else _spaced(reader.frames, every)
                with closing(run_source(job, file, frames)) as stream:
                    for results in _spaced(stream, every):
                        result = results[0]
                        if progress.stop.is_set():
                            return
                        share = min(1, (result.frame + 1) / (reader.frame_count or 1))
                        progress.update(round(100 * (number + share)), 100 * len(files))
                        yield file.path.stem, results
                warnings += reader.warnings
        except UserError as error:
            warnings.append(log_failure(error))


def _spaced(items: Iterable[Timed], every: float) -> Generator[Timed, None, None]:
    due = 0.0
    for item in items:
        frame = item if isinstance(item, Frame) else item[0].source
        if frame.time >= due:
            due = frame.time + every - frame.duration / 2
            yield item
