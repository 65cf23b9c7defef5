"""Training from the window. It runs the command in a child process, and reads the log."""

import os
import re
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QProcess, QProcessEnvironment, QTimer, pyqtSignal
from PyQt6.QtGui import QFontDatabase
from PyQt6.QtWidgets import (
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QWidget,
)

from detector.models.catalogue import NANO
from detector.models.runs import RunFolder
from detector.system import child
from detector.system.files import numbered_folders, user_path
from gui.dialogs import Dialogs
from gui.train.curves import Curves
from gui.widgets import STRETCH, ComboBox, button, column, label, row

_POLL_MILLISECONDS, _SAVING_MILLISECONDS = 500, 15_000
_FOR_THE_TERMINAL = ("The model is ", "Stopped. ")
"""The command's last lines say what to type next, and the dialog has buttons for that."""


class TrainDialog(QDialog):
    trained = pyqtSignal(Path)
    model_wanted = pyqtSignal(Path)

    def __init__(self, parent: QWidget, dialogs: Dialogs) -> None:
        super().__init__(parent)
        self.setWindowTitle("Train a detector")
        self._dialogs = dialogs
        self._run: RunFolder | None = None
        self._stopping = False
        self.data, self.folder, self.minutes = QLineEdit(), QLineEdit(), QDoubleSpinBox()
        self.data.setPlaceholderText("A COCO, Pascal VOC or YOLO folder")
        self.folder.setPlaceholderText("A new folder, or that of a stopped run to resume")
        self.minutes.setRange(0.1, 10_000)
        self.minutes.setDecimals(1)
        self.minutes.setValue(2)
        form = QFormLayout()
        self.start_from = ComboBox("Start from")
        self.start_from.addItem(NANO, NANO)
        self._choosers = button("Choose…", self._choose_data), button("Choose…", self._choose_folder)
        form.addRow("Data set", row(self.data, self._choosers[0]))
        form.addRow("Save in", row(self.folder, self._choosers[1]))
        form.addRow("Start from", row(self.start_from, STRETCH))
        form.addRow("Minutes", row(self.minutes, STRETCH))
        self.losses, self.scores = Curves("Loss"), Curves("Validation", top=100)
        self._progress, self.output, self.state = (
            QProgressBar(),
            QPlainTextEdit(),
            label(style="faint", wrap=True),
        )
        self._progress.setTextVisible(False)
        self.output.setReadOnly(True)
        self.output.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.output.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.start, self.stop = button("Start", self._start, "primary"), button("Stop", self._stop)
        self.compare = button("Watch It Beside the Current Model", self._want_model)
        self.start.setDefault(True)
        buttons = row(self.compare, STRETCH, button("Close", self.hide), self.stop, self.start)
        self.setLayout(
            column(
                form,
                row(self.losses, self.scores),
                self._progress,
                self.state,
                self.output,
                buttons,
                margin=16,
                spacing=10,
            )
        )
        self.resize(820, 640)

        self._process, self._poll = QProcess(self), QTimer(self)
        self._process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        self._process.readyRead.connect(self._read_output)
        self._process.finished.connect(self._ended)
        self._poll.timeout.connect(self._follow_run)
        self.folder.textChanged.connect(self._name_start)
        self._show_running(False)

    def shut_down(self) -> None:
        """Lets a run save its checkpoint first."""
        if self._poll.isActive():
            self._stop()
            for _ in range(_SAVING_MILLISECONDS // _POLL_MILLISECONDS):
                if self._process.waitForFinished(_POLL_MILLISECONDS):
                    return
                self._follow_run()
            self._process.kill()
            self._process.waitForFinished()

    def offer(self, data: Path) -> None:
        """Opens with this data set chosen, unless a run is going on."""
        if not self._poll.isActive() and self.data.text() != str(data):
            self._use_data(data)
            self.minutes.setValue(1)
        self.show()
        self.raise_()

    def _use_data(self, data: Path) -> None:
        self.data.setText(str(data))
        self.folder.setText(str(_new_folder(data.with_name(f"{data.name}-run"))))

    def _choose_data(self) -> None:
        if path := self._dialogs.folder("Choose a data set"):
            self._use_data(path)

    def _choose_folder(self) -> None:
        if path := self._dialogs.folder("Choose where to save the run, or a stopped run"):
            is_usable = RunFolder(path).checkpoint.exists() or not any(path.iterdir())
            self.folder.setText(str(path if is_usable else _new_folder(path / "run")))

    def _chosen_run(self) -> RunFolder:
        return RunFolder(user_path(self.folder.text()).resolve())

    def _is_resumable(self) -> bool:
        run = self._chosen_run()
        return os.path.exists(run.checkpoint) and not os.path.exists(run.model)  # noqa: PTH110  # It never raises.

    def length_options(self) -> list[str]:
        return ["--minutes", str(self.minutes.value())]

    def _start(self) -> None:
        if not (self.data.text() and self.folder.text()):
            self.state.setText("Choose a data set, and a folder to save in.")
            return
        if self._chosen_run().model.exists():
            self.folder.setText(str(_new_folder(self._chosen_run().path)))
        self._run, self._stopping = self._chosen_run(), False
        options = [*self.length_options(), "--start", self.start_from.currentData()]
        program, *arguments = child.command(
            *("main", "train", user_path(self.data.text()).resolve(), "-o", self._run.path),
            *(["--resume"] if self._is_resumable() else options),
        )
        environment = QProcessEnvironment()
        for name, value in child.environment().items():
            environment.insert(name, value)
        self._process.setProcessEnvironment(environment)
        self.output.clear()
        self.state.setText("Checking the data…")
        self._process.start(program, arguments)
        self._poll.start(_POLL_MILLISECONDS)
        self._show_running(True)

    def _stop(self) -> None:
        self.stop.setEnabled(False)
        self._stopping = True
        self._follow_run()

    def _follow_run(self) -> None:
        assert self._run
        log = self._run.read_log()
        self._show_log(log)
        if self._stopping and log:  # Again at each poll, since a run that is starting up clears old requests.
            self._run.stop_request.touch()
        elif self._stopping:  # Nothing has been learnt yet.
            self._process.kill()

    def _read_output(self) -> None:
        while self._process.canReadLine():
            line = self._process.readLine().data().decode(errors="replace").rstrip()
            if not line.startswith(_FOR_THE_TERMINAL):
                self.output.appendPlainText(line)

    def _show_log(self, log: list[dict[str, Any]]) -> None:
        steps, checks = ([entry for entry in log if key in entry] for key in ("loss", "coco_ap"))
        parts = steps[0]["loss"] if steps else ()
        self.losses.show_series(
            {part: [(entry["progress"], entry["loss"][part]) for entry in steps] for part in parts}
        )
        metrics = {"AP50": "coco_ap50", "COCO AP": "coco_ap"}
        self.scores.show_series(
            {
                name: [(entry["progress"], 100 * entry[key]) for entry in checks]
                for name, key in metrics.items()
            }
        )
        if checks:
            self._progress.setValue(round(100 * log[-1]["progress"]))
            self.state.setText(
                f"Epoch {log[-1]['epoch']:.1f}, {log[-1]['seconds']:.0f} s. "
                f"Latest AP50: {100 * checks[-1]['coco_ap50']:.1f}"
            )

    def _ended(self, status: int) -> None:
        assert self._run
        run, log = self._run, self._run.read_log()
        self._poll.stop()
        self._show_log(log)
        self._show_running(False)
        if status == 0 and run.model.exists():
            self.state.setText(
                f"Finished, with an AP50 of {100 * log[-1]['coco_ap50']:.1f}. The model is {run.model}"
            )
            self.start_from.addItem(run.path.name, str(run.path))
            self.folder.setText(str(_new_folder(run.path)))
            self.trained.emit(run.model)
        elif self._stopping:
            self.state.setText("Stopped. Resume goes on from here." if self._is_resumable() else "Stopped.")
        else:
            self.state.setText(self.output.toPlainText().rpartition("\n")[2] or "The run ended early.")

    def _model(self) -> Path | None:
        files = (self._run.model, self._run.partial_model) if self._run else ()
        return next((file for file in files if file.exists()), None)

    def _want_model(self) -> None:
        self.hide()
        self.model_wanted.emit(self._model())

    def _show_running(self, running: bool) -> None:
        for widget in (self.data, self.folder, self.start_from, self.minutes, self.start, *self._choosers):
            widget.setEnabled(not running)
        self.stop.setEnabled(running)
        self.compare.setEnabled(not running and self._model() is not None)
        self._name_start()

    def _name_start(self) -> None:
        self.start.setText("Resume" if self._is_resumable() else "Start")


def _new_folder(like: Path) -> Path:
    """`run-3` follows `run-2`."""
    first = like.with_name(re.sub(r"-\d+$", "", like.name)) if like.exists() else like
    return next(folder for folder in numbered_folders(first) if not folder.exists())
