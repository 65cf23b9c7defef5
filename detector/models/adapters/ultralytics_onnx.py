"""ONNX exports from Ultralytics and YOLOv5. Running one needs neither torch nor their code."""

import ast
import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import numpy as np

from detector.arrays import Floats, Pixels, Size
from detector.errors import UserError
from detector.media.picture import Picture
from detector.models.adapters.distribution_output import RAW_HEAD_KEY, DistributionOutput
from detector.models.adapters.exported_output import ExportedOutput
from detector.models.adapters.output_layouts import Layout, find_levels, identify
from detector.models.head_output import HeadOutput, OpenHeadModel
from detector.models.letterbox import Letterbox
from detector.models.protocol import ModelInfo, Query, Runner, Stopwatch
from detector.models.runtimes.onnx_runtime import OnnxNetwork
from detector.models.seen_photos import SeenPhotos
from detector.ops.grid import Level
from detector.settings import MAX_SIZE

_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_USUAL_SIZE = 640


@dataclass(frozen=True)
class _Description:
    """What the file's metadata says. Its shapes have the last word."""

    names: tuple[str, ...]
    size: Size
    stride: int
    task: str
    keypoint_values: int
    is_detr: bool

    @classmethod
    def of(cls, metadata: dict[str, str], name: str) -> "_Description":
        def stated(key: str, default: object = None) -> Any:
            return ast.literal_eval(metadata[key]) if key in metadata or default is None else default

        try:
            names = stated("names")
            numbered = {
                int(key): value
                for key, value in (names.items() if isinstance(names, dict) else enumerate(names))
            }
            height, width = np.broadcast_to(stated("imgsz", _USUAL_SIZE), 2).tolist()
            return cls(
                names=tuple(str(numbered[class_id]) for class_id in range(max(len(numbered), 1))),
                size=(int(width), int(height)),
                stride=max(1, int(stated("stride", 32))),
                task=metadata.get("task", "detect"),
                keypoint_values=math.prod(stated("kpt_shape", [0])),
                is_detr="RTDETR"
                in f"{metadata.get('head')} {metadata.get('description')}".upper().replace("-", ""),
            )
        except (KeyError, ValueError, SyntaxError, TypeError):
            raise UserError(
                f"{name} does not name its classes, or say how to read its output. "
                "Export it with lookonce, Ultralytics or YOLOv5."
            ) from None


class UltralyticsModel(OpenHeadModel):
    def __init__(self, name: str, network: OnnxNetwork) -> None:
        self._network: Runner = network
        self._about = about = _Description.of(network.metadata, name)
        if about.task not in ("detect", "segment", "pose"):
            raise UserError(f"{name} is a model for the task {about.task}. Give a detection model.")
        self._check_input(name, network.input)
        size = self._fixed_size or about.size
        self._check_output(name, size)
        self.info = ModelInfo(
            name,
            about.names,
            max(size),
            network.runtime,
            uses_nms=self._layout.needs_nms,
            resizable=self._fixed_size is None,
            decodes_inside=RAW_HEAD_KEY not in network.metadata,
            has_grid=self._has_grid,
            batch=self._fixed_batch or network.batch,
            workers=network.workers,
            seen_photos=SeenPhotos.from_metadata(network.metadata),
        )

    def _check_input(self, name: str, stated: Any) -> None:
        shape = [side if isinstance(side, int) and side > 0 else None for side in stated.shape]
        if len(shape) != 4 or shape[1] not in (1, 3, None) or stated.type not in _TYPES:
            raise UserError(
                f"{name} takes {stated.type} of shape {stated.shape}. "
                "lookonce gives floats of shape (batch, 3 or 1, height, width). "
                "Export it for RGB or grey pictures."
            )
        self._dtype: Any = _TYPES[stated.type]
        self._fixed_batch, channels, height, width = shape
        self._is_grey = channels == 1 or self._network.metadata.get("channels") == "1"
        self._fixed_size = (
            (width or self._about.size[0], height or self._about.size[1]) if width or height else None
        )
        if not 0 < max(self._fixed_size or self._about.size) <= MAX_SIZE:
            raise UserError(f"{name} takes pictures of over {MAX_SIZE} pixels a side. Export it smaller.")

    def _check_output(self, name: str, size: Size) -> None:
        about = self._about
        noise = np.random.default_rng(0).integers(0, 256, (1, size[1], size[0], 3), np.uint8)
        first, *others = self._run(self._as_input(noise), threads=1)
        # A segmentation model's second output is its mask prototypes.
        mask_values = others[0].shape[1] if len(others) == 1 and others[0].ndim == 4 else 0
        extra = mask_values + about.keypoint_values
        found = identify(first[0], size, len(about.names), extra, about.is_detr) if first.ndim == 3 else None
        if found is None:
            raise UserError(
                f"{name} has {len(about.names)} classes and gives an output of shape {first.shape}, "
                "whose size or values fit no layout that lookonce reads. Export it again with Ultralytics."
            )
        self._layout, self._is_transposed = found
        self._has_grid = bool(find_levels(self._layout, first.shape[1 + self._is_transposed], size))

    def on(self, network: Runner) -> Self:
        """The same model, on another runtime."""
        twin = copy.copy(self)
        twin._network, twin.info = network, replace(self.info, runtime=network.runtime)
        return twin

    def digest(self) -> str:
        return self._network.digest

    def head_outputs(
        self, pictures: Sequence[Picture], query: Query, watch: Stopwatch
    ) -> Sequence[HeadOutput]:
        letterbox = self._letterbox(pictures[0].size, query.size)
        batch = self._as_input(letterbox.apply(pictures))
        watch.lap("resize")
        outputs = self._run(batch, query.threads)
        watch.lap("network")
        return [self._read([output[at] for output in outputs], letterbox) for at in range(len(pictures))]

    def _read(self, outputs: list[Floats], letterbox: Letterbox) -> HeadOutput:
        rows = outputs[0].T if self._is_transposed else outputs[0]
        levels = find_levels(self._layout, len(rows), letterbox.padded)
        return ExportedOutput(letterbox, self.info.names, levels, self._layout, rows)

    def _letterbox(self, source: Size, size: int) -> Letterbox:
        stride = self._about.stride
        side = size + -size % stride
        limit = self._fixed_size or (side, side)
        if self._layout.is_detr:  # It is trained on stretched pictures.
            return Letterbox(source, limit, limit)
        return Letterbox.centred(source, limit, None if self._fixed_size else stride)

    def _as_input(self, pixels: Pixels) -> np.ndarray:
        batch = np.empty((len(pixels), 1 if self._is_grey else 3, *pixels.shape[1:3]), self._dtype)
        for picture, channels in zip(pixels, batch, strict=True):
            planes = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)] if self._is_grey else cv2.split(picture)
            for plane, channel in zip(planes, channels, strict=True):
                np.multiply(plane, np.float32(1 / 255), out=channel)
        if self._fixed_batch and len(batch) < self._fixed_batch:
            batch = np.resize(batch, (self._fixed_batch, *batch.shape[1:]))
        return batch

    def _run(self, batch: Floats, threads: int | None) -> list[Floats]:
        return [np.asarray(output, np.float32) for output in self._network.run(batch, threads)]


class _RawHeadModel(UltralyticsModel):
    """A `.pt` file as `ultralytics_graph` converts it, whose output is not yet decoded."""

    def _check_input(self, name: str, stated: Any) -> None:
        """The conversion has checked the input, and the output too."""
        self._fixed_batch = self._fixed_size = None

    def _check_output(self, name: str, size: Size) -> None:
        self._layout, self._has_grid = Layout.YOLOV8, True

    def _as_input(self, pixels: Pixels) -> Pixels:
        return pixels

    def _read(self, outputs: list[Floats], letterbox: Letterbox) -> HeadOutput:
        sides, logits = outputs[::2], outputs[1::2]
        levels = tuple(
            Level(letterbox.padded[1] // len(each), len(each), each.shape[1], 1) for each in logits
        )
        return DistributionOutput(letterbox, self.info.names, levels, sides, logits)


def open_export(name: str, network: OnnxNetwork) -> UltralyticsModel:
    return (_RawHeadModel if RAW_HEAD_KEY in network.metadata else UltralyticsModel)(name, network)
