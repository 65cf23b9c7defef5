"""Annotating every photo and video in a folder, so that a second run picks up where the first stopped."""

import os
import shutil
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import av

from detector.errors import UserError
from detector.export.annotate import Outputs, Summary, check_has_purpose, write_partial_outputs
from detector.export.ledger import Ledger, Receipt, job_key, text_key
from detector.export.records import check_records_name
from detector.media.sources import File, Folder, Photo
from detector.pipeline.job import Job
from detector.system.failures import log_failure
from detector.system.files import content_key, partial_path
from detector.system.hardware import cores, threads_each
from detector.system.outputs import Claims, Output, OutputError
from detector.system.progress import Progress
from detector.system.threads import ordered_map
from detector.system.wording import counted, listed


@dataclass
class FolderSummary:
    done: int = 0
    skipped: int = 0
    finished: bool = True
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(eq=False)
class _Item:
    """One file of the folder."""

    source: File
    name: str
    """Its path from the folder."""
    outputs: dict[str, Path]
    """By kind. Its records lie in the ledger, until all are joined."""
    finished: bool = False
    from_version_1: bool = False


def claim_folder(claims: Claims, source: Folder, output: Path) -> None:
    if source.path.resolve().is_relative_to(output.resolve()):
        raise UserError(
            f"{output} holds the sources, and copies could overwrite them. Choose another folder."
        )
    if output.exists() and not output.is_dir():
        raise OutputError(f"{output} is a file. A folder's copies need a folder.")
    claims.folder(output)


class FolderRun:
    """Whatever has a final name is whole, and was made from today's source by the job last begun."""

    def __init__(
        self, source: Folder, output: Path, job: Job, wanted: Outputs[Path], overwrite: bool
    ) -> None:
        """`wanted` names the joined records. Its `copy`, if not None, asks for copies in `output`."""
        check_has_purpose(job, wanted)
        if wanted.report or job.blur_areas:
            what = "A report is" if wanted.report else "Areas to blur are"
            raise UserError(f"{what} for one video, and {source.path} is a folder. Give one of its files.")
        self._source, self._output, self._job, self._overwrite = source, output, job, overwrite
        self._wanted = wanted.by_kind()
        self._ledger, self._job_key = Ledger(output), job_key(job)

    def run(self, claims: Claims, progress: Progress) -> FolderSummary:
        """`claims` must hold the output folder."""
        if not self._overwrite and self._ledger.was_for_another_job(self._job):
            raise UserError(
                f"{self._output} was annotated with other options or another model. "
                "Choose another folder, or add --overwrite."
            )
        files, others = self._source.contents(leave_out=self._output)
        items = self._plan(files)
        joined = {kind: self._claim_joined(claims, kind) for kind in self._wanted if kind != "copy"}
        outdated = [path for paths in ordered_map(self._inspect, items, cores()) for path in paths]

        # Nothing has been touched so far, so a refusal leaves all as it was.
        self._ledger.begin(self._job_key, keep_version_1=not self._overwrite)
        for path in outdated:
            path.replace(self._aside(path))
        for output in joined.values():
            if output.path.exists():
                shutil.move(output.path, self._aside(output.path))

        summary = self._annotate_all(items, progress)
        if summary.finished:
            for kind, output in joined.items():
                self._join([item.outputs[kind] for item in items if item.finished], output)
        written = {output.path.resolve() for output in joined.values()}
        if others := [
            path.relative_to(self._source.path) for path in others if path.resolve() not in written
        ]:
            summary.warnings.append(f"Left out, as neither photo nor video: {listed(others)}")
        return summary

    def _plan(self, files: list[File]) -> list[_Item]:
        items: dict[str, _Item] = {}
        for file in files:
            name = file.path.relative_to(self._source.path).as_posix()
            # clip.avi becomes clip.avi.mp4, so that it does not clash with the copy of clip.mp4.
            copy = name if file.copy_suffix == file.path.suffix else name + file.copy_suffix
            if copy in items and "copy" in self._wanted:
                raise UserError(f"{items[copy].name} and {name} would both be copied to {copy}. Rename one.")
            outputs = {
                kind: self._ledger.folder / f"{text_key(name)}-{kind}{path.suffix.lower()}"
                for kind, path in self._wanted.items()
            }
            if "copy" in outputs:
                outputs["copy"] = self._output / copy
            items[copy if "copy" in outputs else name] = _Item(file, name, outputs)
        return list(items.values())

    def _claim_joined(self, claims: Claims, kind: str) -> Output:
        path = self._wanted[kind]
        check_records_name(path)
        is_ours = bool(self._ledger.receipt(self._name_of(path), path)) or self._ledger.version_1_joined(path)
        # Beside its final place, which may be on another disk, and under a name that is only ours.
        return claims.file(path, replace=is_ours, partial=path.with_name(f".{partial_path(path).name}"))

    def _inspect(self, item: _Item) -> list[Path]:
        """Marks it finished if it is. Returns those of its outputs that are outdated."""
        existing = [path for path in item.outputs.values() if os.path.lexists(path)]
        if not existing:
            return []
        try:
            expected = (content_key(item.source.path), self._job_key)
        except OSError:
            expected = None
        current = []
        for path in existing:
            if receipt := self._ledger.receipt(self._name_of(path), path):
                current.append((receipt.source, receipt.job) == expected)
            elif self._ledger.version_1_wrote(item.name, path):
                item.from_version_1 = True
                current.append(bool(expected) and self._trusts_version_1(item))
            elif path.is_dir() or not (self._overwrite or path.is_relative_to(self._ledger.folder)):
                raise OutputError(
                    f"{path} already exists, and is not as lookonce left it. "
                    "Move it, choose another folder, or add --overwrite."
                )
            else:
                current.append(False)
        item.finished = len(existing) == len(item.outputs) and all(current)
        return [path for path, is_current in zip(existing, current, strict=True) if not is_current]

    def _trusts_version_1(self, item: _Item) -> bool:
        """That ledger could take a sharp copy for a blurred one, so blurred copies are made again."""
        must_redo = self._overwrite or self._job.blur or "counts" in self._wanted  # Counts have a new column.
        may_keep = self._ledger.has_version_1_options and not must_redo
        return may_keep and self._ledger.version_1_source_is_unchanged(item.name, item.source.path)

    def _annotate_all(self, items: list[_Item], progress: Progress) -> FolderSummary:
        summary = FolderSummary(skipped=sum(item.finished for item in items))
        if unproved := sum(item.finished and item.from_version_1 for item in items):
            summary.warnings.append(
                f"Kept {counted(unproved, 'file')} finished by lookonce 0.1.0, which noted its model's name "
                "but not its weights. Add --overwrite to make them again."
            )
        with closing(self._outcomes([item for item in items if not item.finished], progress)) as outcomes:
            for done, outcome in enumerate(outcomes, start=summary.skipped + 1):
                if isinstance(outcome, str):
                    summary.failures.append(outcome)
                else:
                    summary.done += outcome.finished
                    summary.warnings += outcome.warnings
                progress.update(done, len(items))
                if progress.stop.is_set():
                    summary.finished = False
                    break
        return summary

    def _outcomes(self, items: list[_Item], progress: Progress) -> Generator[Summary | str, None, None]:
        """Photos run side by side, and a video fills the cores by itself. Text is a failure."""
        workers = self._job.models[0].info.workers
        for item in items:
            if "copy" in item.outputs:
                item.outputs["copy"].parent.mkdir(parents=True, exist_ok=True)

        def outcome(item: _Item) -> Summary | str:
            try:
                return self._annotate(item, Progress(progress.stop), threads_each(workers))
            except OutputError:  # A full disk fails every file, and must not pass for a finished folder.
                raise
            except (UserError, OSError, av.FFmpegError) as error:
                message = log_failure(error)
                return message if item.source.path.name in message else f"{item.source.path}: {message}"

        yield from ordered_map(outcome, (item for item in items if isinstance(item.source, Photo)), workers)
        yield from map(outcome, (item for item in items if not isinstance(item.source, Photo)))

    def _annotate(self, item: _Item, progress: Progress, threads: int | None) -> Summary:
        source_key = content_key(item.source.path)  # Taken first, so that a file that grows is done again.
        with Claims(sources=[item.source.path]) as claims:
            outputs = {
                kind: claims.file(
                    path, replace=path.exists() and self._is_ours(item, path), partial=self._draft(path)
                )
                for kind, path in item.outputs.items()
            }
            summary = write_partial_outputs(
                item.source, self._job, Outputs(**outputs), progress, item.name, threads
            )
            if summary.finished:
                for output in outputs.values():
                    self._commit(output, source_key)
                item.finished = True
        return summary

    def _is_ours(self, item: _Item, path: Path) -> bool:
        return bool(self._ledger.receipt(self._name_of(path), path)) or self._ledger.version_1_wrote(
            item.name, path
        )

    def _join(self, parts: list[Path], output: Output) -> None:
        with output.naming_failures(), output.partial.open("wb") as joined:
            for part in parts:
                with part.open("rb") as rows:
                    if output.path.suffix.lower() == ".csv" and joined.tell():
                        rows.readline()
                    shutil.copyfileobj(rows, joined)
        self._commit(output, source_key="")

    def _commit(self, output: Output, source_key: str) -> None:
        with output.naming_failures():
            receipt = Receipt(content_key(output.partial), source_key, self._job_key)
            self._ledger.record(self._name_of(output.path), receipt)
        output.commit()
        self._aside(output.path).unlink(missing_ok=True)

    def _name_of(self, path: Path) -> str:
        """What its receipt goes by. It stays the same when the output folder is moved."""
        return path.relative_to(self._output).as_posix() if path.is_relative_to(self._output) else path.name

    def _draft(self, path: Path) -> Path:
        return self._ledger.folder / f"{text_key(self._name_of(path))}.partial{path.suffix}"

    def _aside(self, path: Path) -> Path:
        """Where an outdated output waits until its successor is whole."""
        return self._ledger.folder / f"{text_key(self._name_of(path))}.outdated{path.suffix}"
