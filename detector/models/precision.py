"""Choosing the fastest precision that this processor has, and at which a model still finds its boxes."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from detector.errors import UserError
from detector.media.picture import Picture
from detector.media.sources import SAMPLE
from detector.media.video.file import VideoFile
from detector.models.protocol import Model, Query, Runner, Stopwatch
from detector.ops.boxes import iou
from detector.system.cache import remembered
from detector.system.failures import log_failure

if TYPE_CHECKING:
    from detector.models.runtimes.openvino import Precision

SOURCE_KEY = "quantised_from"
"""Where an 8-bit file keeps the content key of the float one that it was made from."""

_BOXES_COMPARED, _LEAST_SCORE = 30, 1e-4
_SAME_IOU, _SAME_SCORE, _LEAST_SHARE = 0.9, 0.05, 0.85


def int8_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}-int8.onnx")


def in_8_bits(path: Path, build: Callable[[Runner], Model], source_key: str | None = None) -> Model | None:
    """The model in an 8-bit file, if this processor runs it fast. `source_key` is what it must be from."""

    def is_usable(model: Model) -> bool:
        model.infer([_sample()], Query(model.info.size, floor=1), Stopwatch())
        return True

    return _on_openvino(path, "8-bit", build, is_usable, source_key)


def in_bfloat16(path: Path, build: Callable[[Runner], Model], exact: Model) -> Model | None:
    """Some networks lose their boxes in bfloat16, so each is tried once against its `exact` self."""
    if exact.info.decodes_inside and exact.info.resizable:
        return None  # Its coordinates may be sound at the shape that is tried, and far off at another.
    return _on_openvino(path, "bfloat16", build, lambda model: agree(exact, model))


def _on_openvino(
    path: Path,
    precision: "Precision",
    build: Callable[[Runner], Model],
    is_usable: Callable[[Model], bool],
    source_key: str | None = None,
) -> Model | None:
    """None where OpenVINO is not installed, or cannot run this network on this processor."""
    if not find_spec("openvino"):
        return None
    from detector.models.runtimes.openvino import OpenVinoNetwork, has_bfloat16

    try:
        if precision == "bfloat16" and not has_bfloat16():
            return None
        network = OpenVinoNetwork(path, precision)
        if source_key and network.metadata.get(SOURCE_KEY) != source_key:
            return None
        model = build(network)
        return model if remembered(f"{network.key}-usable", lambda: _passes(is_usable, model)) else None
    except Exception as error:  # OpenVINO's errors share no narrower base.
        log_failure(error)
        return None


def _passes(check: Callable[[Model], bool], model: Model) -> bool:
    try:
        return check(model)
    except UserError as error:  # The model fails on this runtime, and would at every start.
        log_failure(error)
        return False


def agree(exact: Model, other: Model) -> bool:
    """Whether `other` finds nearly all the best candidates of `exact` in the sample, however weak."""
    query, pictures = Query(exact.info.size, _LEAST_SCORE, every_class=True), [_sample()]
    wanted, found = (model.infer(pictures, query, Stopwatch())[0] for model in (exact, other))
    wanted = wanted[np.argsort(-wanted.scores)[:_BOXES_COMPARED]]
    found = found[np.isin(found.class_ids, wanted.class_ids)]
    same = (
        (iou(wanted.boxes, found.boxes) > _SAME_IOU)
        & (wanted.class_ids[:, None] == found.class_ids)
        & (np.abs(wanted.scores[:, None] - found.scores) < _SAME_SCORE)
    )
    return bool(len(wanted) and same.any(axis=1).mean() >= _LEAST_SHARE)


def _sample() -> Picture:
    with VideoFile(SAMPLE) as video:
        return next(video.frames()).picture
