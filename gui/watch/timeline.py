"""The position slider of a video file, with what a survey has found drawn under it."""

import html
import math
from typing import NamedTuple

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPalette, QPixmap
from PyQt6.QtWidgets import QWidget

from detector.drawing.painter import Colours
from detector.pipeline.analysis import Analysis
from detector.system.wording import listed
from gui.style.theme import ACCENT, ALERT
from gui.widgets import SLIDER_INSET, Slider, column

_MOST_CLASSES = 4
_LANE, _GAP = 4, 1


class Lane(NamedTuple):
    title: str
    bars: list[tuple[float, float, QColor]]
    """Start, end and colour."""


class Timeline(QWidget):
    """One lane for each class, then one for crossings and the blur to check."""

    def __init__(self) -> None:
        super().__init__()
        self.slider = Slider("Position", 0, 0)
        self.lanes: list[Lane] = []
        self._stretch = (0.0, math.inf)
        self._surveyed = 0.0
        self._drawn: tuple[object, QPixmap] | None = None
        self.setLayout(column(self.slider))

    def show_stretch(self, start: float, end: float) -> None:
        self._stretch = start, end
        self.update()

    def show_analysis(self, analysis: Analysis | None, colours: Colours) -> None:
        ink = self.palette().color(QPalette.ColorRole.Text)
        self.lanes, self._drawn = _lanes(analysis, colours, ink) if analysis else [], None
        self._surveyed = analysis.end if analysis else 0.0
        self.setContentsMargins(0, 0, 0, (_MOST_CLASSES + 1) * (_LANE + _GAP) if analysis else 0)
        titles = "<br>".join(html.escape(lane.title) for lane in self.lanes)
        self.setToolTip(titles and f"<qt>The bars show, from the top:<br>{titles}</qt>")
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
                    top = self.contentsRect().height() + number * (_LANE + _GAP)
                    for start, end, colour in [(0, self._surveyed, track), *lane.bars]:
                        painter.fillRect(self._bar(start, end, top, _LANE), colour)
            self._drawn = drawn_for, picture
        return self._drawn[1]

    def _bar(self, start: float, end: float, top: int, height: int) -> QRectF:
        duration = max(self.slider.maximum(), 1) / 1000
        left, right = (min(time / duration, 1) * (self.width() - 2 * SLIDER_INSET) for time in (start, end))
        return QRectF(SLIDER_INSET + left, top, max(right - left, 2), height)


def _lanes(analysis: Analysis, colours: Colours, ink: QColor) -> list[Lane]:
    spans = analysis.spans
    labels = sorted(spans, key=lambda label: -sum(span.frames for span in spans[label]))
    # The rarer classes share a lane.
    groups = [*([label] for label in labels[: _MOST_CLASSES - 1]), labels[_MOST_CLASSES - 1 :]]
    lanes = [
        Lane(
            listed(group),
            [(span.start, span.end, QColor(*colours[label])) for label in group for span in spans[label]],
        )
        for group in filter(None, groups)
    ]
    crossings = [(time, time, ink) for time, crossing in analysis.crossings if crossing.direction != "lost"]
    to_check = [(moment.time, moment.time, QColor(ALERT)) for moment in analysis.reviewer.moments]
    return [*lanes, Lane("crossings, and in red the blur to check", crossings + to_check)]
