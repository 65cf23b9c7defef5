"""The pictures of a run and of the anchor designer."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure

from detector.arrays import Floats
from detector.detections import Detections
from detector.drawing.painter import painted
from detector.media.photos import write_image
from detector.system.files import write_bytes
from training.data.batches import Batches


def plot_curves(log: Sequence[dict[str, Any]], path: Path) -> None:
    figure = Figure(figsize=(10, 3.6))
    losses, scores = figure.subplots(1, 2, gridspec_kw={"left": 0.06, "right": 0.98, "bottom": 0.14})
    steps, checks = ([row for row in log if key in row] for key in ("loss", "coco_ap"))
    for part in steps[0]["loss"] if steps else ():
        losses.plot([row["epoch"] for row in steps], [row["loss"][part] for row in steps], label=part)
    for key, label in (("coco_ap50", "AP50"), ("coco_ap", "COCO AP")):
        scores.plot([row["epoch"] for row in checks], [100 * row[key] for row in checks], "o-", label=label)
    losses.set(title="Loss", xlabel="epoch", ylim=(0, None))
    scores.set(title="Validation", xlabel="epoch", ylim=(0, 100))
    write_bytes(path, _as_png(figure))


def plot_anchors(sides: Floats, levels: Sequence[Floats], coverage: dict[int, tuple[float, float]]) -> bytes:
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    shapes, fit = figure.subplots(1, 2)
    shapes.scatter(*sides.T, s=4, color="0.6", alpha=0.4, linewidths=0, label="objects")
    for number, level in enumerate(levels, start=1):
        shapes.scatter(*level.T, s=90, marker="X", edgecolors="white", label=f"anchors of level {number}")
    shapes.set(title="Box sizes, in input pixels", xlabel="width", ylabel="height")
    for values, label in zip(
        zip(*coverage.values(), strict=True), ("mean best IoU", "share above 0.5"), strict=True
    ):
        fit.plot(list(coverage), values, "o-", label=label)
    fit.set(title="Coverage", xlabel="number of anchors", ylim=(0, 1.02))
    return _as_png(figure)


def _as_png(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.grid(alpha=0.3)
        if axes.has_data():
            axes.legend()
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=110)
    return content.getvalue()


_SHOWN, _ACROSS = 8, 4


def preview_batch(batches: Batches, device: torch.device, names: tuple[str, ...], path: Path) -> None:
    """What the network is shown, with the boxes that it is asked for."""
    first = batches.make(step=0)
    images = batches.photos.render(*first.to(device).prepared)[:_SHOWN].byte().cpu().numpy()
    image_ids, boxes, class_ids, real = (tensor.numpy() for tensor in first.targets)
    labels = Detections(boxes, np.ones(len(boxes)), class_ids, names)
    tiles = [
        painted(image, labels[real & (image_ids == at)], scores=False) for at, image in enumerate(images)
    ]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % _ACROSS)
    write_image(
        path, np.vstack([np.hstack(tiles[at : at + _ACROSS]) for at in range(0, len(tiles), _ACROSS)])
    )
