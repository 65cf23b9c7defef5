"""Ultralytics' ONNX exports. Running one needs neither torch nor Ultralytics."""

import ast
from collections.abc import Sequence
from typing import Any

import numpy as np

from detector.arrays import Floats, Size
from detector.detections import Detections
from detector.errors import UserError
from detector.media.picture import Picture
from detector.models.letterbox import Letterbox
from detector.models.protocol import ModelInfo, Query, Stopwatch
from detector.models.runtimes.onnx_runtime import OnnxNetwork
from detector.ops.boxes import from_centres
from detector.ops.decode import pick_classes


class UltralyticsModel:
    def __init__(self, name: str, network: OnnxNetwork) -> None:
        metadata = network.metadata
        try:
            names = ast.literal_eval(metadata["names"])
            height, width = ast.literal_eval(metadata["imgsz"])
            self._stride, task = int(metadata["stride"]), metadata["task"]
            has_own_nms = ast.literal_eval(metadata.get("args", "{}")).get("nms")
        except (KeyError, ValueError, SyntaxError):
            raise UserError(
                f"{name} does not say how to read its output. Export it with lookonce or Ultralytics."
            ) from None
        if task not in ("detect", "segment", "pose"):
            raise UserError(f"{name} is a model for the task {task}. Give a detection model.")
        self._network = network
        self._fixed_size = (width, height) if isinstance(network.input.shape[2], int) else None
        self._is_detr = (
            "RTDETR" in metadata.get("head", "") or "RT-DETR" in metadata.get("description", "").upper()
        )
        self._finished = bool(metadata.get("end2end") == "True" or has_own_nms or self._is_detr)
        self._dtype: Any = np.float16 if "float16" in network.input.type else np.float32
        self.info = ModelInfo(
            name,
            tuple(str(names[class_id]) for class_id in sorted(names)),
            max(width, height),
            network.runtime,
            uses_nms=not self._finished,
            resizable=self._fixed_size is None,
            batch=network.batch,
            workers=network.workers,
        )

    def infer(self, pictures: Sequence[Picture], query: Query, watch: Stopwatch) -> list[Detections]:
        letterbox = self._letterbox(pictures[0].size, query.size)
        batch = np.ascontiguousarray(letterbox.apply(pictures).transpose(0, 3, 1, 2), self._dtype)
        batch *= 1 / 255
        watch.lap("resize")
        outputs = self._network.run(batch, query.threads)[0].astype(np.float32, copy=False)
        watch.lap("network")
        found = [letterbox.invert(self._read(output, query, letterbox.padded)) for output in outputs]
        watch.lap("decode")
        return found

    def _letterbox(self, source: Size, size: int) -> Letterbox:
        side = size + -size % self._stride
        limit = self._fixed_size or (side, side)
        if self._is_detr:  # It is trained on stretched pictures.
            return Letterbox(source, limit, limit)
        return Letterbox.centred(source, limit, None if self._fixed_size else self._stride)

    def _read(self, output: Floats, query: Query, padded: Size) -> Detections:
        names = self.info.names
        if self._finished:  # Rows of box, score and class.
            rows = output[output[:, 4] >= query.floor]
            boxes = (
                from_centres(rows[:, :2], rows[:, 2:4]) * np.array(padded * 2, np.float32)
                if self._is_detr
                else rows[:, :4]
            )
            return Detections(boxes, rows[:, 4], rows[:, 5].astype(np.intp), names)
        # Columns of centre, size, a score for each class, and then any mask or keypoint values.
        cells, class_ids, scores = pick_classes(output[4 : 4 + len(names)].T, query.floor, query.every_class)
        return Detections(from_centres(output[:2, cells].T, output[2:4, cells].T), scores, class_ids, names)
