"""A run's state on disk: tensors and JSON in one safetensors file, written atomically."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor

from detector.errors import UserError
from training.learner import Learner
from training.recipe import Recipe
from training.weights import read_file, save_network

CHECKPOINT_VERSION = 1


@dataclass
class RunState:
    recipe: Recipe
    split: str
    fingerprint: str
    minutes: float | None
    epochs: int | None
    step: int = 0
    images_seen: int = 0
    progress: float = 0.0
    seconds: float = 0.0
    log: list[dict[str, Any]] = field(default_factory=list)


def save_checkpoint(path: Path, learner: Learner, state: RunState) -> None:
    run = json.dumps({"version": CHECKPOINT_VERSION, **asdict(state)})
    save_network(learner.average.network, path, learner.tensors(), run=run)


def read_checkpoint(path: Path) -> tuple[RunState, dict[str, Tensor]]:
    if not path.exists():
        raise UserError(f"{path.parent} holds no checkpoint to resume. Leave out --resume to start a run.")
    tensors, metadata = read_file(path)
    fields = json.loads(metadata.get("run", "{}"))
    if fields.pop("version", None) != CHECKPOINT_VERSION:
        raise UserError(f"This lookonce cannot resume {path}. Upgrade it, or give the file as --start.")
    recipe = fields.pop("recipe")
    recipe |= {"strides": tuple(recipe["strides"]), "anchors": tuple(map(tuple, recipe["anchors"]))}
    return RunState(Recipe(**recipe), **fields), tensors
