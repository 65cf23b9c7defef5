"""Long work on other threads, each piece with a progress bar and a way to stop it."""

import contextlib
import threading
import time
from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QFrame, QProgressBar, QWidget

from detector.system import child
from detector.system.failures import explain
from detector.system.progress import Cancelled, Progress
from gui.widgets import STRETCH, button, column, label, row

_PROGRESS_SECONDS = 0.1
_GRACE_SECONDS = 1.0


class Task(QFrame):
    _progressed = pyqtSignal(int, int)
    ended = pyqtSignal(object, object)
    """What the work returned, and what it raised."""

    def __init__(
        self, title: str, work: Callable[[Progress], Any], stop_text: str, abandonable: bool
    ) -> None:
        super().__init__()
        self.setObjectName("floating")
        self._bar = bar = QProgressBar()
        bar.setTextVisible(False)
        bar.setFixedWidth(140)
        bar.setRange(0, 0)
        self._progressed.connect(self._show_progress)
        self._reported_at = 0.0
        self.progress = Progress(update=self._report)
        self.setLayout(row(label(title), STRETCH, bar, button(stop_text, self.stop), margin=8, spacing=12))
        self.worker = threading.Thread(
            target=self._run, args=[work], name="lookonce-task", daemon=abandonable
        )

    def stop(self) -> None:
        self.progress.stop.set()
        if self.worker.daemon:  # It may not notice, but its outcome will be ignored.
            self.hide()

    def _report(self, done: int, total: int | None) -> None:
        if time.perf_counter() - self._reported_at > _PROGRESS_SECONDS:
            self._reported_at = time.perf_counter()
            self._progressed.emit(done, max(done, total) if total else 0)

    def _show_progress(self, done: int, total: int) -> None:
        self._bar.setMaximum(total)
        self._bar.setValue(done)

    def _run(self, work: Callable[[Progress], Any]) -> None:
        outcome = None
        error: Exception | None = None
        try:
            outcome = work(self.progress)
        except Cancelled:
            error = Cancelled()
        except Exception as raised:  # The window must outlive any task.
            error = Exception(explain(raised))
        if self.worker.daemon and self.progress.stop.is_set():
            outcome, error = None, Cancelled()
        with contextlib.suppress(RuntimeError):  # The window may be gone.
            self.ended.emit(outcome, error)


class Tasks(QWidget):
    failed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self._rows = column()
        self.setLayout(self._rows)
        self.running: list[Task] = []

    def start(
        self,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        undone: Callable[[], object] = lambda: None,
        stop_text: str = "Cancel",
        abandonable: bool = False,
    ) -> Task:
        """On the UI thread, `done` gets what `work` returns, or else `undone` is called.

        `abandonable` work writes nothing of the user's, so closing need not wait for it.
        """
        task = Task(title, work, stop_text, abandonable)

        def finish(outcome: Any, error: Exception | None) -> None:
            if task not in self.running:
                return
            self.running.remove(task)
            task.worker.join()
            task.hide()
            task.deleteLater()
            if error is None:
                done(outcome)
                return
            if not isinstance(error, Cancelled):
                self.failed.emit(str(error))
            undone()

        task.ended.connect(finish)
        self.running.append(task)
        self._rows.addWidget(task)
        task.worker.start()
        return task

    def stop_all(self) -> None:
        stopped, self.running = self.running, []
        for task in stopped:
            task.stop()
        child.stop_all()
        for task in stopped:
            task.worker.join(_GRACE_SECONDS if task.worker.daemon else None)
