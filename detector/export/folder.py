"""Annotating every photo and video in a folder, so that a second run picks up where the first stopped."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import av

from detector.errors import UserError
from detector.export.annotate import Job, Outputs, Summary, annotate, annotate_photo
from detector.export.records import check_records_name
from detector.media.photos import WRITABLE_SUFFIXES, is_image
from detector.media.sources import media_in
from detector.system.failures import describe
from detector.system.files import atomic, check_output, content_key, same_file, write_json
from detector.system.hardware import threads_each
from detector.system.progress import Progress
from detector.system.threads import ordered_map

LEDGER_VERSION = 1


@dataclass
class FolderSummary:
    done: int = 0
    skipped: int = 0
    finished: bool = True
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def copy_suffix(source: Path) -> str:
    """The source's own, where lookonce can write that format."""
    if is_image(source):
        return source.suffix if source.suffix.lower() in WRITABLE_SUFFIXES else ".jpg"
    return source.suffix if source.suffix.lower() == ".mp4" else ".mp4"


class _Ledger:
    """A hidden folder in the output: each file's own records, and what the run was asked for."""

    def __init__(self, output: Path) -> None:
        self.folder = output / ".lookonce"
        self._file = self.folder / "run.json"
        self.content = json.loads(self._file.read_bytes()) if self._file.exists() else {}

    def update(self, **entries: object) -> None:
        self.content |= {"version": LEDGER_VERSION, **entries}
        self.folder.mkdir(parents=True, exist_ok=True)
        write_json(self._file, self.content)

    def made(self, path: Path) -> bool:
        """Whether `path` is still as a run here left it, and so may be brought up to date."""
        return path.is_file() and content_key(path) in self.content.get("joined", ())


def annotate_folder(
    source: Path, output: Path, job: Job, wanted: Outputs, overwrite: bool, progress: Progress
) -> FolderSummary:
    """`wanted` names the joined records. Its `copy`, if not None, asks for annotated copies in `output`."""
    if same_file(source, output) or source.resolve().is_relative_to(output.resolve()):
        raise UserError(
            f"{output} holds the sources, and copies could overwrite them. Choose another folder."
        )
    files, ledger = media_in(source, leave_out=output), _Ledger(output)
    joined = [path for path in (wanted.detections, wanted.counts) if path]
    for at, path in enumerate(joined):
        check_records_name(path)
        check_output(path, overwrite=overwrite or ledger.made(path), sources=joined[:at])
    choices = repr(([model.info.name for model in job.models], job.settings, job.effects, job.fast))
    if overwrite:
        shutil.rmtree(ledger.folder, ignore_errors=True)
    elif ledger.content.get("choices", choices) != choices:
        raise UserError(
            f"{output} was annotated with other options. Choose another folder, or add --overwrite."
        )
    ledger.update(choices=choices)

    plans = _plan(files, source, output, wanted, ledger)
    summary = FolderSummary()
    for done, (file, outcome) in enumerate(_run(plans, job, overwrite, progress), start=1):
        if isinstance(outcome, Exception):
            message = describe(outcome)
            summary.failures.append(message if file.name in message else f"{file}: {message}")
        elif outcome is None:
            summary.skipped += 1
        else:
            summary.done += outcome.finished
            summary.warnings += outcome.warnings
        progress.update(done, len(files))
        if progress.stop.is_set():
            return replace(summary, finished=False)
    for kind in ("detections", "counts"):
        if path := getattr(wanted, kind):
            _join([getattr(plan.outputs, kind) for plan in plans if plan.receipt.exists()], path)
    if joined:
        ledger.update(joined=[content_key(path) for path in joined])
    return summary


@dataclass(frozen=True)
class _Plan:
    file: Path
    outputs: Outputs
    receipt: Path
    """Made when a file is finished. It tells our own outputs from a stranger's of the same name."""

    @property
    def stamp(self) -> str:
        status = self.file.stat()
        return f"{status.st_size} {status.st_mtime_ns}"

    @property
    def is_ours(self) -> bool:
        return self.receipt.exists() and self.receipt.read_text(encoding="ascii") == self.stamp


def _plan(files: list[Path], source: Path, output: Path, wanted: Outputs, ledger: _Ledger) -> list[_Plan]:
    plans = []
    for file in files:
        name = file.relative_to(source).as_posix()
        # clip.avi becomes clip.avi.mp4, so that it cannot clash with the copy of clip.mp4.
        copy = output / (name if copy_suffix(file) == file.suffix else name + copy_suffix(file))
        key = hashlib.sha256(os.fsencode(name)).hexdigest()[:24]
        detections, counts = (
            path and ledger.folder / f"{key}-{kind}{path.suffix.lower()}"
            for kind, path in (("detections", wanted.detections), ("counts", wanted.counts))
        )
        plans.append(
            _Plan(file, Outputs(wanted.copy and copy, detections, counts, name), ledger.folder / key)
        )
    return plans


def _run(
    plans: list[_Plan], job: Job, overwrite: bool, progress: Progress
) -> Iterator[tuple[Path, Summary | Exception | None]]:
    """Photos run side by side; a video fills the cores by itself. None means already finished."""
    workers = job.models[0].info.workers

    def run_one(plan: _Plan) -> tuple[Path, Summary | Exception | None]:
        try:
            if plan.is_ours and all(path.exists() for path in plan.outputs.paths):
                return plan.file, None
            replace(plan.outputs, detections=None, counts=None).check(plan.file, overwrite or plan.is_ours)
            if is_image(plan.file):
                summary = annotate_photo(plan.file, job, plan.outputs, threads_each(workers))
            else:
                summary = annotate(plan.file, job, plan.outputs, Progress(progress.stop))
            if summary.finished:
                plan.receipt.write_text(plan.stamp, encoding="ascii")
            return plan.file, summary
        except (UserError, OSError, av.FFmpegError) as error:
            return plan.file, error

    yield from ordered_map(run_one, (plan for plan in plans if is_image(plan.file)), workers)
    yield from map(run_one, (plan for plan in plans if not is_image(plan.file)))


def _join(parts: list[Path], path: Path) -> None:
    with atomic(path) as temporary, temporary.open("wb") as joined:
        for part in filter(Path.exists, parts):
            with part.open("rb") as rows:
                if path.suffix.lower() == ".csv" and joined.tell():
                    rows.readline()
                shutil.copyfileobj(rows, joined)
