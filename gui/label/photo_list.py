"""The list of photos, each with its state."""

from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QModelIndex, QSize, Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QHeaderView, QTableView

from detector.drawing.palette import finding_colour
from detector.editing.photo import Photo
from detector.system.wording import clock
from gui.label.workbench import Workbench

NAME, NOTE = range(2)
_COLOURS = {"checked": finding_colour("hit"), "model-labelled": finding_colour("missed")}
_ANY = QModelIndex()


def title_of(photo: Photo) -> str:
    moment = photo.video_time
    return f"{moment.video.stem} {clock(moment.time)}" if moment else photo.path.name


class _Rows(QAbstractTableModel):
    """Qt asks only for those in view, so their number does not matter."""

    def __init__(self, bench: Workbench, note_of: Callable[[int], str]) -> None:
        super().__init__()
        self._bench, self._note_of = bench, note_of

    def start_again(self) -> None:
        self.beginResetModel()
        self.endResetModel()

    def rowCount(self, parent: QModelIndex = _ANY) -> int:
        return len(self._bench.order)

    def columnCount(self, parent: QModelIndex = _ANY) -> int:
        return 2

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self._bench.order[index.row()]
        photo = self._bench.document.photos[row]
        if role == Qt.ItemDataRole.DisplayRole:
            return title_of(photo) if index.column() == NAME else self._note_of(row)
        if role == Qt.ItemDataRole.DecorationRole and index.column() == NAME:
            return QColor(*_COLOURS.get(photo.status, (128, 128, 128, 60)))
        return None


class PhotoList(QTableView):
    def __init__(self, bench: Workbench, note_of: Callable[[int], str]) -> None:
        super().__init__()
        self._bench, self.rows = bench, _Rows(bench, note_of)
        self.setModel(self.rows)
        self.setAccessibleName("Photos")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setIconSize(QSize(10, 10))
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setFixedWidth(250)
        across, down = self.horizontalHeader(), self.verticalHeader()
        assert across is not None and down is not None
        across.hide()
        across.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        across.resizeSection(NOTE, 76)
        down.hide()
        down.setDefaultSectionSize(24)
        self.pressed.connect(lambda index: bench.go_to(bench.order[index.row()]))
        bench.reordered.connect(self.rows.start_again)
        bench.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.setCurrentIndex(self.rows.index(self._bench.position, NAME))
        if viewport := self.viewport():
            viewport.update()
