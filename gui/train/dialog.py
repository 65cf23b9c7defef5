"""Training from the window. It runs the command in a child process, and reads the log."""

from pathlib import Path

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

from detector.models.runs import RunFolder
from detector.system import child
from detector.system.files import unused_name
from gui.dialogs import Dialogs
from gui.train.curves import Curves
from gui.widgets import STRETCH, button, column, label, row

_POLL_MILLISECONDS, _SAVING_MILLISECONDS = 500, 15_000


class TrainDialog(QDialog):
    model_wanted = pyqtSignal(Path)

    def __init__(self, parent: QWidget, dialogs: Dialogs) -> None:
        super().__init__(parent)
        self.setWindowTitle("Train a detector")
        self._dialogs = dialogs
        self._run = RunFolder(Path())
        self.data, self.folder, self.minutes = QLineEdit(), QLineEdit(), QDoubleSpinBox()
        self.data.setPlaceholderText("A COCO, Pascal VOC or YOLO folder")
        self.folder.setPlaceholderText("A new folder, or that of a stopped run to go on with")
        self.minutes.setRange(0.1, 10_000)
        self.minutes.setDecimals(1)
        self.minutes.setValue(2)
        form = QFormLayout()
        form.addRow("Data set", row(self.data, button("Choose…", self._choose_data)))
        form.addRow("Save in", self.folder)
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
        self.compare = button("Show Beside the Current Model", lambda: self.model_wanted.emit(self._model()))
        buttons = row(self.compare, STRETCH, self.stop, self.start)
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
        self._poll.timeout.connect(self._read_log)
        self._show_running(False)

    def shut_down(self) -> None:
        """Lets a run save its checkpoint first."""
        if self._poll.isActive():
            self._stop()
            if not self._process.waitForFinished(_SAVING_MILLISECONDS):
                self._process.kill()
                self._process.waitForFinished()

    def _choose_data(self) -> None:
        if path := self._dialogs.folder("Choose a data set"):
            self.data.setText(str(path))
            self.folder.setText(str(unused_name(path.with_name(f"{path.name}-run"))))

    def _start(self) -> None:
        if not (self.data.text() and self.folder.text()):
            self.state.setText("Choose a data set, and a folder to save in.")
            return
        self._run = RunFolder(Path(self.folder.text()).expanduser().resolve())
        length = ["--resume"] if self._run.checkpoint.exists() else ["--minutes", str(self.minutes.value())]
        program, *arguments = child.command(
            "main", "train", Path(self.data.text()).expanduser().resolve(), "-o", self._run.path, *length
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
        if self._run.read_log():
            self._run.stop_request.touch()
        else:  # Nothing has been learnt yet.
            self._process.kill()

    def _read_output(self) -> None:
        while self._process.canReadLine():
            self.output.appendPlainText(self._process.readLine().data().decode(errors="replace").rstrip())

    def _read_log(self) -> None:
        log = self._run.read_log()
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

    def _ended(self) -> None:
        self._poll.stop()
        self._read_log()
        self._show_running(False)
        self.state.setText(self.output.toPlainText().rpartition("\n")[2] or "Stopped.")

    def _model(self) -> Path:
        return self._run.model if self._run.model.exists() else self._run.partial_model

    def _show_running(self, running: bool) -> None:
        for widget in (self.data, self.folder, self.minutes, self.start):
            widget.setEnabled(not running)
        self.stop.setEnabled(running)
        self.compare.setEnabled(not running and bool(self.folder.text()) and self._model().exists())
