"""One step of learning: batch in, weights moved."""

import copy
from collections.abc import Callable
from typing import cast

import torch
from timm.utils import ModelEmaV3
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from detector.models.yolo.network import Network
from training.data.batches import Batch
from training.loss.grid import Grid, flatten
from training.loss.yolo_loss import loss_parts
from training.recipe import Recipe
from training.run.distributed import DistributedContext
from training.run.optimiser import Optimiser, learning_rate_share

_BATCH_NORM_MOMENTUM = 0.03
_LIVE, _OPTIMISER = "live/", "optimiser/"


class Learner:
    def __init__(
        self,
        network: Network,
        recipe: Recipe,
        render: Callable[..., Tensor],
        context: DistributedContext,
        compiled: bool = False,
    ) -> None:
        # On MPS, batch normalisation's backward pass fails in channels-last (pytorch#175189).
        self._layout = torch.contiguous_format if context.device.type == "mps" else torch.channels_last
        self._network = network.to(context.device, memory_format=self._layout).train()  # type: ignore[call-overload]
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.train(not recipe.freeze_batch_norm).momentum = _BATCH_NORM_MOMENTUM
            elif isinstance(module, nn.Conv2d) and module.groups > 1 and recipe.freeze_depthwise:
                module.weight.requires_grad_(False)
        if recipe.freeze_first_stages:
            _freeze_first_stages(network)
        self._recipe, self._device, self._dtype = recipe, context.device, context.dtype
        self._grid = Grid(network.head_spec, recipe.size, context.device)
        self._optimiser = Optimiser(network, recipe, context.dtype)
        # Its span grows with the run: a twentieth of the steps so far, and at most 2,000.
        self._ema = ModelEmaV3(network, decay=1 - 5e-4, use_warmup=True, warmup_gamma=20, warmup_power=1)
        self.averaged = cast(Network, self._ema.module).requires_grad_(False)
        """The moving average of the weights. It beats any one step, and is what a run delivers."""

        self._forward: Callable[[Tensor], list[Tensor]] = network
        self._render, self._loss = render, loss_parts
        if context.processes > 1:
            self._forward = DistributedDataParallel(network, broadcast_buffers=False)
        if compiled:
            # A GPU runs these kernels faster than Python launches them, so a CUDA graph replays them.
            self._forward = torch.compile(self._forward, mode="reduce-overhead", dynamic=False)
            self._render, self._loss = (torch.compile(each, dynamic=False) for each in (render, loss_parts))

    def learn(self, batch: Batch, step: int, progress: float) -> Tensor:
        """Returns the parts of the loss, on the device: reading them would make the CPU wait."""
        batch = batch.to(self._device)
        images = self._render(*batch.prepared).permute(0, 3, 1, 2).contiguous(memory_format=self._layout)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._dtype == torch.bfloat16):
            raw = flatten(self._forward(images))
        parts = self._loss(raw, batch.targets, self._grid, self._recipe)
        parts.sum().backward()
        self._optimiser.step(learning_rate_share(step, progress))
        self._ema.update(self._network, step + 1)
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


def _freeze_first_stages(network: Network) -> None:
    """They are whatever the finest level depends on, so any backbone can be asked."""
    backbone = copy.deepcopy(network.backbone).eval().requires_grad_(True)
    backbone(torch.zeros(1, 3, 64, 64, device=network.mean.device))[0].sum().backward()
    for weight, probed in zip(network.backbone.parameters(), backbone.parameters(), strict=True):
        if probed.grad is not None:
            weight.requires_grad_(False)
