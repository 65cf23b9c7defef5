"""Training on ten photos for 45 seconds, on BCCD and on three of Pascal VOC's classes under new names."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.experiments import evaluate
from benchmarks.harness import DATA, lookonce, row, run, scratch
from detector.datasets.dataset import Dataset, Label, Sample
from detector.datasets.discovery import find_splits
from detector.datasets.reader import read_split
from detector.datasets.writer import write_coco

_PHOTOS, _DRAWS, _MINUTES = 10, 5, 0.75
_VOC_CLASSES = ("bicycle", "car", "dog")


def bccd() -> tuple[Dataset, Dataset]:
    splits = find_splits(DATA / "bccd")
    return read_split(DATA / "bccd", splits, "trainval"), read_split(DATA / "bccd", splits, "test")


def renamed_voc() -> tuple[Dataset, Dataset]:
    """The names are new to the bundled model, so that its head starts from nothing."""
    voc = read_split(DATA / "voc07-test", find_splits(DATA / "voc07-test"), "test")
    class_ids = [voc.names.index(name) for name in _VOC_CLASSES]
    samples = []
    for sample in voc.samples:
        rows = zip(sample.boxes, sample.class_ids, strict=True)
        if labels := [
            Label(box, class_ids.index(class_id)) for box, class_id in rows if class_id in class_ids
        ]:
            samples.append(Sample.of(sample.image, sample.size, labels))
    renamed = replace(voc, names=tuple(name[::-1] for name in _VOC_CLASSES), samples=samples)
    return replace(renamed, samples=samples[::3]), replace(renamed, samples=samples[1::3] + samples[2::3])


def draw(dataset: Dataset, seed: int) -> Dataset:
    return dataset.subset(
        np.random.default_rng(seed).choice(len(dataset.samples), _PHOTOS, replace=False), "train"
    )


def save(dataset: Dataset, root: Path, split: str) -> Path:
    (root / "images" / split).mkdir(parents=True)
    for sample in dataset.samples:
        shutil.copy(sample.image, root / "images" / split)
    write_coco(root, {split: dataset.samples}, dataset.names, "")
    return root


def main(*names: str) -> None:
    row("Set", "AP50 by draw", "Median")
    for name, (pool, test) in {"bccd": bccd(), "voc": renamed_voc()}.items():
        if names and name not in names:
            continue
        with scratch():
            scores, scored_on = [], save(test, Path("scored"), "test")
            for seed in range(_DRAWS):
                data = save(draw(pool, seed), Path(f"draw{seed}"), "train")
                run(lookonce("train", data, "-o", f"run{seed}", "--minutes", _MINUTES))
                scores.append(100 * evaluate(scored_on, "--model", f"run{seed}")["coco_ap50"])
            row(name, ", ".join(f"{score:.1f}" for score in scores), median(scores))


if __name__ == "__main__":
    main(*sys.argv[1:])
