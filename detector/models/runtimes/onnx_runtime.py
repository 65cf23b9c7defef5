"""Running an ONNX file."""

import threading
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from detector.arrays import Floats
from detector.errors import UserError
from detector.system.files import content_key
from detector.system.hardware import Device, inference_threads

_GPU_BATCH, _ERRORS_ONLY = 16, 3
_SWAP = "Run pip uninstall onnxruntime, and then pip install"
_PROVIDERS = {
    "cuda": ("CUDAExecutionProvider", f'{_SWAP} "onnxruntime-gpu[cuda,cudnn]"'),
    "directml": ("DmlExecutionProvider", f"{_SWAP} onnxruntime-directml"),
    "mps": ("CoreMLExecutionProvider", "Run lookonce on a Mac, or with --device cpu"),
}


class OnnxNetwork:
    """A network with one input. Several threads may run it at once."""

    def __init__(self, path: Path, device: Device) -> None:
        self._path, self._device = path, device
        self._sessions: dict[int, onnxruntime.InferenceSession] = {}
        self._lock = threading.Lock()
        session = self._session(threads=1)
        self.digest = content_key(path)
        self.metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map
        inputs = session.get_inputs()
        if len(inputs) != 1:
            names = ", ".join(each.name for each in inputs)
            raise UserError(
                f"{path} takes {len(inputs)} inputs ({names}). Give a model that takes only a picture."
            )
        self.input = inputs[0]
        on_cpu = device.kind == "cpu"
        self.runtime = f"ONNX Runtime, {device}"
        self.batch = 1 if on_cpu or isinstance(next(iter(self.input.shape), 1), int) else _GPU_BATCH
        self.workers = inference_threads() if on_cpu else 1

    def run(self, batch: np.ndarray, threads: int | None = None) -> list[Floats]:
        try:
            return self._run({self.input.name: batch}, threads)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise UserError(
                f"{self._path} failed on an input of shape {batch.shape} ({_reason(error)}). "
                "Try another size or device, or export it again."
            ) from None

    def _run(self, inputs: dict[str, np.ndarray], threads: int | None) -> list[Floats]:
        if self._device.kind == "cpu":
            return self._session(threads or self.workers).run(None, inputs)
        session = self._session(threads=1)
        with self._lock:  # DirectML hangs if two threads run one session.
            return session.run(None, inputs)

    def _session(self, threads: int) -> onnxruntime.InferenceSession:
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = _open(self._path, self._device, threads)
            return self._sessions[threads]


def _reason(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return first_line.rpartition(" : ")[2].strip()[-160:]


def provider_for(device: Device) -> str:
    provider, _ = _PROVIDERS[device.kind]
    if provider not in onnxruntime.get_available_providers():
        raise _unavailable(device)
    return provider


def _unavailable(device: Device) -> UserError:
    return UserError(f"ONNX Runtime cannot use {device} here. {_PROVIDERS[device.kind][1]}")


def _open(path: Path, device: Device, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Idle threads otherwise spin between calls, on cores that the caller needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers: list[Any] = ["CPUExecutionProvider"]
    if device.kind != "cpu":
        provider = provider_for(device)
        onnxruntime.set_default_logger_severity(_ERRORS_ONLY)  # It warns of plugins that nobody asked for.
        if device.kind == "cuda":
            onnxruntime.preload_dlls()
        if device.kind == "directml":
            options.enable_mem_pattern = False  # It supports none.
        providers.insert(0, (provider, {} if device.kind == "mps" else {"device_id": device.index}))
    try:
        session = onnxruntime.InferenceSession(path, options, providers)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise UserError(f"{path} is not a usable ONNX model ({_reason(error)}). Export it again.") from None
    if device.kind != "cpu" and provider not in session.get_providers():
        raise _unavailable(device)
    session.disable_fallback()  # After a GPU's error it would go on, on the CPU, under the GPU's name.
    return session
