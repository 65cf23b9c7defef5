"""Making menu commands."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QMenu, QWidget

from gui.style.icons import icon

Choice = TypeVar("Choice")


def action(
    parent: QObject,
    text: str,
    run: Callable[[], object],
    shortcut: str = "",
    icon_name: str = "",
    also: str = "",
) -> QAction:
    """`also` is a second shortcut."""
    made = QAction(text, parent)
    made.triggered.connect(lambda: run())
    if shortcut:
        made.setShortcuts([QKeySequence(each) for each in (shortcut, also) if each])
        made.setToolTip(
            f"{text.rstrip('…')} ({made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
        )
    if icon_name:
        made.setIcon(icon(icon_name))
        made.setIconVisibleInMenu(False)
    return made


def menu(parent: QWidget, title: str, entries: Iterable[QAction | QMenu | None] = ()) -> QMenu:
    """None is a separator."""
    made = QMenu(title, parent)
    for entry in entries:
        if entry is None:
            made.addSeparator()
        else:
            made.addAction(entry.menuAction() if isinstance(entry, QMenu) else entry)
    return made


def one_of(
    parent: QWidget,
    title: str,
    choices: dict[str, Choice],
    current: Choice,
    choose: Callable[[Choice], object],
) -> QMenu:
    group = QActionGroup(parent)
    for text, value in choices.items():
        entry = action(group, text, partial(choose, value))
        entry.setCheckable(True)
        entry.setChecked(value == current)
    return menu(parent, title, group.actions())


def switch(
    parent: QObject,
    text: str,
    is_on: bool,
    turn: Callable[[bool], object],
    shortcut: str = "",
    icon_name: str = "",
) -> QAction:
    """A command with a tick."""
    made: QAction = action(parent, text, lambda: turn(made.isChecked()), shortcut, icon_name)
    made.setCheckable(True)
    made.setChecked(is_on)
    return made
