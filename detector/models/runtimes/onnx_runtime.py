"""Running an ONNX file."""

import threading
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from detector.arrays import Floats
from detector.errors import UserError
from detector.system.hardware import Device, inference_threads

_GPU_BATCH = 16
_PROVIDERS = {
    "cuda": (
        "CUDAExecutionProvider",
        'pip uninstall onnxruntime && pip install "onnxruntime-gpu[cuda,cudnn]"',
    ),
    "directml": ("DmlExecutionProvider", "pip uninstall onnxruntime && pip install onnxruntime-directml"),
    "mps": ("CoreMLExecutionProvider", "lookonce on a Mac, or with --device cpu"),
}


class OnnxNetwork:
    """A network with one input. Several threads may run it at once."""

    def __init__(self, path: Path, device: Device) -> None:
        self._path, self._device = path, device
        self._sessions: dict[int, onnxruntime.InferenceSession] = {}
        self._lock = threading.Lock()
        session = self._session(threads=1)
        self.metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map
        self.input = session.get_inputs()[0]
        self.outputs = session.get_outputs()
        on_cpu = device.kind == "cpu"
        self.runtime = f"ONNX Runtime, {device}"
        self.batch = 1 if on_cpu or isinstance(self.input.shape[0], int) else _GPU_BATCH
        self.workers = inference_threads() if on_cpu else 1

    def run(self, batch: np.ndarray, threads: int | None = None) -> list[Floats]:
        session = self._session((threads or self.workers) if self._device.kind == "cpu" else 1)
        return session.run(None, {self.input.name: batch})

    def _session(self, threads: int) -> onnxruntime.InferenceSession:
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = _open(self._path, self._device, threads)
            return self._sessions[threads]


def _open(path: Path, device: Device, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Idle threads otherwise spin between calls, on cores that the caller needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers: list[Any] = ["CPUExecutionProvider"]
    if device.kind != "cpu":
        provider, mend = _PROVIDERS[device.kind]
        unavailable = UserError(f"ONNX Runtime cannot use {device} here. Run {mend}")
        if provider not in onnxruntime.get_available_providers():
            raise unavailable
        if device.kind == "cuda":
            onnxruntime.preload_dlls()
        providers.insert(0, (provider, {} if device.kind == "mps" else {"device_id": device.index}))
    try:
        session = onnxruntime.InferenceSession(path, options, providers)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        reason = str(error).strip().splitlines()[0].rpartition(":")[2].strip()
        raise UserError(f"{path} is not a usable ONNX model ({reason}). Export it again.") from None
    if device.kind != "cpu" and provider not in session.get_providers():
        raise unavailable
    return session
