"""Writing a network as ONNX."""

import copy
import io
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from detector.models.yolo.network import Network
from detector.ops.decode import METADATA_KEY
from detector.system.files import atomic


class _FromPixels(nn.Module):
    """Takes pixels as decoders give them, so that no caller converts or normalises."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return self.network(pixels.permute(0, 3, 1, 2).float())


def export(network: Network, path: Path) -> None:
    """The file takes `(batch, height, width, 3)` 8-bit RGB and gives each level's raw output."""
    head = network.head_spec
    outputs = [f"stride{stride}" for stride in head.strides]
    axes = {name: {0: "batch", 1: f"{name}_rows", 2: f"{name}_columns"} for name in ["pixels", *outputs]}
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _FromPixels(copy.deepcopy(network)).cpu().eval(),
            (torch.zeros(1, 64, 96, 3, dtype=torch.uint8),),
            graph,  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,  # Ten times as fast to export, which a run of two minutes notices.
        )
    model = onnx.load_from_string(graph.getvalue())
    onnx.helper.set_model_props(model, {METADATA_KEY: head.to_json()})
    with atomic(path) as temporary:
        temporary.write_bytes(model.SerializeToString())
