"""The three experiments of docs/method.md. Name one: overlap, box-loss or multi-scale."""

import json
import sys
from pathlib import Path
from statistics import mean

import numpy as np
import torch
from torchvision import ops

from benchmarks.harness import DATA, lookonce, row, run, scratch
from detector.ops.boxes import from_centres, paired_iou
from detector.ops.nms import nms
from tests.helpers.shapes import write_shapes


def evaluate(*arguments: object) -> dict[str, float]:
    run(lookonce("evaluate", *arguments, "--json", "score.json", "--overwrite"))
    return json.loads(Path("score.json").read_text(encoding="utf-8"))


def overlap() -> None:
    random = np.random.default_rng(0)
    a, b = from_centres(random.uniform(0, 200, (2, 1000, 2)), random.uniform(5, 200, (2, 1000, 2))).astype(
        np.float32
    )
    scores, classes = random.random(1000, np.float32), random.integers(5, size=1000)
    difference = np.abs(paired_iou(a, b) - ops.box_iou(torch.tensor(a), torch.tensor(b)).diag().numpy()).max()
    ours, theirs = (
        nms(a, scores, classes, 0.45),
        ops.batched_nms(*map(torch.tensor, (a, scores, classes)), 0.45),
    )
    row("Largest difference in IoU", f"{difference:.1e}")
    row("Boxes kept by NMS, and whether they are the same", len(ours), ours.tolist() == theirs.tolist())


def box_loss() -> None:
    data = write_shapes(Path("shapes"), train=100, val=100)
    row("Box loss", "COCO AP by seed", "Mean", "Mean AP50")
    for loss in ("squared", "ciou"):
        figures = []
        for seed in range(3):
            options = "--recipe", "classic", "--size", 160, "--epochs", 20, "--box-loss", loss, "--seed", seed
            run(lookonce("train", data, "-o", f"{loss}{seed}", *options))
            figures.append(evaluate(data, "--model", f"{loss}{seed}"))
        aps = [100 * each["coco_ap"] for each in figures]
        row(
            loss,
            ", ".join(f"{ap:.1f}" for ap in aps),
            mean(aps),
            100 * mean(each["coco_ap50"] for each in figures),
        )


def multi_scale() -> None:
    row("Data", "Scales", "COCO AP", "AP50", "Small", "Large")
    for data in ("coco-val", "voc07-test"):
        for scales, options in ((1, ()), (3, ("--multi-scale",))):
            figures = evaluate(DATA / data, *options)
            row(
                data,
                scales,
                *(100 * figures[key] for key in ("coco_ap", "coco_ap50", "coco_ap_small", "coco_ap_large")),
            )


if __name__ == "__main__":
    with scratch():
        {"overlap": overlap, "box-loss": box_loss, "multi-scale": multi_scale}[sys.argv[1]]()
