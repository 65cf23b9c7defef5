"""A run's state on disk: tensors and JSON in one safetensors file, written atomically."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor

from detector.errors import UserError
from detector.models.yolo.weights import read_file, save_network
from training.recipe import Recipe
from training.run.learner import Learner

CHECKPOINT_VERSION = 2
_STORED_KEYS = {
    "learning_rate": "rate",
    "backbone_learning_rate_share": "backbone_rate_share",
    "freeze_batch_norm": "keep_statistics",
    "freeze_depthwise": "keep_depthwise",
}
"""The fields of `Recipe` that the file format calls by another name."""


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
    recipe = {_STORED_KEYS.get(name, name): value for name, value in asdict(state.recipe).items()}
    run = json.dumps({"version": CHECKPOINT_VERSION, **asdict(state), "recipe": recipe})
    save_network(learner.averaged, path, learner.tensors(), run=run)


def read_checkpoint(path: Path) -> tuple[RunState, dict[str, Tensor]]:
    if not path.exists():
        raise UserError(f"{path.parent} holds no checkpoint to resume. Leave out --resume to start a run.")
    tensors, metadata = read_file(path)
    fields = json.loads(metadata.get("run", "{}"))
    if fields.pop("version", None) not in range(1, CHECKPOINT_VERSION + 1):
        raise UserError(f"This lookonce cannot resume {path}. Upgrade it, or give the file as --start.")
    names = {key: name for name, key in _STORED_KEYS.items()}
    recipe = {names.get(key, key): value for key, value in fields.pop("recipe").items()}
    recipe |= {"strides": tuple(recipe["strides"]), "anchors": tuple(map(tuple, recipe["anchors"]))}
    return RunState(Recipe(**recipe), **fields), tensors
