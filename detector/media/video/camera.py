"""Cameras plugged into this machine."""

import itertools
import os
import sys
import threading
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

    def frames(self, stop: threading.Event) -> Generator[Frame, None, None]:
        """Drivers queue frames, so read without pause and keep the newest. Failure is a UserError."""
        _quieten_opencv()
        if sys.platform == "darwin" and not _allowed_by_macos(stop):
            raise UserError(
                f"Access to {self.title} is denied. Allow it in System Settings, under Privacy & Security."
            )
        index = self._present_index()
        capture = cv2.VideoCapture(index, self.backend)
        try:
            if not capture.isOpened():
                raise UserError(self._why_not(index))
            self._configure(capture)
            start = None
            for number in itertools.count():
                delivered, pixels = capture.read()
                if not delivered:
                    raise UserError(
                        f"{self.title} stopped sending. Check its cable." if number else self._why_not(index)
                    )
                start = start or time.perf_counter()
                yield Frame(Still(pixels, bgr=True), number, time.perf_counter() - start, 1 / _RATE)
        finally:
            capture.release()

    def _configure(self, capture: cv2.VideoCapture) -> None:
        wanted = {
            # Uncompressed, most webcams manage only 10 frames a second at 720p.
            cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"MJPG"),
            cv2.CAP_PROP_FRAME_WIDTH: self.resolution[0],
            cv2.CAP_PROP_FRAME_HEIGHT: self.resolution[1],
            cv2.CAP_PROP_FPS: _RATE,
        }
        for setting, value in wanted.items():
            if round(capture.get(setting)) != value:  # On Windows each change restarts the camera.
                capture.set(setting, value)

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
    if not hasattr(cv2.videoio_registry, "enumerateDevices"):  # macOS 14 gets no OpenCV later than 5.0.
        import cv2_enumerate_cameras

        backend = {"darwin": cv2.CAP_AVFOUNDATION, "win32": cv2.CAP_MSMF}.get(sys.platform, cv2.CAP_V4L2)
        found = cv2_enumerate_cameras.enumerate_cameras(backend)
        return [Camera(each.index, each.name, backend) for each in found]
    devices = cv2.videoio_registry.enumerateDevices()
    # Each backend lists the same cameras again, and the first is the preferred one.
    return [
        Camera(each.cam_idx, each.cam_name, each.backend)
        for each in devices
        if each.backend == devices[0].backend
    ]


def _allowed_by_macos(stop: threading.Event) -> bool:
    """Waits for the user's answer. OpenCV would ask only on the main thread, and fail without waiting."""
    import AVFoundation

    answers: list[bool] = []
    AVFoundation.AVCaptureDevice.requestAccessForMediaType_completionHandler_(
        AVFoundation.AVMediaTypeVideo, lambda granted: answers.append(bool(granted))
    )
    while not answers and not stop.wait(0.02):
        pass
    return any(answers)


def _quieten_opencv() -> None:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
