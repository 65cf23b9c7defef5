"""One Python call on a frame in memory, resize and NMS included. Also redraws docs/speed.png.

Given a finished run's folder, it times that model beside nano too.
"""

import multiprocessing
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import cv2
import numpy as np
from matplotlib.figure import Figure

import detector
from benchmarks.capped_peer import IS_CAPPED, keep_to_float32
from benchmarks.harness import DATA, EQUAL_SIZE, PEER, ROOT, VIDEOS, export_peer, row, scratch
from detector.datasets.reader import read_for_scoring
from detector.evaluation.model_result import evaluate_models
from detector.pipeline.job import Job
from detector.settings import SCORING
from detector.system.progress import Progress

_ROUNDS, _ROUND_SECONDS = 20, 0.08
"""Many short rounds, since the speed of a shared machine changes from second to second."""
_PLOTTED_SIZES = (256, EQUAL_SIZE, 416, 640)


class Contender(NamedTuple):
    ours: bool
    model: str
    size: int | None = None


@cache
def _load(ours: bool, model: str) -> Any:
    if ours:
        return detector.load(model)
    from ultralytics import YOLO

    if IS_CAPPED:
        keep_to_float32()
    return YOLO(model, task="detect")


@cache
def _frame(scene: str, height: int) -> np.ndarray:
    video = cv2.VideoCapture(str(VIDEOS / "street-1080p.mp4"))
    crowd = cv2.resize(video.read()[1], (height * 16 // 9, height), interpolation=cv2.INTER_AREA)
    return crowd if scene == "crowded" else np.full_like(crowd, 120)


def _times(contender: Contender, scene: str, height: int, conf: float) -> list[float]:
    model, frame = _load(contender.ours, contender.model), _frame(scene, height)
    options = {"bgr": True, "size": contender.size} if contender.ours else {"verbose": False}
    time.sleep(0.03)  # The other side's threads spin for a while after its last call.
    times: list[float] = []
    while sum(times) < _ROUND_SECONDS or len(times) < 3:
        start = time.perf_counter()
        model(frame, conf=conf, **options)
        times.append(time.perf_counter() - start)
    return times


def main(run: str | None = None) -> None:
    # Each side has its own process, so that neither changes the other's threads.
    context = multiprocessing.get_context("spawn")
    with scratch(), ProcessPoolExecutor(1, context) as ours, ProcessPoolExecutor(1, context) as theirs:

        def race(
            contenders: list[Contender], scene: str = "crowded", height: int = 720, conf: float = 0.25
        ) -> list[float]:
            times: list[list[float]] = [[] for _ in contenders]
            for _ in range(_ROUNDS):
                for each, own in zip(contenders, times, strict=True):
                    side = ours if each.ours else theirs
                    own.append(median(side.submit(_times, each, scene, height, conf).result()))
            return [1000 * median(own) for own in times]

        openvino = {size: Contender(False, export_peer("openvino", size)) for size in _PLOTTED_SIZES}
        field = [
            Contender(True, "nano"),
            openvino[EQUAL_SIZE],
            Contender(True, PEER),
            Contender(False, PEER),
        ]
        row(
            "Frame",
            "Scene",
            "Confidence",
            "nano",
            "Peer, fastest at equal accuracy",
            "Ratio",
            "yolo11n.pt here",
            "Peer, defaults",
            "Ratio",
        )
        cases = [(height, "crowded", 0.25) for height in (480, 720, 1080, 2160)] + [
            (720, "empty", 0.25),
            (720, "crowded", 0.01),
        ]
        for height, scene, conf in cases:
            nano, best, converted, default = race(field, scene, height, conf)
            row(
                f"{height}p",
                scene,
                conf,
                nano,
                best,
                best / nano,
                converted,
                default,
                default / converted,
            )
        row("Model", "Here", "Beside", "Ratio")
        for size in (416, 640):
            here, exported = race([Contender(True, PEER, size), openvino[size]])
            row(f"yolo11n.pt at {size}, beside its OpenVINO export", here, exported, exported / here)
        if run:
            size = detector.load(run).model.info.size
            own, nano = race([Contender(True, run), Contender(True, "nano", size)])
            row(f"A trained model at {size}, beside nano", own, nano, nano / own)
        if not IS_CAPPED:
            _plot(race, openvino)


def _plot(race: Callable[[list[Contender]], list[float]], openvino: dict[int, Contender]) -> None:
    dataset = read_for_scoring(DATA / "coco-val")

    @cache
    def accuracy(model: str, size: int) -> float:
        job = Job.of([_load(True, model).model], SCORING, size=size)
        (model_result,) = evaluate_models(job, dataset, Progress())
        return 100 * model_result.evaluation.overall.coco_ap

    curves = {
        "nano": ("nano", {size: Contender(True, "nano", size) for size in (256, 320, 416, 512)}),
        "YOLO11n in Ultralytics, on OpenVINO": (PEER, openvino),
        "YOLO11n in lookonce": (PEER, {size: Contender(True, PEER, size) for size in _PLOTTED_SIZES}),
        "YOLO11n in Ultralytics, defaults": (PEER, {640: Contender(False, PEER)}),
    }
    times = iter(race([each for _, by_size in curves.values() for each in by_size.values()]))
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, (model, by_size) in curves.items():
        points = [(next(times), accuracy(model, size)) for size in by_size]
        axes.plot(*zip(*points, strict=True), "o-", label=name)
        for size, point in zip(by_size, points, strict=True):
            axes.annotate(str(size), point, xytext=(5, -11), textcoords="offset points", fontsize=8)
            row(name, size, *point)
    axes.set(xscale="log", xlabel="milliseconds a call on a 720p frame", ylabel="COCO AP on coco-val")
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(ROOT / "docs" / "speed.png", dpi=110)


if __name__ == "__main__":
    main(*(str(Path(each).resolve()) for each in sys.argv[1:]))
