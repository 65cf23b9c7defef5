"""A stand-in for a webcam, beneath the real camera code."""

import time
from collections import deque
from types import SimpleNamespace

import cv2
import numpy as np

_DRIVER_BUFFERS = 4


class StandInCamera:
    """As drivers do, it fills a few buffers in order and then loses new frames until one is read."""

    def __init__(self, pixels, rate=30):
        self.pixels, self.rate = pixels, rate
        self.plugged, self.busy, self.open_handles = True, False, 0
        self.settings, self.changes = {}, 0
        self.exposed_at = []
        """For each frame that was read, in order."""

    def install(self, patch):
        """`patch` is a function like `monkeypatch.setattr`."""
        device = SimpleNamespace(cam_idx=0, cam_name="Desk <b>cam</b> & mic", backend=cv2.CAP_V4L2)
        patch(cv2, "VideoCapture", lambda index, backend: _Capture(self))
        patch(cv2, "videoio_registry", SimpleNamespace(enumerateDevices=lambda: [device] * self.plugged))
        return self


class _Capture:
    def __init__(self, camera):
        self._camera, self._open = camera, camera.plugged and not camera.busy
        self._next_exposure, self._buffers, self._jpeg = time.perf_counter(), deque(), None
        camera.open_handles += self._open

    def isOpened(self):
        return self._open

    def get(self, setting):
        return self._camera.settings.get(setting, 0)

    def set(self, setting, value):
        self._camera.settings[setting] = value
        self._camera.changes += 1

    def read(self):
        camera = self._camera
        if self._jpeg is None:
            size = tuple(
                camera.settings[side] for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
            )
            self._jpeg = cv2.imencode(
                ".jpg", cv2.resize(np.ascontiguousarray(camera.pixels[..., ::-1]), size)
            )[1]
        if not self._buffers:
            time.sleep(max(0, self._next_exposure - time.perf_counter()))
        while self._next_exposure <= time.perf_counter() or not self._buffers:
            if len(self._buffers) < _DRIVER_BUFFERS:
                self._buffers.append(self._next_exposure)
            self._next_exposure += 1 / camera.rate
        if not camera.plugged:
            return False, None
        camera.exposed_at.append(self._buffers.popleft())
        return True, cv2.imdecode(self._jpeg, cv2.IMREAD_COLOR)

    def release(self):
        self._camera.open_handles -= self._open
        self._open = False
