"""Drawing and reshaping on the picture, with the mouse."""

from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np
from PyQt6.QtCore import QObject, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF

from detector.arrays import Floats
from detector.drawing.palette import region_colour
from detector.tracking.regions import Region
from gui.style.theme import ALERT

Shape = Literal["line", "zone", "area"]

_REACH, _HANDLE = 10, 4


@dataclass(frozen=True)
class _Grip:
    region: Region
    corner: int | None
    """None if the whole region is held."""
    at: Floats


class Sketch(QObject):
    """Points are fractions of the picture. `place` is where the picture is on the widget."""

    drawn = pyqtSignal(str, tuple)
    """The shape and its points. An area has two opposite corners."""
    reshaped = pyqtSignal(Region, Region)
    opened = pyqtSignal(Region)
    clicked = pyqtSignal(float, float)
    """On the picture, away from any line or zone."""

    def __init__(self) -> None:
        super().__init__()
        self.place = QRectF(0, 0, 1, 1)
        self.mirrored = False
        self.regions: tuple[Region, ...] = ()
        self.highlight: tuple[float, Floats] | None = None
        """A box to point out, and the time of its frame."""
        self._shape: Shape | None = None
        self._points: list[Floats] = []
        self._pointer = np.zeros(2)
        self._hovered: _Grip | None = None
        self._held: _Grip | None = None

    @property
    def busy(self) -> bool:
        return bool(self._points or self._held)

    @property
    def cursor(self) -> Qt.CursorShape:
        if self._shape:
            return Qt.CursorShape.CrossCursor
        return Qt.CursorShape.SizeAllCursor if self._hovered else Qt.CursorShape.ArrowCursor

    def begin(self, shape: Shape | None) -> None:
        """None gives up what is being drawn or dragged."""
        self._shape, self._points, self._held, self._hovered = shape, [], None, None

    def move(self, position: QPointF) -> None:
        offset = position - self.place.topLeft()
        self._pointer = self._as_seen(np.array([offset.x(), offset.y()]) / self._scale).clip(0, 1)
        if not (self._shape or self._held):
            self._hovered = self._grip() if self.place.adjusted(-9, -9, 9, 9).contains(position) else None

    def press(self) -> None:
        if self._shape:
            self._add_point()
        elif self._hovered:
            self._held = self._hovered
        else:
            self.clicked.emit(*self._pointer)

    def release(self) -> None:
        if self._shape in ("line", "area") and self._points:  # They may be dragged as well as clicked.
            self._add_point()
        elif held := self._held:
            points, self._held, self._hovered = self._dragged(held), None, None
            if self._distance(held.at) > 2 and np.ptp(points * self._scale, axis=0).max() > _REACH:
                self.reshaped.emit(held.region, replace(held.region, points=_rounded(points)))

    def double_click(self) -> None:
        if len(self._points) > 2:
            self._finish()
        elif self._hovered:
            self.opened.emit(self._hovered.region)

    def paint(self, painter: QPainter, time: float) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.highlight and abs(self.highlight[0] - time) < 1e-3:
            painter.setPen(QPen(QColor(ALERT), 3))
            painter.drawRect(self._polygon(self.highlight[1].reshape(2, 2)).boundingRect())
        painter.setPen(QPen(QColor(*region_colour(0)), 2, Qt.PenStyle.DashLine))
        if self._points:
            outline = self._polygon(np.array([*self._points, self._pointer]))
            if self._shape == "area":
                painter.drawRect(outline.boundingRect())
            else:
                painter.drawPolyline(outline)
        elif grip := self._held or self._hovered:
            points = self._dragged(grip) if self._held else np.array(grip.region.points)
            painter.drawPolygon(self._polygon(points))
            painter.setPen(QPen(QColor(*region_colour(0)), 2))
            painter.setBrush(Qt.GlobalColor.white)
            for point in points:
                painter.drawEllipse(self._on_widget(point), _HANDLE, _HANDLE)

    @property
    def _scale(self) -> Floats:
        return np.array([self.place.width(), self.place.height()])

    def _as_seen(self, point: Floats) -> Floats:
        """From the picture to the screen, and also back."""
        return np.array([1 - point[0], point[1]]) if self.mirrored else point

    def _on_widget(self, point: Floats) -> QPointF:
        return self.place.topLeft() + QPointF(*self._as_seen(point) * self._scale)

    def _polygon(self, points: Floats) -> QPolygonF:
        return QPolygonF(map(self._on_widget, points))

    def _distance(self, point: Floats) -> float:
        """From the pointer, on the widget."""
        return float(np.linalg.norm((point - self._pointer) * self._scale))

    def _grip(self) -> _Grip | None:
        """A corner comes before an edge, and an edge before the inside of a zone."""
        for region in self.regions:
            for corner, point in enumerate(np.array(region.points)):
                if self._distance(point) < _REACH:
                    return _Grip(region, corner, self._pointer)
        depths = {
            region: cv2.pointPolygonTest(
                (region.points * self._scale).astype(np.float32), tuple(self._pointer * self._scale), True
            )
            for region in self.regions
        }
        within_reach = [region for region, depth in depths.items() if depth > -_REACH]
        nearest = min(within_reach, key=lambda region: abs(depths[region]), default=None)
        return _Grip(nearest, None, self._pointer) if nearest else None

    def _dragged(self, grip: _Grip) -> Floats:
        points = np.array(grip.region.points)
        if grip.corner is None:
            return points + (self._pointer - grip.at).clip(-points.min(axis=0), 1 - points.max(axis=0))
        points[grip.corner] = self._pointer
        return points

    def _add_point(self) -> None:
        closes = len(self._points) > 2 and self._distance(self._points[0]) < _REACH
        if all(self._distance(point) >= _REACH for point in self._points):
            self._points.append(self._pointer)
        if closes or (self._shape != "zone" and len(self._points) == 2):
            self._finish()

    def _finish(self) -> None:
        shape, points = self._shape, _rounded(np.array(self._points))
        self.begin(None)
        self.drawn.emit(shape, points)


def _rounded(points: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, points.round(4).tolist()))
