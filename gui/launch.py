"""Getting the process ready for Qt, and running the window in it."""

import ctypes
import importlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import cv2

from detector.errors import UserError
from detector.system.failures import explain
from detector.system.hardware import share_one_heap
from gui.preferences import Launch

_QT_LIBRARIES = "libegl1 libgl1 libxcb-cursor0 libxkbcommon-x11-0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"


def prepare_for_qt() -> None:
    # OpenCV's wheel points Qt at its own plugins, which are for another Qt.
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if "cv2" in os.environ.get(name, ""):
            del os.environ[name]
    share_one_heap()
    cv2.setNumThreads(0)  # Each stage has its own thread already.
    if sys.platform == "win32":
        # The task bar otherwise takes the window for Python's, and shows Python's icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("lookonce")
        for module in filter(find_spec, ("onnxruntime", "torch")):  # These fail to load once Qt has.
            importlib.import_module(module)
    if sys.platform == "linux" and not (
        os.environ.get("QT_QPA_PLATFORM") or os.environ.get("WAYLAND_DISPLAY")
    ):
        if not os.environ.get("DISPLAY"):
            raise UserError("There is no screen to open the window on. Without one, use: lookonce annotate")
        try:
            ctypes.CDLL("libxcb-cursor.so.0")  # Without it Qt aborts the process.
        except OSError as error:
            raise _missing_library(error) from None


def _missing_library(error: Exception) -> UserError:
    return UserError(
        f"Qt lacks a system library ({error}). On Debian or Ubuntu: sudo apt install {_QT_LIBRARIES}"
    )


def launch(request: Launch) -> None:
    prepare_for_qt()
    try:
        from PyQt6.QtWidgets import QApplication
    except ImportError as error:
        raise _missing_library(error) from None
    from gui.style.icons import app_icon
    from gui.window import Window

    app = QApplication(["lookonce"])
    app.setWindowIcon(app_icon())
    app.setQuitOnLastWindowClosed(False)
    window = Window(request)
    window.closed.connect(lambda: app.exit())

    def show_failure(error: BaseException | None) -> None:
        if error:
            window.show_failure(explain(error))

    sys.excepthook = lambda _kind, error, _trace: show_failure(error)  # PyQt would abort.
    threading.excepthook = lambda failure: show_failure(failure.exc_value)
    with _closing_on_signals(window.close):
        if request.document:
            window.labelling.edit(request.document, request.editor_models)
        else:
            window.show()
        app.exec()


@contextmanager
def _closing_on_signals(close: Callable[[], object]) -> Iterator[None]:
    """Python handles a signal only when it next runs, so a byte on a socket wakes Qt's loop for it."""
    from PyQt6.QtCore import QSocketNotifier, QTimer

    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)  # type: ignore[call-overload]
        notifier.activated.connect(lambda _: reader.recv(1))
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, lambda *_: QTimer.singleShot(0, close))
        yield
        signal.set_wakeup_fd(-1)
