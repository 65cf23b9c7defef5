"""A picture's boxes: `infer` runs the network, and `refine` chooses among its boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from detector.arrays import Floats, Indices, Size
from detector.classes import selection
from detector.detections import Detections
from detector.inside.trace import Trace
from detector.media.picture import Picture, Still
from detector.models.head_output import HeadOutput, OpenHeadModel
from detector.models.protocol import Model, Query, Stopwatch
from detector.ops.boxes import area, clip, diou, iou
from detector.ops.nms import Overlap, nms, soft_nms, suppressors
from detector.ops.tiles import from_tile, plan_tiles
from detector.settings import Settings
from detector.tracking.blur import LEAST_SCORE

_OTHER_SCALES = (0.75, 1.25)
_MOST_TRACED = 2000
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
    output: HeadOutput | None = None
    slots: Indices | None = None
    """Where in `output` the first of `found` are from. Those of later passes follow them."""


def infer(
    model: Model,
    pictures: Sequence[Picture],
    settings: Settings,
    threads: int | None = None,
    keep_output: bool = False,
) -> list[Candidates]:
    """Runs the network on pictures of one size. Candidates under `settings.conf` are left out."""
    watch = Stopwatch()
    query = Query(model.info.input_size(settings.size), settings.conf, settings.every_class, threads)
    outputs: Sequence[HeadOutput | None] = [None] * len(pictures)
    slots: Sequence[Indices | None] = [None] * len(pictures)
    if keep_output and isinstance(model, OpenHeadModel):
        outputs = model.head_outputs(pictures, query, watch)
        found, slots = zip(*(output.candidates(query) for output in outputs), strict=True)
        watch.lap("decode")
        passes = [list(found)]
    else:
        passes = [model.infer(pictures, query, watch)]
    if settings.multi_scale and model.info.resizable:
        for scale in _OTHER_SCALES:
            passes.append(model.infer(pictures, replace(query, size=round(query.size * scale)), watch))
    if settings.tiles:
        passes.append([_infer_tiles(model, picture, query, watch) for picture in pictures])
    milliseconds = {stage: total / len(pictures) for stage, total in watch.milliseconds.items()}
    needs_nms = model.info.uses_nms or len(passes) > 1
    return [
        Candidates(Detections.join(parts), pictures[0].size, needs_nms, milliseconds, None, output, own_slots)
        for output, own_slots, *parts in zip(outputs, slots, *passes, strict=True)
    ]


def infer_for_blur(
    model: Model,
    pictures: Sequence[Picture],
    settings: Settings,
    threads: int | None = None,
    keep_output: bool = False,
    live: bool = False,
) -> list[Candidates]:
    """`infer`, and a closer look for small and doubtful objects. A leak costs more than time."""
    lowered = replace(settings, conf=min(settings.conf, LEAST_SCORE))
    usual = infer(model, pictures, lowered, threads, keep_output)
    info, watch = model.info, Stopwatch()
    close = min(_LIVE_BLUR_SIZE if live else _BLUR_SIZE, 2 * max(pictures[0].size))
    query = Query(info.size, LEAST_SCORE, every_class=True, threads=threads)
    passes = []
    if info.input_size(settings.size) != info.size:
        passes.append(model.infer(pictures, query, watch))
    if not info.resizable:
        passes.append([_infer_tiles(model, picture, query, watch) for picture in pictures])
    elif close > _OTHER_SCALES[-1] * info.size:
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
    return _select(candidates, settings).final


def trace(candidates: Candidates, settings: Settings) -> Trace:
    """`refine`, with a record of what became of each candidate."""
    wanted, survivors, kept, final = _select(candidates, settings)
    found = candidates.found
    ranking = wanted[np.argsort(-found.scores[wanted], kind="stable")]
    shown = ranking[(np.arange(len(ranking)) < _MOST_TRACED) | np.isin(ranking, survivors)]
    ranks = np.zeros(len(found), np.intp)
    ranks[shown] = np.arange(len(shown))
    slots = np.full(len(found), -1)
    if candidates.slots is not None:
        slots[: len(candidates.slots)] = candidates.slots

    ranked, removed_by = found[shown], None
    if candidates.needs_nms:
        groups = _groups(ranked, settings)
        removed_by = suppressors(ranked.boxes, groups, ranks[survivors], settings.iou, _overlap(settings))
    return Trace(
        settings, candidates.output, len(wanted), ranked, slots[shown], removed_by, ranks[kept], final
    )


class _Selection(NamedTuple):
    wanted: Indices
    """The candidates that pass the threshold and the class filter."""
    survivors: Indices
    """Those that NMS leaves."""
    kept: Indices
    """Those of the survivors that lie in the picture, and so are the final boxes."""
    final: Detections


def _select(candidates: Candidates, settings: Settings) -> _Selection:
    found = candidates.found
    passes = found.scores >= settings.conf
    if settings.classes is not None:
        passes &= selection(found.names, settings.classes)[found.class_ids]
    wanted = np.flatnonzero(passes)
    found = found[wanted]
    best, scores = _suppress(found, settings, candidates.needs_nms)
    boxes = clip(found.boxes[best], *candidates.picture_size)
    in_view = area(boxes) > 0
    final = Detections(boxes[in_view], scores[in_view], found.class_ids[best[in_view]], found.names)
    survivors = wanted[best]
    return _Selection(wanted, survivors, survivors[in_view], final)


def _suppress(found: Detections, settings: Settings, needs_nms: bool) -> tuple[Indices, Floats]:
    """The boxes that stay, best first, and their scores."""
    groups = _groups(found, settings)
    kept: Indices
    if not needs_nms:
        kept = np.argsort(-found.scores, kind="stable")[: settings.max_boxes]
    elif settings.nms == "soft":
        return soft_nms(found.boxes, found.scores, groups, settings.conf, settings.max_boxes)
    else:
        kept = nms(found.boxes, found.scores, groups, settings.iou, settings.max_boxes, _overlap(settings))
    return kept, found.scores[kept]


def _groups(found: Detections, settings: Settings) -> Indices:
    return np.zeros_like(found.class_ids) if settings.across_classes else found.class_ids


def _overlap(settings: Settings) -> Overlap:
    return diou if settings.nms == "diou" else iou
