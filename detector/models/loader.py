"""Turning what a user calls a model into one that runs."""

import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from detector.errors import UserError, require_extra
from detector.models.adapters import ultralytics_child
from detector.models.catalogue import NANO, NANO_FLOAT, NANO_ONNX, TORCHVISION_NAMES
from detector.models.precision import SOURCE_KEY, in_8_bits, in_bfloat16, int8_path
from detector.models.protocol import Model, Runner
from detector.models.runs import RunFolder
from detector.models.yolo.model import YoloModel
from detector.ops.decode import FORMAT_VERSION, METADATA_KEY
from detector.system import child
from detector.system.cache import add_entry, cache_dir, find_entry
from detector.system.files import content_key, user_path
from detector.system.hardware import Device
from detector.system.redaction import redact

_ULTRALYTICS_NAME = re.compile(r"(yolo|rtdetr)[\w-]*(\.pt)?")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_TORCH_SUFFIXES = (".pt", ".pth")
FILE_SUFFIXES = (".onnx", ".safetensors", *_TORCH_SUFFIXES)


def load_model(model: str | Path = NANO, device: str = "cpu", float32: bool = False) -> Model:
    """Downloads only a model that is asked for by its published name.

    It runs in the fastest precision that suits it and the processor, unless `float32` is asked for.
    """
    where, name, path = Device.parse(device, float32), str(model), user_path(model)
    if name in (NANO, NANO_FLOAT):
        return _from_onnx(name, NANO_ONNX, replace(where, float32=float32 or name == NANO_FLOAT))
    if path.is_file():
        return _from_file(path, where)
    if RunFolder(path).model.is_file():
        return _from_file(RunFolder(path).model, where)
    if (path / "config.json").is_file():
        return _from_hub(str(path), where)
    if name in TORCHVISION_NAMES:
        return _from_torchvision(name, None, where)
    if _ULTRALYTICS_NAME.fullmatch(name):
        return _from_ultralytics(name, _downloaded(f"{path.stem}.pt"), where)
    if _HUB_NAME.fullmatch(name) and not path.parent.exists() and path.suffix.lower() not in FILE_SUFFIXES:
        return _from_hub(name, where)
    raise UserError(
        f"There is no model {redact(name)}. Give nano, a model's file or folder, or a name such as "
        "yolo11n.pt, fasterrcnn_resnet50_fpn_v2 or facebook/detr-resnet-50."
    )


def load_models(models: Sequence[str], device: str = "cpu", float32: bool = False) -> list[Model]:
    return [load_model(model, device, float32) for model in models]


def own_onnx_file(model: str, int8: bool = False) -> Path:
    """The network of one of our own models."""
    path = _own_float_file(model)
    if not int8:
        return path
    from detector.models.runtimes.onnx_runtime import OnnxNetwork

    twin = int8_path(path)
    made_from = OnnxNetwork(twin, Device()).metadata.get(SOURCE_KEY) if twin.is_file() else None
    if path != NANO_ONNX and made_from != content_key(path):
        raise UserError(
            f"{redact(model)} has no 8-bit copy. lookonce train makes one, unless it scores less."
        )
    return twin


def _own_float_file(model: str) -> Path:
    path = RunFolder(user_path(model)).model if user_path(model).is_dir() else user_path(model)
    if model in (NANO, NANO_FLOAT):
        return NANO_ONNX
    if path.is_file() and path.suffix.lower() == ".safetensors":
        return _checkpoint_as_onnx(path)
    if (
        path.is_file()
        and path.suffix.lower() == ".onnx"
        and isinstance(_from_file(path, Device(float32=True)), YoloModel)
    ):
        return path
    raise UserError(
        f"{redact(model)} is not one of lookonce's own models. Give nano, a finished run or a checkpoint."
    )


def _checkpoint_as_onnx(checkpoint: Path) -> Path:
    return _converted(f"own-{FORMAT_VERSION}", checkpoint, _export_checkpoint)


def _from_file(path: Path, device: Device) -> Model:
    suffix = path.suffix.lower()
    # Every run's file has the same name, so its folder tells them apart.
    name = (
        f"{path.resolve().parent.name}/{path.name}"
        if path.stem.startswith(("model", "checkpoint", "best"))
        else path.name
    )
    if suffix == ".onnx":
        return _from_onnx(name, path, device)
    if suffix == ".safetensors" and (path.parent / "config.json").is_file():
        return _from_hub(str(path.parent), device)
    if suffix == ".safetensors":
        return _from_onnx(name, _checkpoint_as_onnx(path), device)
    if suffix in _TORCH_SUFFIXES:
        return (
            _from_ultralytics(name, path, device)
            if _is_ultralytics(path)
            else _from_torchvision(name, path, device)
        )
    raise UserError(f"{path} is not a model file. Give one that ends in {', '.join(FILE_SUFFIXES)}.")


def _from_onnx(name: str, path: Path, device: Device) -> Model:
    if not device.float32 and (quantised := _quantised_twin(name, path, device)):
        return quantised
    from detector.models.adapters.ultralytics_onnx import open_export
    from detector.models.runtimes.onnx_runtime import OnnxNetwork

    network = OnnxNetwork(path, device)
    exact = (
        YoloModel(name, network).checked() if METADATA_KEY in network.metadata else open_export(name, network)
    )
    if device.float32 or device.kind != "cpu":
        return exact
    if SOURCE_KEY in network.metadata:
        return in_8_bits(path, exact.on) or exact
    return in_bfloat16(path, exact.on, exact) or exact


def _quantised_twin(name: str, path: Path, device: Device) -> Model | None:
    """`model-int8.onnx` stands in for the `model.onnx` that it was made from.

    It does so for a GPU too: starting one takes longer than this network needs for a whole clip.
    """
    if not int8_path(path).is_file():
        return None
    if device.kind != "cpu":
        from detector.models.runtimes.onnx_runtime import provider_for

        provider_for(device)

    def build(network: Runner) -> Model:
        if device.kind != "cpu":
            network.runtime += f", which runs this model faster than {device}"
        return YoloModel(name, network)

    return in_8_bits(int8_path(path), build, source_key=None if path == NANO_ONNX else content_key(path))


def _is_ultralytics(path: Path) -> bool:
    """By the class names in its pickle, which is searched as bytes and not loaded."""
    try:
        with zipfile.ZipFile(path) as archive:
            return any(
                b"ultralytics." in archive.read(name)
                for name in archive.namelist()
                if name.endswith("data.pkl")
            )
    except zipfile.BadZipFile:
        return False


def _ask_ultralytics(*arguments: str | Path) -> None:
    require_extra("compare", "An Ultralytics model", "ultralytics", "onnx")
    child.run(ultralytics_child.__name__, *arguments)


def _downloaded(name: str) -> Path:
    path = cache_dir() / name
    if not _is_whole_archive(path):
        _ask_ultralytics("download", name, path)
    return path


def _is_whole_archive(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (OSError, zipfile.BadZipFile):
        return False


def _converted(kind: str, weights: Path, convert: Callable[[Path, Path], None]) -> Path:
    """An ONNX copy, kept by what the weights hold and not by what they are called."""
    name = f"{kind}-{content_key(weights)}.onnx"
    return find_entry(name) or add_entry(name, partial(convert, weights))


def _export_checkpoint(checkpoint: Path, model: Path) -> None:
    require_extra("train", "Opening a training checkpoint", "torch", "timm", "safetensors", "onnx")
    from detector.models.yolo.export import export
    from detector.models.yolo.weights import load_network

    export(load_network(checkpoint), model)


def _from_ultralytics(name: str, weights: Path, device: Device) -> Model:
    return _from_onnx(name, _converted("ultralytics-2", weights, partial(_ask_ultralytics, "export")), device)


def _from_torchvision(name: str, weights: Path | None, device: Device) -> Model:
    require_extra("compare", f"Opening {name}", "torch", "torchvision")
    from detector.models.adapters.torchvision_model import TorchvisionModel

    return TorchvisionModel(name, weights, device)


def _from_hub(name: str, device: Device) -> Model:
    require_extra("compare", "A Hugging Face model", "torch", "transformers", "timm")
    from detector.models.adapters.huggingface import HuggingFaceModel

    return HuggingFaceModel(name, device)
