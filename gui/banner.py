"""Messages that float over the picture, and never block the window."""

from typing import Literal

from PyQt6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer
from PyQt6.QtWidgets import QFrame

from gui.actions import action
from gui.widgets import label, row, tool

Kind = Literal["error", "waiting", "news"]

_READING_MILLISECONDS = 8000
_KEYS = (QEvent.Type.KeyPress, QEvent.Type.Shortcut)


class Banner(QFrame):
    """News goes once it could be read. An error also waits for the user, who may be away, to move on."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setContentsMargins(10, 6, 10, 6)
        self._dismiss = tool(action(self, "Dismiss", self.hide, icon_name="close"))
        self.setLayout(row(self.message, self._dismiss, margin=4))
        self.timer = QTimer(self)
        self.timer.setSingleShot(True)
        self.timer.timeout.connect(self._has_been_read)
        self._standing = ""
        self.hide()

    @property
    def is_waiting(self) -> bool:
        return self.property("kind") == "waiting"

    def show_error(self, text: str) -> None:
        self._show(text, "error")
        self.timer.start(_READING_MILLISECONDS)

    def add_error(self, text: str) -> None:
        """For one that may only follow from the error on show, which then stays."""
        if self.isHidden() or self.property("kind") != "error":
            self.show_error(text)

    def set_standing(self, text: str) -> None:
        """For an error that lasts until its cause is mended. It comes back after any other message."""
        was_on_show, is_new = self.message.text() == self._standing, text != self._standing
        self._standing = text
        if is_new and (text or was_on_show):
            self.clear()

    def show_waiting(self, text: str) -> None:
        self._show(text, "waiting")

    def show_news(self, text: str) -> None:
        self._show(text, "news")
        self.timer.start(_READING_MILLISECONDS)

    def stop_waiting(self) -> None:
        if self.is_waiting:
            self.clear()

    def clear(self) -> None:
        self._show(self._standing, "error")

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        kind = event and event.type()
        is_input = kind in _KEYS or (kind == QEvent.Type.MouseButtonPress and not self.underMouse())
        if is_input and not self.message.hasSelectedText():  # It may be about to be copied.
            self.clear()
        return False

    def _has_been_read(self) -> None:
        if self.property("kind") == "news":
            self.clear()
        elif app := QCoreApplication.instance():
            app.installEventFilter(self)

    def _show(self, text: str, kind: Kind) -> None:
        self.timer.stop()
        if app := QCoreApplication.instance():
            app.removeEventFilter(self)
        self.message.setText(text)
        self.setProperty("kind", kind)
        # While it asks for points on the picture, those under it can be clicked too.
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, kind == "waiting")
        self._dismiss.setVisible(kind != "waiting")
        self.setStyleSheet("/* Setting a sheet makes Qt look at the property again. */")
        self.setVisible(bool(text))
