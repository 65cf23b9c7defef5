"""One step of learning: batch in, weights moved."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from training.batches import Batch
from training.grid import Grid, flatten
from training.loss import loss_parts
from training.machine import Machine
from training.network import Network
from training.optimiser import Average, Optimiser, rate_share
from training.recipe import Recipe

_BATCH_NORM_MOMENTUM = 0.03
_LIVE, _OPTIMISER = "live/", "optimiser/"


class Learner:
    def __init__(
        self,
        network: Network,
        recipe: Recipe,
        render: Callable[..., Tensor],
        machine: Machine,
        compiled: bool = False,
    ) -> None:
        self._network = network.to(machine.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.train(not recipe.keep_statistics).momentum = _BATCH_NORM_MOMENTUM
            elif isinstance(module, nn.Conv2d) and module.groups > 1 and recipe.keep_depthwise:
                module.weight.requires_grad_(False)
        self._recipe, self._device, self._dtype = recipe, machine.device, machine.dtype
        self._grid = Grid(network.head_spec, recipe.size, machine.device)
        self._optimiser = Optimiser(network, recipe, machine.dtype)
        self.average = Average(network)

        self._forward: Callable[[Tensor], list[Tensor]] = network
        self._render, self._loss = render, loss_parts
        if machine.processes > 1:
            self._forward = DistributedDataParallel(network, broadcast_buffers=False)
        if compiled:
            # A GPU runs these kernels faster than Python launches them, so a CUDA graph replays them.
            self._forward = torch.compile(self._forward, mode="reduce-overhead", dynamic=False)
            self._render, self._loss = (torch.compile(each, dynamic=False) for each in (render, loss_parts))

    def learn(self, batch: Batch, step: int, progress: float) -> Tensor:
        """Returns the parts of the loss, on the device: reading them would make the CPU wait."""
        batch = batch.to(self._device)
        images = self._render(*batch.prepared).permute(0, 3, 1, 2)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._dtype == torch.bfloat16):
            raw = flatten(self._forward(images))
        parts = self._loss(raw, batch.targets, self._grid, self._recipe)
        parts.sum().backward()
        self._optimiser.step(rate_share(step, progress))
        self.average.update(step)
        return parts.detach()

    def tensors(self) -> dict[str, Tensor]:
        """What resuming needs besides the averaged network."""
        groups = {_LIVE: self._network.state_dict(), _OPTIMISER: self._optimiser.tensors()}
        return {prefix + name: tensor for prefix, group in groups.items() for name, tensor in group.items()}

    def load(self, tensors: dict[str, Tensor]) -> None:
        live, optimiser = (
            {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
            for prefix in (_LIVE, _OPTIMISER)
        )
        self._network.load_state_dict(live)
        self._optimiser.load(optimiser)
