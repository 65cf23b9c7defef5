"""Running the bundled 8-bit network on OpenVINO, which on x86 is much faster at it than ONNX Runtime."""

import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np

from detector.arrays import Floats
from detector.decode import METADATA_KEY
from detector.hardware import inference_threads

Shape = tuple[int, ...]

_CONVERTER = "openvino.tools.ovc"
_SHAPES_KEPT = 6
_REPEATS = 10


def _import_openvino() -> Any:
    """Without its model converter, which reports every import to an analytics server."""
    blocked = sys.modules.setdefault(_CONVERTER, None) is None  # type: ignore[arg-type]
    try:
        import openvino
    finally:
        if blocked:
            del sys.modules[_CONVERTER]
    return openvino


class VinoNetwork:
    """Several threads may run it at once: each borrows a compiled copy for its call."""

    runtime = "OpenVINO, 8-bit, cpu"
    batch = 1

    def __init__(self, path: Path) -> None:
        self._core = _import_openvino().Core()
        self._model = self._core.read_model(path)
        self.metadata = {METADATA_KEY: self._model.get_rt_info(["framework", METADATA_KEY]).astype(str)}
        self.workers = inference_threads()
        self._idle: dict[tuple[Shape | None, int], list[Any]] = {}
        self._last_shape: Shape | None = None
        self._repeats = 0
        self._lock = threading.Lock()

    def run(self, batch: np.ndarray, threads: int | None = None) -> list[Floats]:
        threads = threads or self.workers
        with self._lock:
            shape = self._shape_to_compile(batch.shape, threads)
            idle = self._idle[shape, threads] = self._idle.pop((shape, threads), [])
            if len(self._idle) > _SHAPES_KEPT:
                del self._idle[next(iter(self._idle))]
            request = idle.pop() if idle else None
        request = request or self._compile(shape, threads)
        outputs = list(request.infer([batch], share_inputs=True).values())
        idle.append(request)
        return outputs

    def _shape_to_compile(self, shape: Shape, threads: int) -> Shape | None:
        """A copy for one shape runs a fifth faster than one for any shape, but takes 0.1 s to make.

        The first shape and any that keeps coming, as a video's does, get their own. Mixed photos share one.
        """
        self._repeats = self._repeats + 1 if shape == self._last_shape else 0
        self._last_shape = shape
        return (
            shape if not self._idle or (shape, threads) in self._idle or self._repeats >= _REPEATS else None
        )

    def _compile(self, shape: Shape | None, threads: int) -> Any:
        model = self._model.clone()
        if shape:
            model.reshape(list(shape))
        options = {
            "INFERENCE_NUM_THREADS": threads,
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,
        }
        return self._core.compile_model(model, "CPU", options).create_infer_request()
