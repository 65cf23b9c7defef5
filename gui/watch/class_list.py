"""The classes: which are shown, how many of each are in view, and which are blurred."""

from collections.abc import Sequence
from itertools import compress

from PyQt6.QtCore import QSignalBlocker, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from detector.classes import align, canonical
from detector.drawing.palette import FAINT, class_colours
from gui.widgets import button, column, row

NAME, COUNT, BLUR = range(3)


def _state(checked: bool) -> Qt.CheckState:
    return Qt.CheckState.Checked if checked else Qt.CheckState.Unchecked


class ClassList(QWidget):
    changed = pyqtSignal(object, list)
    """The classes to show, None for all, and those to blur."""

    def __init__(self) -> None:
        super().__init__()
        self.items: dict[str, QTreeWidgetItem] = {}
        self._counted: set[str] = set()
        self._risen: set[str] = set()
        self._tree = tree = QTreeWidget()
        tree.setHeaderLabels(["Show", "Count", "Blur"])
        tree.setRootIsDecorated(False)
        tree.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        tree.setMinimumHeight(150)
        tree.setIconSize(QSize(10, 10))
        if header := tree.header():
            header.setStretchLastSection(False)
            header.setDefaultSectionSize(52)
            header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        tree.itemChanged.connect(self._announce)
        search = QLineEdit()
        search.setPlaceholderText("Find a class")
        search.textChanged.connect(self._narrow)
        self.setLayout(
            column(
                row(
                    search,
                    button("All", lambda: self._show_all(True)),
                    button("None", lambda: self._show_all(False)),
                    spacing=4,
                ),
                tree,
            )
        )

    def offer(self, names: Sequence[str], shown: Sequence[str] | None, blurred: Sequence[str]) -> None:
        wanted, hidden = set(map(canonical, shown or ())), set(map(canonical, blurred))
        colours = class_colours(tuple(names))
        with QSignalBlocker(self._tree):
            self._tree.clear()
            self.items, self._counted, self._risen = {}, set(), set()
            # A blurred class that the models lack stays in the list, so that only its own box can lift it.
            for name in (*compress(blurred, align(blurred, names) < 0), *names):
                if canonical(name) not in self.items:
                    self.items[canonical(name)] = item = QTreeWidgetItem(self._tree, [name])
                    item.setData(NAME, Qt.ItemDataRole.DecorationRole, QColor(*colours.get(name, FAINT)))
                    item.setCheckState(NAME, _state(shown is None or canonical(name) in wanted))
                    item.setCheckState(BLUR, _state(canonical(name) in hidden))

    def show_counts(self, counts: Sequence[dict[str, int]]) -> None:
        """One dictionary a model. A class rises to the top when it is first seen, and then stays put."""
        by_key = [{canonical(name): count for name, count in own.items()} for own in counts]
        with QSignalBlocker(self._tree):
            for key in dict.fromkeys(
                [*self._counted, *(key for own in by_key for key in own if key in self.items)]
            ):
                item = self.items[key]
                if key not in self._risen and not self._tree.underMouse():
                    hidden = item.isHidden()
                    self._tree.insertTopLevelItem(
                        len(self._risen), self._tree.takeTopLevelItem(self._tree.indexOfTopLevelItem(item))
                    )
                    item.setHidden(hidden)
                    self._risen.add(key)
                self._counted.add(key)
                numbers = [own.get(key, 0) for own in by_key]
                item.setText(COUNT, " | ".join(map(str, numbers)) if any(numbers) else "")

    def _checked(self, which: int) -> list[str]:
        return [
            item.text(NAME) for item in self.items.values() if item.checkState(which) == Qt.CheckState.Checked
        ]

    def _announce(self) -> None:
        shown = self._checked(NAME)
        self.changed.emit(None if len(shown) == len(self.items) else shown, self._checked(BLUR))

    def _show_all(self, shown: bool) -> None:
        with QSignalBlocker(self._tree):
            for item in self.items.values():
                item.setCheckState(NAME, _state(shown))
        self._announce()

    def _narrow(self, text: str) -> None:
        for key, item in self.items.items():
            item.setHidden(canonical(text) not in key)
