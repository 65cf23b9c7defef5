"""The label editor: lays out its parts, and joins them to training and to the main window."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QCloseEvent
from PyQt6.QtWidgets import QMainWindow, QStatusBar, QWidget

from detector.editing.document import Document
from detector.editing.photo import Corners
from detector.editing.yolo_copy import save_yolo_copy
from detector.errors import UserError
from detector.evaluation.mistakes import tally
from detector.models.catalogue import NANO
from detector.models.protocol import Model
from detector.system.hardware import Device
from detector.system.wording import counted
from gui.actions import action
from gui.banner import Banner
from gui.dialogs import Dialogs
from gui.label.assistants import Assistants
from gui.label.canvas import PhotoCanvas
from gui.label.panel import NUMBERED_CLASSES, Panel
from gui.label.photo_list import PhotoList, title_of
from gui.label.viewport import Viewport
from gui.label.workbench import Workbench
from gui.menus import Entries, add_menu_bar, add_tool_bar
from gui.preferences import Preferences
from gui.tasks import Tasks
from gui.train.dialog import TrainDialog
from gui.watch.model_picker import ModelPicker
from gui.widgets import STRETCH, column, floating_over, label, row

_LEAST_CHECKED = 3
_ZOOM_STEP = 1.5
_HINTS = {
    "unlabelled": "Drag a box round each object, or press Space if there is none.",
    "model-labelled": "Dashed boxes are proposals. Correct them, and press Space to accept all.",
    "checked": "Drag to add a box, or click one to change it. Space goes on.",
}


class Editor(QMainWindow):
    watch_wanted = pyqtSignal(list)
    """With the names of the models to show beside nano, if any."""
    closed = pyqtSignal()

    def __init__(
        self, document: Document, preferences: Preferences, device: Device, models: list[str]
    ) -> None:
        """`models` set to work at once. Without any, those of the window are loaded and wait to be asked."""
        super().__init__()
        self.document = document
        self.setWindowTitle(f"{document.folder.name} – lookonce")
        self.dialogs = Dialogs(self, preferences)
        self.banner, self.tasks, self.viewport = Banner(), Tasks(), Viewport()
        self.bench = bench = Workbench(document)
        self.assistants = Assistants(bench, self.tasks, self.banner, preferences.conf)
        self.picker = ModelPicker(self.tasks, self.dialogs, device, offers_second=True)
        self.panel = Panel(bench, self.assistants, self.picker)
        self.photos = PhotoList(bench, self.assistants.note_of)
        self.canvases = [PhotoCanvas(bench, self.viewport) for _ in range(2)]
        self.training = TrainDialog(self, self.dialogs)
        self._model_names: list[str] = []
        self._was_warned = False
        self._once_loaded = self._start_helping if models else None
        self._lay_out()
        self._add_commands()
        self._connect()
        self.picker.load(models or preferences.models[:1])
        if document.notes:
            self.banner.show_news(" ".join(document.notes))
        self._refresh()

    def _lay_out(self) -> None:
        self._captions = [label(style="caption") for _ in self.canvases]
        self._panes = [QWidget() for _ in self.canvases]
        for pane, caption, canvas in zip(self._panes, self._captions, self.canvases, strict=True):
            layout = column(canvas, caption, spacing=0)
            layout.setStretchFactor(canvas, 1)
            pane.setLayout(layout)
        panes, centre = QWidget(), QWidget()
        panes.setLayout(row(*self._panes, spacing=1))
        middle = floating_over(panes, column(self.banner, row(STRETCH, self.tasks), STRETCH, margin=10))
        centre.setLayout(row(self.photos, middle, self.panel, spacing=0))
        self.setCentralWidget(centre)
        self.status, bar = label(), QStatusBar()
        bar.addWidget(self.status, 1)
        bar.addPermanentWidget(label(f"Saved as you go, in {self.document.folder.name}", "faint"))
        self.setStatusBar(bar)
        self.canvases[0].setFocus()

    def _add_commands(self) -> None:
        bench, viewport = self.bench, self.viewport
        previous = action(self, "Previous", partial(bench.step, -1), "A", "back", also="Left")
        following = action(self, "Next", partial(bench.step, 1), "D", "forward", also="Right")
        accept = action(self, "Accept", bench.check_and_go_on, "Space", "accept")
        self.propose = action(self, "Propose", self.assistants.propose, "P", "propose")
        self.train = action(self, "Train…", self._train, "Ctrl+T", "train")
        self.watch = action(self, "Watch Beside nano", self._watch, "Ctrl+M", "compare")
        self.save_yolo = action(self, "Save a Copy as YOLO…", self._save_yolo_copy)
        leave = action(self, "Back to Watching", partial(self.watch_wanted.emit, []), "Ctrl+W")
        photo: Entries = [
            previous,
            following,
            None,
            accept,
            action(self, "Reject All Proposals", bench.reject_proposals, "X"),
            action(self, "Mark as Not Checked", bench.uncheck, "U"),
        ]
        view: Entries = [
            action(self, "Zoom In", partial(viewport.zoom, _ZOOM_STEP), "+", also="="),
            action(self, "Zoom Out", partial(viewport.zoom, 1 / _ZOOM_STEP), "-"),
            action(self, "Zoom to Fit", viewport.fit, "F"),
            action(self, "Toggle Errors", self.panel.errors.click, "E"),
        ]
        add_menu_bar(
            self,
            {
                "&File": [self.save_yolo, None, leave, action(self, "Quit", self.close, "Ctrl+Q")],
                "&Edit": self._editing_commands(),
                "&Photo": photo,
                "&Models": [self.propose, self.train, self.watch],
                "&View": view,
            },
        )
        add_tool_bar(self, [previous, following, accept, None, self.propose, self.train, self.watch])
        for number in range(NUMBERED_CLASSES):
            self.addAction(
                action(self, "Choose a Class", partial(self._choose_class, number), str(number + 1))
            )
        for key, by in {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}.items():
            self.addAction(action(self, "Nudge the Box", partial(bench.nudge, *by), f"Shift+{key}"))
        self.addAction(action(self, "Deselect", self._escape, "Esc"))

    def _editing_commands(self) -> Entries:
        bench = self.bench
        return [
            action(self, "Undo", bench.undo, "Ctrl+Z"),
            action(self, "Redo", bench.redo, "Ctrl+Shift+Z", also="Ctrl+Y"),
            None,
            action(self, "Select the Next Box", partial(bench.select_next, 1), "S", also="Down"),
            action(self, "Select the Previous Box", partial(bench.select_next, -1), "W", also="Up"),
            action(self, "Accept the Box", bench.accept_selected, "Y"),
            action(self, "Delete the Box", bench.delete_selected, "Del", also="Backspace"),
            None,
            action(self, "Type a Class", self.panel.new_class.setFocus, "C"),
            action(self, "Rename the Class…", self._rename_class, "F2"),
        ]

    def _connect(self) -> None:
        self.bench.changed.connect(self._refresh)
        self.assistants.changed.connect(self._refresh)
        self.picker.changed.connect(self._models_loaded)
        self.tasks.failed.connect(self._failed)
        self.training.trained.connect(self._trained)
        self.training.model_wanted.connect(lambda path: self.watch_wanted.emit([str(path)]))
        for canvas in self.canvases:
            canvas.drawn.connect(self._add_box)

    def _refresh(self) -> None:
        assistants, photos, photo = self.assistants, self.document.photos, self.bench.photo
        for slot, (pane, caption, canvas) in enumerate(
            zip(self._panes, self._captions, self.canvases, strict=True)
        ):
            canvas.findings = findings = assistants.findings(slot)
            canvas.update()
            pane.setVisible(slot == 0 or findings is not None)
            caption.setText(
                _HINTS[photo.status]
                if findings is None
                else f"{assistants.all[slot].model.info.name}: {tally(findings)}"
            )
        checked = sum(each.checked for each in photos)
        self.status.setText(
            f"{title_of(photo)} is {photo.status}. {checked:,} of {counted(len(photos), 'photo')} checked."
        )
        self.propose.setEnabled(bool(assistants.all))
        self.watch.setEnabled(any(name != NANO for name in self._model_names))

    def _add_box(self, corners: Corners) -> None:
        name = self.bench.label or self.dialogs.text("The first class", "What is in this box?")
        if name:
            self.bench.add(corners, name)

    def _choose_class(self, number: int) -> None:
        for name in self.document.names[number : number + 1]:
            self.bench.choose_class(name)

    def _rename_class(self) -> None:
        old = self.bench.label
        if old and (new := self.dialogs.text("Rename the class", "Its name in every photo:", old)):
            self.bench.apply(lambda: self.document.rename(old, new))

    def _escape(self) -> None:
        self.canvases[0].setFocus()
        self.bench.select(None)

    def _models_loaded(self, names: list[str], models: tuple[Model, ...]) -> None:
        self._model_names = names
        self.assistants.use(models)
        then, self._once_loaded = self._once_loaded, None
        if then:
            then()

    def _failed(self, text: str) -> None:
        self._once_loaded = (
            None  # Or nano, which stands in for a model that fails to load, would do its work.
        )
        self.banner.show_error(text)

    def _start_helping(self) -> None:
        photos = self.document.photos
        if 2 * sum(photo.checked for photo in photos) > len(photos) or len(self.assistants.all) == 2:
            self.assistants.show_errors(True)
        elif any(photo.status == "unlabelled" for photo in photos):
            self.assistants.propose(only_unlabelled=True)

    def _train(self) -> None:
        if sum(photo.checked and bool(photo.boxes) for photo in self.document.photos) < _LEAST_CHECKED:
            self.banner.show_error(
                f"Label at least {_LEAST_CHECKED} photos first. About ten give a useful model."
            )
            return
        self.document.save()
        self.training.offer(self.document.folder)

    def _trained(self, model: Path) -> None:
        self._once_loaded = self.assistants.propose
        self.picker.load([str(model)])

    def _watch(self) -> None:
        self.watch_wanted.emit([name for name in self._model_names if name != NANO][:1])

    def _save_yolo_copy(self) -> None:
        if folder := self.dialogs.new_file("Name a new folder", f"{self.document.folder.name}-yolo", ""):
            work = partial(save_yolo_copy, tuple(self.document.photos), self.document.names, folder)
            self.tasks.start(
                "Copying the checked photos", work, lambda _: self.banner.show_news(f"Saved {folder}")
            )

    def _may_close(self) -> bool:
        """After a save that failed, it tries again, and warns once before it gives the changes up."""
        try:
            if self.document.has_unsaved_changes:
                self.document.save()
        except UserError as error:
            self.banner.show_error(f"{error} Close the window again to give them up.")
            was_warned, self._was_warned = self._was_warned, True
            return was_warned
        return True

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if event and not self._may_close():
            event.ignore()
            return
        self.training.hide()
        self.tasks.stop_all()
        self.training.shut_down()
        self.bench.close()
        self.closed.emit()
