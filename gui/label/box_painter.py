"""What labels, proposals and a model's errors look like in the editor."""

from collections.abc import Sequence

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QTransform

from detector.drawing.palette import INK, WHITE, Colour, finding_colour, ink_on
from detector.editing.photo import Box, Corners
from detector.evaluation.mistakes import Finding

_HANDLE = 3.5
_MOST_CAPTIONS = 60


class BoxPainter:
    def __init__(self, painter: QPainter, transform: QTransform, colours: dict[str, Colour]) -> None:
        self._painter, self._transform, self._colours = painter, transform, colours
        self._captioned: list[QRectF] = []

    def labels(self, boxes: Sequence[Box], selected: int | None, faint: bool) -> None:
        """`faint` ones are white and nameless, so that errors stand out on them."""
        for index, box in enumerate(boxes):
            colour = WHITE if faint else self._colours[box.label]
            self._outline(box.corners, colour, width=1 if faint else 2, dashed=box.proposed)
            if index == selected or not (faint or len(boxes) > _MOST_CAPTIONS):
                self._caption(
                    box.corners, _caption_of(box), colour, hollow=box.proposed, always=index == selected
                )
        if selected is not None and selected < len(boxes):
            self._handles(boxes[selected].corners)

    def findings(self, findings: Sequence[Finding]) -> None:
        for finding in findings:
            self._outline(finding.box, finding_colour(finding.kind), dashed=finding.kind == "missed")
        for finding in [each for each in findings if each.is_error][:_MOST_CAPTIONS]:
            self._caption(finding.box, finding.caption, finding_colour(finding.kind))

    def _place(self, corners: Corners) -> QRectF:
        return self._transform.mapRect(QRectF(QPointF(*corners[:2]), QPointF(*corners[2:])))

    def _outline(self, corners: Corners, colour: Colour, width: int = 2, dashed: bool = False) -> None:
        painter, style = self._painter, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (QPen(QColor(*INK, 110), width + 2), QPen(QColor(*colour), width, style)):
            painter.setPen(pen)
            painter.drawRect(self._place(corners))

    def _caption(
        self, corners: Corners, text: str, colour: Colour, hollow: bool = False, always: bool = False
    ) -> None:
        painter, corner = self._painter, self._place(corners).topLeft()
        width, height = painter.fontMetrics().horizontalAdvance(text) + 8, painter.fontMetrics().height()
        place = QRectF(corner.x() - 1, max(corner.y() - height, 0), width, height)
        if not always and any(map(place.intersects, self._captioned)):  # Zooming in makes room for it.
            return
        self._captioned.append(place)
        painter.fillRect(place, QColor(*INK, 190) if hollow else QColor(*colour))
        painter.setPen(QColor(*(colour if hollow else ink_on(colour))))
        painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)

    def _handles(self, corners: Corners) -> None:
        painter, place = self._painter, self._place(corners)
        painter.fillRect(place, QColor(*WHITE, 40))
        painter.setPen(QColor(*INK))
        painter.setBrush(QColor(*WHITE))
        for corner in (place.topLeft(), place.topRight(), place.bottomLeft(), place.bottomRight()):
            painter.drawEllipse(corner, _HANDLE, _HANDLE)


def _caption_of(box: Box) -> str:
    if box.proposed:
        return f"{box.label}?" if box.score is None else f"{box.label}? {box.score:.2f}"
    return f"{box.label}, crowd" if box.crowd else box.label
