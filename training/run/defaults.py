"""Values that suit the data and the device, for whatever the user did not choose."""

from typing import Any

import numpy as np
import torch

from detector.arrays import Floats, Indices
from detector.classes import align
from detector.datasets.dataset import Dataset
from detector.models.yolo.network import Network
from training.data.splits import relative_sides

_SIZES = (256, 320, 416, 512, 640)
_LARGEST_ON_CPU = 416
_CLEAR_SIDE = 16
"""Pixels at which an object is two cells of the finest level across."""
_RATE_FOR_NEW, _RATE_FOR_KNOWN = 4e-3, 1e-4
_GENTLE_RATE, _STEADY_BATCH = 5e-4, 64
_STEPS_A_RUN = 1500
_FEW_PHOTOS, _RATE_FOR_FEW = 50, 2e-3
_FOR_FEW_PHOTOS = {
    "freeze_batch_norm": True,
    "freeze_first_stages": True,
    "backbone_learning_rate_share": 0.15,
    "upside_down": 0.5,
    "aimed": 0.6,
}
"""They cannot teach a network to see, so it keeps what it came with, and each is shown in more ways."""


def suit(
    dataset: Dataset, pretrained: Network | None, device: torch.device, chosen: dict[str, Any]
) -> dict[str, Any]:
    """Values for a `Recipe`: those `chosen`, and the rest to go with them."""
    sides, class_ids = relative_sides(dataset)
    known = (
        float(np.mean(align(dataset.names, pretrained.head_spec.names)[class_ids] >= 0))
        if pretrained
        else 0.0
    )
    familiar = pretrained if known > 0.5 else None
    size = chosen.get("size") or max(
        _size(sides, class_ids, device), familiar.head_spec.size if familiar else 0
    )
    batch = chosen.get("batch") or _batch(len(dataset.samples), size, device)
    # What the pretrained network already knows is lost at the rate that learns new classes fastest.
    has_few = bool(pretrained) and not familiar and len(dataset.samples) < _FEW_PHOTOS
    fastest = _RATE_FOR_FEW if has_few else _RATE_FOR_NEW
    learning_rate = chosen.get("learning_rate", fastest * (_RATE_FOR_KNOWN / fastest) ** known)
    suited = {
        "size": size,
        "batch": batch,
        "learning_rate": learning_rate,
        "freeze_batch_norm": bool(familiar) and batch < _STEADY_BATCH and learning_rate <= _GENTLE_RATE,
        "freeze_depthwise": bool(pretrained) and device.type == "cpu",
    }
    return suited | (_FOR_FEW_PHOTOS if has_few else {}) | chosen


def _size(sides: Floats, class_ids: Indices, device: torch.device) -> int:
    """A step costs the square of the size, so this is the smallest at which every class is clear."""
    smallest = min(np.median(np.sqrt(sides[class_ids == c].prod(axis=1))) for c in np.unique(class_ids))
    allowed = [each for each in _SIZES if device.type != "cpu" or each <= _LARGEST_ON_CPU]
    return next((each for each in allowed if smallest * each >= _CLEAR_SIDE), allowed[-1])


def _batch(images: int, size: int, device: torch.device) -> int:
    if device.type != "cuda":
        return 8 if device.type == "cpu" else 16
    # Far more bytes a pixel than the bundled network needs, to leave room for the photos.
    fits = torch.cuda.mem_get_info(device)[0] // (size * size * 2000)
    return 1 << int(np.log2(np.clip(min(fits, images // 16), 8, 128)))


def epochs_for(images: int, batch: int) -> int:
    """The length of a run with neither --minutes nor --epochs."""
    return int(np.clip(_STEPS_A_RUN * batch // images, 10, 300))
