"""Cameras plugged into this machine."""

import itertools
import os
import sys
import time
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import cv2

from detector.arrays import Size
from detector.errors import UserError
from detector.media.picture import Frame, Still

DEFAULT_RESOLUTION = (1280, 720)
_RATE = 30


@dataclass(frozen=True)
class Camera:
    index: int
    name: str = ""
    backend: int = cv2.CAP_ANY
    resolution: Size = DEFAULT_RESOLUTION
    """The camera gives the nearest that it has."""

    @property
    def title(self) -> str:
        return self.name or f"Camera {self.index}"

    def ask_permission(self) -> None:
        """Call on the main thread: macOS asks the user only from there."""
        if sys.platform == "darwin":
            cv2.VideoCapture(self.index, self.backend).release()

    def frames(self) -> Generator[Frame, None, None]:
        """Drivers queue frames, so read without pause and keep the newest. Failure is a UserError."""
        _quieten_opencv()
        index = self._present_index()
        capture = cv2.VideoCapture(index, self.backend)
        try:
            if not capture.isOpened():
                raise UserError(self._why_not(index))
            # Uncompressed, most webcams manage only 10 frames a second at 720p.
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, self.resolution[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self.resolution[1])
            capture.set(cv2.CAP_PROP_FPS, _RATE)
            start = None
            for number in itertools.count():
                delivered, pixels = capture.read()
                if not delivered:
                    raise UserError(
                        f"{self.title} stopped sending. Check its cable." if number else self._why_not(index)
                    )
                start = start or time.monotonic()
                yield Frame(Still(pixels, bgr=True), number, time.monotonic() - start, 1 / _RATE)
        finally:
            capture.release()

    def _present_index(self) -> int:
        """Plugged in again, a camera may get another number, and its old one may go to another camera."""
        if not self.name:
            return self.index
        indices = [camera.index for camera in list_cameras() if camera.name == self.name]
        if not indices:
            raise UserError(f"{self.title} is not connected. Plug it in.")
        return self.index if self.index in indices else indices[0]

    def _why_not(self, index: int) -> str:
        if sys.platform != "linux":
            return f"{self.title} is unplugged, busy or denied. Check other programs and privacy settings."
        node = device_node(index)
        if not node.exists():
            return f"{self.title} is not connected. Plug it in."
        if not os.access(node, os.R_OK | os.W_OK):
            return f"Access to {self.title} is denied. Add yourself to the video group, and log in again."
        return f"{self.title} is in use by another program. Close that one."


def device_node(index: int) -> Path:
    return Path(f"/dev/video{index}")


def list_cameras() -> list[Camera]:
    _quieten_opencv()
    devices = cv2.videoio_registry.enumerateDevices()
    # Each backend lists the same cameras again, and the first is the preferred one.
    return [
        Camera(each.cam_idx, each.cam_name, each.backend)
        for each in devices
        if each.backend == devices[0].backend
    ]


def _quieten_opencv() -> None:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
