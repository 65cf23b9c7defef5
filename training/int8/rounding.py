"""GPTQ rounding: rounding weights so that their errors cancel on real inputs.

Rounding each weight to its nearest step costs the bundled model more than all else together.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from training.int8.graph import Conv, Graph

_DAMPING = 1e-3
_PLACES_AN_IMAGE = 400


def round_weights(graph: Graph, batches: Sequence[Tensor]) -> dict[str, Tensor]:
    """Returns each convolution's step for each of its output channels."""
    grams = {conv: torch.zeros((), dtype=torch.float64) for conv in graph.convs}
    for batch in batches:
        tensors = graph.run(batch)
        grams = {conv: gram + _gram(conv, tensors[conv.inputs[0]]) for conv, gram in grams.items()}
    return {conv.output: _round(conv, gram) for conv, gram in grams.items()}


def _gram(conv: Conv, inputs: Tensor) -> Tensor:
    """For each group, the sums of products of its inputs. The last input is the 1 that the bias weighs."""
    kernel, stride, padding, groups = (
        conv.attributes[name] for name in ("kernel_shape", "strides", "pads", "group")
    )
    patches = F.unfold(inputs, kernel, padding=padding[:2], stride=stride)
    patches = patches[..., torch.randperm(patches.shape[2])[:_PLACES_AN_IMAGE]].transpose(0, 1).flatten(1)
    patches = F.pad(patches.unflatten(0, (groups, -1)).double(), (0, 0, 0, 1), value=1.0)
    return patches @ patches.mT


def _round(conv: Conv, gram: Tensor) -> Tensor:
    """Rounds one input's weights at a time, and lets those not yet rounded absorb the error, as GPTQ does."""
    groups, width = gram.shape[:2]
    weights = torch.cat([conv.weight.flatten(1), conv.bias[:, None]], 1).view(groups, -1, width).double()
    variance = gram.diagonal(dim1=1, dim2=2) - gram[:, -1].square() / gram[:, -1, -1:]
    damping = (_DAMPING * variance.mean(1) + 1e-9 * gram[:, -1, -1])[:, None, None] * torch.eye(width)
    spread = torch.linalg.cholesky(torch.linalg.inv(gram + damping), upper=True)

    # Without VNNI, x86 sums pairs of products in 16 bits, which only 7-bit weights cannot overflow.
    largest = 127 if conv.depthwise else 63
    # The bias is counted in these steps too, and a dead channel's must still fit 32 bits.
    steps = weights[..., :-1].abs().amax(2).clamp(min=weights[..., -1].abs() * 1e-3 + 1e-8) / largest
    for column in range(width - 1):
        rounded = (weights[..., column] / steps).round().clamp(-largest, largest) * steps
        error = (weights[..., column] - rounded) / spread[:, column, column, None]
        weights[..., column:] -= error[..., None] * spread[:, None, column, column:]
    conv.weight = weights[..., :-1].reshape(conv.weight.shape).float()
    conv.bias = weights[..., -1].flatten().float()
    return steps.float().view(-1, 1, 1, 1)
