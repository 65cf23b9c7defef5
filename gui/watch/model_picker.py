"""Choosing the model, and a second one to compare it with. They load in the background."""

from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import QTimer, pyqtSignal
from PyQt6.QtWidgets import QComboBox, QWidget

from detector.models.catalogue import NANO, SUGGESTED
from detector.models.loader import load_model
from detector.models.protocol import Model
from detector.system.hardware import Device
from detector.system.wording import counted
from gui.dialogs import Dialogs
from gui.tasks import Task, Tasks
from gui.widgets import ComboBox, column, label

_NONE, _FROM_FILE, _BY_NAME = "No second model", "From a file…", "By name…"


class ModelPicker(QWidget):
    changed = pyqtSignal(list, tuple)
    """What the user called the models, and the models."""

    def __init__(self, tasks: Tasks, dialogs: Dialogs, device: Device, offers_second: bool = False) -> None:
        """Unless it `offers_second`, the second list shows only when it is asked for or in use."""
        super().__init__()
        self._offers_second = offers_second
        self._tasks, self._dialogs, self.device = tasks, dialogs, device
        self._loaded: list[tuple[str, Model]] = []
        self._loading: Task | None = None
        self.boxes = ComboBox("Model"), ComboBox("Second model")
        for slot, box in enumerate(self.boxes):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            for entry in [_NONE] * slot + [*SUGGESTED, _FROM_FILE, _BY_NAME]:
                box.addItem(entry, entry)
            box.activated.connect(lambda _, slot=slot: self._picked(slot))
        self._runtime = label(style="faint", wrap=True)
        self.setLayout(column(*self.boxes, self._runtime))
        self.boxes[1].setVisible(offers_second)

    def ask_for_second(self) -> None:
        self.boxes[1].show()
        QTimer.singleShot(0, self.boxes[1].showPopup)  # Once it has its place.

    def load(self, names: Sequence[str]) -> None:
        """The models in use stay until the new ones are ready, and also if those fail."""
        names = [str(Path(name).resolve()) if Path(name).is_file() else name for name in names]
        kept = dict(self._loaded)
        if self._loading:
            self._loading.stop()
        self._loading = self._tasks.start(
            f"Loading {' and '.join(Path(name).name for name in names if name not in kept) or 'models'}",
            lambda _: [
                (name, kept.get(name) or load_model(name, str(self.device), self.device.float32))
                for name in names
            ],
            self._use,
            lambda: self._give_up(names),
            abandonable=True,
        )

    def offer(self, model: Path) -> None:
        """Adds a model that was just trained to both lists."""
        self._list(f"{model.parent.name}/{model.name}", str(model))

    def _list(self, title: str, name: str) -> None:
        for box in self.boxes:
            if box.findData(name) < 0:
                box.insertItem(box.count() - 2, title, name)

    def _use(self, loaded: list[tuple[str, Model]]) -> None:
        self._loaded, self._loading = loaded, None
        self._show_loaded()
        self.changed.emit([name for name, _ in loaded], tuple(model for _, model in loaded))

    def _give_up(self, names: Sequence[str]) -> None:
        if self._loading in self._tasks.running:  # A later choice took over.
            return
        self._loading = None
        self._show_loaded()
        if not self._loaded and list(names) != [NANO]:
            self.load([NANO])

    def _show_loaded(self) -> None:
        self.boxes[1].setCurrentIndex(0)
        self.boxes[1].setVisible(self._offers_second or len(self._loaded) == 2)
        for box, (name, model) in zip(self.boxes, self._loaded, strict=False):
            self._list(model.info.name, name)
            box.setCurrentIndex(box.findData(name))
        self._runtime.setText(
            "\n".join(
                f"{counted(len(model.info.names), 'class', 'classes')} · {model.info.runtime}"
                for _, model in self._loaded
            )
        )

    def _picked(self, slot: int) -> None:
        name = self.boxes[slot].currentData()
        if name == _FROM_FILE:
            path = self._dialogs.existing_file("Open a model", "Models (*.onnx *.pt *.pth *.safetensors)")
            name = path and str(path)
        elif name == _BY_NAME:
            name = self._dialogs.text(
                "Model by name", "An Ultralytics, torchvision or Hugging Face name, or a folder:"
            )
        if not name:
            self._show_loaded()
            return
        names = [each for each, _ in self._loaded] or [NANO]
        names[slot : slot + 1] = [] if name == _NONE else [name]
        self.load(names)
