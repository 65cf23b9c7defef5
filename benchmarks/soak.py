"""The window for 20 minutes, or as many as are given, switching source and model every few seconds."""

import itertools
import sys
import time
from pathlib import Path

import cv2
import psutil

from benchmarks.harness import PEER, VIDEOS, row
from benchmarks.window import STREET, desktop, opened, wait
from detector.media.sources import SAMPLE, Video, parse_source
from tests.helpers.stand_in_camera import StandInCamera
from tests.helpers.stream_server import RtspCamera

_SWITCH_SECONDS = 3
_MODELS = (["nano"], ["nano-float"], ["nano", PEER], [PEER])


def main(minutes: float = 20) -> None:
    with desktop():
        StandInCamera(cv2.VideoCapture(str(STREET)).read()[1][..., ::-1]).install(setattr)
        server, window, process = RtspCamera(Path.cwd()), opened(Video(SAMPLE), track=True), psutil.Process()
        sources = [parse_source(each) for each in (0, STREET, server.url, VIDEOS / "webcam.mkv", SAMPLE)]
        start = time.monotonic()
        row("Minutes", "Threads", "Handles", "MB")
        try:
            server.start()
            while time.monotonic() - start < 60 * minutes:
                for models, source in itertools.product(_MODELS, sources):
                    window.picker.load(models)
                    window.session.open(source)
                    wait(_SWITCH_SECONDS)
                row(
                    (time.monotonic() - start) / 60,
                    process.num_threads(),
                    process.num_fds(),
                    round(process.memory_info().rss / 1e6),
                )
        finally:
            window.close()
            server.stop()


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
