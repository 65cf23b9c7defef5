"""Going from watching to labelling and back. The editor takes the main window's place on the screen."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtWidgets import QMainWindow

from detector.datasets.layout import absolute
from detector.errors import UserError
from detector.media.sources import SAMPLE, VIDEO_SUFFIXES, Live, Source, Video, file_source
from detector.models.catalogue import NANO
from detector.system.progress import Progress
from gui.actions import action, menu
from gui.dialogs import Dialogs
from gui.preferences import Preferences
from gui.style.icons import icon
from gui.tasks import Tasks
from gui.watch.model_picker import ModelPicker
from gui.watch.session import Session

if TYPE_CHECKING:
    from detector.editing.document import Document
    from gui.label.editor import Editor


class LabelSwitch:
    def __init__(
        self,
        window: QMainWindow,
        session: Session,
        picker: ModelPicker,
        tasks: Tasks,
        dialogs: Dialogs,
        preferences: Preferences,
    ) -> None:
        self._window, self._session, self._picker = window, session, picker
        self._tasks, self._dialogs, self._preferences = tasks, dialogs, preferences
        self.editor: Editor | None = None
        self._watched: Source | None = None
        self.resume = action(window, "Continue Labelling", self._resume)
        self.this_video = action(window, "This Video", self._label_this_video, "Ctrl+L")
        self.video = action(window, "Another Video…", self._ask_for_video)
        self.folder = action(window, "A Folder of Photos, or a Data Set…", self._ask_for_folder)
        self.menu = menu(window, "Label", [self.resume, self.this_video, self.video, self.folder])
        self.menu.setIcon(icon("label"))
        session.opened.connect(self._refresh)
        self._refresh()

    def edit(self, document: "Document", models: list[str]) -> None:
        from gui.label.editor import Editor

        self.close()
        self.editor = Editor(document, self._preferences, self._picker.device, models)
        self.editor.watch_wanted.connect(self._watch)
        self.editor.closed.connect(self._editor_closed)
        self.editor.training.trained.connect(self._picker.offer)
        self._show_editor()

    def close(self) -> None:
        editor, self.editor = self.editor, None
        if editor:
            editor.close()
            editor.deleteLater()

    def _refresh(self) -> None:
        self.resume.setVisible(self.editor is not None)
        self.this_video.setEnabled(isinstance(self._session.source, Video))

    def _label_this_video(self) -> None:
        source = self._session.source
        if isinstance(source, Video) and source.path == SAMPLE:  # Its own folder is part of the program.
            self._open(source.path, Path.home() / "lookonce-sample-labels")
        elif isinstance(source, Video):
            self._open(source.path)

    def _ask_for_video(self) -> None:
        kinds = " ".join(f"*{suffix}" for suffix in sorted(VIDEO_SUFFIXES))
        if path := self._dialogs.existing_file("Choose a video to label", f"Videos ({kinds})"):
            self._open(path)

    def _ask_for_folder(self) -> None:
        if path := self._dialogs.folder("Choose a folder of photos, or a data set"):
            self._open(path)

    def _open(self, source: Path, folder: Path | None = None) -> None:
        def work(progress: Progress) -> "Document":
            from detector.editing.opening import open_document

            return open_document(source, folder, progress)

        self._check_blur_is_off()
        if self.editor and absolute(source) in (self.editor.document.folder, *self.editor.document.sources):
            self._show_editor()
        else:
            self._tasks.start(f"Opening {source.name}", work, partial(self.edit, models=[]))

    def _check_blur_is_off(self) -> None:
        if self._session.engine.choices.blurs:
            raise UserError(
                "Blur is on, and the editor would show and save sharp pictures. "
                "Turn it off, or export a blurred copy and label that."
            )

    def _resume(self) -> None:
        self._check_blur_is_off()
        self._show_editor()

    def _show_editor(self) -> None:
        if self.editor:
            self._watched = self._session.source or self._watched
            self._session.open(None)
            _swap(self._window, self.editor)

    def _watch(self, models: list[str]) -> None:
        assert self.editor
        photo = self.editor.bench.photo
        shown = photo.video_time.video if photo.video_time and photo.video_time.video.exists() else photo.path
        if models:
            self._picker.load([NANO, *models])
        self._session.open(self._watched if isinstance(self._watched, Live) else file_source(shown))
        _swap(self.editor, self._window)

    def _editor_closed(self) -> None:
        """By the user, to whom it is the program's window."""
        if self.editor:
            self.editor = None
            self._window.close()


def _swap(shown: QMainWindow, hidden: QMainWindow) -> None:
    hidden.restoreGeometry(shown.saveGeometry())
    hidden.show()
    hidden.activateWindow()
    shown.hide()
