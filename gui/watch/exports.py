"""Everything that the window saves."""

import time
from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QWidget

from detector.drawing.compose import compose_rgb
from detector.export.annotate import Job, Outputs, Summary, annotate
from detector.export.folder import copy_suffix
from detector.export.labelling import label
from detector.media.photos import write_image
from detector.media.video.writer import check_video_name
from detector.pipeline.live.choices import Choices
from detector.pipeline.live.recorder import Recorder
from detector.system.files import check_output, partial_path
from detector.system.progress import Progress
from gui.actions import action
from gui.banner import Banner
from gui.dialogs import Dialogs
from gui.tasks import Task, Tasks
from gui.watch.session import Session

_VIDEOS, _PICTURES, _RECORDS = "Videos (*.mp4)", "Pictures (*.png *.jpg *.webp)", "Records (*.csv *.jsonl)"


class Exports:
    def __init__(
        self, parent: QWidget, session: Session, tasks: Tasks, dialogs: Dialogs, banner: Banner
    ) -> None:
        self._session, self._tasks, self._dialogs, self._banner = session, tasks, dialogs, banner
        self._recording: Task | None = None
        self.snapshot = action(parent, "Snapshot…", self._save_snapshot, "Ctrl+S", "snapshot")
        self.record = action(parent, "Record…", self._toggle_recording, "Ctrl+R", "record")
        self.record.setCheckable(True)
        self.copy = action(parent, "Export…", self._export_copy, "Ctrl+E", "export")
        self.detections = action(parent, "Export Detections…", self._export_detections)
        self.dataset = action(parent, "Export a Model-Labelled Data Set…", self._export_dataset)
        self.video_report = action(parent, "Report on This Video…", lambda: self._report(self._file))
        self.dataset_report = action(
            parent, "Report on a Data Set…", lambda: self._report(dialogs.folder("Choose a data set"))
        )
        self.commands = [self.snapshot, self.record, self.copy, self.detections, self.dataset]

    def refresh(self) -> None:
        session = self._session
        ready, is_file = bool(session.view and session.view.results), isinstance(session.source, Path)
        self.snapshot.setEnabled(ready)
        self.record.setEnabled(ready or self._recording is not None)
        for each in (self.copy, self.detections, self.dataset):
            each.setEnabled(ready and is_file)
        self.video_report.setEnabled(len(self._choices.models) == 2 and session.player is not None)
        self.dataset_report.setEnabled(bool(self._choices.models))

    @property
    def _choices(self) -> Choices:
        return self._session.engine.choices

    @property
    def _file(self) -> Path:
        assert isinstance(self._session.source, Path)
        return self._session.source

    def _ask(self, title: str, suggestion: str, kinds: str) -> Path | None:
        path, source = self._dialogs.new_file(title, suggestion, kinds), self._session.source
        if path:
            check_output(path, overwrite=True, sources=[source] if isinstance(source, Path) else [])
        return path

    def _saved(self, path: Path) -> None:
        self._banner.show_news(f"Saved {path}")

    def _save_snapshot(self) -> None:
        view = self._session.view  # The frame that was on show, however long the dialog takes.
        if view and (
            path := self._ask("Save a snapshot", time.strftime("snapshot-%Y%m%d-%H%M%S.png"), _PICTURES)
        ):
            self._tasks.start(
                "Saving the snapshot",
                lambda _: write_image(
                    path, compose_rgb(view.results, view.choices.captions, view.choices.overlay)
                ),
                lambda _: self._saved(path),
            )

    def _toggle_recording(self) -> None:
        self.record.setChecked(self._recording is not None)
        if self._recording:
            self._recording.stop()
        elif path := self._ask("Record the view", time.strftime("recording-%Y%m%d-%H%M%S.mp4"), _VIDEOS):
            check_video_name(path)
            self._session.recorder = recorder = Recorder(path)
            if self._session.view:
                recorder.offer(self._session.view)
            self._recording = self._tasks.start(
                f"Recording to {path.name}",
                lambda progress: recorder.run(progress.stop),
                self._end_recording,
                self._end_recording,
                "Stop",
            )
            self.record.setChecked(True)

    def _end_recording(self, path: Path | None = None) -> None:
        self._session.recorder = self._recording = None
        self.record.setChecked(False)
        if path:
            self._saved(path)

    def _export_copy(self) -> None:
        source = self._file
        kinds = _VIDEOS if self._session.player else _PICTURES
        if path := self._ask(
            "Export an annotated copy", f"{source.stem}-annotated{copy_suffix(source)}", kinds
        ):
            self._annotate(source, Outputs(copy=path))

    def _export_detections(self) -> None:
        if path := self._ask("Export the detections", f"{self._file.stem}-detections.csv", _RECORDS):
            self._annotate(self._file, Outputs(detections=path))

    def _annotate(self, source: Path, outputs: Outputs) -> None:
        outputs.check(source, overwrite=True)
        choices, (path,) = self._choices, outputs.paths
        job = Job(choices.models, choices.settings, choices.effects, overlay=choices.overlay)

        def done(summary: Summary) -> None:
            text = (
                f"Saved {path}" if summary.finished else f"Cancelled. The part so far is {partial_path(path)}"
            )
            (self._banner.show_error if summary.warnings else self._banner.show_news)(
                ". ".join([text, *summary.warnings])
            )

        self._tasks.start(
            f"Exporting {path.name}", lambda progress: annotate(source, job, outputs, progress), done
        )

    def _export_dataset(self) -> None:
        source, choices = self._file, self._choices
        prompt = f"Two frames a second, without drawing or blur, labelled by {choices.captions[0]}. Format:"
        kind = self._dialogs.one_of("Export a data set", prompt, ["YOLO", "COCO"])
        if kind and (folder := self._dialogs.new_file("Name a new folder", f"{source.stem}-data", "")):

            def done(outcome: tuple[int, list[str]]) -> None:
                if outcome[0]:
                    self._banner.show_news(
                        " ".join([f"Saved {outcome[0]} model-labelled images in {folder}.", *outcome[1]])
                    )

            self._tasks.start(
                f"Labelling {source.name}",
                lambda progress: label(
                    source,
                    folder,
                    choices.models[0],
                    choices.settings,
                    progress,
                    "coco" if kind == "COCO" else "yolo",
                ),
                done,
            )

    def _report(self, data: Path | None) -> None:
        if not data or not (path := self._ask("Save the report", "comparison.html", "Web pages (*.html)")):
            return
        choices = self._choices
        # A data set is scored at the evaluator's own thresholds, not the sliders'.
        chosen = vars(choices.settings) if data.is_file() else {"size": choices.settings.size}

        def work(progress: Progress) -> None:
            from detector.evaluation.comparison import compare
            from detector.report.output import ReportFiles

            ReportFiles(None, path).write(compare(data, choices.models, chosen, progress))

        def done(_: None) -> None:
            self._saved(path)
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))

        self._tasks.start(f"Comparing on {data.name}", work, done)
