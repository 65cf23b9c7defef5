"""How weights move: Muon for dense convolutions, and AdamW for the rest."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from detector.models.yolo.network import Network
from training.recipe import Recipe

_MOMENTUM = 0.95
_MAX_GRADIENT_NORM = 10.0
_WARM_UP_STEPS, _WARM_UP_SHARE = 200, 0.05
_DECAY_SHARE, _FINAL_RATE_SHARE = 0.7, 0.02


def learning_rate_share(step: int, progress: float) -> float:
    """A warm-up (shortened for a short run), a plateau, and a linear fall over the last 70%."""
    warm_up = max((step + 1) / _WARM_UP_STEPS, progress / _WARM_UP_SHARE)
    return min(1, warm_up) * min(1, _FINAL_RATE_SHARE + (1 - progress) / _DECAY_SHARE)


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal and scaled to AdamW's step. Each group's weights are of one shape."""

    def __init__(self, groups: Iterable[dict[str, Any]], dtype: torch.dtype) -> None:
        super().__init__(groups, {"lr": 0.0})
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights = group["params"]
            gradients = torch.stack([weight.grad.flatten(1) for weight in weights])
            state = self.state[weights[0]]
            momentum = state.setdefault("momentum", torch.zeros_like(gradients)).lerp_(
                gradients, 1 - _MOMENTUM
            )
            updates = _orthogonalise(gradients.lerp(momentum, _MOMENTUM), self._dtype)
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_sub_(
                weights,
                updates.unflatten(2, weights[0].shape[1:]).unbind(),
                alpha=group["lr"] * 0.2 * max(updates.shape[1:]) ** 0.5,
            )


def _orthogonalise(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    """Five Newton-Schulz steps bring every singular value near 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)).to(dtype)
    x = x.mT if tall else x
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.mT if tall else x).float()


class Optimiser:
    def __init__(self, network: Network, recipe: Recipe, dtype: torch.dtype) -> None:
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        dense: dict[tuple[float, torch.Size], list[Tensor]] = defaultdict(list)
        others: dict[tuple[float, bool], list[Tensor]] = defaultdict(list)
        for name, weight in network.named_parameters():
            if not weight.requires_grad:
                continue
            learning_rate = recipe.learning_rate * (
                recipe.backbone_learning_rate_share if name.startswith("backbone") else 1
            )
            if weight.ndim == 4 and weight.shape[1] > 3 and not name.startswith("heads"):
                dense[learning_rate, weight.shape].append(weight)
            else:
                others[learning_rate, weight.ndim > 1].append(weight)
        self._parts: list[torch.optim.Optimizer] = [
            Muon(
                [
                    {"params": each, "peak": learning_rate, "weight_decay": recipe.decay}
                    for (learning_rate, _), each in dense.items()
                ],
                dtype,
            ),
            torch.optim.AdamW(
                [
                    {"params": each, "peak": learning_rate, "weight_decay": recipe.decay * decays}
                    for (learning_rate, decays), each in others.items()
                ],
                betas=(0.9, 0.99),
                fused=True,
            ),
        ]

    def step(self, share: float) -> None:
        nn.utils.clip_grad_norm_(
            self._weights, _MAX_GRADIENT_NORM, foreach=self._weights[0].device.type != "mps"
        )
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = group["peak"] * share
            part.step()
            part.zero_grad()

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"{number}.{index}.{name}": tensor
            for number, part in enumerate(self._parts)
            for index, state in part.state_dict()["state"].items()
            for name, tensor in state.items()
        }

    def load(self, tensors: dict[str, Tensor]) -> None:
        states: list[dict[int, dict[str, Tensor]]] = [defaultdict(dict) for _ in self._parts]
        for key, tensor in tensors.items():
            number, index, name = key.split(".")
            states[int(number)][int(index)][name] = tensor
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(part.state_dict() | {"state": dict(state)})
            # A file holds tensors row by row, and the fused step needs them laid out as their weights are.
            for weight, own in part.state.items():
                own.update(
                    {
                        name: torch.empty_like(weight).copy_(t)
                        for name, t in own.items()
                        if t.shape == weight.shape
                    }
                )
