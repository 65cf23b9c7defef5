"""Writing a calibrated graph as ONNX, in the quantise-dequantise form that runtimes fuse."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor

from training.int8.calibrate import Scale
from training.int8.graph import INPUT, MID_GREY, Conv, Graph


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, value: Any, dtype: type) -> str:
        self.constants.append(
            numpy_helper.from_array(np.asarray(value).astype(dtype), f"c{len(self.constants)}")
        )
        return self.constants[-1].name

    def node(self, kind: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [name or f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def on_scale(self, tensor: str, scale: Scale) -> str:
        zero = self.constant(0, np.int8 if scale.signed else np.uint8)
        step = self.constant(scale.step, np.float32)
        return self.node("DequantizeLinear", self.node("QuantizeLinear", tensor, step, zero), step, zero)

    def weights(self, values: Tensor, steps: Tensor) -> str:
        whole = self.constant((values / steps).round(), np.int8)
        return self.node("DequantizeLinear", whole, self.constant(steps.flatten(), np.float32), axis=0)


def to_onnx(
    graph: Graph,
    scales: dict[str, Scale],
    weight_steps: dict[str, Tensor],
    float_model: onnx.ModelProto,
    classes: int,
) -> onnx.ModelProto:
    """A model with the input, outputs and metadata of `float_model`."""
    build, source = _Builder(), float_model.graph
    pixels = build.node(
        "Cast", build.node("Transpose", source.input[0].name, perm=[0, 3, 1, 2]), to=onnx.TensorProto.FLOAT
    )
    # Quantising whole numbers changes nothing, but tells the runtime that the first convolution may be 8-bit.
    tensors = {
        INPUT: build.on_scale(build.node("Sub", pixels, build.constant(MID_GREY, np.float32)), scales[INPUT])
    }
    for step in graph.steps:
        inputs = [tensors[name] for name in step.inputs]
        if isinstance(step, Conv):
            inputs += [
                build.weights(step.weight, weight_steps[step.output]),
                build.constant(step.bias, np.float32),
            ]
        elif step.kind == "Resize":
            inputs += ["", build.constant([1, 1, 2, 2], np.float32)]
        output = build.node(step.kind, *inputs, **step.attributes)
        if step.relu:
            output = build.node("Relu", output)
        tensors[step.output] = (
            build.on_scale(output, scales[step.output]) if step.output in scales else output
        )
    shape = build.constant([0, 0, 0, -1, 5 + classes], np.int64)
    for conv, level in zip(graph.heads, source.output, strict=True):
        build.node(
            "Reshape",
            build.node("Transpose", tensors[conv.output], perm=[0, 2, 3, 1]),
            shape,
            name=level.name,
        )
    model = helper.make_model(
        helper.make_graph(build.nodes, "int8", source.input, source.output, build.constants),
        opset_imports=float_model.opset_import,
        ir_version=float_model.ir_version,
    )
    model.metadata_props.extend(float_model.metadata_props)
    return model
