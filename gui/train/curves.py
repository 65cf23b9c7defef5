"""A small line chart, for watching a model train."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPalette, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

_COLOURS = ("#2f7df6", "#e8830c", "#12a06b", "#9b5de5")
_GRID_LINES = 4


class Curves(QWidget):
    def __init__(self, title: str, top: float | None = None) -> None:
        super().__init__()
        self.setMinimumSize(320, 210)
        self._title, self._top = title, top
        self.series: dict[str, list[tuple[float, float]]] = {}

    def show_series(self, series: dict[str, list[tuple[float, float]]]) -> None:
        """Points of progress, from 0 to 1, and value."""
        self.series = series
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        plot, colour = QRectF(self.rect()).adjusted(38, 28, -22, -50), self.palette().color
        top = (
            self._top
            or max((value for points in self.series.values() for _, value in points), default=0)
            or 1
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.drawText(QPointF(plot.left(), 16), self._title)
            for line in range(_GRID_LINES + 1):
                y = plot.bottom() - plot.height() * line / _GRID_LINES
                painter.setPen(colour(QPalette.ColorRole.Mid))
                painter.drawLine(QPointF(plot.left(), y), QPointF(plot.right(), y))
                painter.setPen(colour(QPalette.ColorRole.PlaceholderText))
                place = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(
                    QRectF(0, y - 9, 33, 18), place, f"{top * line / _GRID_LINES:.{int(top < 10)}f}"
                )
            for share in (0, 0.5, 1):
                below = QRectF(plot.left() + share * plot.width() - 50, plot.bottom() + 3, 100, 18)
                painter.drawText(
                    below, Qt.AlignmentFlag.AlignCenter, f"{share:.0%}" + " of the run" * (share == 0.5)
                )
            left = plot.left()
            for (name, points), ink in zip(self.series.items(), _COLOURS, strict=False):
                painter.setPen(QPen(QColor(ink), 2))
                places = [
                    QPointF(plot.left() + x * plot.width(), plot.bottom() - y / top * plot.height())
                    for x, y in points
                ]
                painter.drawPolyline(QPolygonF(places))
                for last in places[-1:]:
                    painter.drawEllipse(last, 2, 2)
                painter.drawText(QPointF(left, self.height() - 8), name)
                left += self.fontMetrics().horizontalAdvance(name) + 14
