"""Line icons, drawn at whatever size and density is asked for, in the theme's colour."""

from PyQt6.QtCore import QRect, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PyQt6.QtSvg import QSvgRenderer
from PyQt6.QtWidgets import QApplication

from gui.style.theme import ACCENT

_APP_ICON_SIDES = (16, 24, 32, 48, 64, 128, 256)
_PATHS = {
    "logo": "M3 8V3h5M16 3h5v5M21 16v5h-5M8 21H3v-5M12 8a4 4 0 1 0 .01 0",
    "open": "M3 6h6l2 2h10v11H3z",
    "camera": "M3 7h12v11H3zM15 11l6-3v9l-6-3",
    "snapshot": "M3 8h4l2-3h6l2 3h4v11H3zM12 10a3 3 0 1 0 .01 0",
    "record": "M12 4a8 8 0 1 0 .01 0M12 10a2 2 0 1 0 .01 0",
    "export": "M12 15V4M8 8l4-4 4 4M4 14v6h16v-6",
    "line": "M6 18L18 6M5 17a2 2 0 1 0 .01 0M19 3a2 2 0 1 0 .01 0",
    "zone": "M4 9l8-5 8 6-3 10H7z",
    "compare": "M3 5h18v14H3zM12 5v14",
    "train": "M4 4v16h16M8 15l4-6 3 3 5-6",
    "label": "M4 6h11v11H4zM20 9v11H9",
    "accept": "M5 13l4 4L19 7",
    "propose": "M4 8V4h4M11 4h2M16 4h4v4M20 11v2M20 16v4h-4M13 20h-2M8 20H4v-4M4 13v-2",
    "play": "M8 5l11 7-11 7z",
    "pause": "M8 5v14M16 5v14",
    "back": "M6 6v12M18 6l-8 6 8 6z",
    "forward": "M18 6v12M6 6l8 6-8 6z",
    "differ": "M5 9h14M5 15h14M15 4L9 20",
    "inside": "M4 4h16v16H4zM9.3 4v16M14.7 4v16M4 9.3h16M4 14.7h16",
    "present": "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
    "loop": "M5 12V8h13M15 5l3 3-3 3M19 12v4H6M9 13l-3 3 3 3",
    "mirror": "M12 3v18M9 7v10H3zM15 7v10h6z",
    "left": "M15 6l-6 6 6 6",
    "right": "M9 6l6 6-6 6",
    "closed": "M10 7l5 5-5 5",
    "opened": "M7 10l5 5 5-5",
    "close": "M6 6l12 12M18 6L6 18",
}


class _Engine(QIconEngine):
    def __init__(self, path: str, colour: str | None) -> None:
        super().__init__()
        self._path, self._colour = path, colour

    def clone(self) -> QIconEngine:
        return _Engine(self._path, self._colour)

    def paint(self, painter: QPainter | None, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        role = (
            QPalette.ColorRole.PlaceholderText
            if mode == QIcon.Mode.Disabled
            else QPalette.ColorRole.WindowText
        )
        colour = self._colour or QApplication.palette().color(role).name()
        style = (
            f'fill="none" stroke="{colour}" stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"'
        )
        QSvgRenderer(f'<svg viewBox="0 0 24 24"><path d="{self._path}" {style}/></svg>'.encode()).render(
            painter, QRectF(rect)
        )

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap


def icon(name: str, colour: str | None = None) -> QIcon:
    return QIcon(_Engine(_PATHS[name], colour))


def app_icon() -> QIcon:
    """The logo on a tile, as pictures of the sizes that task bars and docks ask for."""
    made = QIcon()
    for side in _APP_ICON_SIDES:
        tile = QPixmap(side, side)
        tile.fill(Qt.GlobalColor.transparent)
        with QPainter(tile) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(ACCENT))
            painter.drawRoundedRect(tile.rect(), side / 5, side / 5)
            margin = side // 8
            icon("logo", "white").paint(painter, tile.rect().adjusted(margin, margin, -margin, -margin))
        made.addPixmap(tile)
    return made
