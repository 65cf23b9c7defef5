"""The controls beside the picture. They change the preferences, and say so."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QCheckBox, QLayout, QScrollArea, QWidget

from detector.classes import align
from detector.models.protocol import Model
from detector.pipeline.job import Job, class_names_of
from detector.pipeline.live.choices import LEAST_CONF
from detector.result import Result
from detector.tracking.counting import Count
from gui.actions import action, switch
from gui.preferences import Preferences
from gui.watch.class_list import ClassList
from gui.watch.count_table import CountTable
from gui.watch.inside import InsideControls, InsideTools
from gui.watch.model_picker import ModelPicker
from gui.widgets import STRETCH, ComboBox, Section, Threshold, column, label, row

_SIZES = (256, 320, 416, 512, 640, 800, 1024, 1280)


class Sidebar(QScrollArea):
    """A model and two sliders, with everything else in sections that start closed."""

    changed = pyqtSignal()

    def __init__(self, preferences: Preferences, picker: ModelPicker, inside: InsideTools) -> None:
        super().__init__()
        self._preferences = preferences
        self.conf = Threshold("Confidence", LEAST_CONF, preferences.conf)
        self.conf.setToolTip("Boxes that score less than this are hidden.")
        self.conf.changed.connect(lambda value: self._set(conf=value))
        self.iou = Threshold("Overlap (IoU)", 0, preferences.iou)
        self.iou.changed.connect(lambda value: self._set(iou=value))
        self.overlay = self._check_box("Overlay the two models", "overlay")
        self.overlay.hide()
        self.classes = ClassList()
        self.classes.changed.connect(lambda shown, blurred: self._set(classes=shown, blur=blurred))
        self.inside = InsideControls(inside)
        self.sections = {
            "inside": Section("See inside", self.inside),
            "options": Section("Options", self._options()),
            "counts": Section("Counts", self._counts()),
            "classes": Section("Classes and blur", self.classes),
        }
        self._lay_out(picker)
        inside.toggle.toggled.connect(
            lambda is_on: self._open_only("inside" if is_on else preferences.section)
        )

        conf = self.conf.slider
        self.commands = [
            action(self, "Raise Confidence", lambda: conf.setValue(conf.value() + 5), "]"),
            action(self, "Lower Confidence", lambda: conf.setValue(conf.value() - 5), "["),
            self._command_for(self.track, "Track Objects", "T"),
            self._command_for(self.boxes, "Show Boxes", "H"),
        ]
        self.follow_job(None)
        self.follow((), (), "")

    def _options(self) -> QLayout:
        chosen = self._preferences.size
        self.input_size = size = ComboBox("Input size")
        for side in (None, *sorted({*_SIZES, chosen or _SIZES[0]})):
            size.addItem(str(side or "The model's own"), side)
        size.setCurrentIndex(max(0, size.findData(chosen)))
        size.currentIndexChanged.connect(lambda: self._set(size=size.currentData()))
        self.track = self._check_box("Track objects", "track")
        self.boxes = self._check_box("Show boxes", "boxes")
        tiles = self._check_box("Tiles, for small objects", "tiles")
        return column(self.boxes, self.track, tiles, row(label("Input size"), STRETCH, size), spacing=8)

    def _counts(self) -> QLayout:
        self.counts, self.counts_note = CountTable(), label(style="faint", wrap=True)
        self.whole_file = QCheckBox("For the whole file")
        self.whole_file.toggled.connect(lambda: self._show_counts())
        self._counted: tuple[Sequence[Count], Sequence[Count]] = (), ()
        return column(self.counts, self.whole_file, self.counts_note)

    def _lay_out(self, picker: ModelPicker) -> None:
        layout = column(label("Model"), picker, self.overlay, self.conf, self.iou, spacing=8)
        layout.setContentsMargins(14, 12, 14, 12)
        for section in self.sections.values():
            layout.addWidget(section)
        layout.addStretch()
        content = QWidget()
        content.setObjectName("sidebar")
        content.setLayout(layout)
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(300)

        classes = self.sections["classes"]
        classes.heading.toggled.connect(lambda is_open: layout.setStretchFactor(classes, int(is_open)))
        for name, section in self.sections.items():
            section.heading.clicked.connect(partial(self._heading_clicked, name))
        self._open_only(self._section_in_use() or self._preferences.section)

    def _section_in_use(self) -> str:
        """What changes the picture is not left out of sight at the start."""
        chosen = self._preferences
        if chosen.classes is not None or chosen.blur:
            return "classes"
        return "options" if chosen.size or chosen.tiles or not chosen.boxes else ""

    def _heading_clicked(self, name: str, is_open: bool) -> None:
        self._set(section=name if is_open else "")
        self._open_only(self._preferences.section)

    def _open_only(self, wanted: str) -> None:
        """One at a time, so that it has room on a laptop's screen."""
        for name, section in self.sections.items():
            section.heading.setChecked(name == wanted)

    def _check_box(self, text: str, name: str) -> QCheckBox:
        box = QCheckBox(text)
        box.setChecked(getattr(self._preferences, name))
        box.clicked.connect(lambda on: self._set(**{name: on}))
        return box

    def _command_for(self, box: QCheckBox, text: str, shortcut: str) -> QAction:
        def click(_: bool) -> None:
            box.click()
            command.setChecked(box.isChecked())

        command: QAction = switch(self, text, box.isChecked(), click, shortcut)
        box.toggled.connect(command.setChecked)
        return command

    def _set(self, **values: Any) -> None:
        vars(self._preferences).update(values)
        self.changed.emit()

    def suit(self, models: Sequence[Model]) -> None:
        preferences, names = self._preferences, class_names_of(models)
        if preferences.classes is not None and not (align(preferences.classes, names) >= 0).any():
            preferences.classes = None  # A filter for another model would hide everything.
        self.classes.offer(names, preferences.classes, preferences.blur)
        self.iou.setEnabled(any(model.info.uses_nms for model in models))
        self.iou.setToolTip(
            "NMS removes a box that overlaps a better one by more than this."
            if self.iou.isEnabled()
            else "This model needs no NMS."
        )
        self.input_size.setEnabled(any(model.info.resizable for model in models))
        self.overlay.setVisible(len(models) == 2)

    def follow_job(self, job: Job | None) -> None:
        counts = bool(job and job.regions)
        self.track.setChecked(counts or self._preferences.track)
        self.track.setEnabled(not counts)
        if counts and self.sections["counts"].isHidden():
            self._open_only("counts")
        self.sections["counts"].setVisible(counts)
        self.track.setToolTip("Lines and zones count tracked objects." if counts else "")

    def follow(self, results: Sequence[Result], totals: Sequence[Count], counts_note: str) -> None:
        """`totals` are those of the whole file, if they are known."""
        self.classes.show_counts([result.detections.counts() for result in results])
        self._counted = results[0].counts if results else (), totals
        self._show_counts()
        self.counts_note.setText(counts_note)
        self.counts_note.setVisible(bool(counts_note))

    def _show_counts(self) -> None:
        so_far, totals = self._counted
        self.counts.show_counts(totals if totals and self.whole_file.isChecked() else so_far)
        self.whole_file.setVisible(bool(totals))
