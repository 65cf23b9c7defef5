"""Annotating the files of a folder run, each with its receipt. Any machine that sees the folder can do it."""

import threading
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Protocol

import av

from detector.errors import UserError
from detector.export.annotate import Outputs, Summary, write_partial_outputs
from detector.export.ledger import Ledger, Receipt, job_key, text_key
from detector.media.sources import File, Photo
from detector.pipeline.job import Job
from detector.system.failures import log_failure
from detector.system.files import content_key
from detector.system.hardware import cores, threads_each
from detector.system.outputs import Claims, Output, OutputError
from detector.system.progress import Progress
from detector.system.threads import ordered_map, unordered_map

CORES_A_VIDEO = 3
"""About what one keeps busy all the time. It uses more only now and then."""

Outcome = Summary | str
"""Text is a failure."""


@dataclass(eq=False)
class Item:
    """One file of the folder."""

    source: File
    name: str
    """Its path from the folder."""
    outputs: dict[str, Path]
    """By kind. Its records lie in the ledger, until all are joined."""
    finished: bool = False
    from_version_1: bool = False


class OutputFolder:
    """Where one job's outputs, drafts and receipts go."""

    def __init__(self, path: Path, job: Job) -> None:
        self.path, self.job = path, job
        self.ledger, self.job_key = Ledger(path), job_key(job)

    def annotate(self, item: Item, stop: threading.Event, threads: int | None) -> Outcome:
        if stop.is_set():
            return Summary(0, finished=False)
        try:
            return self._annotate(item, Progress(stop), threads)
        except OutputError:  # A full disk fails every file, and must not pass for a finished folder.
            raise
        except (UserError, OSError, av.FFmpegError) as error:
            message = log_failure(error)
            return message if item.source.path.name in message else f"{item.source.path}: {message}"

    def _annotate(self, item: Item, progress: Progress, threads: int | None) -> Summary:
        source_key = content_key(item.source.path)  # Taken first, so that a file that grows is done again.
        with Claims(sources=[item.source.path]) as claims:
            outputs = {
                kind: claims.file(
                    path, replace=path.exists() and self._is_ours(item, path), partial=self._draft(path)
                )
                for kind, path in item.outputs.items()
            }
            summary = write_partial_outputs(
                item.source, self.job, Outputs(**outputs), progress, item.name, threads
            )
            if summary.finished:
                for output in outputs.values():
                    self.commit(output, source_key)
        return summary

    def _is_ours(self, item: Item, path: Path) -> bool:
        return bool(self.receipt(path)) or self.ledger.version_1_wrote(item.name, path)

    def receipt(self, path: Path) -> Receipt | None:
        return self.ledger.receipt(self._name_of(path), path)

    def commit(self, output: Output, source_key: str) -> None:
        with output.naming_failures():
            receipt = Receipt(content_key(output.partial), source_key, self.job_key)
            self.ledger.record(self._name_of(output.path), receipt)
        output.commit()
        self.aside(output.path).unlink(missing_ok=True)

    def aside(self, path: Path) -> Path:
        """Where an outdated output waits until its successor is whole."""
        return self.ledger.folder / f"{text_key(self._name_of(path))}.outdated{path.suffix}"

    def _draft(self, path: Path) -> Path:
        return self.ledger.folder / f"{text_key(self._name_of(path))}.partial{path.suffix}"

    def _name_of(self, path: Path) -> str:
        """What its receipt goes by. It stays the same when the output folder is moved."""
        return path.relative_to(self.path).as_posix() if path.is_relative_to(self.path) else path.name


class Workers(Protocol):
    def __call__(
        self, items: Sequence[Item], folder: OutputFolder, stop: threading.Event
    ) -> Generator[tuple[Item, Outcome], None, None]:
        """Each item and its outcome, in any order. It ends soon after `stop` is set."""


def photos_and_videos(items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """The largest videos come first, so that no long one is left to run alone at the end."""

    def size(item: Item) -> int:
        return item.source.path.stat().st_size if item.source.path.is_file() else 0

    photos = [item for item in items if isinstance(item.source, Photo)]
    videos = [item for item in items if not isinstance(item.source, Photo)]
    return photos, sorted(videos, key=size, reverse=True)


def on_this_machine(
    items: Sequence[Item], folder: OutputFolder, stop: threading.Event
) -> Generator[tuple[Item, Outcome], None, None]:
    """Several files at once, so that the cores have work while one of them waits for the disk."""
    workers = folder.job.models[0].info.workers
    photos, videos = photos_and_videos(items)

    def annotate(item: Item) -> tuple[Item, Outcome]:
        return item, folder.annotate(item, stop, threads_each(workers))

    yield from ordered_map(
        annotate, takewhile(lambda _: not stop.is_set(), photos), 2 * workers if workers > 1 else 1
    )
    at_once = min(workers, 1 + -(-cores() // CORES_A_VIDEO))
    yield from unordered_map(annotate, videos, at_once, stop)
