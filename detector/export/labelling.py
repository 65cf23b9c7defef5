"""Frames and a model's boxes as a data set that `train` reads. A large model can so teach a small one."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import compress
from numbers import Real
from pathlib import Path
from typing import get_args

from detector.classes import selection
from detector.datasets.dataset import Label, Sample
from detector.datasets.writer import Format, SamplesBySplit, claim_draft, finish_draft, write_coco, write_yolo
from detector.drawing.compose import blurred_rgb
from detector.errors import UserError
from detector.media.photos import write_image
from detector.media.picture import spaced
from detector.media.reader import open_source
from detector.media.sources import File, Folder
from detector.pipeline.job import Job
from detector.pipeline.run import Results, run_source
from detector.settings import check_number
from detector.system.failures import log_failure
from detector.system.outputs import Claims
from detector.system.progress import Progress

_VALIDATION_SHARE = 0.1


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
        draft = claim_draft(claims, folder)
        files = source.contents(leave_out=draft)[0] if isinstance(source, Folder) else [source]
        names, labelled = _names_kept(job), list[Sample]()
        with closing(_results(files, job, every, progress, summary.warnings)) as chosen:
            for stem, results in chosen:
                result = results[0]
                image = draft / "images" / "train" / f"{len(labelled):06}-{stem[:60]}.jpg"
                write_image(image, blurred_rgb(*results))
                labels = [Label(each.box, names.index(each.label)) for each in result.detections]
                labelled.append(Sample.of(image, result.source.picture.size, labels))
        if progress.stop.is_set():
            return summary
        if not labelled:
            raise UserError(summary.warnings[0])
        summary.images, summary.boxes = len(labelled), sum(len(each.boxes) for each in labelled)
        if not summary.boxes:
            raise UserError(
                f"{job.title} found nothing in {source.title}, so there is no data set to write. "
                "Lower the confidence threshold, or choose a model that knows these objects."
            )
        note = f"Model-labelled by {job.captions[0]} at confidence {job.settings.conf:g}."
        (write_coco if format == "coco" else write_yolo)(draft, _in_splits(labelled), names, note)
        finish_draft(draft, folder)
    return summary


def _names_kept(job: Job) -> tuple[str, ...]:
    names, classes = job.models[0].info.names, job.settings.classes
    return tuple(compress(names, selection(names, classes))) if classes else names


def _in_splits(samples: list[Sample]) -> SamplesBySplit:
    """Neighbouring frames are nearly the same, so validation takes the last tenth and not a random one."""
    cut = len(samples) - int(len(samples) * _VALIDATION_SHARE)
    if not any(len(sample.boxes) for sample in samples[cut:]):
        return {"train": samples}
    folder = samples[0].image.parent.with_name("val")
    folder.mkdir()
    for sample in samples[cut:]:
        sample.image.replace(folder / sample.image.name)
    return {"train": samples[:cut], "val": samples[cut:]}


def _check_request(job: Job, format: str, every: object) -> None:
    if format not in get_args(Format):
        raise UserError(f"format is {format!r}. Choose from {', '.join(get_args(Format))}.")
    check_number("every", every, Real, 0, math.inf, example=0.5)
    for option in ("track", "regions", "fast"):
        if getattr(job, option):
            raise UserError(f"A data set holds only what the model finds in each image. Leave {option} out.")


def _results(
    files: Sequence[File], job: Job, every: float, progress: Progress, warnings: list[str]
) -> Generator[tuple[str, Results], None, None]:
    for number, file in enumerate(files):
        try:
            with open_source(file) as reader:
                # Blur follows people from frame to frame, so it needs the frames between the chosen ones.
                frames = reader.frames if job.blur else spaced(reader.frames, every, lambda frame: frame)
                with closing(run_source(job, file, frames)) as stream:
                    for results in spaced(stream, every, lambda results: results[0].source):
                        result = results[0]
                        if progress.stop.is_set():
                            return
                        share = min(1, (result.frame + 1) / (reader.frame_count or 1))
                        progress.update(round(100 * (number + share)), 100 * len(files))
                        yield file.path.stem, results
                warnings += reader.warnings
        except UserError as error:
            warnings.append(log_failure(error))
