"""Choosing a view of the model's inside, and stepping through NMS."""

from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QObject, QSignalBlocker, pyqtSignal
from PyQt6.QtWidgets import QComboBox, QSizePolicy, QWidget

from detector.inside.inspection import Click, InsideView, Inspection
from detector.inside.trace import Trace
from gui.actions import action, switch
from gui.menus import Entries
from gui.watch.session import Session
from gui.widgets import ComboBox, column, row, tool

_TITLES: dict[InsideView, str] = {"grid": "Grid", "candidates": "Candidates", "nms": "NMS", "box": "One Box"}


class InsideTools(QObject):
    changed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._chosen, self._is_on = Inspection("grid"), False
        """What was chosen outlasts turning the view off."""
        self.toggle = switch(self, "See Inside", False, self.turn, "0", "inside")
        self.views = {
            view: switch(self, title, False, partial(self._show, view), str(key))
            for key, (view, title) in enumerate(_TITLES.items(), start=1)
        }
        self.next_level = action(self, "Next Level of the Grid", self._next_level, "G")
        self.step_back = action(self, "Previous Step of NMS", partial(self._step, -1), ",", "left")
        self.step = action(self, "Next Step of NMS", partial(self._step, 1), ".", "right")
        self.step_back.setIconText("Back")
        self.step.setIconText("Step")
        self.commands: Entries = [
            self.toggle,
            *self.views.values(),
            None,
            self.next_level,
            self.step_back,
            self.step,
        ]
        session.preferences_changed.connect(self._apply)

    @property
    def inspection(self) -> Inspection | None:
        return self._chosen if self._is_on else None

    @property
    def class_names(self) -> list[str]:
        return sorted(set(self._session.class_names), key=str.casefold)

    @property
    def strides(self) -> list[int]:
        return sorted({level.stride for trace in self._traces if trace.grid for level in trace.grid.levels})

    @property
    def _traces(self) -> list[Trace]:
        view = self._session.view
        return [inside.trace for inside in view.drawing.insides] if view else []

    def turn(self, is_on: bool) -> None:
        self._is_on = is_on
        self.choose(step=None)

    def choose(self, **changes: Any) -> None:
        self._chosen = replace(self._chosen, **changes)
        self._apply()

    def pick(self, x: float, y: float) -> None:
        if self._is_on:
            self.choose(view="box", click=Click(x, y))

    def refresh(self) -> None:
        feed = self._session.engine.feed
        if self._chosen.step is not None and feed and feed.playing:
            self.choose(step=None)
        self.changed.emit()

    def _show(self, view: InsideView, is_on: bool) -> None:
        self._chosen = replace(self._chosen, view=view)
        self.turn(is_on)

    def _next_level(self) -> None:
        options = [None, *self.strides]
        now = options.index(self._chosen.stride) if self._chosen.stride in options else 0
        self._is_on = True
        self.choose(view="grid", stride=options[(now + 1) % len(options)])

    def _step(self, by: int) -> None:
        """The steps go round: no box yet, each box in turn, and then the whole outcome."""
        if feed := self._session.engine.feed:
            feed.play(False)
        last = max((len(trace.candidates) for trace in self._traces), default=0)
        steps = [*range(last + 1), None]
        now = steps.index(self._chosen.step) if self._chosen.step in steps else -1
        self._is_on = True
        self.choose(view="nms", step=steps[(now + by) % len(steps)])

    def _apply(self) -> None:
        job = self._session.job
        has_grid = bool(job and any(model.info.has_grid for model in job.models))
        uses_nms = bool(job and job.uses_nms)
        allowed = {"grid": has_grid, "candidates": bool(job), "nms": uses_nms, "box": bool(job)}
        if job and not allowed[self._chosen.view]:
            self._chosen = replace(self._chosen, view="candidates")
        if self._chosen.label not in self._session.class_names:
            self._chosen = replace(self._chosen, label=None)
        for view, command in self.views.items():
            command.setEnabled(allowed[view])
            command.setChecked(self._is_on and view == self._chosen.view)
        self.toggle.setChecked(self._is_on)
        self.next_level.setEnabled(has_grid)
        self.step.setEnabled(uses_nms)
        self.step_back.setEnabled(uses_nms)
        self._session.engine.choose(inspection=self.inspection)
        self.changed.emit()


class InsideControls(QWidget):
    """A button for each view, and the choices of the one that is on."""

    def __init__(self, tools: InsideTools, in_one_row: bool = False) -> None:
        super().__init__()
        self.setObjectName("inside")
        self._tools = tools
        self.level, self.label = ComboBox("Level"), ComboBox("What the grid shows")
        self.label.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.label.setMinimumContentsLength(8)
        self.level.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.level.currentIndexChanged.connect(lambda: tools.choose(stride=self.level.currentData()))
        self.label.currentIndexChanged.connect(lambda: tools.choose(label=self.label.currentData()))
        self._steps = [tool(each, with_text=True) for each in (tools.step_back, tools.step)]
        views = [tool(each) for each in tools.views.values()]
        for button in (*views, *self._steps):
            button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        buttons = row(*views, spacing=4)
        choices = row(self.level, self.label, *self._steps, spacing=4)
        self.setLayout((row if in_one_row else column)(buttons, choices))
        tools.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        inspection = self._tools.inspection
        view = inspection and inspection.view
        for box in (self.level, self.label):
            box.setVisible(view == "grid")
        for button in self._steps:
            button.setVisible(view == "nms")
        if inspection and view == "grid":
            strides = [(f"Stride {stride}", stride) for stride in self._tools.strides]
            _offer(self.level, [("All levels", None), *strides], inspection.stride)
            names = [(name, name) for name in self._tools.class_names]
            _offer(self.label, [("Any object", None), *names], inspection.label)


def _offer(box: ComboBox, entries: list[tuple[str, Any]], chosen: object) -> None:
    """It is left alone if nothing has changed, since its list may be open."""
    values = [value for _, value in entries]
    with QSignalBlocker(box):
        if values != [box.itemData(at) for at in range(box.count())]:
            box.clear()
            for text, value in entries:
                box.addItem(text, value)
        if box.currentData() != chosen:
            box.setCurrentIndex(values.index(chosen) if chosen in values else 0)
