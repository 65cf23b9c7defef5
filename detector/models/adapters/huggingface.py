"""Hugging Face detectors, such as DETR. They predict each object once, and need no NMS."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from detector.detections import Detections
from detector.errors import UserError
from detector.media.picture import Picture, Still
from detector.models.adapters.torch_support import (
    Numbering,
    batch_for,
    network_digest,
    torch_device,
    use_threads,
)
from detector.models.protocol import ModelInfo, Query, Stopwatch
from detector.system.failures import describe
from detector.system.hardware import Device

_TRIAL_SIZE = 416


class HuggingFaceModel:
    def __init__(self, name: str, device: Device) -> None:
        self._device = torch_device(device)
        network, self._processor = _load(name)
        _check_is_plain_detector(name, network, self._processor)
        # A processor that is built on torchvision resizes a picture wherever it is.
        on_gpu = device.kind == "cuda" and getattr(self._processor, "backend", None) == "torchvision"
        self._resizes_on = self._device if on_gpu else torch.device("cpu")
        self._network = network.eval().to(self._device)
        labels = network.config.id2label
        self._numbering = Numbering([labels.get(number, "") for number in range(max(labels) + 1)])
        sides = {key: side for key, side in dict(self._processor.size).items() if side}
        self._pads = bool(
            getattr(self._processor, "do_pad", False) and getattr(self._processor, "pad_size", None)
        )
        self.info = ModelInfo(
            Path(name).resolve().name,
            self._numbering.names,
            max(sides.values()),
            f"torch, {device}",
            uses_nms=False,
            resizable="shortest_edge" in sides and not self._pads,
            batch=batch_for(device),
        )
        self._check_it_runs(name)

    def _check_it_runs(self, name: str) -> None:
        picture = Still(np.zeros((90, 160, 3), np.uint8))
        try:
            self.infer([picture], Query(self.info.input_size(_TRIAL_SIZE), floor=0.0), Stopwatch())
        except Exception as error:  # Each architecture fails in its own way.
            raise UserError(
                f"{name} does not run on an RGB picture with its own processor ({describe(error)[:160]}). "
                "Save the model again, with the processor that it was trained with."
            ) from None

    def digest(self) -> str:
        return network_digest(self._network, self.info.names, self._processor.to_json_string())

    @torch.inference_mode()
    def infer(self, pictures: Sequence[Picture], query: Query, watch: Stopwatch) -> list[Detections]:
        use_threads(query.threads)
        resized = self.info.resizable and query.size != self.info.size
        options = {"size": {"shortest_edge": query.size, "longest_edge": query.size}} if resized else {}
        images = [
            torch.tensor(picture.rgb(), device=self._resizes_on).permute(2, 0, 1) for picture in pictures
        ]
        inputs = self._processor(
            images, return_tensors="pt", input_data_format="channels_first", **options
        ).to(self._device)
        watch.lap("resize")
        outputs = self._network(**inputs)
        watch.lap("network")
        sizes = [self._covered_size(images[0], inputs["pixel_values"].shape[2:])] * len(pictures)
        results = self._processor.post_process_object_detection(
            outputs, threshold=query.floor, target_sizes=sizes
        )
        found = [self._numbering.detections(each) for each in results]
        watch.lap("decode")
        return found

    def _covered_size(self, image: torch.Tensor, padded: Sequence[int]) -> tuple[float, float]:
        """The height and width of which boxes are fractions, in the picture's pixels. Padding counts."""
        height, width = image.shape[1:]
        if not self._pads:
            return height, width
        resized = self._processor(image, do_pad=False, input_data_format="channels_first")["pixel_values"][
            0
        ].shape[1:]
        return height * padded[0] / resized[0], width * padded[1] / resized[1]


def _check_is_plain_detector(name: str, network: Any, processor: Any) -> None:
    needs_text = "input_ids" in inspect.signature(network.forward).parameters
    if needs_text or not hasattr(processor, "post_process_object_detection"):
        raise UserError(
            f"{name} finds what a text prompt asks for. Give a detector that has its own classes."
        )


def _load(name: str) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        try:
            network, report, processor = _from_pretrained(name, local_files_only=True)
        except OSError:
            network, report, processor = _from_pretrained(name, local_files_only=Path(name).is_dir())
    except Exception as error:  # The hub's client and Transformers share no narrower base.
        if "Unrecognized configuration class" in str(error):
            raise UserError(
                f"{name} has no classes of its own: it does another task, or needs a text prompt. "
                "Give one such as facebook/detr-resnet-50."
            ) from None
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
