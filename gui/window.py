"""The main window: lays out its parts and joins them to the session."""

import copy
from dataclasses import replace
from typing import Any

from PyQt6.QtCore import QByteArray, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QWidget

from detector.errors import UserError
from detector.media.sources import parse_source
from detector.media.video.camera import list_cameras
from detector.models.loader import FILE_SUFFIXES
from detector.models.protocol import Model
from detector.pipeline.job import Job
from detector.pipeline.live.feeds import Notice
from detector.pipeline.live.meter import Meter
from detector.pipeline.live.view import View
from detector.system.failures import describe, log_failure
from gui.actions import action, one_of
from gui.banner import Banner
from gui.compare.tools import CompareTools
from gui.dialogs import Dialogs
from gui.help import Help
from gui.label.switch import LabelSwitch
from gui.menus import Entries, add_menu_bar, add_tool_bar
from gui.preferences import Launch, Preferences
from gui.style.icons import app_icon
from gui.style.theme import THEMES, apply_theme
from gui.tasks import Tasks
from gui.train.dialog import TrainDialog
from gui.watch.exports import Exports
from gui.watch.model_picker import ModelPicker
from gui.watch.moments import Moments
from gui.watch.region_tools import RegionTools
from gui.watch.session import Session
from gui.watch.sidebar import Sidebar
from gui.watch.source_menus import SourceMenus
from gui.watch.stage import Stage
from gui.watch.status import Status
from gui.watch.surveyor import Surveyor
from gui.watch.transport import Transport
from gui.watch.welcome import Welcome
from gui.widgets import column, row

_REFRESH_MILLISECONDS, _IDLE_MILLISECONDS = 150, 1700
_SAVE_MILLISECONDS = 250


class Window(QMainWindow):
    closed = pyqtSignal()

    def __init__(self, launch: Launch) -> None:
        super().__init__()
        stored, complaint = Preferences.load()
        self.preferences = preferences = replace(stored, **launch.preferences)
        self._saved = copy.deepcopy(preferences)
        self._typed_options = launch.options
        apply_theme(preferences.theme)
        self.session, self.meter = Session(preferences), Meter()
        self.dialogs = dialogs = Dialogs(self, preferences)
        self.banner, self.tasks, self.stage, self.status = Banner(), Tasks(), Stage(), Status()
        self.sources = SourceMenus(self, self.session, preferences, dialogs)
        self.exports = Exports(self, self.session, self.tasks, dialogs, self.banner)
        self.regions = RegionTools(self, self.session, self.stage, self.tasks, dialogs, self.banner)
        self.picker = ModelPicker(self.tasks, dialogs, launch.device)
        self.sidebar = Sidebar(preferences, self.picker)
        self.comparing = CompareTools(self, self.session, self.tasks, dialogs, self.banner)
        self.transport = Transport(self.comparing.find_disagreement)
        self.surveyor = Surveyor(self.session)
        self.moments = Moments(
            self, self.session, self.surveyor, self.transport.timeline, self.stage.sketch, self.banner
        )
        self.welcome = Welcome(self.session.open, self.sources.ask_for_file)
        self.training = TrainDialog(self, dialogs)
        self.labelling = LabelSwitch(self, self.session, self.picker, self.tasks, dialogs, preferences)
        self.help = Help(self, self.session, self.banner)
        self._lay_out()
        self._connect()

        self.picker.load(preferences.models)
        self.session.open(launch.source)
        if launch.marks is not None:
            self.session.set_marks(launch.marks)
        self.tasks.start(
            "Looking for cameras", lambda _: list_cameras(), self.welcome.offer, abandonable=True
        ).hide()
        if complaint:
            self.banner.show_error(complaint)

    def _lay_out(self) -> None:
        self._pages, centre = QStackedWidget(), QWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.stage)
        picture = column(self.banner, self._pages, self.tasks, self.transport, spacing=0)
        picture.setStretchFactor(self._pages, 1)
        centre.setLayout(row(picture, self.sidebar, spacing=0))
        self.setCentralWidget(centre)
        self.setStatusBar(self.status)
        self._add_commands()
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        self.resize(1320, 780)
        self.restoreGeometry(QByteArray.fromBase64(self.preferences.geometry.encode()))
        self._pages.setFocus()

    def _add_commands(self) -> None:
        sources, exports, regions = self.sources, self.exports, self.regions
        train = action(self, "Train…", self.show_training, "Ctrl+T", "train")
        compare = action(self, "Compare", self.picker.boxes[1].showPopup, "Ctrl+M", "compare")
        themes = {theme.capitalize(): theme for theme in THEMES}
        view: Entries = [
            one_of(self, "Theme", themes, self.preferences.theme, self.set_theme),
            action(self, "Show or Hide Controls", self._toggle_controls, "Ctrl+B"),
            action(self, "Full Screen", self._toggle_full_screen, "F"),
        ]
        leave = action(self, "Quit", self.close, "Ctrl+Q")
        add_menu_bar(
            self,
            {
                "&File": [*sources.commands, None, *exports.commands, None, leave],
                "&Playback": [
                    *self.transport.commands,
                    None,
                    self.transport.disagreement,
                    *self.moments.commands,
                ],
                "&Detection": self.sidebar.commands,
                "D&raw": regions.commands,
                "&Models": [
                    compare,
                    self.comparing.video_report,
                    self.comparing.dataset_report,
                    None,
                    self.labelling.menu,
                    train,
                ],
                "&View": view,
                "&Help": self.help.commands,
            },
        )
        opening: Entries = [sources.file, sources.cameras, sources.stream]
        saving = [exports.snapshot, exports.record, exports.copy]
        add_tool_bar(
            self,
            [
                *opening,
                None,
                *saving,
                None,
                regions.line,
                regions.zone,
                None,
                self.labelling.menu,
                train,
                compare,
            ],
        )
        self.addAction(action(self, "Cancel", self.escape, "Esc"))

    def _toggle_controls(self) -> None:
        self.sidebar.setVisible(not self.sidebar.isVisible())

    def _toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _connect(self) -> None:
        session = self.session
        session.opened.connect(self._source_opened)
        session.shown.connect(self.stage.show_view)
        session.refused.connect(self.banner.show_error)
        session.noticed.connect(self._noticed)
        self.stage.painted.connect(self._painted)
        self.stage.viewport_changed.connect(
            lambda size, density: session.engine.choose(viewport=size, density=density)
        )
        self.sidebar.changed.connect(session.apply_preferences)
        self.picker.changed.connect(self._models_loaded)
        session.preferences_changed.connect(lambda: self.sidebar.follow_job(session.job))
        self.surveyor.advanced.connect(self._refresh)
        self.surveyor.failed.connect(self.banner.add_error)
        self.tasks.failed.connect(self.banner.show_error)
        self.training.trained.connect(self.picker.offer)
        self.training.model_wanted.connect(
            lambda path: self.picker.load([self.preferences.models[0], str(path)])
        )
        if hints := QApplication.styleHints():
            hints.colorSchemeChanged.connect(self._follow_system_theme)
        # Figures are refreshed a few times a second while frames come, once more after, and then never.
        self._soon, self._when_idle = QTimer(self), QTimer(self)
        for timer in (self._soon, self._when_idle):
            timer.setSingleShot(True)
            timer.timeout.connect(self._refresh)
        # Changes are saved together, so that dragging a slider does not write at every step.
        self._saving = QTimer(self)
        self._saving.setSingleShot(True)
        self._saving.timeout.connect(self._save_preferences)
        session.preferences_changed.connect(self._save_soon)

    def _save_soon(self) -> None:
        if not self._saving.isActive():
            self._saving.start(0 if self.preferences.regions != self._saved.regions else _SAVE_MILLISECONDS)

    def _save_preferences(self) -> None:
        if self.preferences == self._saved:
            return
        try:
            self.preferences.save_changes(since=self._saved)
        except OSError as error:
            self.banner.show_error(f"Settings, lines and zones cannot be saved. {log_failure(error)}")
        else:
            self._saved = copy.deepcopy(self.preferences)

    def _source_opened(self) -> None:
        source = self.session.source
        title = source and source.title
        self.setWindowTitle(f"{title} – lookonce" if title else "lookonce")
        self.meter = Meter()
        self.banner.show_error(self.session.refusal)
        self.stage.clear(f"Opening {title}…")
        self._pages.setCurrentWidget(self.stage if source else self.welcome)
        self.transport.attach(self.session.player)
        self._refresh()

    def _models_loaded(self, names: list[str], models: tuple[Model, ...]) -> None:
        self.preferences.models = names
        typed, self._typed_options = self._typed_options, {}
        if typed:
            self._check_typed_options(models, typed)
        self.sidebar.suit(models)
        self.session.use(models)
        self._refresh()

    def _check_typed_options(self, models: tuple[Model, ...], typed: dict[str, Any]) -> None:
        """As any command would, now that there are models to check them against."""
        try:
            job = Job.of(models, **typed)
        except UserError as error:
            self.banner.show_error(describe(error))
            return
        # They may have been given by number.
        for option, names in (("classes", job.settings.classes), ("blur", job.blur)):
            if option in typed:
                for preferences in (self.preferences, self._saved):
                    setattr(preferences, option, list(names or ()))

    def _noticed(self, notice: Notice) -> None:
        if notice.text is None:
            self.banner.stop_waiting()
        elif notice.retrying:
            self.banner.show_waiting(f"{notice.text} Trying again…")
        else:
            if notice.fatal and self.session.view is None:
                self.session.open(None)
            self.banner.show_error(notice.text)
        self._refresh()

    def _painted(self, view: View) -> None:
        self.meter.painted(view)
        self._when_idle.start(_IDLE_MILLISECONDS)
        if not self._soon.isActive():
            self._soon.start(_REFRESH_MILLISECONDS)

    def _refresh(self) -> None:
        view = self.session.view
        results = view.results if view else ()
        self.status.show_reading(self.meter.read(), view.captions if view else ())
        self.sidebar.follow(results, self.surveyor.counts_note)
        self.transport.follow(self.session.time, comparing=len(results) == 2)
        self.exports.refresh()
        self.comparing.refresh()
        self.regions.refresh()
        self.moments.refresh()

    def show_failure(self, text: str) -> None:
        """From any thread, in whichever window is on show."""
        editor = self.labelling.editor
        (editor.tasks if editor and editor.isVisible() else self.tasks).failed.emit(text)

    def set_theme(self, theme: str) -> None:
        self.preferences.theme = theme
        apply_theme(theme)
        self._save_soon()

    def _follow_system_theme(self) -> None:
        apply_theme(self.preferences.theme)

    def show_training(self) -> None:
        self.training.show()
        self.training.raise_()

    def escape(self) -> None:
        self.regions.cancel()
        self.moments.cancel()
        if self.isFullScreen():
            self.showNormal()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (data := event.mimeData()) and data.hasUrls():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (data := event.mimeData()) and data.hasUrls():
            dropped = data.urls()[0].toLocalFile() or data.urls()[0].toString()
            if dropped.lower().endswith(FILE_SUFFIXES):
                self.picker.load([dropped])
            else:
                self.session.open(parse_source(dropped))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.preferences.geometry = self.saveGeometry().toBase64().data().decode()
        self.hide()
        self.training.hide()
        self.labelling.close()
        self.session.engine.open(None)
        self.tasks.stop_all()
        self.surveyor.close()
        self.training.shut_down()
        self.session.engine.close()
        self._save_preferences()
        self.closed.emit()
