"""Time to an AP50 of 85 on BCCD's test split, beside `yolo train`. One evaluator scores both."""

import json
import shutil
from pathlib import Path

from benchmarks.harness import DATA, PEER, Command, lookonce, row, run, scratch, yolo
from detector.datasets.discovery import find_splits
from detector.datasets.reader import read_split
from detector.datasets.writer import write_yolo

BCCD = DATA / "bccd"
_TARGET = 85


def ap50(title: str, command: Command, model: Path) -> tuple[float, float]:
    seconds = run(command).seconds
    run(
        lookonce("evaluate", BCCD, "--split", "test", "--model", model, "--json", "score.json", "--overwrite")
    )
    figures = json.loads(Path("score.json").read_text(encoding="utf-8"))
    row(title, seconds, 100 * figures["coco_ap50"], 100 * figures["coco_ap"])
    return seconds, 100 * figures["coco_ap50"]


def bccd_as_yolo(root: Path) -> Path:
    dataset = read_split(BCCD, find_splits(BCCD), "trainval")
    (root / "images" / "train").mkdir(parents=True)
    for sample in dataset.samples:
        shutil.copy(sample.image, root / "images" / "train")
    write_yolo(root, {"train": dataset.samples}, dataset.names, "BCCD")
    return root / "data.yaml"


def main() -> None:
    with scratch():
        row("Run", "Seconds", "AP50", "COCO AP")
        ours = [
            ap50(
                f"lookonce train --minutes {minutes}",
                lookonce("train", BCCD, "-o", minutes, "--minutes", minutes),
                Path(str(minutes)),
            )
            for minutes in (0.5, 0.75, 2)
        ]
        needed = next((seconds for seconds, score in ours if score >= _TARGET), ours[-1][0])
        # Each run fits its schedule to its time. The peer gets our size and batch, for speed.
        data, folder = bccd_as_yolo(Path("bccd").resolve()), Path("peer").resolve()
        for factor in (2, 4):
            options = (
                f"model={PEER}",
                f"data={data}",
                "imgsz=320",
                "batch=8",
                "plots=False",
                f"project={folder}",
                f"name={factor}x",
            )
            command = yolo("train", *options, f"time={factor * needed / 3600}")
            if (
                ap50(f"yolo train, {factor} times as long", command, folder / f"{factor}x/weights/best.pt")[1]
                >= _TARGET
            ):
                break


if __name__ == "__main__":
    main()
