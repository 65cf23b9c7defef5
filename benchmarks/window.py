"""The real window, beside `yolo predict show=True`. It needs a screen; Xvfb will do."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from statistics import median
from typing import get_args

import cv2
from PyQt6.QtCore import QEventLoop, QTimer
from PyQt6.QtWidgets import QApplication

from benchmarks.harness import PEER, VIDEOS, row, run, scratch, yolo
from detector.inside.inspection import InsideView
from detector.media.sources import Source, Video, parse_source
from detector.pipeline.live.view import View
from detector.tracking.regions import Region
from gui.launch import prepare_for_qt
from gui.preferences import Launch
from gui.window import Window
from tests.helpers.stand_in_camera import StandInCamera
from tests.helpers.support import ScriptedModel

_SECONDS = 6
STREET = VIDEOS / "street-720p.mp4"


@contextmanager
def desktop() -> Iterator[None]:
    """A Qt application, in a scratch folder that also takes its settings."""
    prepare_for_qt()
    app = QApplication([])
    app.setQuitOnLastWindowClosed(False)
    with scratch():
        os.environ["LOOKONCE_CONFIG"] = str(Path.cwd())
        yield


def wait(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def opened(source: Source, **preferences: object) -> Window:
    window = Window(Launch(source, {"models": ["nano"], "conf": 0.25} | preferences))
    window.show()
    while not (window.stage.view and window.stage.view.inference):
        wait(0.05)
    if player := window.session.player:
        player.seek(0)
    wait(0.5)
    return window


def watch(
    title: str, window: Window, born: Callable[[View], float] = lambda view: view.feed_frame.arrived
) -> None:
    painted: dict[int, tuple[float, float, int]] = {}

    def note(view: View) -> None:
        now = time.perf_counter()
        painted.setdefault(
            view.feed_frame.serial,
            (now, 1000 * (now - born(view)), view.inference.number if view.inference else 0),
        )

    window.stage.painted.connect(note)
    wait(_SECONDS)
    window.close()
    times, ages, inferences = zip(*painted.values(), strict=True)
    seconds, third = times[-1] - times[0], len(ages) // 3
    row(
        title,
        (len(times) - 1) / seconds,
        (inferences[-1] - inferences[0]) / seconds,
        median(ages[:third]),
        median(ages[-third:]),
    )


def while_paused() -> None:
    window = opened(Video(STREET))
    window.transport.play.trigger()
    wait(2.5)
    before = time.process_time()
    wait(3)
    row("CPU while paused, % of a core", 100 * (time.process_time() - before) / 3)
    loop, answers = QEventLoop(), []
    window.stage.painted.connect(loop.quit)
    for value in [1, 60, 5, 25] * 5:
        start = time.perf_counter()
        window.sidebar.conf.slider.setValue(value)
        loop.exec()
        answers.append(1000 * (time.perf_counter() - start))
    row("Slider to painted frame, ms: median and worst", median(answers), max(answers))
    window.close()


def main() -> None:
    with desktop():
        line = Region("middle", ((0.5, 0), (0.5, 1)))
        row("Source and model", "FPS", "Network runs a second", "Frame age at first, ms", "At the end")
        for title, source, speed, preferences in (
            ("720p at double speed", STREET, 2, {}),
            ("720p at double speed, confidence 0.01", STREET, 2, {"conf": 0.01}),
            ("1080p", VIDEOS / "street-1080p.mp4", 1, {}),
            ("720p, nano beside YOLO11n", STREET, 1, {"models": ["nano", PEER]}),
            ("720p, counting", STREET, 1, {"regions": {str(STREET): [line.to_entry()]}}),
            ("720p, blurring", STREET, 1, {"blur": ["person"]}),
            ("720p, DETR", STREET, 1, {"models": ["facebook/detr-resnet-50"]}),
        ):
            window = opened(Video(source), **preferences)
            window.transport.speed.setCurrentText(f"{speed}×")
            watch(title, window)
        for view, conf in product(get_args(InsideView), (0.25, 0.01)):
            window = opened(Video(STREET), conf=conf)
            window.inside.views[view].trigger()
            wait(0.5)
            watch(f"720p, inside: {view}, confidence {conf}", window)
        window = opened(Video(STREET))
        window.inside.views["grid"].trigger()
        window.presenting.turn(True)
        wait(0.5)
        watch("720p, presenting the grid", window)
        while_paused()

        camera = StandInCamera(cv2.VideoCapture(str(STREET)).read()[1][..., ::-1]).install(setattr)
        for title, model in (
            ("nano", None),
            ("a model of 600 ms", ScriptedModel(lambda _: time.sleep(0.6) or [])),
        ):
            camera.exposed_at.clear()
            window = opened(parse_source(0))
            if model:
                window.session.use((model,))
                wait(1)
            watch(
                f"720p camera, {title}", window, lambda view: camera.exposed_at[view.feed_frame.frame.index]
            )
        seconds = run(yolo("predict", f"model={PEER}", f"source={STREET}", "show=True", "save=False")).seconds
        row("720p, yolo predict show=True, start-up included", 600 / seconds)


if __name__ == "__main__":
    main()
