"""Hugging Face detectors, such as DETR. They predict each object once, and need no NMS."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from detector.detections import Detections
from detector.errors import UserError
from detector.media.picture import Picture
from detector.models.adapters.torch_support import Numbering, batch_for, torch_device, use_threads
from detector.models.protocol import ModelInfo, Query, Stopwatch
from detector.system.failures import describe
from detector.system.hardware import Device


class HuggingFaceModel:
    def __init__(self, name: str, device: Device) -> None:
        self._device = torch_device(device)
        network, self._processor = _load(name)
        self._network = network.eval().to(self._device)
        labels = network.config.id2label
        self._numbering = Numbering([labels.get(number, "") for number in range(max(labels) + 1)])
        sides = {key: side for key, side in dict(self._processor.size).items() if side}
        self.info = ModelInfo(
            Path(name).resolve().name,
            self._numbering.names,
            max(sides.values()),
            f"torch, {device}",
            uses_nms=False,
            resizable="shortest_edge" in sides,
            batch=batch_for(device),
        )

    @torch.inference_mode()
    def infer(self, pictures: Sequence[Picture], query: Query, watch: Stopwatch) -> list[Detections]:
        use_threads(query.threads)
        resized = self.info.resizable and query.size != self.info.size
        options = {"size": {"shortest_edge": query.size, "longest_edge": query.size}} if resized else {}
        images = [torch.tensor(picture.rgb()).permute(2, 0, 1) for picture in pictures]
        inputs = self._processor(
            images, return_tensors="pt", input_data_format="channels_first", **options
        ).to(self._device)
        watch.lap("resize")
        outputs = self._network(**inputs)
        watch.lap("network")
        sizes = [picture.size[::-1] for picture in pictures]
        results = self._processor.post_process_object_detection(
            outputs, threshold=query.floor, target_sizes=sizes
        )
        found = [self._numbering.detections(each) for each in results]
        watch.lap("decode")
        return found


def _load(name: str) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        try:
            network, report, processor = _from_pretrained(name, local_files_only=True)
        except OSError:
            network, report, processor = _from_pretrained(name, local_files_only=Path(name).is_dir())
    except Exception as error:  # The hub's client and Transformers share no narrower base.
        reason = describe(error).partition(". ")[0][:200]
        raise UserError(
            f"Could not load {name} ({reason}). Check the connection, and that it names an object detector."
        ) from None
    if report["missing_keys"] or report["mismatched_keys"]:
        raise UserError(
            f"{name} lacks some of a detector's weights, which would be random. Give a trained detector."
        )
    return network, processor


def _from_pretrained(name: str, local_files_only: bool) -> tuple[Any, Any, Any]:
    options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": local_files_only}
    network, report = transformers.AutoModelForObjectDetection.from_pretrained(
        name, output_loading_info=True, dtype=torch.float32, **options
    )
    return network, report, transformers.AutoImageProcessor.from_pretrained(name, **options)
