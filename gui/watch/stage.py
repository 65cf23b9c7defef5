"""The picture, and drawing lines and zones on it."""

from typing import cast

from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QPen,
    QPolygonF,
    QResizeEvent,
)
from PyQt6.QtWidgets import QWidget

from detector.drawing.palette import REGION
from detector.pipeline.live.view import Pane, View

_CLOSING_DISTANCE = 10


class Stage(QWidget):
    painted = pyqtSignal(View)
    viewport_changed = pyqtSignal(tuple, float)
    region_drawn = pyqtSignal(tuple)
    """Its points, as fractions of the picture."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(320, 200)
        self.setMouseTracking(True)
        self.view: View | None = None
        self._placeholder = ""
        self._drawing: str | None = None
        self._points: list[QPointF] = []
        self._pointer = QPointF()

    def show_view(self, view: View) -> None:
        self.view = view
        self.update()

    def clear(self, placeholder: str = "") -> None:
        self.view, self._placeholder = None, placeholder
        self.update()

    def draw_region(self, kind: str | None) -> None:
        """`line`, `zone`, or None to stop."""
        self._drawing, self._points = kind, []
        self.setCursor(Qt.CursorShape.CrossCursor if kind else Qt.CursorShape.ArrowCursor)
        self.update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        density = self.devicePixelRatioF()
        self.viewport_changed.emit((round(self.width() * density), round(self.height() * density)), density)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        view = self.view
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().color(QPalette.ColorRole.Shadow))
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
            if self._points:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(*REGION), 2, Qt.PenStyle.DashLine))
                painter.drawPolyline(QPolygonF([*self._points, self._pointer]))
        self.painted.emit(view)
        if view.choices.density != self.devicePixelRatioF():  # The window has moved to another screen.
            self.resizeEvent(None)

    @staticmethod
    def _place(pane: Pane, view: View) -> QRectF:
        return QRectF(
            *(value / view.choices.density for value in (pane.left, pane.top, *pane.bgra.shape[1::-1]))
        )

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self._points:
            self._pointer = event.position()
            self.update()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and self._drawing and self.view:
            self._add_point(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if event and self._drawing == "line" and self._points:  # A line may be dragged as well as clicked.
            self._add_point(event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if len(self._points) > 2:
            self._finish()

    def _add_point(self, point: QPointF) -> None:
        def is_near(other: QPointF) -> bool:
            return (other - point).manhattanLength() < _CLOSING_DISTANCE

        closes = len(self._points) > 2 and is_near(self._points[0])
        if not any(map(is_near, self._points)):
            self._points.append(point)
            self._pointer = point
        if closes or (self._drawing == "line" and len(self._points) == 2):
            self._finish()

    def _finish(self) -> None:
        if self.view:
            places = [self._place(pane, self.view) for pane in self.view.panes]
            place = min(places, key=lambda each: (each.center() - self._points[0]).manhattanLength())
            shares = [
                ((p.x() - place.x()) / place.width(), (p.y() - place.y()) / place.height())
                for p in self._points
            ]
            self.region_drawn.emit(
                tuple(tuple(round(min(max(value, 0), 1), 4) for value in share) for share in shares)
            )
        self.draw_region(None)
