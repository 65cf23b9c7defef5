"""The main window: lays out its parts and joins them to the session."""

from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QWindowStateChangeEvent
from PyQt6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QWidget

from detector.errors import UserError
from detector.media.sources import parse_source_or_folder
from detector.media.video.camera import list_cameras
from detector.models.loader import FILE_SUFFIXES
from detector.models.protocol import Model
from detector.pipeline.job import Job
from detector.pipeline.live.feeds import Notice
from detector.pipeline.live.meter import Meter
from detector.pipeline.live.view import View
from detector.system.failures import describe
from detector.system.hardware import Device
from gui.actions import action, one_of, switch
from gui.autosave import Autosave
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
from gui.watch.album_strip import AlbumStrip
from gui.watch.exports import Exports
from gui.watch.inside import InsideControls, InsideTools
from gui.watch.model_picker import ModelPicker
from gui.watch.moments import Moments
from gui.watch.presenting import Presenting
from gui.watch.region_tools import RegionTools
from gui.watch.session import Session
from gui.watch.sidebar import Sidebar
from gui.watch.source_menus import SourceMenus
from gui.watch.stage import Stage
from gui.watch.status import Status
from gui.watch.surveyor import Surveyor
from gui.watch.transport import Transport
from gui.watch.welcome import Welcome
from gui.widgets import STRETCH, column, floating_over, row

_REFRESH_MILLISECONDS, _IDLE_MILLISECONDS = 150, 1700
_SIZE = QSize(1320, 780)


class Window(QMainWindow):
    closed = pyqtSignal()

    def __init__(self, launch: Launch) -> None:
        super().__init__()
        stored, complaint = Preferences.load()
        self.preferences = preferences = replace(stored, **launch.preferences)
        self._autosave = Autosave(preferences)
        self._typed_options = launch.options
        apply_theme(preferences.theme)
        self._make_parts(launch.device)
        self._lay_out()
        self._add_commands()
        self._connect()

        self.picker.load(preferences.models)
        self.session.open(None)
        self.sources.open(launch.source, then=partial(self._begin, launch))
        self.tasks.start(
            "Looking for cameras", lambda _: list_cameras(), self.welcome.offer, abandonable=True
        ).hide()
        if complaint:
            self.banner.show_error(complaint)

    def _make_parts(self, device: Device) -> None:
        preferences = self.preferences
        self.session = session = Session(preferences)
        self.dialogs = dialogs = Dialogs(self, preferences)
        self.tasks = tasks = Tasks()
        self.banner = banner = Banner()
        self.meter, self.stage, self.status = Meter(), Stage(), Status()
        self.sources = SourceMenus(self, session, preferences, dialogs, tasks)
        self.exports = Exports(self, session, tasks, dialogs, banner)
        self.regions = RegionTools(self, session, self.stage, tasks, dialogs, banner)
        self.picker = ModelPicker(tasks, dialogs, device)
        self.inside = InsideTools(session)
        self.sidebar = Sidebar(preferences, self.picker, self.inside)
        self.comparing = CompareTools(self, session, tasks, dialogs, banner)
        self.transport = Transport(session, preferences, self.comparing.find_disagreement)
        self.album = AlbumStrip(session)
        self.surveyor = Surveyor(session, must_wait=self.exports.need_every_core)
        self.moments = Moments(
            self, session, self.surveyor, self.transport.timeline, self.stage.sketch, banner
        )
        self.presenting = Presenting(self, session, self.stage)
        self.welcome = Welcome(session.open, self.sources.ask_for_file)
        self.training = TrainDialog(self, dialogs)
        self.labelling = LabelSwitch(self, session, self.picker, tasks, dialogs, preferences)
        self.help = Help(self, session, banner)

    def _begin(self, launch: Launch) -> None:
        if launch.marks is not None:
            self.session.set_marks(launch.marks)
        self.presenting.turn(launch.present)

    def _lay_out(self) -> None:
        self._pages, self._strips, centre = QStackedWidget(), QWidget(), QWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.stage)
        self._strips.setLayout(column(self.transport, self.album, spacing=0))
        floating = column(
            self.banner,
            STRETCH,
            row(STRETCH, self.tasks),
            row(STRETCH, self.presenting.controls),
            row(STRETCH, self.presenting.rate),
            margin=10,
        )
        picture = column(floating_over(self._pages, floating), self._strips, spacing=0)
        picture.setStretch(0, 1)
        centre.setLayout(row(picture, self.sidebar, spacing=0))
        self.setCentralWidget(centre)
        self.setStatusBar(self.status)
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        screen = self.screen()
        self.resize(_SIZE.boundedTo(screen.availableSize() * 0.95) if screen else _SIZE)
        self.restoreGeometry(QByteArray.fromBase64(self.preferences.geometry.encode()))
        self._pages.setFocus()

    def _add_commands(self) -> None:
        sources, exports, transport, sidebar = self.sources, self.exports, self.transport, self.sidebar
        train = action(self, "Train…", self.show_training, "Ctrl+T", "train")
        compare = action(self, "Compare…", self._ask_for_second_model, "Ctrl+M", "compare")
        reports = [self.comparing.video_report, self.comparing.dataset_report]
        themes = {theme.capitalize(): theme for theme in THEMES}
        self._panel = switch(self, "Side Panel", True, sidebar.setVisible, "Ctrl+B")
        view: Entries = [
            *self.inside.commands,
            None,
            self.presenting.toggle,
            sources.mirror,
            self._panel,
            one_of(self, "Theme", themes, self.preferences.theme, self.set_theme),
        ]
        menus: dict[str, Entries] = {
            "&File": [
                *sources.commands,
                None,
                *exports.commands,
                None,
                action(self, "Quit", self.close, "Ctrl+Q"),
            ],
            "&Playback": [
                *transport.commands,
                *self.album.commands,
                None,
                transport.disagreement,
                *self.moments.commands,
            ],
            "&Detection": sidebar.commands,
            "D&raw": self.regions.commands,
            "&Models": [compare, *reports, None, self.labelling.menu, train],
            "&View": view,
            "&Help": self.help.commands,
        }
        menu_bar = add_menu_bar(self, menus)
        watching: Entries = [sources.file, sources.cameras, None, self.inside.toggle, self.presenting.toggle]
        saving: Entries = [exports.snapshot, exports.record, exports.copy, self.regions.count]
        tool_bar = add_tool_bar(self, [*watching, None, *saving, None, self.labelling.menu, train, compare])
        self.addAction(action(self, "Cancel", self.escape, "Esc"))

        sliders = [sidebar.conf.twin(), sidebar.iou.twin()]
        for slider in sliders:
            slider.setFixedWidth(170)
        self.presenting.arrange(
            surroundings=[menu_bar, tool_bar, self.status, sidebar, self._strips],
            controls=[
                transport.play,
                *self.album.commands,
                *sliders,
                InsideControls(self.inside, in_one_row=True),
                sources.mirror,
                transport.loop,
            ],
        )

    def _ask_for_second_model(self) -> None:
        self.presenting.turn(False)
        if not self._panel.isChecked():
            self._panel.trigger()
        self.picker.ask_for_second()

    def _connect(self) -> None:
        session = self.session
        session.opened.connect(self._source_opened)
        session.shown.connect(self.stage.show_view)
        session.noticed.connect(self._noticed)
        session.preferences_changed.connect(self._preferences_changed)
        self.stage.painted.connect(self._painted)
        self.stage.viewport_changed.connect(
            lambda size, density: session.engine.choose(viewport=size, density=density)
        )
        self.stage.sketch.clicked.connect(self.inside.pick)
        self.regions.drawing_began.connect(lambda: self.inside.turn(False))
        self.sidebar.changed.connect(session.apply_preferences)
        self.picker.changed.connect(self._models_loaded)
        self.surveyor.advanced.connect(self._refresh)
        self.surveyor.failed.connect(self.banner.add_error)
        self.tasks.failed.connect(self.banner.show_error)
        self._autosave.failed.connect(self.banner.show_error)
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
        self.transport.play.triggered.connect(self._refresh)

    def _preferences_changed(self) -> None:
        self.sidebar.follow_job(self.session.job)
        self._show_standing_error()
        self._autosave.soon()

    def _show_standing_error(self) -> None:
        self.banner.set_standing(self.session.refusal or self.session.engine.failure)

    def _source_opened(self) -> None:
        source, album = self.session.source, self.session.album
        title = source and source.title
        self.setWindowTitle(f"{title} – lookonce" if title else "lookonce")
        self.meter = Meter()
        self.banner.clear()
        # Between the files of a folder the last picture stays, so that stepping does not flicker.
        self.stage.clear(f"Opening {title}…", keep_picture=bool(album and album.position))
        self._pages.setCurrentWidget(self.stage if source else self.welcome)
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
                self._autosave.set_for_this_run(option, list(names or ()))

    def _noticed(self, notice: Notice) -> None:
        if notice.text is None:
            self.banner.stop_waiting()
        elif notice.retrying:
            self.banner.show_waiting(f"{notice.text} Trying again…")
        else:
            if notice.fatal and self.session.view is None:
                if self.session.album:
                    self.stage.clear("This file cannot be shown.")
                else:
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
        self.status.show_reading(self.meter.read(), view.captions if view else (), self.session.is_paused)
        self.presenting.show_rate(self.status.rate.text())
        self.sidebar.follow(results, self.surveyor.totals, self.surveyor.counts_note)
        self.transport.follow(comparing=len(results) == 2)
        self._show_standing_error()
        self.inside.refresh()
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
        self._autosave.soon()

    def _follow_system_theme(self) -> None:
        apply_theme(self.preferences.theme)

    def show_training(self) -> None:
        self.training.show()
        self.training.raise_()

    def escape(self) -> None:
        """Ends one thing: what is being drawn or searched for, else presenting, else seeing inside."""
        is_waiting = self.banner.is_waiting
        self.regions.cancel()
        self.moments.cancel()
        if self.presenting.is_on and not is_waiting:
            self.presenting.turn(False)
        elif not is_waiting:
            self.inside.turn(False)

    def changeEvent(self, event: QEvent | None) -> None:
        was = event.oldState() if isinstance(event, QWindowStateChangeEvent) else Qt.WindowState.WindowNoState
        if was & Qt.WindowState.WindowFullScreen and not self.isFullScreen():  # By the system's own way out.
            self.presenting.turn(False)
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (data := event.mimeData()) and data.hasUrls():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (data := event.mimeData()) and data.hasUrls():
            dropped = data.urls()[0].toLocalFile() or data.urls()[0].toString()
            if dropped.lower().endswith(FILE_SUFFIXES):
                self.picker.load([dropped])
            else:
                self.sources.open(parse_source_or_folder(dropped))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        geometry = self.presenting.usual_geometry or self.saveGeometry()
        self.preferences.geometry = geometry.toBase64().data().decode()
        self.hide()
        self.training.hide()
        self.labelling.close()
        self.session.engine.open(None)
        self.tasks.stop_all()
        self.surveyor.close()
        self.training.shut_down()
        self.session.engine.close()
        self._autosave.now()
        self.closed.emit()
