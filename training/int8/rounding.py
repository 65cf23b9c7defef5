"""GPTQ rounding: rounding weights so that their errors cancel on real inputs.

Rounding each weight to its nearest step costs the bundled model more than all else together.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from detector.arrays import Floats
from training.int8.graph import Conv, Graph

_DAMPING = 1e-3
_PLACES_AN_IMAGE = {False: 300, True: 24}
"""By whether a convolution is depthwise. Such a filter has few weights, and needs few examples."""
_BLOCK = 32
_MOST_INPUTS = 1200
"""The work grows with the cube of this. Wider filters are rounded plainly, and their errors average out."""


class WeightRounder:
    def __init__(self, graph: Graph) -> None:
        self._convs = graph.convs
        narrow = [conv for conv in graph.convs if conv.weight[0].numel() <= _MOST_INPUTS]
        self._grams = {conv: torch.zeros((), dtype=torch.float64) for conv in narrow}

    def add(self, tensors: dict[str, Tensor]) -> None:
        for conv, gram in self._grams.items():
            self._grams[conv] = gram + _gram(conv, tensors[conv.inputs[0]])

    def round(self) -> dict[str, Tensor]:
        """Returns each convolution's step for each of its output channels."""
        return {conv.output: _round(conv, self._grams.get(conv)) for conv in self._convs}


def _gram(conv: Conv, inputs: Tensor) -> Tensor:
    """For each group, the sums of products of its inputs. The last input is the 1 that the bias weighs."""
    (kernel, _), (stride, _), (padding, *_), groups = (
        conv.attributes[name] for name in ("kernel_shape", "strides", "pads", "group")
    )
    padded = F.pad(inputs, [padding] * 4) if padding else inputs
    windows = padded.permute(0, 2, 3, 1).unfold(1, kernel, stride).unfold(2, kernel, stride)
    images, rows, columns = windows.shape[:3]
    places = torch.randperm(images * rows * columns)[: images * _PLACES_AN_IMAGE[conv.depthwise]]
    patches = windows[torch.unravel_index(places, (images, rows, columns))].reshape(len(places), groups, -1)
    patches = F.pad(patches.transpose(0, 1), (0, 1), value=1.0).double()
    return patches.mT @ patches


def _round(conv: Conv, gram: Tensor | None) -> Tensor:
    """Rounds one input's weights at a time, and lets those not yet rounded absorb the error, as GPTQ does."""
    weights = torch.cat([conv.weight.flatten(1), conv.bias[:, None]], 1).double()
    weights = weights.unflatten(0, (conv.attributes["group"], -1))
    # Without VNNI, x86 sums pairs of products in 16 bits, which only 7-bit weights cannot overflow.
    largest = 127 if conv.depthwise else 63
    # The bias is counted in these steps too, and a dead channel's must still fit 32 bits.
    steps = weights[..., :-1].abs().amax(2).clamp(min=weights[..., -1].abs() * 1e-3 + 1e-8) / largest
    if gram is not None:
        _round_in_turn(weights.numpy(), steps.numpy(), _spread(gram).numpy(), largest)
        conv.weight = weights[..., :-1].reshape(conv.weight.shape).float()
        conv.bias = weights[..., -1].flatten().float()
    return steps.float().view(-1, 1, 1, 1)


def _spread(gram: Tensor) -> Tensor:
    """How each input's error is passed on: the upper Cholesky factor of the damped inverse of `gram`."""
    identity = torch.eye(gram.shape[1], dtype=gram.dtype)
    variance = gram.diagonal(dim1=1, dim2=2) - gram[:, -1].square() / gram[:, -1, -1:]
    damping = (_DAMPING * variance.mean(1) + 1e-9 * gram[:, -1, -1])[:, None, None] * identity
    factor = torch.linalg.cholesky((gram + damping).flip(1, 2)).flip(1, 2)
    return torch.linalg.solve_triangular(factor, identity, upper=True).contiguous()


def _round_in_turn(weights: Floats, steps: Floats, spread: Floats, largest: int) -> None:
    """In place. Errors go at once to the rest of their block, and to later blocks in one product."""
    inputs = weights.shape[2] - 1
    for start in range(0, inputs, _BLOCK):
        end = min(start + _BLOCK, inputs)
        block = weights[..., start:end].transpose(2, 0, 1).copy()
        errors = np.empty_like(block)
        for at, column in enumerate(range(start, end)):
            rounded = np.rint(block[at] / steps).clip(-largest, largest) * steps
            errors[at] = (block[at] - rounded) / spread[:, column, column, None]
            block[at:] -= errors[at] * spread[:, column, column:end].T[..., None]
        weights[..., start:end] = block.transpose(1, 2, 0)
        # In torch, since the threads of NumPy's own library would fight torch's for the cores.
        later = torch.from_numpy(errors).permute(1, 2, 0) @ torch.from_numpy(spread[:, start:end, end:])
        weights[..., end:] -= later.numpy()
