"""Laying commands out as the menu bar and the tool bar."""

from collections.abc import Mapping, Sequence

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMainWindow, QMenu, QMenuBar, QToolBar, QToolButton

from gui.actions import menu

Entries = Sequence[QAction | QMenu | None]
"""None is a separator."""


def add_menu_bar(window: QMainWindow, menus: Mapping[str, Entries]) -> QMenuBar:
    bar = QMenuBar(window)
    for title, entries in menus.items():
        bar.addMenu(menu(window, title, entries))
    window.setMenuBar(bar)
    window.addActions(bar.actions())  # So that their keys work while the bar is hidden.
    return bar


def add_tool_bar(window: QMainWindow, entries: Entries) -> QToolBar:
    tools = QToolBar("Tools", window)
    tools.setMovable(False)
    tools.setIconSize(QSize(18, 18))
    tools.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    tools.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
    for entry in entries:
        command = entry.menuAction() if isinstance(entry, QMenu) else entry
        if command is None:
            tools.addSeparator()
            continue
        command.setIconText(command.text().rstrip("…"))
        tools.addAction(command)
        if isinstance(entry, QMenu) and isinstance(dropdown := tools.widgetForAction(command), QToolButton):
            dropdown.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    window.addToolBar(tools)
    return tools
