"""The position slider of a video file, with what a survey has found drawn under it."""

import math

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPalette, QPixmap
from PyQt6.QtWidgets import QWidget

from detector.drawing.palette import REGION, class_colour
from detector.pipeline.analysis import Analysis
from gui.style.theme import ACCENT, ALERT
from gui.widgets import SLIDER_INSET, Slider, column

_MOST_CLASSES = 4
_LANE, _GAP = 4, 1


class Timeline(QWidget):
    """One lane for each class, then one for crossings and the blur to check."""

    def __init__(self) -> None:
        super().__init__()
        self.slider = Slider("Position", 0, 0)
        self.lanes: list[list[tuple[float, float, QColor]]] = []
        self._stretch = (0.0, math.inf)
        self._surveyed = 0.0
        self._drawn: tuple[object, QPixmap] | None = None
        self.setLayout(column(self.slider))

    def show_stretch(self, start: float, end: float) -> None:
        self._stretch = start, end
        self.update()

    def show_analysis(self, analysis: Analysis | None) -> None:
        self.lanes, self._drawn = _lanes(analysis) if analysis else [], None
        self._surveyed = analysis.end if analysis else 0.0
        self.setContentsMargins(0, 0, 0, len(self.lanes) * (_LANE + _GAP))
        self.setToolTip(
            "Each class has a bar of its colour. The last bar has crossings, and in red the blur to check."
            if analysis
            else ""
        )
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            if self._stretch != (0, math.inf):
                tint = QColor(ACCENT)
                tint.setAlpha(70)
                painter.fillRect(self._bar(*self._stretch, 0, self.height()), tint)
            if self.lanes:
                painter.drawPixmap(0, 0, self._picture_of_lanes())

    def _picture_of_lanes(self) -> QPixmap:
        """Kept, since the slider repaints several times a second and a long video has thousands of bars."""
        density, track = self.devicePixelRatioF(), self.palette().color(QPalette.ColorRole.Mid)
        drawn_for = (self.size(), density, track, self.slider.maximum())
        if self._drawn is None or self._drawn[0] != drawn_for:
            picture = QPixmap(self.size() * density)
            picture.setDevicePixelRatio(density)
            picture.fill(Qt.GlobalColor.transparent)
            with QPainter(picture) as painter:
                for number, lane in enumerate(self.lanes):
                    top = self.height() - (len(self.lanes) - number) * (_LANE + _GAP)
                    for start, end, colour in [(0, self._surveyed, track), *lane]:
                        painter.fillRect(self._bar(start, end, top, _LANE), colour)
            self._drawn = drawn_for, picture
        return self._drawn[1]

    def _bar(self, start: float, end: float, top: int, height: int) -> QRectF:
        duration = max(self.slider.maximum(), 1) / 1000
        left, right = (min(time / duration, 1) * (self.width() - 2 * SLIDER_INSET) for time in (start, end))
        return QRectF(SLIDER_INSET + left, top, max(right - left, 2), height)


def _lanes(analysis: Analysis) -> list[list[tuple[float, float, QColor]]]:
    spans = analysis.spans
    commonest = sorted(spans, key=lambda label: -sum(span.frames for span in spans[label]))
    lanes: list[list[tuple[float, float, QColor]]] = [[] for _ in commonest[:_MOST_CLASSES]]
    for rank, label in enumerate(commonest):  # The rarer classes share the last lane.
        colour = QColor(*class_colour(label))
        lanes[min(rank, _MOST_CLASSES - 1)] += [(span.start, span.end, colour) for span in spans[label]]
    crossing, alert = QColor(*REGION), QColor(ALERT)
    ticks = [(time, time, crossing) for time, each in analysis.crossings if each.direction != "lost"]
    ticks += [(moment.time, moment.time, alert) for moment in analysis.reviewer.moments]
    return [*lanes, ticks]
