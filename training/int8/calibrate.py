"""Choosing each tensor's 8-bit scale from what it holds on real images."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from training.int8.graph import INPUT, MID_GREY, Conv, Graph

_GROWTH = 2.0
_PEAK_QUANTILE = 0.995
_STRENGTH = 0.45
_SAMPLES_A_BATCH = 30_000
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


def _observe(
    graph: Graph, batches: Sequence[Tensor], measure: Callable[[Tensor], Tensor]
) -> dict[str, Tensor]:
    """One measure of each stored tensor, joined over the batches."""
    seen: dict[str, list[Tensor]] = {step.output: [] for step in graph.steps if step.stored}
    for batch in batches:
        tensors = graph.run(batch)
        for name, measures in seen.items():
            measures.append(measure(tensors[name]))
    return {name: torch.cat(measures) for name, measures in seen.items()}


def _peaks(graph: Graph, batches: Sequence[Tensor]) -> dict[str, Tensor]:
    """`(images, channels)`."""
    return _observe(graph, batches, lambda tensor: tensor.abs().amax((2, 3)))


def free_shortcuts(graph: Graph, batches: Sequence[Tensor]) -> None:
    """Puts a gain for each channel on the shortcuts along which some channel grows.

    Otherwise that channel has one scale for the whole residual chain, and starts it below one step.
    """
    peaks = {name: seen.amax(0) for name, seen in _peaks(graph, batches).items()}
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


def equalise(graph: Graph, batches: Sequence[Tensor]) -> None:
    """Cross-layer equalisation: rescales channels towards equal range, and changes no output.

    A tensor has one scale for all its channels, so a loud channel leaves the quiet ones a few values each.
    """
    family = _families(graph)
    ranges: dict[str, Tensor] = {}
    for name, seen in _peaks(graph, batches).items():
        ranges[family[name]] = seen.quantile(_PEAK_QUANTILE, dim=0).clamp(min=ranges.get(family[name], 0.0))

    # A dense convolution pays in weight precision for what its input gains; a depthwise one does not.
    feeds_dense = {family[conv.inputs[0]] for conv in graph.convs if not conv.depthwise}
    gains = defaultdict(lambda: torch.ones(1))
    for name, own in ranges.items():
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


def choose_scales(graph: Graph, batches: Sequence[Tensor]) -> dict[str, Scale]:
    samples = _observe(
        graph, batches, lambda tensor: tensor.take(torch.randint(tensor.numel(), (_SAMPLES_A_BATCH,)))
    )
    return {INPUT: Scale(1.0, signed=True)} | {name: _best_scale(values) for name, values in samples.items()}


def _best_scale(values: Tensor) -> Scale:
    signed = bool(values.min() < 0)
    widest = float(values.abs().max()) / (127 if signed else 255)
    scales = [Scale(widest * share / 20, signed) for share in range(8, 25, 2)]
    return min(scales, key=lambda scale: float((scale.snap(values) - values).abs().pow(_ERROR_POWER).sum()))
