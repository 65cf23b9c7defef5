"""Small pieces that the window's parts are built from."""

from collections.abc import Callable

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QAction, QMouseEvent
from PyQt6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSlider,
    QStyle,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
SLIDER_INSET = 7
"""Half of a handle, which is how far a slider's ends lie inside it."""


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """Always plain text: Qt would otherwise read a file or class name as HTML."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setObjectName(style)
    widget.setWordWrap(wrap)
    return widget


def literal(text: str) -> str:
    """For a menu or a button, where & marks a shortcut."""
    return text.replace("&", "&&")


def button(text: str, clicked: Callable[[], object], style: str = "") -> QPushButton:
    widget = QPushButton(literal(text))
    widget.setObjectName(style)
    widget.clicked.connect(lambda: clicked())
    return widget


def tool(action: QAction) -> QToolButton:
    widget = QToolButton()
    widget.setDefaultAction(action)
    return widget


def _filled(
    layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int
) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is STRETCH:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def row(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


class Slider(QSlider):
    """Jumps to where it is clicked."""

    def __init__(self, name: str, least: int, most: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setRange(least, most)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event:
            along, length = int(event.position().x()) - SLIDER_INSET, self.width() - 2 * SLIDER_INSET
            self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), along, length))
        super().mousePressEvent(event)


class Threshold(QWidget):
    """A named slider for a value up to 1."""

    changed = pyqtSignal(float)

    def __init__(self, name: str, least: float, value: float) -> None:
        super().__init__()
        self.slider, shown = (
            Slider(name, round(100 * least), 100),
            label(f"{max(value, least):.2f}", "strong"),
        )
        self.slider.setValue(round(100 * value))
        self.slider.valueChanged.connect(lambda hundredths: shown.setText(f"{hundredths / 100:.2f}"))
        self.slider.valueChanged.connect(lambda hundredths: self.changed.emit(hundredths / 100))
        self.setLayout(column(row(label(name), STRETCH, shown), self.slider, spacing=0))
