"""Rewriting the ONNX graph of a YOLOv8-like model, so that it gives the same boxes sooner."""

import copy
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from detector.errors import UserError
from detector.models.adapters.distribution_output import RAW_HEAD_KEY
from detector.models.adapters.ultralytics_onnx import open_export
from detector.models.precision import agree
from detector.models.runtimes.onnx_runtime import OnnxNetwork
from detector.system.hardware import Device

_LAST_OF_A_BRANCH = re.compile(r"/cv([23])\.(\d)/cv\1\.\2\.2/Conv$")
"""Branch 2 of each level gives its boxes, and branch 3 its classes."""


def quickened(export: Path) -> Path:
    """A rewritten copy beside it, or the export itself if it is of another kind."""
    model, rewritten = onnx.load(export), export.with_stem("quickened")
    try:
        if not _end_at_the_head(model.graph):
            return export
        _split_convolutions(model.graph)
        _drop_unused(model.graph)
        _start_from_pixels(model.graph)
        model.metadata_props.add(key=RAW_HEAD_KEY, value="1")
        onnx.save(model, rewritten)
        before, after = (open_export(path.name, OnnxNetwork(path, Device())) for path in (export, rewritten))
        return rewritten if before.info.uses_nms and agree(before, after) else export
    except (UserError, ValueError, KeyError, IndexError):
        return export


def _end_at_the_head(graph: onnx.GraphProto) -> bool:
    """Decoding every cell takes a tenth of the graph's time. We decode only those that see something."""
    ends = {
        (int(found[2]), int(found[1])): node.output[0]
        for node in graph.node
        if (found := _LAST_OF_A_BRANCH.search(node.name))
    }
    del graph.output[:]
    for _, name in sorted(ends.items()):
        graph.node.append(helper.make_node("Transpose", [name], [f"{name}/raw"], perm=[0, 2, 3, 1]))
        graph.output.append(helper.make_tensor_value_info(f"{name}/raw", onnx.TensorProto.FLOAT, [None] * 4))
    return bool(ends)


def _start_from_pixels(graph: onnx.GraphProto) -> None:
    """It then takes bytes as our own models do, with the division by 255 inside its first convolution."""
    (image,) = graph.input
    (stem,) = (node for node in graph.node if image.name in node.input)
    (weight,) = (each for each in graph.initializer if each.name == stem.input[1])
    weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight) / np.float32(255), weight.name))
    graph.node.insert(0, helper.make_node("Cast", ["pixels"], ["floats"], to=onnx.TensorProto.FLOAT))
    # This changes no value, but without it OpenVINO reorders the pixels twice.
    graph.node.insert(1, helper.make_node("Relu", ["floats"], ["positive"]))
    graph.node.insert(2, helper.make_node("Transpose", ["positive"], [image.name], perm=[0, 3, 1, 2]))
    image.CopyFrom(helper.make_tensor_value_info("pixels", onnx.TensorProto.UINT8, [None, None, None, 3]))


def _split_convolutions(graph: onnx.GraphProto) -> None:
    """A convolution and SiLU whose output is then cut in halves becomes two, which saves the copying."""
    makers = {output: node for node in graph.node for output in node.output}
    weights = {each.name: each for each in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        is_halving = node.op_type == "Split" and len(node.output) == 2
        silu = makers.get(node.input[0]) if is_halving else None
        conv = makers.get(silu.input[0]) if silu and silu.op_type == "Mul" else None
        if not (conv and conv.op_type == "Conv" and weights.keys() >= set(conv.input[1:])):
            nodes.append(node)
            continue
        for half, output in enumerate(node.output):
            own = [
                numpy_helper.from_array(
                    np.split(numpy_helper.to_array(weights[name]), 2)[half], f"{output}/{name}"
                )
                for name in conv.input[1:]
            ]
            graph.initializer.extend(own)
            linear, gate = f"{output}/linear", f"{output}/gate"
            nodes.append(helper.make_node("Conv", [conv.input[0], *(each.name for each in own)], [linear]))
            nodes[-1].attribute.extend(conv.attribute)
            nodes += [
                helper.make_node("Sigmoid", [linear], [gate]),
                helper.make_node("Mul", [linear, gate], [output]),
            ]
    _replace(graph.node, nodes)


def _drop_unused(graph: onnx.GraphProto) -> None:
    needed, kept = {output.name for output in graph.output}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    _replace(graph.node, kept[::-1])
    _replace(graph.initializer, [each for each in graph.initializer if each.name in needed])
    del graph.value_info[:]


def _replace(field: Any, messages: Sequence[Any]) -> None:
    """They are copied first, since some live in the field itself."""
    copies = [copy.deepcopy(message) for message in messages]
    del field[:]
    field.extend(copies)
