"""The photo being labelled, and what the mouse does on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPalette, QTransform, QWheelEvent
from PyQt6.QtWidgets import QWidget

from detector.arrays import Floats, Mask
from detector.drawing.palette import class_colours
from detector.editing.photo import Box, Corners, corners_of
from detector.evaluation.mistakes import Finding
from detector.ops.boxes import area, sizes
from gui.label.box_painter import BoxPainter
from gui.label.viewport import Viewport
from gui.label.workbench import Workbench

_REACH, _LEAST_DRAG = 7, 4
"""In pixels of the widget."""
_FAR_CORNER, _ALL_SIDES = np.array([False, False, True, True]), np.ones(4, bool)


@dataclass(frozen=True, eq=False)
class _Grip:
    """Drawing, moving and resizing are all some sides of a box following the pointer."""

    index: int | None
    """None for a new box."""
    corners: Floats
    sides: Mask
    at: Floats

    @property
    def cursor(self) -> Qt.CursorShape:
        left, top, right, _ = self.sides.tolist()
        if self.index is None:
            return Qt.CursorShape.CrossCursor
        if self.sides.all():
            return Qt.CursorShape.SizeAllCursor
        if self.sides.sum() == 2:
            return Qt.CursorShape.SizeFDiagCursor if left == top else Qt.CursorShape.SizeBDiagCursor
        return Qt.CursorShape.SizeHorCursor if left or right else Qt.CursorShape.SizeVerCursor


class PhotoCanvas(QWidget):
    drawn = pyqtSignal(tuple)

    def __init__(self, bench: Workbench, viewport: Viewport) -> None:
        super().__init__()
        self.setMinimumSize(240, 200)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._bench, self._viewport = bench, viewport
        self.findings: Sequence[Finding] | None = None
        """One model's, while errors are shown."""
        self._pointer = QPointF()
        self._grip: _Grip | None = None
        self._panned_from: QPointF | None = None
        bench.moved.connect(self._let_go)
        bench.changed.connect(self._follow_labels)
        viewport.changed.connect(self.update)

    @property
    def transform(self) -> QTransform:
        return self._viewport.transform(self._bench.size, self.size())

    def _let_go(self) -> None:
        self._grip = None
        self.update()

    def _follow_labels(self) -> None:
        """A box that is being drawn outlasts proposals that arrive meanwhile."""
        if self._grip and self._grip.index is not None:
            self._let_go()
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        bench, transform = self._bench, self.transform
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().color(QPalette.ColorRole.Shadow))
            if bench.picture is None:
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, bench.complaint
                )
                return
            place = transform.mapRect(QRectF(0, 0, *bench.size))
            is_close = place.width() * self.devicePixelRatioF() > bench.picture.preview.width()
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(place, bench.picture.whole if is_close else bench.picture.preview)
            if self.underMouse() and self.cursor().shape() == Qt.CursorShape.CrossCursor:
                self._paint_guides(painter, place)

            boxes, selected = self._boxes_as_dragged()
            # A proposal may be of a class that the document does not have yet.
            colours = class_colours(tuple(box.label for box in boxes)) | class_colours(bench.document.names)
            box_painter = BoxPainter(painter, transform, colours)
            box_painter.labels(boxes, selected, faint=self.findings is not None and bench.photo.checked)
            box_painter.findings(self.findings or ())

    def _paint_guides(self, painter: QPainter, place: QRectF) -> None:
        x, y = self._pointer.x(), self._pointer.y()
        painter.setPen(QColor(255, 255, 255, 130))
        painter.drawLine(QLineF(x, place.top(), x, place.bottom()))
        painter.drawLine(QLineF(place.left(), y, place.right(), y))

    def _boxes_as_dragged(self) -> tuple[list[Box], int | None]:
        boxes, grip = list(self._bench.photo.boxes), self._grip
        if grip is None or not self._has_moved(grip):
            return boxes, self._bench.selected
        if grip.index is None:
            return [*boxes, Box(self._dragged(grip), self._bench.label or "")], len(boxes)
        boxes[grip.index] = boxes[grip.index].moved_to(self._dragged(grip))
        return boxes, grip.index

    def _on_photo(self, point: QPointF) -> QPointF:
        return self.transform.inverted()[0].map(point)

    @property
    def _at(self) -> Floats:
        """The pointer in the photo's pixels, as x, y, x, y."""
        point = self._on_photo(self._pointer)
        return np.array([point.x(), point.y()] * 2)

    def _has_moved(self, grip: _Grip) -> bool:
        return bool(np.abs(self._at - grip.at).max() * self.transform.m11() >= _LEAST_DRAG)

    def _dragged(self, grip: _Grip) -> Corners:
        shift, size = self._at - grip.at, np.array(self._bench.size)
        if grip.sides.all():  # A box that is moved keeps its size at the photo's edge.
            shift = np.tile(shift[:2].clip(-grip.corners[:2], size - grip.corners[2:]), 2)
        corners = (grip.corners + shift * grip.sides).reshape(2, 2).clip(0, size)
        return tuple(np.sort(corners, axis=0).ravel().round(2).tolist())

    def _grip_here(self, event: QMouseEvent) -> _Grip:
        """The selected box comes first. Of the others only corners count, so that boxes can overlap."""
        at, reach, selected = self._at, _REACH / self.transform.m11(), self._bench.selected
        boxes = corners_of(self._bench.photo.boxes)
        gaps = np.abs(boxes - at)
        # A small box keeps its middle for moving it.
        near = (gaps < np.minimum(reach, np.tile(sizes(boxes), 2) / 3)) & (gaps <= np.roll(gaps, 2, axis=1))
        around = _holding(boxes, at, reach)
        if not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            if selected is not None and around[selected] and near[selected].any():
                return _Grip(selected, boxes[selected], near[selected], at)
            if selected is not None and _holding(boxes, at)[selected]:
                return _Grip(selected, boxes[selected], _ALL_SIDES, at)
            for index in np.flatnonzero(around & (near.sum(axis=1) == 2))[:1].tolist():
                return _Grip(index, boxes[index], near[index], at)
        return _Grip(None, at, _FAR_CORNER, at)

    def _smallest_here(self, boxes: Floats) -> int | None:
        holding = np.flatnonzero(_holding(boxes, self._at, 2 / self.transform.m11()))
        return int(holding[area(boxes[holding]).argmin()]) if len(holding) else None

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and self._bench.picture:
            self._pointer = event.position()
            if event.button() == Qt.MouseButton.LeftButton:
                self._grip = self._grip_here(event)
            else:
                self._panned_from = self._pointer

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self._pointer = event.position()
            if self._panned_from is not None:
                by, self._panned_from = self._pointer - self._panned_from, self._pointer
                self._viewport.pan(by / self.transform.m11(), self._bench.size)
            self.setCursor((self._grip or self._grip_here(event)).cursor)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        grip, self._grip, self._panned_from = self._grip, None, None
        if event is None or grip is None:
            return
        self._pointer = event.position()
        corners = self._dragged(grip)
        if not self._has_moved(grip):
            self._bench.select(self._smallest_here(corners_of(self._bench.photo.boxes)))
        elif sizes(np.array(corners)).min() < 1:
            self.update()
        elif grip.index is None:
            self.drawn.emit(corners)
        else:
            self._bench.select(grip.index)
            self._bench.move_selected(corners)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        """Accepts a proposal, or takes a false alarm as the label that was missing."""
        alarms = [each for each in self.findings or () if each.kind == "background"]
        index = self._smallest_here(np.array([each.box for each in alarms]).reshape(-1, 4))
        if index is None:
            self._bench.accept_selected()
        else:
            self._bench.add(alarms[index].box, alarms[index].label)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            factor = 1.25 ** (event.angleDelta().y() / 120)
            self._viewport.zoom(factor, self._on_photo(event.position()), self._bench.size)

    def leaveEvent(self, event: object) -> None:
        self.update()


def _holding(boxes: Floats, at: Floats, margin: float = 0) -> Mask:
    return np.asarray(((boxes[:, :2] - margin <= at[:2]) & (at[:2] <= boxes[:, 2:] + margin)).all(axis=1))
