"""From a float ONNX file to its 8-bit twin."""

from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor

from detector.models.precision import SOURCE_KEY
from detector.ops.decode import METADATA_KEY, HeadSpec
from detector.system.files import content_key
from training.int8.calibrate import ValueSample, equalise, free_shortcuts, measure_peaks
from training.int8.graph import Graph, metadata_of
from training.int8.rounding import WeightRounder
from training.int8.write import to_onnx


def quantised(model: Path, batches: Sequence[Tensor]) -> bytes:
    """It is calibrated on `batches`, each `(images, 3, height, width)` RGB of 0 to 255."""
    torch.manual_seed(0)
    float_model = onnx.load(model)
    graph = Graph(float_model)
    peaks = measure_peaks(graph, batches)
    free_shortcuts(graph, peaks)
    equalise(graph, peaks)

    values, rounder = ValueSample(graph, len(batches)), WeightRounder(graph)
    for batch in batches:
        tensors = graph.run(batch)
        values.add(tensors)
        rounder.add(tensors)
    classes = len(HeadSpec.from_json(metadata_of(float_model)[METADATA_KEY]).names)
    written = to_onnx(graph, values.scales(), rounder.round(), float_model, classes)
    written.metadata_props.add(key=SOURCE_KEY, value=content_key(model))
    return written.SerializeToString()
