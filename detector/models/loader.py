"""Turning what a user calls a model into one that runs."""

from pathlib import Path

from detector import child
from detector.decode import FORMAT_VERSION, METADATA_KEY
from detector.errors import UserError, require_extra
from detector.files import cache_dir, content_key
from detector.hardware import Device
from detector.models.bundled import NANO, NANO_ONNX
from detector.models.own import OwnModel
from detector.models.protocol import Model
from detector.models.runtime import OnnxNetwork


def load_model(model: str | Path = NANO, device: str = "cpu") -> Model:
    where = Device.parse(device)
    if str(model) == NANO:
        return OwnModel(NANO, OnnxNetwork(NANO_ONNX, where))
    path = Path(model).expanduser()
    if path.suffix.lower() == ".safetensors" and path.is_file():
        return OwnModel(path.name, OnnxNetwork(_exported(path), where))
    if path.suffix.lower() == ".onnx" and path.is_file():
        network = OnnxNetwork(path, where)
        if METADATA_KEY in network.metadata:
            return OwnModel(path.name, network)
    raise UserError(f"There is no model {model}.")


def _exported(checkpoint: Path) -> Path:
    """A training checkpoint as ONNX, converted once."""
    exported = cache_dir() / f"own-{FORMAT_VERSION}-{content_key(checkpoint)}.onnx"
    if not exported.exists():
        require_extra("train", "Opening a training checkpoint", "torch", "timm", "safetensors", "onnx")
        child.run("training.export", checkpoint, exported)
    return exported
