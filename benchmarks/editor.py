"""Opening 10,000 photos in the editor, and going through them. It needs a screen; Xvfb will do."""

import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median

from PyQt6.QtWidgets import QApplication

from benchmarks.harness import DATA, row
from benchmarks.window import desktop
from detector.datasets.dataset import Sample
from detector.datasets.reader import read_for_scoring
from detector.datasets.writer import write_coco, write_yolo
from detector.editing.opening import open_document
from detector.system.progress import Progress
from gui.label.editor import Editor
from gui.preferences import Preferences

_PHOTOS, _STEPS = 10_000, 30


def make_sets() -> None:
    dataset = read_for_scoring(DATA / "coco-val")
    originals = Path(shutil.copytree(dataset.samples[0].image.parent, "originals"))
    for name, write in (("photos", None), ("coco", write_coco), ("yolo", write_yolo)):
        splits: dict[str, list[Sample]] = {"train": [], "val": []}
        for number in range(_PHOTOS):
            sample, split = dataset.samples[number % len(dataset.samples)], "train" if number % 10 else "val"
            link = Path(name, "images", split, f"{number}.jpg")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(originals / sample.image.name)
            splits[split].append(replace(sample, image=link))
        if write:
            write(Path(name), splits, dataset.names, "COCO val2017, repeated")


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    QApplication.processEvents()
    return 1000 * (time.perf_counter() - start)


def measure(title: str, source: Path) -> None:
    start = time.perf_counter()
    editor = Editor(open_document(source, None, Progress()), Preferences(), "cpu", [])
    editor.show()
    editor.repaint()
    seconds, bench = time.perf_counter() - start, editor.bench
    steps = [milliseconds(lambda: (bench.step(1), editor.repaint())) for _ in range(_STEPS)]
    saves = [milliseconds(lambda: bench.add((1, 1, 20, 20), "thing")) for _ in range(_STEPS)]
    row(title, seconds, median(steps), max(steps), median(saves), max(saves))
    editor.close()


def main() -> None:
    with desktop():
        make_sets()
        row("Source", "Opening, s", "Next photo, ms", "At worst", "Saving a box, ms", "At worst")
        for title, source in (
            ("Photos", "photos"),
            ("COCO", "coco"),
            ("YOLO", "yolo"),
            ("Its own", "coco-labels"),
        ):
            measure(title, Path(source))


if __name__ == "__main__":
    main()
