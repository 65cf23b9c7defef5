"""Every choice of how to train. The classic and the modern YOLO are two sets of values."""

from dataclasses import dataclass
from typing import Literal

from detector.errors import UserError

Preset = Literal["modern", "classic"]
Assignment = Literal["best", "centre"]
BoxLoss = Literal["ciou", "diou", "squared"]
ObjectLoss = Literal["bce", "focal", "quality-focal"]


@dataclass(frozen=True)
class Recipe:
    strides: tuple[int, ...] = (8, 16, 32)
    anchors: tuple[tuple[float, float], ...] = ((32, 32), (64, 64), (128, 128))
    """In input pixels. They are dealt to the levels by size."""
    centre_range: float = 5
    assignment: Assignment = "best"

    box_loss: BoxLoss = "ciou"
    object_loss: ObjectLoss = "bce"
    box_weight: float = 5
    object_weight: float = 1
    no_object_weight: float = 1
    class_weight: float = 0.6

    size: int = 416
    batch: int = 8
    """Images a step, in each process."""
    learning_rate: float = 1.6e-3
    backbone_learning_rate_share: float = 0.5
    decay: float = 0.06
    mosaic: float = 0.7
    mix_up: float = 0.17
    upside_down: float = 0.0
    """The share of photos that are flipped top to bottom."""
    aimed: float = 0.0
    """The share of mosaic tiles that are placed to show an object, of each class equally often."""
    seed: int = 0
    freeze_batch_norm: bool = False
    """Leaves batch normalisation's statistics as they came. Small batches estimate them worse."""
    freeze_depthwise: bool = False
    """Leaves the depthwise filters as they came. On a CPU their gradients take 40% of a step."""
    freeze_first_stages: bool = False
    """Leaves the backbone as it came up to its finest level, whose edges and textures suit any photo."""

    def __post_init__(self) -> None:
        if not self.anchors or len(self.anchors) % len(self.strides):
            raise UserError(f"{len(self.strides)} levels need a multiple of {len(self.strides)} anchors.")
        if self.size % max(self.strides):
            raise UserError(f"size is {self.size}. Train at a multiple of {max(self.strides)}, such as 416.")

    @property
    def anchors_by_level(self) -> tuple[tuple[tuple[float, float], ...], ...]:
        ranked = sorted(((w, h) for w, h in self.anchors), key=lambda anchor: anchor[0] * anchor[1])
        each = len(ranked) // len(self.strides)
        return tuple(tuple(ranked[start : start + each]) for start in range(0, len(ranked), each))


PRESETS: dict[Preset, Recipe] = {
    "modern": Recipe(),
    "classic": Recipe(
        strides=(32,),
        anchors=((30, 60), (75, 170), (200, 380)),
        centre_range=1,
        assignment="centre",
        box_loss="squared",
        no_object_weight=0.5,
        class_weight=1,
    ),
}
