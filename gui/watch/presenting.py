"""A full screen with only the picture, the frame rate, and controls that fade."""

from collections.abc import Sequence

from PyQt6.QtCore import QByteArray, QPropertyAnimation, Qt, QTimer
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QApplication, QFrame, QGraphicsOpacityEffect, QMainWindow, QWidget

from gui.actions import action, switch
from gui.watch.session import Session
from gui.watch.stage import Stage
from gui.widgets import label, row, tool

_IDLE_MILLISECONDS, _FADE_MILLISECONDS = 2500, 400


class FadingControls(QFrame):
    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.setObjectName("floating")
        self._stage = stage
        self._opacity = QGraphicsOpacityEffect(self)
        self.setGraphicsEffect(self._opacity)
        self._fade = QPropertyAnimation(self._opacity, b"opacity", self)
        self._fade.setDuration(_FADE_MILLISECONDS)
        self._fade.setEndValue(0.0)
        self._fade.finished.connect(self._vanish)
        self._idle = QTimer(self)
        self._idle.setSingleShot(True)
        self._idle.timeout.connect(self._fade_unless_in_use)
        self.hide()

    def wake(self) -> None:
        self._fade.stop()
        self._opacity.setOpacity(1.0)
        self.show()
        self._idle.start(_IDLE_MILLISECONDS)

    def dismiss(self) -> None:
        self._idle.stop()
        self._fade.stop()
        self.hide()
        self._stage.unsetCursor()

    def _fade_unless_in_use(self) -> None:
        if self.underMouse() or QApplication.activePopupWidget():
            self.wake()
        else:
            self._fade.start()

    def _vanish(self) -> None:
        self.hide()
        self._stage.setCursor(Qt.CursorShape.BlankCursor)


class Presenting:
    def __init__(self, window: QMainWindow, session: Session, stage: Stage) -> None:
        self._window, self._session, self._stage = window, session, stage
        self.toggle = switch(window, "Present", False, self.turn, "F", "present")
        self.controls, self.rate = FadingControls(stage), label(style="rate")
        self.rate.hide()
        self.usual_geometry: QByteArray | None = None
        """Of the window before it began, for as long as it lasts."""
        self._surroundings: Sequence[QWidget] = ()
        self._hidden: list[QWidget] = []
        self._buttons: list[tuple[QAction, QWidget]] = []
        stage.pointed.connect(self._wake)
        session.opened.connect(self._suit_source)

    @property
    def is_on(self) -> bool:
        return self.usual_geometry is not None

    def arrange(self, surroundings: Sequence[QWidget], controls: Sequence[QAction | QWidget]) -> None:
        """What it hides, and what it offers instead. A command is offered only while it is enabled."""
        self._surroundings = surroundings
        widgets = [tool(each) if isinstance(each, QAction) else each for each in controls]
        self._buttons = [
            (each, own) for each, own in zip(controls, widgets, strict=True) if isinstance(each, QAction)
        ]
        leave = action(self._window, "Stop Presenting (Esc)", lambda: self.turn(False), icon_name="close")
        self.controls.setLayout(row(*widgets, tool(leave), margin=10, spacing=12))

    def turn(self, is_on: bool) -> None:
        self.toggle.setChecked(is_on)
        if is_on == self.is_on:
            return
        window, full_screen = self._window, Qt.WindowState.WindowFullScreen
        self.usual_geometry = window.saveGeometry() if is_on else None
        if is_on:
            self._hidden = [widget for widget in self._surroundings if not widget.isHidden()]
        for widget in self._hidden:
            widget.setVisible(not is_on)
        window.setWindowState(
            window.windowState() | full_screen if is_on else window.windowState() & ~full_screen
        )
        self._stage.set_black(is_on)
        self._session.engine.choose(large_labels=is_on)
        self.show_rate(self.rate.text())
        self.controls.dismiss()
        self._wake()

    def show_rate(self, text: str) -> None:
        self.rate.setText(text)
        self.rate.setVisible(self.is_on and bool(text))

    def _wake(self) -> None:
        if self.is_on:
            for command, button in self._buttons:
                button.setVisible(command.isEnabled())
            self.controls.wake()

    def _suit_source(self) -> None:
        self.toggle.setEnabled(self._session.source is not None)
        if self._session.source is None:
            self.turn(False)
