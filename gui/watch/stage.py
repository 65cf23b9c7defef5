"""The picture."""

from collections.abc import Callable
from typing import cast

from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QResizeEvent,
)
from PyQt6.QtWidgets import QWidget

from detector.pipeline.live.view import Pane, View
from gui.watch.sketch import Shape, Sketch


class Stage(QWidget):
    painted = pyqtSignal(View)
    viewport_changed = pyqtSignal(tuple, float)
    pointed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(320, 200)
        self.setMouseTracking(True)
        self.view: View | None = None
        self._last_painted: View | None = None
        self._placeholder, self._is_black = "", False
        self.sketch = Sketch()

    def show_view(self, view: View) -> None:
        self.view = view
        self.update()

    def clear(self, placeholder: str, keep_picture: bool = False) -> None:
        self.view, self._placeholder = self.view if keep_picture else None, placeholder
        self.sketch.highlight = None
        self.begin_drawing(None)

    def set_black(self, is_black: bool) -> None:
        """Whether the margins are black whatever the theme."""
        self._is_black = is_black
        self.update()

    def begin_drawing(self, shape: Shape | None) -> None:
        self.sketch.begin(shape)
        self._show_sketch()

    def _show_sketch(self) -> None:
        self.setCursor(self.sketch.cursor)
        self.update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        density = self.devicePixelRatioF()
        self.viewport_changed.emit((round(self.width() * density), round(self.height() * density)), density)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        view = self.view
        with QPainter(self) as painter:
            margins = QColor("black") if self._is_black else self.palette().color(QPalette.ColorRole.Shadow)
            painter.fillRect(self.rect(), margins)
            if view is None:
                painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._placeholder)
                return
            for pane in view.panes:
                height, width = pane.bgra.shape[:2]
                image = QImage(
                    cast(bytes, pane.bgra.data),
                    width,
                    height,
                    pane.bgra.strides[0],
                    QImage.Format.Format_RGB32,
                )
                painter.drawImage(self._place(pane, view), image)
            if not self.sketch.busy:
                self._place_sketch(view, self.sketch.place.center())
            self.sketch.paint(painter, view.feed_frame.frame.time)
        if view is not self._last_painted:  # The mouse repaints too, and that is no new frame.
            self._last_painted = view
            self.painted.emit(view)
        if view.choices.density != self.devicePixelRatioF():  # The window has moved to another screen.
            self.resizeEvent(None)

    @staticmethod
    def _place(pane: Pane, view: View) -> QRectF:
        return QRectF(
            *(value / view.choices.density for value in (pane.left, pane.top, *pane.bgra.shape[1::-1]))
        )

    def _place_sketch(self, view: View, near: QPointF) -> None:
        places = [self._place(pane, view) for pane in view.panes]
        self.sketch.mirrored = view.drawing.mirrored
        self.sketch.place = min(places, key=lambda each: (each.center() - near).manhattanLength())

    def _on_mouse(self, event: QMouseEvent | None, then: Callable[[], None] = lambda: None) -> None:
        if event and self.view:
            if not self.sketch.busy:
                self._place_sketch(self.view, event.position())
            self.sketch.move(event.position())
            then()
            self._show_sketch()

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        self._on_mouse(event)
        self.pointed.emit()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self._on_mouse(event, self.sketch.press)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self._on_mouse(event, self.sketch.release)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self._on_mouse(event, self.sketch.double_click)
