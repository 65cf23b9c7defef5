"""Choosing each tensor's 8-bit scale from what it holds on real images."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from training.int8.graph import INPUT, MID_GREY, Conv, Graph

_GROWTH, _TINY = 2.0, 1e-6
_PEAK_QUANTILE = 0.995
_STRENGTH = 0.45
_VALUES_SAMPLED = 100_000
_ERROR_POWER = 3.5
"""Above 2, because the rare large values that clipping would cut are the objects."""


@dataclass(frozen=True)
class Scale:
    """The 256 values that a tensor may take: `step` times a signed or an unsigned byte."""

    step: float
    signed: bool

    def snap(self, values: Tensor) -> Tensor:
        lowest = -MID_GREY * self.signed
        return (values / self.step).round_().clamp_(lowest, lowest + 255).mul_(self.step)


Peaks = dict[str, Tensor]
"""Of each stored tensor, as `(images, channels)`."""


def measure_peaks(graph: Graph, batches: Sequence[Tensor]) -> Peaks:
    seen: dict[str, list[Tensor]] = {name: [] for name in graph.stored}
    for batch in batches:
        tensors = graph.run(batch)
        for name, peaks in seen.items():
            places = _by_place(tensors[name])
            peaks.append(torch.maximum(places.amax(1), -places.amin(1)))
    return {name: torch.cat(peaks) for name, peaks in seen.items()}


def free_shortcuts(graph: Graph, by_image: Peaks) -> None:
    """Puts a gain for each channel on the shortcuts along which some channel grows.

    Otherwise that channel has one scale for the whole residual chain, and starts it below one step.
    """
    peaks = {name: seen.amax(0) for name, seen in by_image.items()}
    for add in [step for step in graph.steps if step.kind == "Add" and peaks.keys() >= set(step.inputs)]:
        shortcut, branch = sorted(add.inputs, key=list(peaks).index)
        if (peaks[add.output] > _GROWTH * peaks[shortcut]).any():
            width = len(peaks[shortcut])
            gain = Conv(
                inputs=[shortcut],
                output=f"{add.output}/gain",
                attributes={"kernel_shape": [1, 1], "strides": [1, 1], "pads": [0] * 4, "group": width},
                weight=torch.ones(width, 1, 1, 1),
                bias=torch.zeros(width),
            )
            graph.steps.insert(graph.steps.index(add), gain)
            add.inputs = [gain.output, branch]
            by_image[gain.output] = by_image[shortcut]


def equalise(graph: Graph, by_image: Peaks) -> None:
    """Cross-layer equalisation: rescales channels towards equal range, and changes no output.

    A tensor has one scale for all its channels, so a loud channel leaves the quiet ones a few values each.
    """
    family = _families(graph)
    ranges: dict[str, Tensor] = {}
    for name, seen in by_image.items():
        ranges[family[name]] = seen.quantile(_PEAK_QUANTILE, dim=0).clamp(min=ranges.get(family[name], 0.0))

    # A dense convolution pays in weight precision for what its input gains; a depthwise one does not.
    feeds_dense = {family[conv.inputs[0]] for conv in graph.convs if not conv.depthwise}
    gains = defaultdict(lambda: torch.ones(1))
    for name, own in ranges.items():
        own = own.clamp(min=_TINY)  # A whole layer may be silent.
        gains[name] = (own.max() / own.clamp(min=own.max() / 100)) ** (
            _STRENGTH if name in feeds_dense else 1
        ) / own.max()
    for conv in graph.convs:
        incoming = gains[family[conv.inputs[0]]].view((-1, 1, 1, 1) if conv.depthwise else (1, -1, 1, 1))
        outgoing = gains[family[conv.output]]
        conv.weight, conv.bias = conv.weight * outgoing.view(-1, 1, 1, 1) / incoming, conv.bias * outgoing


def _families(graph: Graph) -> dict[str, str]:
    """One name for all tensors with no convolution between them, since they must be scaled alike."""
    family = {INPUT: INPUT}
    for step in graph.steps:
        tied = set() if isinstance(step, Conv) else {family[name] for name in step.inputs}
        family = {name: step.output if head in tied else head for name, head in family.items()}
        family[step.output] = step.output
    return family


class ValueSample:
    """Some of each stored tensor's values, and the peaks that such a sample would miss."""

    def __init__(self, graph: Graph, batches: int) -> None:
        self._parts: dict[str, list[tuple[Tensor, Tensor]]] = {name: [] for name in graph.stored}
        """Values, and how many each stands for."""
        self._a_batch = _VALUES_SAMPLED // batches

    def add(self, tensors: dict[str, Tensor]) -> None:
        for name, parts in self._parts.items():
            flat, peaks = _by_place(tensors[name]).flatten(), _by_place(tensors[name]).amax(1).flatten()
            drawn = flat[torch.randint(len(flat), (self._a_batch,))]
            parts.append((drawn, torch.full_like(drawn, len(flat) / len(drawn))))
            parts.append((peaks, torch.ones_like(peaks)))

    def scales(self) -> dict[str, Scale]:
        scales = {INPUT: Scale(1.0, signed=True)}
        for name, parts in self._parts.items():
            values, weights = map(torch.cat, zip(*parts, strict=True))
            scales[name] = _best_scale(values, weights)
        return scales


def _by_place(tensor: Tensor) -> Tensor:
    """`(images, places, channels)`, which is how it lies in memory."""
    return tensor.permute(0, 2, 3, 1).flatten(1, 2)


def _best_scale(values: Tensor, weights: Tensor) -> Scale:
    def error(scale: Scale) -> float:
        return float((scale.snap(values) - values).abs().pow(_ERROR_POWER) @ weights)

    signed = bool(values.min() < 0)
    widest = max(float(values.abs().max()), _TINY) / (127 if signed else 255)
    return min((Scale(widest * share / 20, signed) for share in range(8, 25, 2)), key=error)
