"""Frames and a model's boxes as a data set that `train` reads. A large model can so teach a small one."""

import shutil
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from detector.datasets.writer import Format, Labelled, write_labels
from detector.errors import UserError
from detector.media.photos import is_image, read_image, write_image
from detector.media.picture import Frame, Still
from detector.media.sources import media_in
from detector.media.video.file import VideoFile
from detector.models.protocol import Model
from detector.pipeline.detect import detect
from detector.settings import Settings
from detector.system.files import partial_path
from detector.system.progress import Progress


def label(
    source: Path,
    folder: Path,
    model: Model,
    settings: Settings,
    progress: Progress,
    format: Format = "yolo",
    every: float = 0.5,
) -> tuple[int, list[str]]:
    """Takes each photo, and a frame of each video `every` so many seconds.

    Returns the number of images, 0 if stopped, and what could not be read.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists. Choose a new folder for the data set.")
    draft, problems = partial_path(folder.resolve()), list[str]()
    files = media_in(source, leave_out=draft) if source.is_dir() else [source]
    try:
        draft.mkdir(parents=True)
    except FileExistsError:
        raise UserError(
            f"{draft} is left from another export. Remove it, or choose another folder."
        ) from None
    try:
        (draft / "images" / "train").mkdir(parents=True)
        labelled: list[Labelled] = []
        with closing(_sampled(files, every, progress, problems)) as frames:
            for stem, frame in frames:
                entry = Labelled(
                    f"{len(labelled):06}-{stem[:60]}.jpg",
                    frame.picture.size,
                    detect(model, frame.picture, settings),
                )
                write_image(draft / "images" / "train" / entry.file_name, frame.picture.rgb())
                labelled.append(entry)
        if progress.stop.is_set():
            return 0, problems
        if not labelled:
            raise UserError(problems[0])
        write_labels(
            draft,
            labelled,
            format,
            settings.classes,
            f"Model-labelled by {model.info.name} at confidence {settings.conf:g}.",
        )
        if folder.exists():
            folder.rmdir()
        draft.replace(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return len(labelled), problems


def _sampled(
    files: Sequence[Path], every: float, progress: Progress, problems: list[str]
) -> Generator[tuple[str, Frame], None, None]:
    for number, file in enumerate(files):
        try:
            for frame, share in _frames_of(file, every, problems):
                if progress.stop.is_set():
                    return
                progress.update(round(100 * (number + share)), 100 * len(files))
                yield file.stem, frame
        except UserError as error:
            problems.append(str(error))


def _frames_of(file: Path, every: float, problems: list[str]) -> Iterator[tuple[Frame, float]]:
    """Each with the share of the file that is behind it."""
    if is_image(file):
        yield Frame(Still(read_image(file))), 1.0
        return
    with VideoFile(file) as video:
        due = 0.0
        for frame in video.frames():
            if frame.time >= due:
                due = frame.time + every - frame.duration / 2
                yield frame, min(1, frame.index / max(video.frame_count, 1))
        problems += filter(None, [video.warning])
