"""Zooming and panning. Two canvases share one viewport, and so show the same part of a photo."""

import numpy as np
from PyQt6.QtCore import QObject, QPointF, QSize, pyqtSignal
from PyQt6.QtGui import QTransform

from detector.arrays import Size

_MARGIN, _MOST_ZOOM = 12, 64


class Viewport(QObject):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._zoom, self._centre = 1.0, np.full(2, 0.5)
        """At a zoom of 1 the photo fits. The centre is in fractions of the photo."""

    def transform(self, photo: Size, widget: QSize) -> QTransform:
        """From the photo's pixels to the widget's."""
        room = np.array([widget.width(), widget.height()])
        scale = self._zoom * float(((room - 2 * _MARGIN).clip(1) / photo).min())
        return QTransform(scale, 0, 0, scale, *(room / 2 - self._centre * photo * scale))

    def fit(self) -> None:
        self._show(1, self._centre)

    def zoom(self, factor: float, around: QPointF | None = None, photo: Size = (1, 1)) -> None:
        """The point of the photo that it zooms `around` stays where it is."""
        zoom = float(np.clip(self._zoom * factor, 1, _MOST_ZOOM))
        fixed = self._centre if around is None else np.array([around.x(), around.y()]) / photo
        self._show(zoom, fixed + (self._centre - fixed) * self._zoom / zoom)

    def pan(self, by: QPointF, photo: Size) -> None:
        self._show(self._zoom, self._centre - np.array([by.x(), by.y()]) / photo)

    def _show(self, zoom: float, centre: np.ndarray) -> None:
        self._zoom, self._centre = zoom, centre.clip(0, 1) if zoom > 1 else np.full(2, 0.5)
        self.changed.emit()
