"""Saving from the source on show: a snapshot, a recording, a copy, records, a report or a data set."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtWidgets import QWidget

from detector.errors import UserError
from detector.export.annotate import Outputs, Summary, annotate, claim_outputs
from detector.export.labelling import LabelSummary, label
from detector.export.records import CountRecords, check_records_name
from detector.media.photos import encode_image
from detector.media.sources import File, Live, Photo, Video, path_of
from detector.media.video.writer import check_video_name
from detector.pipeline.job import Job
from detector.pipeline.live.recorder import Recorder
from detector.system.files import partial_path
from detector.system.outputs import Claims
from detector.system.progress import Progress
from detector.system.wording import counted
from gui.actions import action, switch
from gui.banner import Banner
from gui.dialogs import Dialogs, open_outside
from gui.tasks import Task, Tasks
from gui.watch.session import Session

_VIDEOS, _PICTURES, _RECORDS = "Videos (*.mp4)", "Pictures (*.png *.jpg *.webp)", "Records (*.csv *.jsonl)"


class Exports:
    """The file dialog has asked before it names a file that exists, so each may replace its own."""

    def __init__(
        self, parent: QWidget, session: Session, tasks: Tasks, dialogs: Dialogs, banner: Banner
    ) -> None:
        self._session, self._tasks, self._dialogs, self._banner = session, tasks, dialogs, banner
        self._recording: Task | None = None
        self._of_whole_files: list[Task] = []
        self.snapshot = action(parent, "Snapshot…", self._save_snapshot, "Ctrl+S", "snapshot")
        self.record = switch(parent, "Record…", False, lambda _: self._toggle_recording(), "Ctrl+R", "record")
        self.copy = action(parent, "Export…", self._export_copy, "Ctrl+E", "export")
        self.copy.setToolTip(self.copy.toolTip().replace("Export", "Export an annotated copy"))
        self.detections = action(parent, "Export Detections…", self._export_detections)
        self.counts = action(parent, "Export Counts…", self._export_counts)
        self.report = action(parent, "Export a Report…", self._export_report)
        self.dataset = action(parent, "Export a Model-Labelled Data Set…", self._export_dataset)
        self.commands = [
            self.snapshot,
            self.record,
            self.copy,
            self.detections,
            self.counts,
            self.report,
            self.dataset,
        ]

    def need_every_core(self) -> bool:
        """May be asked from any thread."""
        return any(task in self._tasks.running for task in self._of_whole_files)

    def refresh(self) -> None:
        session = self._session
        ready = bool(session.job and session.view and session.view.results)
        self.snapshot.setEnabled(ready)
        self.record.setEnabled(ready or self._recording is not None)
        for each in (self.copy, self.detections, self.dataset):
            each.setEnabled(ready and isinstance(session.source, File))
        self.counts.setEnabled(ready and bool(session.regions) and not isinstance(session.source, Photo))
        self.report.setEnabled(ready and isinstance(session.source, Video))

    def _file_and_job(self) -> tuple[File, Job]:
        source, job = self._session.source, self._session.job
        if not isinstance(source, File) or job is None:
            raise UserError(self._session.refusal or "Open a file, and wait for its model to load.")
        if isinstance(source, Video):
            start, end = self._session.stretch
            source = replace(source, start=start, end=end)
        return source, job

    def _new_file(self, what: str, ending: str, kinds: str) -> Path | None:
        """The title and the suggested name both say if only a stretch goes in."""
        source, _ = self._file_and_job()
        title, stem = f"Export {what}", source.path.stem
        if isinstance(source, Video) and (source.start, source.end) != (0, math.inf):
            title, stem = f"{title} of the marked stretch", f"{stem}-from-{source.start:.0f}s"
        return self._dialogs.new_file(title, f"{stem}-{ending}", kinds)

    def _saved(self, path: Path) -> None:
        self._banner.show_news(f"Saved {path}")

    def _save_snapshot(self) -> None:
        view = self._session.view  # The frame that was on show, however long the dialog takes.
        path = self._dialogs.new_file(
            "Save a snapshot", time.strftime("snapshot-%Y%m%d-%H%M%S.png"), _PICTURES
        )
        if not (view and path):
            return

        def save(_: Progress) -> None:
            with Claims(sources=[view.feed_frame.frame.file]) as claims:
                output = claims.file(path, replace=True)
                output.save(encode_image(view.drawing.rgb(), path))

        self._tasks.start("Saving the snapshot", save, lambda _: self._saved(path))

    def _toggle_recording(self) -> None:
        self.record.setChecked(self._recording is not None)
        if self._recording:
            self._recording.stop()
            return
        path = self._dialogs.new_file(
            "Record the view", time.strftime("recording-%Y%m%d-%H%M%S.mp4"), _VIDEOS
        )
        if not path:
            return
        check_video_name(path)
        source = path_of(self._session.source)
        self._session.recorder = recorder = Recorder()
        if self._session.view:
            recorder.offer(self._session.view)

        def record(progress: Progress) -> Path:
            with Claims(sources=[source]) as claims:
                recorder.run(claims.file(path, replace=True), progress.stop)
            return path

        self._recording = self._tasks.start(
            f"Recording to {path.name}", record, self._end_recording, self._end_recording, "Stop"
        )
        self.record.setChecked(True)

    def _end_recording(self, path: Path | None = None) -> None:
        self._session.recorder = self._recording = None
        self.record.setChecked(False)
        if path:
            self._saved(path)

    def _export_copy(self) -> None:
        source, _ = self._file_and_job()
        kinds = _VIDEOS if isinstance(source, Video) else _PICTURES
        if path := self._new_file("an annotated copy", f"annotated{source.copy_suffix}", kinds):
            self._annotate(Outputs(copy=path))

    def _export_detections(self) -> None:
        if path := self._new_file("the detections", "detections.csv", _RECORDS):
            self._annotate(Outputs(detections=path))

    def _export_report(self) -> None:
        if path := self._new_file("a report", "report.html", "Web pages (*.html)"):
            self._annotate(Outputs(report=path))

    def _export_counts(self) -> None:
        if isinstance(self._session.source, Live):
            self._save_live_counts()
        elif path := self._new_file("the counts", "counts.csv", _RECORDS):
            self._annotate(Outputs(counts=path))

    def _save_live_counts(self) -> None:
        if path := self._dialogs.new_file("Export the counts so far", "counts.csv", _RECORDS):
            check_records_name(path)
            with Claims() as claims:
                output = claims.file(path, replace=True)
                with CountRecords(output) as records:
                    for result in self._session.engine.presenter.crossings:
                        records.write(result)
                    records.finish()
                output.commit()
            self._saved(path)

    def _annotate(self, wanted: Outputs[Path]) -> None:
        source, job = self._file_and_job()
        (path,) = wanted.by_kind().values()

        def work(progress: Progress) -> Summary:
            with Claims(sources=[source.path]) as claims:
                return annotate(
                    source, job, claim_outputs(claims, wanted, source, may_replace=True), progress
                )

        def done(summary: Summary) -> None:
            text = (
                f"Saved {path}" if summary.finished else f"Cancelled. The part so far is {partial_path(path)}"
            )
            show = self._banner.show_error if summary.warnings else self._banner.show_news
            show(". ".join([text, *summary.warnings]))
            if wanted.report and summary.finished:
                open_outside(path)

        self._start(f"Exporting {path.name}", work, done)

    def _export_dataset(self) -> None:
        source, shown = self._file_and_job()
        job = shown.only_boxes_and_blur()
        prompt = f"Two frames a second, with any blur and no drawing, labelled by {job.captions[0]}. Format:"
        kind = self._dialogs.one_of("Export a data set", prompt, ["YOLO", "COCO"])
        folder = self._new_file("a data set", "data", "") if kind else None
        if not folder:
            return

        def work(progress: Progress) -> LabelSummary:
            return label(source, folder, job, progress, "coco" if kind == "COCO" else "yolo")

        def done(summary: LabelSummary) -> None:
            if summary.images:
                saved = f"Saved {counted(summary.images, 'model-labelled image')} in {folder}."
                self._banner.show_news(" ".join([saved, *summary.warnings]))

        self._start(f"Labelling {source.title}", work, done)

    def _start(self, title: str, work: Callable[[Progress], Any], done: Callable[[Any], None]) -> None:
        going_on = [task for task in self._of_whole_files if task in self._tasks.running]
        self._of_whole_files = [*going_on, self._tasks.start(title, work, done)]
