"""The controls beside the photo: classes, models and the filters of the error view."""

from PyQt6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QListWidgetItem, QWidget

from detector.drawing.palette import class_colours
from detector.editing.assistance import LEAST_CONF
from detector.evaluation.mistakes import KIND_TITLES
from gui.label.assistants import Assistants
from gui.label.workbench import Workbench
from gui.watch.model_picker import ModelPicker
from gui.widgets import ComboBox, Threshold, column, label

NUMBERED_CLASSES = 9
_SETTLING_MILLISECONDS = 200


class Panel(QWidget):
    def __init__(self, bench: Workbench, assistants: Assistants, picker: ModelPicker) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.setFixedWidth(260)
        self._bench, self._assistants = bench, assistants
        self._names: tuple[str, ...] | None = None
        self.classes, self.new_class = QListWidget(), QLineEdit()
        self.classes.setAccessibleName("Classes")
        self.classes.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.classes.setIconSize(QSize(10, 10))
        self.classes.pressed.connect(lambda index: bench.choose_class(bench.document.names[index.row()]))
        self.new_class.setPlaceholderText("Type a class (C)")
        self.new_class.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.new_class.returnPressed.connect(self._choose_typed_class)

        self.conf = Threshold("Confidence", LEAST_CONF, assistants.conf)
        self.conf.changed.connect(assistants.set_conf)
        self.errors = QCheckBox("Show errors, worst first")
        self.errors.clicked.connect(assistants.show_errors)
        self.error_class, self.error_kind = ComboBox("Class of error"), ComboBox("Kind of error")
        self.error_kind.addItem("All kinds", None)
        for kind, title in KIND_TITLES.items():
            self.error_kind.addItem(title.capitalize(), kind)
        for box in (self.error_class, self.error_kind):
            box.currentIndexChanged.connect(self._filter)
        settled = QTimer(self)
        settled.setSingleShot(True)
        settled.timeout.connect(self._filter)
        self.conf.changed.connect(lambda: settled.start(_SETTLING_MILLISECONDS))

        layout = column(
            *(label("CLASSES", "heading"), self.classes, self.new_class),
            *(label("MODELS", "heading"), picker, self.conf, self.errors, self.error_class, self.error_kind),
            spacing=8,
        )
        layout.setContentsMargins(14, 2, 14, 14)
        self.setLayout(layout)
        bench.changed.connect(self._follow)
        assistants.changed.connect(self._follow)
        self._follow()

    def _choose_typed_class(self) -> None:
        typed = self.new_class.text().strip()
        self.new_class.clear()
        self.new_class.clearFocus()
        if typed:
            self._bench.choose_class(typed)

    def _filter(self) -> None:
        self._assistants.filter_errors(self.error_class.currentData(), self.error_kind.currentData())

    def _follow(self) -> None:
        names, current = self._bench.document.names, self._bench.label
        if names != self._names:
            self._list_classes(names)
        self.classes.setCurrentRow(names.index(current) if current else -1)
        self.errors.setEnabled(bool(self._assistants.all))
        self.errors.setChecked(self._assistants.shows_errors)
        for box in (self.error_class, self.error_kind):
            box.setVisible(self._assistants.shows_errors)

    def _list_classes(self, names: tuple[str, ...]) -> None:
        self._names, chosen = names, self.error_class.currentData()
        self.classes.clear()
        with QSignalBlocker(self.error_class):
            self.error_class.clear()
            self.error_class.addItem("All classes", None)
            for number, (name, colour) in enumerate(class_colours(names).items(), start=1):
                item = QListWidgetItem(
                    f"{number}  {name}" if number <= NUMBERED_CLASSES else name, self.classes
                )
                item.setData(Qt.ItemDataRole.DecorationRole, QColor(*colour))
                self.error_class.addItem(name, name)
            self.error_class.setCurrentIndex(max(0, self.error_class.findData(chosen)))
