"""Naming a line or a zone, and choosing what it counts."""

from collections.abc import Sequence
from dataclasses import replace

from PyQt6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from detector.classes import check_known
from detector.errors import UserError
from detector.pipeline.options import class_names
from detector.tracking.regions import Region, check_names_differ
from gui.widgets import ComboBox, button, column, label

_ANCHORS = {"bottom": "Where the object stands", "centre": "The centre of its box"}


class RegionDialog(QDialog):
    """Once it is accepted, `region` is the edited one, or None if it is to be removed."""

    def __init__(
        self, parent: QWidget, region: Region, others: Sequence[Region], names: Sequence[str]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Zone" if region.is_zone else "Line")
        self.setMinimumWidth(380)
        self.region: Region | None = region
        self._original, self._others, self._names = region, others, names
        self.name, self.classes = QLineEdit(region.name), QLineEdit(", ".join(region.classes))
        self.classes.setPlaceholderText("All, or names such as person, car")
        self.anchor = ComboBox("Counts by")
        for anchor, text in _ANCHORS.items():
            self.anchor.addItem(text, anchor)
        self.anchor.setCurrentIndex(self.anchor.findData(region.anchor))
        self.complaint = label(wrap=True)

        form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Classes", self.classes)
        form.addRow("Counts by", self.anchor)
        self.remove = button("Remove", self._remove)
        self.buttons = buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.addButton(self.remove, QDialogButtonBox.ButtonRole.DestructiveRole)
        buttons.accepted.connect(self._keep)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(form, self.complaint, buttons, margin=14))

    def _remove(self) -> None:
        self.region = None
        self.accept()

    def _keep(self) -> None:
        try:
            self.region = self._edited()
        except UserError as error:
            self.complaint.setText(str(error))
        else:
            self.accept()

    def _edited(self) -> Region:
        typed = self.classes.text().strip()
        classes = class_names("Classes", typed, self._names) if typed else ()
        check_known(classes, self._names, "The model")
        name = self.name.text().strip() or self._original.name
        region = replace(self._original, name=name, classes=classes, anchor=self.anchor.currentData())
        check_names_differ([region, *self._others])
        return region
