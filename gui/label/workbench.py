"""Where the user is in a document, and what each command does there."""

from collections.abc import Callable, Iterable, Sequence

from PyQt6.QtCore import QObject, pyqtSignal

from detector.arrays import Size
from detector.editing.document import Document
from detector.editing.photo import Box, Corners, Photo
from detector.errors import UserError
from detector.system.failures import log_failure
from gui.label.pictures import Picture, Pictures


class Workbench(QObject):
    moved = pyqtSignal(int)
    """To another photo, from the one in this row."""
    changed = pyqtSignal()
    """The labels, the classes or the selection."""
    reordered = pyqtSignal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document, self._pictures = document, Pictures()
        self.order: Sequence[int] = range(len(document.photos))
        """The rows that are listed."""
        self.row = 0
        self.picture: Picture | None = None
        self.complaint = ""
        """Why there is no picture."""
        self.selected: int | None = None
        self._label = ""
        self.go_to(next((row for row, photo in enumerate(document.photos) if not photo.checked), 0))

    def close(self) -> None:
        self._pictures.close()
        self.document.close()

    @property
    def photo(self) -> Photo:
        return self.document.photos[self.row]

    @property
    def size(self) -> Size:
        return self.photo.size or (self.picture.size if self.picture else (1, 1))

    @property
    def label(self) -> str | None:
        """The class of the next box."""
        names = self.document.names
        return self._label if self._label in names else next(iter(names), None)

    @property
    def position(self) -> int:
        return self.order.index(self.row) if self.row in self.order else -1

    def go_to(self, row: int) -> None:
        before, self.row, self.selected = self.row, row, None
        near = (self.position + step for step in (1, -1, 2))
        then = [self.document.photos[self.order[at]].path for at in near if 0 <= at < len(self.order)]
        try:
            self.picture, self.complaint = self._pictures.get(self.photo.path, then), ""
        except (UserError, OSError) as error:
            self.picture, self.complaint = None, log_failure(error)
        self.moved.emit(before)
        self.changed.emit()

    def step(self, by: int) -> None:
        if 0 <= self.position + by < len(self.order):
            self.go_to(self.order[self.position + by])

    def list_only(self, rows: Sequence[int], from_the_top: bool = True) -> None:
        self.order = rows
        self.reordered.emit()
        self.go_to(rows[0] if rows and from_the_top else self.row)

    def select(self, index: int | None) -> None:
        self.selected = index
        self.changed.emit()

    def select_next(self, by: int) -> None:
        if count := len(self.photo.boxes):
            self.select(0 if self.selected is None else (self.selected + by) % count)

    def add(self, corners: Corners, label: str) -> None:
        self._label, self.selected = self.document.spelling_of(label), len(self.photo.boxes)
        self._set([*self.photo.boxes, Box(corners, self._label)])

    def move_selected(self, corners: Corners) -> None:
        self._change_selected(lambda box: box.moved_to(corners))

    def nudge(self, right: int, down: int) -> None:
        if self.selected is not None:
            x1, y1, x2, y2 = self.photo.boxes[self.selected].corners
            if min(x1 + right, y1 + down) >= 0 and x2 + right <= self.size[0] and y2 + down <= self.size[1]:
                self.move_selected((x1 + right, y1 + down, x2 + right, y2 + down))

    def choose_class(self, typed: str) -> None:
        """For the selected box, and for those drawn next."""
        self._label = label = self.document.spelling_of(typed)
        if self.selected is not None:
            self._change_selected(lambda box: box.accepted()._replace(label=label))
        elif label not in self.document.names:
            self.apply(lambda: self.document.change({}, [label]))
        else:
            self.changed.emit()

    def accept_selected(self) -> None:
        self._change_selected(Box.accepted)

    def delete_selected(self) -> None:
        if (gone := self.selected) is not None:
            self.selected = None
            self._set(box for index, box in enumerate(self.photo.boxes) if index != gone)

    def reject_proposals(self) -> None:
        self.selected, photo = None, self.photo
        if photo.own_boxes != photo.boxes:
            self._set(photo.own_boxes)

    def check_and_go_on(self) -> None:
        if not self.photo.checked:
            self._put(self.photo.accepted(self.size))
        self.step(1)

    def uncheck(self) -> None:
        if self.photo.checked:
            self.apply(lambda: self.document.change({self.row: self.photo.unchecked()}))

    def undo(self) -> None:
        self._travel(self.document.undo)

    def redo(self) -> None:
        self._travel(self.document.redo)

    def apply(self, change: Callable[[], object]) -> None:
        """A change that could not be saved has still been made, and must show."""
        try:
            change()
        finally:
            if self.selected is not None and self.selected >= len(self.photo.boxes):
                self.selected = None
            self.changed.emit()

    def _travel(self, through_history: Callable[[], list[int]]) -> None:
        def travel() -> None:
            rows = through_history()
            if len(rows) == 1 and rows[0] != self.row:
                self.go_to(rows[0])

        self.apply(travel)

    def _change_selected(self, change: Callable[[Box], Box]) -> None:
        boxes = self.photo.boxes
        changed = tuple(change(box) if index == self.selected else box for index, box in enumerate(boxes))
        if changed != boxes:
            self._set(changed)
        else:
            self.changed.emit()

    def _set(self, boxes: Iterable[Box]) -> None:
        self._put(self.photo.edited(boxes, self.size))

    def _put(self, photo: Photo) -> None:
        if self.picture:
            self.apply(lambda: self.document.change({self.row: photo}))
