"""A picture's boxes: `infer` runs the network, and `refine` chooses among its boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from detector.arrays import Size
from detector.classes import selection
from detector.detections import Detections
from detector.media.picture import Picture, Still
from detector.models.protocol import Model, Query, Stopwatch
from detector.ops.boxes import area, clip, diou, iou
from detector.ops.nms import nms, soft_nms
from detector.ops.tiles import from_tile, plan_tiles
from detector.settings import Settings
from detector.tracking.blur import LEAST_SCORE

_SCALES = (0.75, 1.0, 1.25)
_BLUR_SIZE, _LIVE_BLUR_SIZE = 1600, 1024


@dataclass(frozen=True, eq=False)
class Candidates:
    """All that a model saw in one picture, before any choice of threshold."""

    found: Detections
    picture_size: Size
    needs_nms: bool
    milliseconds: dict[str, float]
    """Time in each stage, for this picture."""
    for_blur: Detections | None = None
    """`found`, and what a closer look added."""


def infer(
    model: Model, pictures: Sequence[Picture], settings: Settings, threads: int | None = None
) -> list[Candidates]:
    """Runs the network on pictures of one size. Candidates under `settings.conf` are left out."""
    watch = Stopwatch()
    query = Query(model.info.input_size(settings.size), settings.conf, settings.every_class, threads)
    scales = _SCALES if settings.multi_scale and model.info.resizable else (1.0,)
    passes = [model.infer(pictures, replace(query, size=round(query.size * s)), watch) for s in scales]
    if settings.tiles:
        passes.append([_infer_tiles(model, picture, query, watch) for picture in pictures])
    milliseconds = {stage: total / len(pictures) for stage, total in watch.milliseconds.items()}
    needs_nms = model.info.uses_nms or len(passes) > 1
    return [
        Candidates(Detections.join(parts), pictures[0].size, needs_nms, milliseconds)
        for parts in zip(*passes, strict=True)
    ]


def infer_for_blur(
    model: Model,
    pictures: Sequence[Picture],
    settings: Settings,
    threads: int | None = None,
    live: bool = False,
) -> list[Candidates]:
    """`infer`, and a closer look for small and doubtful objects. A leak costs more than time."""
    usual = infer(model, pictures, replace(settings, conf=min(settings.conf, LEAST_SCORE)), threads)
    info, watch = model.info, Stopwatch()
    close = min(_LIVE_BLUR_SIZE if live else _BLUR_SIZE, 2 * max(pictures[0].size))
    query = Query(info.size, LEAST_SCORE, every_class=True, threads=threads)
    passes = []
    if info.input_size(settings.size) != info.size:
        passes.append(model.infer(pictures, query, watch))
    if not info.resizable:
        passes.append([_infer_tiles(model, picture, query, watch) for picture in pictures])
    elif close > _SCALES[-1] * info.size:
        passes.append([model.infer([picture], replace(query, size=close), watch)[0] for picture in pictures])
    spent = {"blur": sum(watch.milliseconds.values()) / len(pictures)}
    return [
        replace(each, for_blur=Detections.join([each.found, *more]), milliseconds=each.milliseconds | spent)
        for each, *more in zip(usual, *passes, strict=True)
    ]


def _infer_tiles(model: Model, picture: Picture, query: Query, watch: Stopwatch) -> Detections:
    tiles, pixels = plan_tiles(picture.size, query.size), picture.rgb()
    parts = [Detections.empty(model.info.names)]
    for start in range(0, len(tiles), model.info.batch):
        batch = tiles[start : start + model.info.batch]
        found = model.infer([Still(pixels[y1:y2, x1:x2]) for x1, y1, x2, y2 in batch], query, watch)
        parts += [from_tile(each, tile, picture.size) for each, tile in zip(found, batch, strict=True)]
    return Detections.join(parts)


def refine(candidates: Candidates, settings: Settings) -> Detections:
    """Threshold, class filter and NMS; best score first. Pure, and all that a slider runs again."""
    found = candidates.found
    wanted = found.scores >= settings.conf
    if settings.classes is not None:
        wanted &= selection(found.names, settings.classes)[found.class_ids]
    found = found[wanted]
    if candidates.needs_nms:
        found = _suppress(found, settings)
    else:
        found = found[np.argsort(-found.scores, kind="stable")[: settings.max_boxes]]
    found = found.with_boxes(clip(found.boxes, *candidates.picture_size))
    return found[area(found.boxes) > 0]


def _suppress(found: Detections, settings: Settings) -> Detections:
    groups = np.zeros_like(found.class_ids) if settings.across_classes else found.class_ids
    if settings.nms == "soft":
        kept, scores = soft_nms(found.boxes, found.scores, groups, settings.conf, settings.max_boxes)
        return replace(found[kept], scores=scores)
    overlap = diou if settings.nms == "diou" else iou
    return found[nms(found.boxes, found.scores, groups, settings.iou, settings.max_boxes, overlap)]
