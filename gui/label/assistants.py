"""Running models for the editor, in the background: proposals, errors, and boxes carried between frames."""

from collections.abc import Callable, Sequence

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from detector.editing.assistance import Assistant
from detector.editing.frames import can_carry, carried_boxes
from detector.editing.photo import Box, Photo
from detector.evaluation.mistakes import Finding
from detector.models.protocol import Model
from detector.system.progress import Progress
from detector.system.wording import counted, listed
from gui.banner import Banner
from gui.label.workbench import Workbench
from gui.tasks import Task, Tasks


class Assistants(QObject):
    changed = pyqtSignal()

    def __init__(self, bench: Workbench, tasks: Tasks, banner: Banner, conf: float) -> None:
        super().__init__()
        self._bench, self._document, self._tasks, self._banner = bench, bench.document, tasks, banner
        self.all: list[Assistant] = []
        self.conf = conf
        self.shows_errors = False
        self._filter: tuple[str | None, str | None] = None, None
        """A class, and a kind of error."""
        self._errors = np.zeros((0, 0), np.intp)
        """For each model and each photo, as of when the list was last sorted."""
        self._looking: Task | None = None
        bench.moved.connect(self._carry)

    def use(self, models: Sequence[Model]) -> None:
        kept = {id(each.model): each for each in self.all}
        self.all = [kept.get(id(model)) or Assistant(model) for model in models]
        if self.shows_errors:
            self.show_errors(True)
        self.changed.emit()

    def propose(self, only_unlabelled: bool = False) -> None:
        """With the first model, and then lists the photos that it is least sure of first."""
        wanted = ("unlabelled",) if only_unlabelled else ("unlabelled", "model-labelled")
        photos, assistant = self._document.photos, self.all[0]

        def done() -> None:
            proposed = assistant.propose(photos, self._document.names, self.conf)
            proposed = {row: photo for row, photo in proposed.items() if photos[row].status in wanted}
            if not proposed:
                self._banner.show_news("Every photo is checked, so there is nothing to propose.")
                return
            self._bench.apply(lambda: self._document.change(proposed))
            self.shows_errors = False
            self._bench.list_only(sorted(range(len(photos)), key=lambda row: _urgency(photos[row])))
            self.changed.emit()
            self._banner.show_news(
                f"{assistant.model.info.name} proposed boxes for {counted(len(proposed), 'photo')}, "
                "least sure first. Correct them, and press Space to accept."
            )

        self._look([assistant], [photo for photo in photos if photo.status in wanted], done)

    def show_errors(self, shown: bool) -> None:
        photos, names = self._document.photos, self._document.names
        self.shows_errors = False
        if not shown:
            self._stop_looking()
            self._bench.list_only(range(len(photos)), from_the_top=False)
        elif not any(photo.checked for photo in photos):
            self._banner.show_error("Errors are measured against checked photos, and there is none yet.")
        elif strangers := [each.model.info.name for each in self.all if not each.knows_any(names)]:
            self._banner.show_error(
                f"{strangers[0]} knows none of {listed(names)}. Train a model, or choose another."
            )
        else:
            self.shows_errors = True
            self._look(self.all, [photo for photo in photos if photo.checked], self._sort_by_errors)
        self.changed.emit()

    def filter_errors(self, label: str | None, kind: str | None) -> None:
        self._filter = label, kind
        self._sort_by_errors()

    def set_conf(self, conf: float) -> None:
        self.conf = conf
        self.changed.emit()

    def findings(self, slot: int) -> list[Finding] | None:
        if not self.shows_errors or slot >= len(self.all):
            return None
        findings = self.all[slot].judge(self._bench.photo, self._document.names, self.conf)
        return [each for each in findings if self._filter[0] in (None, each.label)]

    def note_of(self, row: int) -> str:
        photo = self._document.photos[row]
        if self.shows_errors and self._errors.size:
            counts = self._errors[:, row].tolist()
            return counted(counts[0], "error") if len(counts) == 1 else " | ".join(map(str, counts))
        if photo.status == "model-labelled":
            return "to check"
        return counted(len(photo.boxes), "box", "boxes") if photo.checked else ""

    def _sort_by_errors(self) -> None:
        if not self.shows_errors:
            return
        photos, names, (label, kind) = self._document.photos, self._document.names, self._filter
        label = label if label in names else None
        self._errors = np.array([each.errors(photos, names, self.conf, label, kind) for each in self.all])
        totals = self._errors.sum(axis=0)
        self._bench.list_only(np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist())
        if not totals.any():
            self._banner.show_news("There is no such error in the checked photos.")

    def _stop_looking(self) -> None:
        if self._looking in self._tasks.running:
            self._looking.stop()

    def _look(
        self, assistants: Sequence[Assistant], photos: Sequence[Photo], done: Callable[[], None]
    ) -> None:
        def work(progress: Progress) -> None:
            for each in assistants:
                each.look_at(photos, progress)

        self._stop_looking()
        title = f"Running {' and '.join(each.model.info.name for each in assistants)}"
        self._looking = self._tasks.start(title, work, lambda _: done())

    def _carry(self, from_row: int) -> None:
        photos, row = self._document.photos, self._bench.row
        before, after = photos[from_row], photos[row]

        def done(boxes: list[Box]) -> None:
            if boxes and after.size and photos[row] is after:  # The user may have been quicker.
                carried = after.with_proposals(boxes, after.size)
                self._bench.apply(lambda: self._document.change({row: carried}))

        if can_carry(before, after):
            self._tasks.start("Carrying the boxes", lambda _: carried_boxes(before, after), done).hide()


def _urgency(photo: Photo) -> tuple[bool, float]:
    return photo.checked, photo.certainty or 0.0
