"""Writing a network as ONNX."""

import copy
import io
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from detector.models.yolo.network import Network
from detector.system.files import write_bytes


class _FromPixels(nn.Module):
    """Takes pixels as decoders give them, so that no caller converts or normalises."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return self.network(pixels.permute(0, 3, 1, 2).float())


def export(network: Network, path: Path) -> None:
    """The file takes `(batch, height, width, 3)` 8-bit RGB and gives each level's raw output."""
    outputs = [f"stride{stride}" for stride in network.head_spec.strides]
    module = _FromPixels(copy.deepcopy(network)).cpu().eval()
    with warnings.catch_warnings(action="ignore"):
        try:
            model = _by_tracing(module, outputs)
        except (TypeError, NotImplementedError, ImportError):  # torch has deprecated tracing.
            model = _by_torch_export(module, outputs)
    onnx.helper.set_model_props(model, network.metadata)
    write_bytes(path, model.SerializeToString())


def _by_tracing(module: nn.Module, outputs: list[str]) -> onnx.ModelProto:
    """Ten times as fast as the other way, which a run of two minutes notices."""
    axes = {name: {0: "batch", 1: f"{name}_rows", 2: f"{name}_columns"} for name in ["pixels", *outputs]}
    graph = io.BytesIO()
    torch.onnx.export(
        module,
        (torch.zeros(1, 64, 96, 3, dtype=torch.uint8),),
        graph,  # type: ignore[arg-type]
        input_names=["pixels"],
        output_names=outputs,
        dynamic_axes=axes,
        opset_version=17,
        dynamo=False,
    )
    return onnx.load_from_string(graph.getvalue())


def _by_torch_export(module: nn.Module, outputs: list[str]) -> onnx.ModelProto:
    program = torch.onnx.export(
        module,
        (torch.zeros(2, 64, 96, 3, dtype=torch.uint8),),
        input_names=["pixels"],
        output_names=outputs,
        dynamic_shapes=[dict.fromkeys(range(3), torch.export.Dim.DYNAMIC)],
        verbose=False,
    )
    assert program is not None
    return program.model_proto
