"""The counts of the lines and zones."""

from collections.abc import Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from detector.tracking.counting import Count, count_table

_ROW_HEIGHT, _MOST_ROWS_SHOWN = 24, 8


class CountTable(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Counts")
        self.setRootIsDecorated(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.rows: list[list[str]] = []

    def show_counts(self, counts: Sequence[Count]) -> None:
        headings, rows = count_table(counts)
        if rows == self.rows:
            return
        self.rows = rows
        self.setColumnCount(len(headings))
        self.setHeaderLabels(["", *headings[1:]])
        while self.topLevelItemCount() > len(rows):
            self.takeTopLevelItem(len(rows))
        for number, cells in enumerate(rows):  # In place, so that it stays scrolled.
            item = self.topLevelItem(number) or QTreeWidgetItem(self)
            font = self.font()
            font.setBold(not cells[0].startswith(" "))
            for column, text in enumerate(cells):
                item.setText(column, text)
                item.setFont(column, font)
                item.setTextAlignment(
                    column, Qt.AlignmentFlag.AlignCenter if column else Qt.AlignmentFlag.AlignVCenter
                )
        if header := self.header():
            header.setStretchLastSection(False)
            header.setDefaultAlignment(Qt.AlignmentFlag.AlignCenter)
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
            self.setFixedHeight(
                header.sizeHint().height() + _ROW_HEIGHT * min(len(rows), _MOST_ROWS_SHOWN) + 4
            )
