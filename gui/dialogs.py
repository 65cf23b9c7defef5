"""Asking the user for a file, a line of text or a number."""

from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QFileDialog, QInputDialog, QWidget

from detector.errors import UserError
from detector.system.files import unused_name
from gui.preferences import Preferences


def open_outside(path: Path) -> bool:
    """In the program that the system has for it. Returns whether there was one."""
    return QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))


class Dialogs:
    """Each returns None if it is cancelled. File dialogs open where the last one ended."""

    def __init__(self, parent: QWidget, preferences: Preferences) -> None:
        self._parent, self._preferences = parent, preferences

    def _chosen(self, name: str) -> Path | None:
        if name:
            self._preferences.folder = str(Path(name).parent)
        return Path(name) if name else None

    def existing_file(self, title: str, kinds: str) -> Path | None:
        return self._chosen(
            QFileDialog.getOpenFileName(
                self._parent, title, self._preferences.folder, f"{kinds};;All files (*)"
            )[0]
        )

    def folder(self, title: str) -> Path | None:
        return self._chosen(QFileDialog.getExistingDirectory(self._parent, title, self._preferences.folder))

    def new_file(self, title: str, suggestion: str, kinds: str) -> Path | None:
        """The dialog has asked before it returns a file that exists."""
        suggested = unused_name(Path(self._preferences.folder or Path.home(), suggestion))
        path = self._chosen(QFileDialog.getSaveFileName(self._parent, title, str(suggested), kinds)[0])
        if path and not path.suffix:
            path = path.with_suffix(suggested.suffix)
            if suggested.suffix and path.exists():
                raise UserError(f"{path} already exists. Choose another name.")
        return path

    def text(self, title: str, prompt: str, value: str = "") -> str | None:
        text, accepted = QInputDialog.getText(self._parent, title, prompt, text=value)
        return text.strip() if accepted and text.strip() else None

    def number(self, title: str, prompt: str, value: float) -> float | None:
        number, accepted = QInputDialog.getDouble(self._parent, title, prompt, value, 0, 86_400, 1)
        return number if accepted else None

    def one_of(self, title: str, prompt: str, choices: list[str]) -> str | None:
        choice, accepted = QInputDialog.getItem(self._parent, title, prompt, choices, editable=False)
        return choice if accepted else None
