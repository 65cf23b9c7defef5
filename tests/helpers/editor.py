"""Using the editor with the mouse and the keyboard, on a video of an object that no model knows."""

import av
import cv2
import numpy as np
from PyQt6.QtCore import QPointF
from PyQt6.QtGui import QKeySequence
from PyQt6.QtTest import QTest

from tests.helpers.window import LEFT

_SIZE, _RATE, _SECONDS, _RADIUS = (320, 240), 10, 20, 22


def gadget_box(time):
    x, y = 160 + 110 * np.sin(0.7 * time), 120 + 75 * np.sin(1.1 * time + 1)
    return x - _RADIUS, y - _RADIUS, x + _RADIUS, y + _RADIUS


def write_gadget_video(path):
    noise = np.random.default_rng(0).integers(60, 200, (12, 16, 3), np.uint8)
    backdrop = cv2.resize(noise, _SIZE, interpolation=cv2.INTER_CUBIC)
    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", rate=_RATE, width=_SIZE[0], height=_SIZE[1])
        for index in range(_RATE * _SECONDS):
            x, y = np.add(gadget_box(index / _RATE)[:2], _RADIUS).round().astype(int).tolist()
            pixels = cv2.circle(backdrop.copy(), (x, y), _RADIUS, (250, 240, 20), -1)
            cv2.drawMarker(pixels, (x, y), (0, 0, 0), cv2.MARKER_STAR, 2 * _RADIUS - 8, 2)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        video.mux(stream.encode())
    return path


def at(editor, x, y):
    """From the photo's pixels."""
    return editor.canvases[0].transform.map(QPointF(x, y)).toPoint()


def drag(editor, x1, y1, x2, y2, button=LEFT):
    start, end = at(editor, x1, y1), at(editor, x2, y2)
    QTest.mousePress(editor.canvases[0], button, pos=start)
    QTest.mouseMove(editor.canvases[0], end)
    QTest.mouseRelease(editor.canvases[0], button, pos=end)


def click(editor, x, y, twice=False):
    QTest.mouseClick(editor.canvases[0], LEFT, pos=at(editor, x, y))
    if twice:
        QTest.mouseDClick(editor.canvases[0], LEFT, pos=at(editor, x, y))


def press(editor, *keys):
    for key in keys:
        QTest.keySequence(editor.focusWidget() or editor, QKeySequence(key))


def type_class(editor, name):
    press(editor, "C")
    QTest.keyClicks(editor.focusWidget(), name)
    press(editor, "Return")
