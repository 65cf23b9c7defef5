import threading

import pytest
from PyQt6.QtWidgets import QFileDialog

from detector.media.sources import SAMPLE, Video
from gui.launch import prepare_for_qt
from gui.preferences import Launch
from gui.watch import model_picker
from gui.window import Window
from tests.helpers.window import frame, is_examined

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


@pytest.fixture
def paused(open_window, until):
    window = open_window(Video(SAMPLE))
    window.session.player.step(forward=False)
    window.session.player.seek(0)
    until(lambda: frame(window) == 0 and is_examined(window) and window.exports.copy.isEnabled())
    return window


@pytest.fixture
def use_model(monkeypatch):
    """Makes every name load this model."""
    return lambda model: monkeypatch.setattr(model_picker, "load_model", lambda *_, **__: model)
