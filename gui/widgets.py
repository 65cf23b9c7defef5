"""Small pieces that the window's parts are built from."""

from collections.abc import Callable

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QAction, QKeyEvent, QMouseEvent, QWheelEvent
from PyQt6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QGridLayout,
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

from gui.style.icons import icon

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


def tool(action: QAction, with_text: bool = False) -> QToolButton:
    widget = QToolButton()
    widget.setDefaultAction(action)
    if with_text:
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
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


class ComboBox(QComboBox):
    """Changes only by a choice from its open list, since a stray change could start a download."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            event.ignore()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Space, Qt.Key.Key_F4):
            self.showPopup()
        elif event:
            event.ignore()


class Section(QWidget):
    """A heading that opens and closes what is under it."""

    def __init__(self, title: str, content: QWidget | QLayout) -> None:
        super().__init__()
        self.heading, self._content = QPushButton(title), QWidget()
        self.heading.setObjectName("section")
        self.heading.setCheckable(True)
        self.heading.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.heading.toggled.connect(self._show)
        self._content.setLayout(column(content))
        self.setLayout(column(self.heading, self._content))
        self._show(False)

    def _show(self, is_open: bool) -> None:
        self.heading.setIcon(icon("opened" if is_open else "closed"))
        self._content.setVisible(is_open)


class Slider(QSlider):
    """Jumps to where it is clicked, and leaves the wheel to the panel that it is in."""

    def __init__(self, name: str, least: int, most: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setRange(least, most)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            event.ignore()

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
        self._name = name
        self.slider, shown = (
            Slider(name, round(100 * least), 100),
            label(f"{max(value, least):.2f}", "strong"),
        )
        self.slider.setValue(round(100 * value))
        self.slider.valueChanged.connect(lambda hundredths: shown.setText(f"{hundredths / 100:.2f}"))
        self.slider.valueChanged.connect(lambda hundredths: self.changed.emit(hundredths / 100))
        self.setLayout(column(row(label(name), STRETCH, shown), self.slider, spacing=0))

    def twin(self) -> "Threshold":
        """Another that moves with it."""
        twin = Threshold(self._name, self.slider.minimum() / 100, self.slider.value() / 100)
        twin.slider.valueChanged.connect(self.slider.setValue)
        self.slider.valueChanged.connect(twin.slider.setValue)
        return twin


def floating_over(under: QWidget, over: QLayout) -> QWidget:
    """What comes and goes in `over` never moves what is under it."""
    holder, layout = QWidget(), QGridLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(under, 0, 0)
    layout.addLayout(over, 0, 0)
    holder.setLayout(layout)
    under.lower()
    return holder
