"""An exported model's graph in torch, where it can be measured and rearranged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import onnx
import torch
import torch.nn.functional as F
from onnx import numpy_helper
from torch import Tensor

from detector.errors import UserError
from detector.models.yolo.network import Normalisation

INPUT = "input"
MID_GREY = 128
"""Pixels less this are signed bytes."""


@dataclass(eq=False, kw_only=True)
class Step:
    kind: str
    inputs: list[str]
    output: str
    attributes: dict[str, Any]
    relu: bool = False
    stored: bool = True
    """Whether its output is rounded to bytes. Otherwise it is float, or only moves bytes about."""

    def compute(self, *inputs: Tensor) -> Tensor:
        if self.kind == "Add":
            return inputs[0] + inputs[1]
        if self.kind == "MaxPool":
            return F.max_pool2d(
                inputs[0], *(self.attributes[name][:2] for name in ("kernel_shape", "strides", "pads"))
            )
        return F.interpolate(inputs[0], scale_factor=2.0)


@dataclass(eq=False, kw_only=True)
class Conv(Step):
    kind: str = "Conv"
    weight: Tensor
    bias: Tensor

    @property
    def depthwise(self) -> bool:
        return self.attributes["group"] > 1

    def compute(self, *inputs: Tensor) -> Tensor:
        stride, padding, groups = (self.attributes[name] for name in ("strides", "pads", "group"))
        return F.conv2d(inputs[0], self.weight, self.bias, stride, padding[:2], groups=groups)


class Graph:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.steps = list(_without_concats(_read_steps(model)))
        used = {name for step in self.steps for name in step.inputs}
        self.steps = [step for step in self.steps if step.output in used or isinstance(step, Conv)]
        self.heads = [conv for conv in self.convs if conv.output not in used]
        for head in self.heads:
            head.stored = False
        # With the normalisation inside the first convolution, pixels are already 8-bit values.
        stem = self.convs[0]
        mean, deviation = torch.tensor(Normalisation.from_metadata(metadata_of(model))).view(2, 3, 1, 1)
        stem.weight = stem.weight / deviation
        stem.bias = stem.bias + (stem.weight * (MID_GREY - mean)).sum((1, 2, 3))

    @property
    def convs(self) -> list[Conv]:
        return [step for step in self.steps if isinstance(step, Conv)]

    @property
    def stored(self) -> list[str]:
        return [step.output for step in self.steps if step.stored]

    def run(self, images: Tensor) -> dict[str, Tensor]:
        """Every tensor of the network, from `(batch, 3, height, width)` pixels."""
        tensors = {INPUT: (images - MID_GREY).contiguous(memory_format=torch.channels_last)}
        for step in self.steps:
            output = step.compute(*(tensors[name] for name in step.inputs))
            tensors[step.output] = output.relu_() if step.relu else output
        return tensors


def metadata_of(model: onnx.ModelProto) -> dict[str, str]:
    return {each.key: each.value for each in model.metadata_props}


def _read_steps(model: onnx.ModelProto) -> list[Step]:
    """The nodes from the first convolution to the heads, with each ReLU inside the step before it."""
    weights = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in model.graph.initializer}
    first = next(node for node in model.graph.node if node.op_type == "Conv")
    names, steps = {first.input[0]: INPUT}, dict[str, Step]()
    for node in model.graph.node:
        if node.op_type == "Identity" and node.input[0] in weights:  # The export stores equal weights once.
            weights[node.output[0]] = weights[node.input[0]]
        inputs = [names[name] for name in node.input if name in names]
        if not inputs or node.op_type == "Transpose":
            continue
        attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        output = names[node.output[0]] = node.output[0]
        if node.op_type == "Conv" and _is_plain(attributes, [weights.get(name) for name in node.input[1:]]):
            weight, bias = (weights[name] for name in node.input[1:])
            steps[output] = Conv(
                inputs=inputs, output=output, attributes=attributes, weight=weight, bias=bias
            )
        elif node.op_type == "Relu" and inputs[0] in steps and steps[inputs[0]].stored:
            steps[inputs[0]].relu, names[output] = True, inputs[0]
        elif node.op_type in ("Add", "Concat", "MaxPool", "Resize"):
            steps[output] = Step(
                kind=node.op_type,
                inputs=inputs,
                output=output,
                attributes=attributes,
                stored=node.op_type == "Add",
            )
        else:
            raise UserError(
                f"its backbone has a kind of layer that lookonce cannot make 8-bit ({node.op_type})"
            )
    return list(steps.values())


def _is_plain(attributes: dict[str, Any], weights: list[Tensor | None]) -> bool:
    """Dense or depthwise, undilated, and with a bias."""
    weight, bias = (*weights, None)[:2]
    if weight is None or bias is None or max(attributes.get("dilations", [1])) > 1:
        return False
    return attributes["group"] == 1 or weight.shape[:2] == (attributes["group"], 1)


def _without_concats(steps: list[Step]) -> Iterator[Step]:
    """Turns a 1x1 convolution of joined tensors into a sum of one for each, done before any enlarging.

    It is less work, and each part keeps its own scale. Also, OpenVINO 2026.5 gives wrong values
    for an 8-bit Concat of signed tensors.
    """
    makers = {step.output: step for step in steps}

    def width(name: str) -> int:
        maker = makers[name]
        return len(maker.weight) if isinstance(maker, Conv) else width(maker.inputs[0])

    for step in steps:
        joined = makers.get(step.inputs[0])
        if not (isinstance(step, Conv) and joined and joined.kind == "Concat"):
            yield from [step] * (step.kind != "Concat")
            continue
        total = ""
        for source, weight in zip(
            joined.inputs, step.weight.split([width(name) for name in joined.inputs], 1), strict=True
        ):
            maker, part, last = makers[source], f"{step.output}/{source}", source == joined.inputs[-1]
            share = replace(step, weight=weight, bias=step.bias * last, relu=False, stored=False)
            if maker.kind == "Resize":
                yield replace(share, inputs=maker.inputs, output=f"{part}/small")
                yield replace(maker, inputs=[f"{part}/small"], output=part)
            else:
                yield replace(share, inputs=[source], output=part)
            if total:
                name = step.output if last else f"{part}/sum"
                yield Step(
                    kind="Add",
                    inputs=[total, part],
                    output=name,
                    attributes={},
                    relu=step.relu and last,
                    stored=last,
                )
            total = name if total else part
