"""Saving the preferences as they change."""

import copy

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from detector.system.failures import log_failure
from gui.preferences import Preferences

_DELAY_MILLISECONDS = 250


class Autosave(QObject):
    """Only changes are saved, so what the command line gave holds for this run alone."""

    failed = pyqtSignal(str)

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences, self._saved = preferences, copy.deepcopy(preferences)
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.now)

    def set_for_this_run(self, name: str, value: object) -> None:
        for preferences in (self._preferences, self._saved):
            setattr(preferences, name, copy.copy(value))

    def soon(self) -> None:
        """Changes are saved together, so that dragging a slider does not write at every step."""
        if not self._timer.isActive():
            self._timer.start(0 if self._preferences.regions != self._saved.regions else _DELAY_MILLISECONDS)

    def now(self) -> None:
        if self._preferences == self._saved:
            return
        try:
            self._preferences.save_changes(since=self._saved)
        except OSError as error:
            self.failed.emit(f"Settings, lines and zones cannot be saved. {log_failure(error)}")
        else:
            self._saved = copy.deepcopy(self._preferences)
