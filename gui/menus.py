"""The menu bar and the tool bar."""

from typing import TYPE_CHECKING

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu, QMenuBar, QToolBar, QToolButton

from gui.actions import action, menu, one_of
from gui.style.theme import THEMES

if TYPE_CHECKING:
    from gui.window import Window


def add_menus(window: "Window") -> None:
    sources, exports, regions, sidebar = window.sources, window.exports, window.regions, window.sidebar
    train = action(window, "Train…", window.show_training, "Ctrl+T", "train")
    compare = action(window, "Compare", window.picker.boxes[1].showPopup, "Ctrl+M", "compare")
    conf = sidebar.conf.slider
    themes = {theme.capitalize(): theme for theme in THEMES}
    menus: dict[str, list[QAction | QMenu | None]] = {
        "&File": [
            *(
                sources.file,
                sources.cameras,
                sources.stream,
                sources.recent,
                sources.sample,
                sources.close,
                None,
            ),
            *(exports.snapshot, exports.record, exports.copy, exports.detections, exports.dataset, None),
            action(window, "Quit", window.close, "Ctrl+Q"),
        ],
        "&Playback": [*window.transport.commands, None, window.transport.disagreement],
        "&Detection": [
            action(window, "Raise Confidence", lambda: conf.setValue(conf.value() + 5), "]"),
            action(window, "Lower Confidence", lambda: conf.setValue(conf.value() - 5), "["),
            action(window, "Track or Not", sidebar.track.toggle, "T"),
        ],
        "&Count": [
            regions.line,
            regions.zone,
            regions.undo,
            None,
            regions.load,
            regions.save,
            regions.counts,
        ],
        "&Models": [compare, exports.video_report, exports.dataset_report, None, train],
        "&View": [
            one_of(window, "Theme", themes, window.preferences.theme, window.set_theme),
            action(
                window, "Show or Hide Controls", lambda: sidebar.setVisible(not sidebar.isVisible()), "Ctrl+B"
            ),
            action(
                window,
                "Full Screen",
                lambda: window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen),
                "F",
            ),
        ],
    }
    bar = QMenuBar(window)
    for title, entries in menus.items():
        bar.addMenu(menu(window, title, entries))
    window.setMenuBar(bar)
    window.addAction(action(window, "Cancel", window.escape, "Esc"))

    tools = QToolBar("Tools", window)
    tools.setMovable(False)
    tools.setIconSize(QSize(18, 18))
    tools.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    tools.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
    cameras = sources.cameras.menuAction()
    for group in (
        (sources.file, cameras, sources.stream),
        (exports.snapshot, exports.record, exports.copy),
        (regions.line, regions.zone),
        (compare, train),
    ):
        if tools.actions():
            tools.addSeparator()
        for each in filter(None, group):
            each.setIconText(each.text().rstrip("…"))
            tools.addAction(each)
    if isinstance(dropdown := tools.widgetForAction(cameras), QToolButton):
        dropdown.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    window.addToolBar(tools)
