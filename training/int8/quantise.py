"""From a float ONNX file to its 8-bit twin."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor

from detector.datasets.dataset import Sample
from detector.media.photos import read_image
from detector.media.picture import Still
from detector.models.letterbox import Letterbox
from detector.models.precision import SOURCE_KEY
from detector.ops.decode import METADATA_KEY, HeadSpec
from detector.system.files import content_key
from training.int8.calibrate import ValueSample, equalise, free_shortcuts, measure_peaks
from training.int8.graph import Graph, metadata_of
from training.int8.rounding import WeightRounder
from training.int8.write import to_onnx

_FLIPS = ((), (1,), (0,), (0, 1))
_PADDED_EVERY, _PADDING = 4, 16
_PIXELS_A_BATCH = 500_000


def quantised(model: Path, samples: Sequence[Sample], images: int) -> bytes:
    """It is calibrated on so many images, made from these photos."""
    torch.manual_seed(0)
    float_model = onnx.load(model)
    head = HeadSpec.from_json(metadata_of(float_model)[METADATA_KEY])
    graph, batches = Graph(float_model), _calibration_batches(samples, head.size, images)
    peaks = measure_peaks(graph, batches)
    free_shortcuts(graph, peaks)
    equalise(graph, peaks)

    values, rounder = ValueSample(graph, len(batches)), WeightRounder(graph)
    for batch in batches:
        tensors = graph.run(batch)
        values.add(tensors)
        rounder.add(tensors)
    written = to_onnx(graph, values.scales(), rounder.round(), float_model, len(head.names))
    written.metadata_props.add(key=SOURCE_KEY, value=content_key(model))
    return written.SerializeToString()


def _calibration_batches(samples: Sequence[Sample], size: int, images: int) -> list[Tensor]:
    """Photos as in use, since augmented ones cost a point of AP50. If there are few, they are flipped."""
    spread = samples[:: max(1, len(samples) // images)]
    chosen = [(sample, axes) for axes in _FLIPS for sample in spread][:images]
    by_shape = defaultdict(list)
    for number, (sample, axes) in enumerate(chosen):
        still = Still(np.flip(read_image(sample.image, shrink=max(sample.size) / size), axes).copy())
        # Rounding errors in flat grey do not average out, so they must be seen to be cancelled.
        long_side = size if number % _PADDED_EVERY else size - _PADDING
        pixels = Letterbox.top_left(still.size, long_side).apply([still])
        by_shape[pixels.shape].append(torch.from_numpy(pixels).permute(0, 3, 1, 2).float())
    at_once = max(1, _PIXELS_A_BATCH // size**2)
    return [batch for alike in by_shape.values() for batch in torch.cat(alike).split(at_once)]
