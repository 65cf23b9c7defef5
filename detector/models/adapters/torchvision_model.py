"""torchvision's detectors, with their built-in threshold and NMS switched off in favour of ours."""

import threading
from collections.abc import Sequence
from pathlib import Path

import torch

from detector.detections import Detections
from detector.media.picture import Picture
from detector.models.adapters import torchvision_weights
from detector.models.adapters.torch_support import (
    Numbering,
    batch_for,
    network_digest,
    torch_device,
    use_threads,
)
from detector.models.protocol import ModelInfo, Query, Stopwatch
from detector.system.hardware import Device

_MOST_CANDIDATES = 30_000


class TorchvisionModel:
    def __init__(self, name: str, weights: Path | None, device: Device) -> None:
        self._device = torch_device(device)
        network, labels = (
            torchvision_weights.from_file(weights) if weights else torchvision_weights.published(name)
        )
        self._network = network.eval().to(self._device)
        self._numbering = Numbering(labels)
        self._head = head = getattr(network, "roi_heads", network)
        head.nms_thresh, head.detections_per_img = 1.0, _MOST_CANDIDATES
        head.mask_head = head.keypoint_head = None
        transform = network.transform
        self._own_limits = transform.min_size, transform.max_size
        self._lock = threading.Lock()  # A call sets the threshold and size on the network.
        self.info = ModelInfo(
            name,
            self._numbering.names,
            max(transform.fixed_size or [transform.max_size]),
            f"torch, {device}",
            resizable=transform.fixed_size is None,
            batch=batch_for(device),
        )

    def digest(self) -> str:
        return network_digest(self._network, self.info.names, self._own_limits)

    @torch.inference_mode()
    def infer(self, pictures: Sequence[Picture], query: Query, watch: Stopwatch) -> list[Detections]:
        images = [
            torch.tensor(picture.rgb(), device=self._device).permute(2, 0, 1) / 255 for picture in pictures
        ]
        watch.lap("resize")
        use_threads(query.threads)
        with self._lock:
            limits = self._own_limits if query.size == self.info.size else ((query.size,), query.size)
            self._network.transform.min_size, self._network.transform.max_size = limits
            self._head.score_thresh = query.floor
            found = [self._numbering.detections(each) for each in self._network(images)]
        watch.lap("network")
        return found
