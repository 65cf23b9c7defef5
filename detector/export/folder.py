"""Annotating every photo and video in a folder, so that a second run picks up where the first stopped."""

import os
import shutil
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from detector.errors import UserError
from detector.export.annotate import Outputs, check_has_purpose
from detector.export.folder_files import Item, OutputFolder, Workers, on_this_machine
from detector.export.ledger import text_key
from detector.export.records import check_records_name
from detector.media.sources import File, Folder
from detector.pipeline.job import Job
from detector.system.files import content_key, partial_path
from detector.system.hardware import cores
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
        self._folder = OutputFolder(output, job)
        self._ledger = self._folder.ledger

    def run(self, claims: Claims, progress: Progress, workers: Workers = on_this_machine) -> FolderSummary:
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
        self._ledger.begin(self._folder.job_key, keep_version_1=not self._overwrite)
        for path in outdated:
            path.replace(self._folder.aside(path))
        for output in joined.values():
            if output.path.exists():
                shutil.move(output.path, self._folder.aside(output.path))

        summary = self._annotate_all(items, progress, workers)
        if summary.finished:
            for kind, output in joined.items():
                self._join([item.outputs[kind] for item in items if item.finished], output)
        written = {output.path.resolve() for output in joined.values()}
        if others := [
            path.relative_to(self._source.path) for path in others if path.resolve() not in written
        ]:
            summary.warnings.append(f"Left out, as neither photo nor video: {listed(others)}")
        return summary

    def _plan(self, files: list[File]) -> list[Item]:
        items: dict[str, Item] = {}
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
            items[copy if "copy" in outputs else name] = Item(file, name, outputs)
        return list(items.values())

    def _claim_joined(self, claims: Claims, kind: str) -> Output:
        path = self._wanted[kind]
        check_records_name(path)
        is_ours = bool(self._folder.receipt(path)) or self._ledger.version_1_joined(path)
        # Beside its final place, which may be on another disk, and under a name that is only ours.
        return claims.file(path, replace=is_ours, partial=path.with_name(f".{partial_path(path).name}"))

    def _inspect(self, item: Item) -> list[Path]:
        """Marks it finished if it is. Returns those of its outputs that are outdated."""
        existing = [path for path in item.outputs.values() if os.path.lexists(path)]
        if not existing:
            return []
        try:
            expected = (content_key(item.source.path), self._folder.job_key)
        except OSError:
            expected = None
        current = []
        for path in existing:
            if receipt := self._folder.receipt(path):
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

    def _trusts_version_1(self, item: Item) -> bool:
        """That ledger could take a sharp copy for a blurred one, so blurred copies are made again."""
        must_redo = self._overwrite or self._job.blur or "counts" in self._wanted  # Counts have a new column.
        may_keep = self._ledger.has_version_1_options and not must_redo
        return may_keep and self._ledger.version_1_source_is_unchanged(item.name, item.source.path)

    def _annotate_all(self, items: list[Item], progress: Progress, workers: Workers) -> FolderSummary:
        summary = FolderSummary(skipped=sum(item.finished for item in items))
        if unproved := sum(item.finished and item.from_version_1 for item in items):
            summary.warnings.append(
                f"Kept {counted(unproved, 'file')} finished by lookonce 0.1.0, which noted its model's name "
                "but not its weights. Add --overwrite to make them again."
            )
        waiting = [item for item in items if not item.finished]
        for parent in {item.outputs["copy"].parent for item in waiting if "copy" in item.outputs}:
            parent.mkdir(parents=True, exist_ok=True)
        with closing(workers(waiting, self._folder, progress.stop)) as outcomes:
            for done, (item, outcome) in enumerate(outcomes, start=summary.skipped + 1):
                if isinstance(outcome, str):
                    summary.failures.append(outcome)
                else:
                    item.finished = outcome.finished
                    summary.done += outcome.finished
                    summary.warnings += outcome.warnings
                progress.update(done, len(items))
        summary.finished = not progress.stop.is_set()
        summary.failures.sort()
        return summary

    def _join(self, parts: list[Path], output: Output) -> None:
        with output.naming_failures(), output.partial.open("wb") as joined:
            for part in parts:
                with part.open("rb") as rows:
                    if output.path.suffix.lower() == ".csv" and joined.tell():
                        rows.readline()
                    shutil.copyfileobj(rows, joined)
        self._folder.commit(output, source_key="")
