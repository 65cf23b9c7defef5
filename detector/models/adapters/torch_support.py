"""What the adapters that run on torch share."""

import hashlib
from collections.abc import Sequence

import numpy as np
import torch

from detector.detections import Detections
from detector.errors import UserError
from detector.system.hardware import Device, cores

_GPU_BATCH = 8
_PLACEHOLDERS = ("n/a", "__background__", "background", "")
_UNUSED_COCO_IDS = (0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83)


def torch_device(device: Device) -> torch.device:
    if device.kind == "cuda" and device.index < torch.cuda.device_count():
        return torch.device("cuda", device.index)
    if device.kind == "cpu" or (device.kind == "mps" and torch.backends.mps.is_available()):
        return torch.device(device.kind)
    raise UserError(f"torch cannot use {device} here. Install a build of torch for it, or use --device cpu.")


def batch_for(device: Device) -> int:
    return 1 if device.kind == "cpu" else _GPU_BATCH


def use_threads(threads: int | None) -> None:
    torch.set_num_threads(threads or cores())


def network_digest(network: torch.nn.Module, *settings: object) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for tensor in network.state_dict().values():
        digest.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy())
    return digest.hexdigest()[:32]


class Numbering:
    """A framework's class numbers, closed up over its background and its gaps."""

    def __init__(self, labels: Sequence[str]) -> None:
        # Some models give names to the eleven of COCO's 91 ids that were never labelled.
        is_coco = len(labels) == 91 and (labels[1], labels[90]) == ("person", "toothbrush")
        real = [
            label.lower() not in _PLACEHOLDERS and not (is_coco and at in _UNUSED_COCO_IDS)
            for at, label in enumerate(labels)
        ]
        self.names = tuple(label for label, is_real in zip(labels, real, strict=True) if is_real)
        self._class_ids = np.where(real, np.cumsum(real) - 1, -1)

    def detections(self, found: dict[str, torch.Tensor]) -> Detections:
        boxes, scores = (found[key].float().cpu().numpy() for key in ("boxes", "scores"))
        class_ids = self._class_ids[found["labels"].cpu().numpy()]
        return Detections(boxes, scores, class_ids, self.names)[class_ids >= 0]
