import threading

import pytest
from PyQt6.QtWidgets import QFileDialog

from gui.launch import prepare_for_qt
from gui.preferences import Launch
from gui.window import Window

prepare_for_qt()


@pytest.fixture
def open_window(qtbot):
    """Opens windows, and checks that closing them ends every thread."""
    windows = []

    def open_window(source=None, **preferences):
        windows.append(window := Window(Launch(source, preferences)))
        window.show()
        window.activateWindow()
        return window

    yield open_window
    for window in windows:
        window.close()
        window.deleteLater()
    assert not [
        each for each in threading.enumerate() if each.name.startswith("lookonce") and not each.daemon
    ]


@pytest.fixture
def until(qtbot):
    def until(condition):
        qtbot.waitUntil(lambda: bool(condition()), timeout=90_000)
        return condition()

    return until


@pytest.fixture
def answer(monkeypatch):
    """Sets the path that the next file dialog returns."""

    def answer(path):
        for name in ("getSaveFileName", "getOpenFileName"):
            monkeypatch.setattr(QFileDialog, name, lambda *_: (str(path), ""))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))
        return path

    return answer
