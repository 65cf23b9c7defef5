"""Messages inside the window, which never block it."""

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QFrame

from gui.style.icons import icon
from gui.widgets import label, row, tool

_NEWS_MILLISECONDS = 8000


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setContentsMargins(10, 0, 0, 0)
        dismiss = QAction(icon("close"), "Dismiss", self)
        dismiss.triggered.connect(self.hide)
        self.setLayout(row(self.message, tool(dismiss), margin=4))
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def show_error(self, text: str) -> None:
        """No text clears it."""
        self._show(text, "error")

    def add_error(self, text: str) -> None:
        """For one that may only follow from the error on show, which then stays."""
        if self.isHidden() or self.property("kind") != "error":
            self.show_error(text)

    def show_waiting(self, text: str) -> None:
        self._show(text, "waiting")

    def show_news(self, text: str) -> None:
        self._show(text, "news")
        self._timer.start(_NEWS_MILLISECONDS)

    def stop_waiting(self) -> None:
        if self.property("kind") == "waiting":
            self.hide()

    def _show(self, text: str, kind: str) -> None:
        self._timer.stop()
        self.message.setText(text)
        self.setProperty("kind", kind)
        self.setStyleSheet("/* Setting a sheet makes Qt look at the property again. */")
        self.setVisible(bool(text))
