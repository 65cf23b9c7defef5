"""Reading the window, and using the mouse on its picture."""

from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def labels(window, model=0):
    view = window.stage.view
    return view.results[model].detections.labels if view and len(view.results) > model else []


def frame(window):
    return window.stage.view and window.stage.view.feed_frame.frame.index


def is_examined(window):
    """Whether the boxes on show are those of the very frame on show. Under load they come later."""
    view = window.stage.view
    return bool(view and view.inference and view.inference.feed_frame is view.feed_frame)


def press(window, key):
    """Through the window's shortcuts, which need it to be the active one."""
    window.activateWindow()
    assert QTest.qWaitForWindowActive(window)
    QTest.keyClick(window, key)


def _on_stage(window, point):
    pane = window.stage.view.panes[0]
    height, width = pane.bgra.shape[:2]
    return QPoint(pane.left + round(point[0] * width), pane.top + round(point[1] * height))


def click(window, *points):
    """Points are fractions of the picture."""
    for point in points:
        QTest.mouseClick(window.stage, LEFT, pos=_on_stage(window, point))


def double_click(window, point):
    QTest.mouseDClick(window.stage, LEFT, pos=_on_stage(window, point))


def drag(window, start, end):
    QTest.mousePress(window.stage, LEFT, pos=_on_stage(window, start))
    QTest.mouseRelease(window.stage, LEFT, pos=_on_stage(window, end))
