"""The controls beside the picture. They change the preferences, and say so."""

from collections.abc import Sequence
from typing import Any

from PyQt6.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QComboBox, QScrollArea, QWidget

from detector.classes import align
from detector.models.protocol import Model
from detector.pipeline.job import Job, class_names_of
from detector.pipeline.live.choices import LEAST_CONF
from detector.result import Result
from gui.actions import action
from gui.preferences import Preferences
from gui.watch.class_list import ClassList
from gui.watch.model_picker import ModelPicker
from gui.widgets import STRETCH, Threshold, column, label, row

_SIZES = (256, 320, 416, 512, 640, 800, 1024, 1280)


class Sidebar(QScrollArea):
    changed = pyqtSignal()

    def __init__(self, preferences: Preferences, picker: ModelPicker) -> None:
        super().__init__()
        self._preferences = preferences
        self.conf = Threshold("Confidence", LEAST_CONF, preferences.conf)
        self.conf.changed.connect(lambda value: self._set(conf=value))
        self.iou = Threshold("Overlap (IoU)", 0, preferences.iou)
        self.iou.changed.connect(lambda value: self._set(iou=value))
        self.input_size = size = QComboBox()
        size.setAccessibleName("Input size")
        for side in (None, *sorted({*_SIZES, preferences.size or _SIZES[0]})):
            size.addItem(str(side or "The model's own"), side)
        size.setCurrentIndex(max(0, size.findData(preferences.size)))
        size.currentIndexChanged.connect(lambda: self._set(size=size.currentData()))
        self.overlay = self._switch("Overlay the two models", "overlay")
        self.track = self._switch("Track objects", "track")
        self.boxes = self._switch("Show boxes", "boxes")
        self.classes = ClassList()
        self.classes.changed.connect(lambda shown, blurred: self._set(classes=shown, blur=blurred))
        self._counts_heading, self.counts = label("LINES AND ZONES", "heading"), label(wrap=True)
        self.counts_note = label(style="faint", wrap=True)
        conf = self.conf.slider
        self.commands = [
            action(self, "Raise Confidence", lambda: conf.setValue(conf.value() + 5), "]"),
            action(self, "Lower Confidence", lambda: conf.setValue(conf.value() - 5), "["),
            action(self, "Track or Not", self.track.click, "T"),
            action(self, "Show or Hide Boxes", self.boxes.click, "H"),
        ]

        content = QWidget()
        content.setObjectName("sidebar")
        layout = column(
            *(label("MODELS", "heading"), picker, self.overlay),
            *(label("DETECTION", "heading"), self.conf, self.iou, row(label("Input size"), STRETCH, size)),
            *(self.boxes, self.track, self._switch("Tiles, for small objects", "tiles")),
            *(self._counts_heading, self.counts, self.counts_note, label("CLASSES", "heading"), self.classes),
            spacing=8,
        )
        layout.setContentsMargins(14, 2, 14, 14)
        layout.setStretchFactor(self.classes, 1)
        content.setLayout(layout)
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(300)
        self.overlay.hide()
        self.follow((), "")

    def _switch(self, text: str, name: str) -> QCheckBox:
        box = QCheckBox(text)
        box.setChecked(getattr(self._preferences, name))
        box.toggled.connect(lambda on: self._set(**{name: on}))
        return box

    def _set(self, **values: Any) -> None:
        vars(self._preferences).update(values)
        self.changed.emit()

    def suit(self, models: Sequence[Model]) -> None:
        preferences, names = self._preferences, class_names_of(models)
        if preferences.classes is not None and not (align(preferences.classes, names) >= 0).any():
            preferences.classes = None  # A filter for another model would hide everything.
        self.classes.offer(names, preferences.classes, preferences.blur)
        self.iou.setEnabled(any(model.info.uses_nms for model in models))
        self.iou.setToolTip("" if self.iou.isEnabled() else "This model needs no suppression of overlaps.")
        self.input_size.setEnabled(any(model.info.resizable for model in models))
        self.overlay.setVisible(len(models) == 2)

    def follow_job(self, job: Job | None) -> None:
        counts = bool(job and job.regions)
        with QSignalBlocker(self.track):
            self.track.setChecked(counts or self._preferences.track)
        self.track.setEnabled(not counts)
        self.track.setToolTip("Lines and zones count tracked objects." if counts else "")

    def follow(self, results: Sequence[Result], counts_note: str) -> None:
        self.classes.show_counts([result.detections.counts() for result in results])
        lines = [
            f"{count.region.name}: {count.by_class}" for result in results[:1] for count in result.counts
        ]
        self.counts.setText("\n".join(lines))
        for widget in (self._counts_heading, self.counts):
            widget.setVisible(bool(lines))
        self.counts_note.setText(counts_note)
        self.counts_note.setVisible(bool(lines and counts_note))
