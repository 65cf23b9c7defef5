"""Drawing, editing, saving and loading lines, zones and areas to blur."""

import itertools
from functools import partial

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QWidget

from detector.arrays import Floats
from detector.errors import UserError
from detector.media.sources import File, path_of
from detector.pipeline.live.blur_areas import follow_area
from detector.system.outputs import Claims
from detector.system.wording import clock
from detector.tracking.regions import BlurArea, Mark, Region, check_suit_source, encode_regions, load_regions
from gui.actions import action, menu
from gui.banner import Banner
from gui.dialogs import Dialogs
from gui.style.icons import icon
from gui.tasks import Tasks
from gui.watch.region_dialog import RegionDialog
from gui.watch.session import Session
from gui.watch.sketch import Shape
from gui.watch.stage import Stage
from gui.widgets import literal

_FILES = "Lines, zones and areas to blur (*.json)"
_HOW: dict[Shape, str] = {
    "line": "Click the two ends of the line. Esc cancels.",
    "zone": "Click each corner of the zone, and double-click the last. Esc cancels.",
    "area": "Drag a box round what should be blurred. Esc cancels.",
}


class RegionTools(QObject):
    drawing_began = pyqtSignal()

    def __init__(
        self, parent: QWidget, session: Session, stage: Stage, tasks: Tasks, dialogs: Dialogs, banner: Banner
    ) -> None:
        super().__init__()
        self._parent, self._session, self._stage = parent, session, stage
        self._tasks, self._dialogs, self._banner = tasks, dialogs, banner
        self.line = action(parent, "Draw a Line", partial(self._draw, "line"), "L", "line")
        self.zone = action(parent, "Draw a Zone", partial(self._draw, "zone"), "Z", "zone")
        self.area = action(parent, "Draw an Area to Blur", partial(self._draw, "area"), "B")
        self.edit = menu(parent, "Edit")
        self.edit.aboutToShow.connect(self._list_marks)
        self.undo = action(parent, "Undo", lambda: session.set_marks(session.marks[:-1]), "Ctrl+Z")
        self.load = action(parent, "Load Lines and Zones…", self._load)
        self.save = action(parent, "Save Lines and Zones…", self._save)
        self.commands = [
            self.line,
            self.zone,
            self.area,
            None,
            self.edit,
            self.undo,
            None,
            self.load,
            self.save,
        ]
        self.count = menu(parent, "Count", [self.line, self.zone])
        self.count.setIcon(icon("line"))
        stage.sketch.drawn.connect(self._add)
        stage.sketch.reshaped.connect(self._replace)
        stage.sketch.opened.connect(self._edit)
        session.preferences_changed.connect(self.refresh)

    def refresh(self) -> None:
        session = self._session
        ready, job = session.view is not None, session.job
        for each in (self.line, self.zone, self.load, self.count):
            each.setEnabled(ready)
        self.area.setEnabled(ready and isinstance(session.source, File))
        has_marks = ready and bool(session.marks)
        for needs_marks in (self.edit, self.undo, self.save):
            needs_marks.setEnabled(has_marks)
        are_shown = job and job.boxes and not session.engine.choices.inspection
        self._stage.sketch.regions = job.regions if job and are_shown else ()

    def cancel(self) -> None:
        self._stage.begin_drawing(None)
        self._banner.stop_waiting()

    def _draw(self, shape: Shape) -> None:
        if shape == "area" and self._session.player:
            self._session.player.play(False)
        self.drawing_began.emit()
        self._stage.begin_drawing(shape)
        self._banner.show_waiting(_HOW[shape])

    def _add(self, shape: Shape, points: tuple[tuple[float, ...], ...]) -> None:
        self._banner.stop_waiting()
        if shape == "area":
            self._add_area(np.sort(points, axis=0).ravel())
            return
        taken = [region.name for region in self._session.regions]
        name = next(name for number in itertools.count(1) if (name := f"{shape} {number}") not in taken)
        self._session.add_mark(Region(name, points), self._session.source)
        self._banner.show_news(f"Drag {name} or its corners to change it, and double-click it to name it.")

    def _add_area(self, box: Floats) -> None:
        session = self._session
        source, start = session.source, session.time
        if (box[2:] <= box[:2]).any():
            raise UserError("That box is flat. Drag from one corner to the opposite one.")
        if session.player is None:
            session.add_mark(BlurArea(((start, *box),)), source)
            return
        assert session.view
        path, picture = session.player.source.path, session.view.feed_frame.frame.picture.size
        seconds = self._dialogs.number("Area to blur", "Follow and blur it for this many seconds:", 2)
        if seconds is not None:
            self._tasks.start(
                "Following the area",
                partial(follow_area, path, picture, box, start, seconds),
                lambda area: session.add_mark(area, source),
            )

    def _list_marks(self) -> None:
        self.edit.clear()
        for mark in self._session.marks:
            if isinstance(mark, Region):
                entry = action(self.edit, f"{literal(mark.name)}…", partial(self._edit, mark))
            else:
                text = f"Remove the Blur from {clock(mark.path[0][0])} to {clock(mark.path[-1][0])}"
                entry = action(self.edit, text, partial(self._replace, mark, None))
            self.edit.addAction(entry)

    def _edit(self, region: Region) -> None:
        session = self._session
        others = [each for each in session.regions if each != region]
        dialog = RegionDialog(self._parent, region, others, session.class_names)
        dialog.accepted.connect(lambda: self._replace(region, dialog.region))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _replace(self, old: Mark, new: Mark | None) -> None:
        marks = (new if mark == old else mark for mark in self._session.marks)
        self._session.set_marks(tuple(filter(None, marks)))

    def _load(self) -> None:
        if path := self._dialogs.existing_file("Load lines, zones and areas to blur", _FILES):
            marks = load_regions(path)
            check_suit_source(marks, self._session.source)
            self._session.set_marks(marks)

    def _save(self) -> None:
        if path := self._dialogs.new_file("Save lines, zones and areas to blur", "regions.json", _FILES):
            with Claims(sources=[path_of(self._session.source)]) as claims:
                claims.file(path, replace=True).save(encode_regions(self._session.marks))
            self._banner.show_news(f"Saved {path}. Give it to lookonce annotate as --regions.")
