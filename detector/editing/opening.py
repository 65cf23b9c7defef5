"""Opening a video, a folder of photos or any data set for labelling."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from detector.datasets.dataset import Splits
from detector.datasets.discovery import LABEL_SUFFIXES, NoLabels, find_splits
from detector.datasets.layout import UNSPLIT, Inventory, absolute, split_in
from detector.editing.document import Document
from detector.editing.frames import save_frames
from detector.editing.photo import Photo
from detector.editing.store import Store, is_editor_folder
from detector.errors import UserError
from detector.media.photos import is_image
from detector.system.files import is_free, numbered_folders
from detector.system.progress import Progress

MOST_PHOTOS = 200_000


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A large set is a million new objects and no garbage, so searching them again and again is wasted."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_collector_paused()
def open_document(source: Path, folder: Path | None, progress: Progress) -> Document:
    """The labels go in `folder`, or else beside the source. The source's own files are only read."""
    source = absolute(source)
    if not source.exists():
        raise UserError(f"There is nothing at {source}. Give a video, a folder of photos or a data set.")
    if source.suffix.lower() == ".json" and is_editor_folder(source.parent):
        source = source.parent
    document = Document(absolute(folder) if folder else _usual_folder(source))
    try:
        if document.photos:
            document.notes.append(f"Going on with the labels in {document.folder}.")
        if source != document.folder:
            _add(source, document, progress)
        if not document.photos:
            raise UserError(f"{source} holds no photo. Give a video, a folder of photos or a data set.")
        if len(document.photos) > MOST_PHOTOS:
            raise UserError(f"{source} has over {MOST_PHOTOS:,} photos. Label a part of it at a time.")
    except BaseException:
        document.close()
        raise
    return document


def _usual_folder(source: Path) -> Path:
    """The one that holds this source's labels already, or else a new one."""
    if is_editor_folder(source):
        return source
    # Beside a data set and not inside it, where it would be taken for a second set of labels.
    home = source.parent if source.suffix.lower() in LABEL_SUFFIXES and source.is_file() else source
    folders = numbered_folders(home.with_name(f"{home.name if home.is_dir() else home.stem}-labels"))
    return next(
        folder
        for folder in folders
        if is_free(folder) or (is_editor_folder(folder) and source in Store(folder).sources())
    )


def _add(source: Path, document: Document, progress: Progress) -> None:
    if is_editor_folder(source):
        content = Store(source).read()
        document.add(source, content.photos, content.names)
    elif source.is_file() and is_image(source):
        document.add(source, [Photo(source, splits=document.training_splits)])
    elif source.is_file() and source.suffix.lower() not in LABEL_SUFFIXES:
        if source not in document.sources:
            save_frames(source, document, progress)
    else:
        _add_folder(source, document, progress)


def _add_folder(source: Path, document: Document, progress: Progress) -> None:
    if source not in document.sources:
        try:
            _add_dataset(source, find_splits(source), document, progress)
        except NoLabels:
            if source.is_file():
                raise
    if source.is_dir():
        known, splits = {photo.path for photo in document.photos}, document.training_splits
        new = (image for image in Inventory(source).images if image not in known)
        document.add(
            source, (Photo(each, splits=splits) for each in new if document.folder not in each.parents)
        )


def _add_dataset(source: Path, splits: Splits, document: Document, progress: Progress) -> None:
    photos: dict[Path, Photo] = {}
    names: list[str] = []
    failures = []
    for name, read in splits.items():
        progress.check_in(0, None)
        try:
            dataset = read()
        except UserError as error:
            failures.append(error)
            document.notes.append(f"The {name} split was left out. {error}")
            continue
        names += dataset.names
        split = split_in(name) or UNSPLIT
        for sample in dataset.samples:
            if earlier := photos.get(sample.image):
                photos[sample.image] = replace(earlier, splits=(*earlier.splits, split))
            else:
                photos[sample.image] = Photo.of(sample, dataset.names, split, dataset.model_labelled)
    if not photos and failures:
        raise failures[0]
    document.add(source, photos.values(), names)
